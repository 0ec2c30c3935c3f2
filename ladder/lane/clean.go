package lane

import (
	"context"
	"os"
	"strings"
)

// Clean removes the worktree and the branch of a lane that has landed, unless
// they hold work that came after the commit that landed.
func (s *Steps) Clean(ctx context.Context, r Request) error {
	if err := CheckName(r.Lane); err != nil {
		return err
	}
	step := s.step(r)
	spare, err := step.spare(ctx)
	if err != nil {
		return err
	}
	refs := []string{adoptedRef(r.Lane), candidateRef(r.Lane)}
	if spare {
		if err := step.tree.remove(ctx); err != nil {
			return err
		}
		if r.Adopted != branchOf(r.Lane) {
			refs = append(refs, laneRef(r.Lane))
		}
	}
	if err := os.RemoveAll(s.Repo.path("logs", r.Lane)); err != nil {
		return err
	}
	// The refs go last: while the candidate's is there, a driver knows to clean.
	return step.drop(ctx, refs)
}

// drop deletes refs, on the remote and here.
func (s *step) drop(ctx context.Context, refs []string) error {
	push := []string{"push", "--quiet", "--", s.Remote}
	var script strings.Builder
	for _, ref := range refs {
		s.Repo.unlockRef(ref)
		push = append(push, ":"+ref)
		script.WriteString("delete " + ref + "\n")
	}
	if s.Remote != "" {
		if _, err := s.Repo.git.Run(ctx, push...); err != nil {
			return err
		}
	}
	_, err := s.Repo.git.Feed(ctx, []byte(script.String()), "update-ref", "--no-deref", "--stdin")
	return err
}

// spare reports whether the lane's branch and worktree hold only what landed.
func (s *step) spare(ctx context.Context) (bool, error) {
	head, err := s.lookup(ctx, laneRef(s.Lane))
	if err != nil || head != "" && head != s.Verdict.Commit {
		return false, err
	}
	if !s.tree.ready() {
		dir, err := s.tree.elsewhere(ctx)
		return dir == "" && (!exists(s.tree.dir) || exists(s.tree.marker())), err
	}
	// A submodule's new commit may exist nowhere else.
	if _, err := s.tip(ctx); err != nil { // this fetches the base, if another machine verified the lane
		return false, err
	}
	if added, moved, err := s.Repo.links(ctx, s.Verdict.Base, laneRef(s.Lane)); err != nil || len(added)+len(moved) > 0 {
		return false, err
	}
	dirty, err := s.dirtyWorktree(ctx)
	return dirty.Kind == "", err
}

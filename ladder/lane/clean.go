package lane

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// Clean removes the worktree and the branch of a lane that has landed, unless
// they hold work that came after the commit that landed.
func (s *Steps) Clean(ctx context.Context, r Request) error {
	if err := CheckName(r.Lane); err != nil {
		return err
	}
	b := s.withoutRetries().branch(r)
	removable, err := b.onlyLanded(ctx)
	if err == nil {
		err = b.remove(ctx, removable)
	}
	if err != nil {
		return fmt.Errorf("it has landed, but cannot be cleaned up: %w", err)
	}
	return nil
}

// remove deletes a lane's logs and refs, and with whole its worktree and branch.
func (b *branch) remove(ctx context.Context, whole bool) error {
	r := b.req
	refs := []string{adoptedRef(r.Lane), pendingRef(r.Lane), candidateRef(r.Lane)}
	if whole {
		if err := b.tree.remove(ctx); err != nil {
			return err
		}
		if r.Adopted != branchOf(r.Lane) {
			refs = append(refs, laneRef(r.Lane))
		}
	}
	if err := os.RemoveAll(b.repo.path("logs", r.Lane)); err != nil {
		return err
	}
	// The refs go last: while the candidate's is there, a driver knows to clean.
	return b.drop(ctx, refs)
}

// drop deletes refs, on the remote and here.
func (b *branch) drop(ctx context.Context, refs []string) error {
	push := []string{"push", "--quiet", "--", b.remote}
	var script strings.Builder
	for _, ref := range refs {
		b.repo.unlockRef(ref)
		push = append(push, ":"+ref)
		script.WriteString("delete " + ref + "\n")
	}
	if b.remote != "" {
		if _, err := b.repo.git.Run(ctx, push...); err != nil {
			return err
		}
	}
	_, err := b.repo.git.Feed(ctx, []byte(script.String()), "update-ref", "--no-deref", "--stdin")
	return err
}

// onlyLanded reports whether the lane's branch and worktree hold only what landed.
func (b *branch) onlyLanded(ctx context.Context) (bool, error) {
	head, err := b.lookup(ctx, laneRef(b.req.Lane))
	if err != nil || head != "" && head != b.req.Verdict.Commit {
		return false, err
	}
	if !b.tree.ready() {
		dir, err := b.tree.elsewhere(ctx)
		return dir == "" && b.tree.vacant(), err
	}
	// A submodule's new commit may exist nowhere else.
	if _, err := b.targetTip(ctx); err != nil { // this fetches the base, if another machine verified the lane
		return false, err
	}
	added, moved, err := b.repo.commits.Links(ctx, b.req.Verdict.Base, laneRef(b.req.Lane))
	if err != nil || len(added)+len(moved) > 0 {
		return false, err
	}
	dirty, err := b.dirtyWorktree(ctx)
	return dirty.Kind == "", err
}

package lane

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/internal/commits"
)

// A branch is a lane's work in git for the length of one step: its refs, here
// and on the remote that machines share, and its worktree.
type branch struct {
	req    Request
	repo   *Repo
	remote string // "" if the lanes are on one machine
	steps  *Steps
	tree   worktree
	shared string   // the lane's commit on the remote
	kept   string   // a ref to work that was set aside
	notes  []string // for the card
}

func (s *Steps) branch(r Request) *branch {
	return &branch{req: r, repo: s.Repo, remote: s.Remote, steps: s, tree: s.Repo.worktree(r.Lane)}
}

func (b *branch) targetTip(ctx context.Context) (string, error) {
	return b.steps.tip(ctx, b.req.Target)
}

// adopted returns the adopted branch's commit, or "" if it is gone.
func (b *branch) adopted(ctx context.Context) (string, error) {
	if err := checkBranch(b.req.Adopted); err != nil {
		return "", err
	}
	commit, err := b.lookup(ctx, heads+b.req.Adopted)
	if err != nil || commit != "" || b.remote != "" {
		return commit, err
	}
	// A remote's branch is read from the remote, as the copy here may be behind.
	remotes, err := b.repo.git.Run(ctx, "remote")
	for remote := range strings.FieldsSeq(remotes) {
		if name, ok := strings.CutPrefix(b.req.Adopted, remote+"/"); ok && name != "HEAD" {
			return b.fetch(ctx, remote, heads+name)
		}
	}
	if err != nil {
		return "", err
	}
	return b.repo.commits.Resolve(ctx, "refs/remotes/"+b.req.Adopted)
}

// head brings the lane's branch up to date with the shared remote and the
// adopted branch, and returns its commit, or "" if it has none yet.
func (b *branch) head(ctx context.Context) (string, error) {
	head, err := b.repo.commits.Resolve(ctx, laneRef(b.req.Lane))
	if err == nil && b.remote != "" {
		head, err = b.pull(ctx, head)
	}
	restarted := b.req.Fresh && head != "" // a dispatch starts again from the target
	if err != nil || !b.follows() || restarted {
		return head, err
	}
	return b.follow(ctx, head)
}

func (b *branch) follows() bool { return b.req.Adopted != "" && b.req.Adopted != branchOf(b.req.Lane) }

// behind reports whether the adopted branch has moved since the lane last followed it.
func (b *branch) behind(ctx context.Context) (bool, error) {
	if !b.follows() {
		return false, nil
	}
	tip, err := b.adopted(ctx)
	if err != nil || tip == "" {
		return false, err
	}
	seen, err := b.lookup(ctx, adoptedRef(b.req.Lane))
	return tip != cmp.Or(seen, b.req.AdoptedAt), err
}

// pull makes the remote's copy of the lane's branch the one here.
func (b *branch) pull(ctx context.Context, local string) (head string, err error) {
	if b.shared, err = b.lookup(ctx, laneRef(b.req.Lane)); err != nil {
		return "", err
	}
	if b.shared == "" || b.shared == local {
		return local, b.publish(ctx, local)
	}
	if err := b.keepUnless(ctx, local, b.shared); err != nil {
		return "", err
	}
	return b.shared, b.move(ctx, local, b.shared)
}

// follow takes up commits that the adopted branch has gained.
func (b *branch) follow(ctx context.Context, head string) (string, error) {
	tip, err := b.adopted(ctx)
	if err != nil {
		return "", err
	}
	seen, err := b.lookup(ctx, adoptedRef(b.req.Lane))
	if err != nil {
		return "", err
	}
	seen = cmp.Or(seen, b.req.AdoptedAt)
	next := cmp.Or(tip, seen)
	switch {
	case head == "" || head == seen:
	case next == seen:
		return head, nil
	default:
		if next, err = b.join(ctx, head, seen, tip); err != nil {
			return "", err
		}
	}
	if err := b.move(ctx, head, next); err != nil {
		return "", err
	}
	if tip == "" || tip == seen {
		return next, nil
	}
	return next, b.set(ctx, adoptedRef(b.req.Lane), tip)
}

// join merges the adopted branch, which has gone from seen to tip, into a lane
// that has commits of its own. The adopted branch wins: the lane's commits are
// set aside if they conflict with it, or would bring back commits that it has lost.
func (b *branch) join(ctx context.Context, head, seen, tip string) (string, error) {
	if has, err := b.repo.commits.Contains(ctx, tip, head); err != nil || has {
		return tip, err
	}
	grown, err := b.repo.commits.Contains(ctx, tip, seen)
	if err != nil {
		return "", err
	}
	if grown {
		if has, err := b.repo.commits.Contains(ctx, head, tip); err != nil || has {
			return head, err
		}
		tree, err := b.repo.commits.MergeTree(ctx, head, tip)
		if err == nil {
			return b.repo.commits.CommitTree(ctx, tree, "Merge "+b.req.Adopted+"\n", nil, head, tip)
		}
		if _, conflict := errors.AsType[*commits.ConflictError](err); !conflict {
			return "", err
		}
	}
	return tip, b.keep(ctx, head)
}

// move points the lane's branch at a commit, and its worktree with it.
func (b *branch) move(ctx context.Context, from, to string) (err error) {
	switch {
	case from == to:
	case b.tree.ready() && from != "":
		err = b.tree.reset(ctx, "--keep", to)
	case from == "":
		err = b.repo.setRef(ctx, laneRef(b.req.Lane), to)
	default:
		if err = b.tree.refuseElsewhere(ctx); err == nil {
			err = b.repo.setRef(ctx, laneRef(b.req.Lane), to)
		}
	}
	if err != nil {
		return err
	}
	return b.publish(ctx, to)
}

// keepUnless sets a commit aside, unless tip has it.
func (b *branch) keepUnless(ctx context.Context, commit, tip string) error {
	if commit == "" {
		return nil
	}
	if has, err := b.repo.commits.Contains(ctx, tip, commit); err != nil || has {
		return err
	}
	return b.keep(ctx, commit)
}

// dirty returns a failure if the lane has work that is not in its commit.
func (b *branch) dirty(ctx context.Context) (ladder.Event, error) {
	if b.tree.ready() {
		if e, err := b.dirtyWorktree(ctx); err != nil || e.Kind != "" || b.req.Adopted == "" {
			return e, err
		}
	}
	if b.remote != "" {
		return ladder.Event{}, nil // what this machine has checked out is not the lane's work
	}
	checkouts, err := b.repo.checkouts(ctx)
	if err != nil {
		return ladder.Event{}, err
	}
	for _, ref := range []string{laneRef(b.req.Lane), heads + b.req.Adopted} {
		if dir := checkouts[ref]; dir != "" && !disk.Same(dir, b.tree.dir) {
			if e, err := b.dirtyDir(ctx, dir, nil); err != nil || e.Kind != "" {
				return e, err
			}
		}
	}
	return ladder.Event{}, nil
}

func (b *branch) dirtyWorktree(ctx context.Context) (ladder.Event, error) {
	ref, _ := b.tree.run(ctx, "symbolic-ref", "--quiet", "HEAD") // detached is an error
	if ref != laneRef(b.req.Lane) && ctx.Err() == nil {
		return failure(ladder.CauseDirty, b.tree.dir+" is not on the branch "+branchOf(b.req.Lane)), nil
	}
	_, byproducts, err := b.tree.sortUntracked(ctx)
	if err != nil {
		return ladder.Event{}, err
	}
	return b.dirtyDir(ctx, b.tree.dir, byproducts)
}

func (b *branch) dirtyDir(ctx context.Context, dir string, except []string) (ladder.Event, error) {
	files, err := b.repo.uncommitted(ctx, dir)
	slices.Sort(except)
	files = slices.DeleteFunc(files, func(file string) bool {
		_, found := slices.BinarySearch(except, file)
		return found
	})
	if err != nil || len(files) == 0 {
		return ladder.Event{}, err
	}
	e := failure(ladder.CauseDirty, text.List(files, 5)+" in "+dir)
	e.Files = files
	return e, nil
}

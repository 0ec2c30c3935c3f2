package lane

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/ladder"
)

// adopted returns the adopted branch's commit, or "" if it is gone.
func (s *step) adopted(ctx context.Context) (string, error) {
	if err := checkBranch(s.Adopted); err != nil {
		return "", err
	}
	commit, err := s.lookup(ctx, heads+s.Adopted)
	if err != nil || commit != "" || s.Remote != "" {
		return commit, err
	}
	return s.Repo.resolve(ctx, "refs/remotes/"+s.Adopted)
}

// head brings the lane's branch up to date with the shared remote and the
// adopted branch, and returns its commit, or "" if it has none yet.
func (s *step) head(ctx context.Context) (string, error) {
	head, err := s.Repo.resolve(ctx, laneRef(s.Lane))
	if err == nil && s.Remote != "" {
		head, err = s.pull(ctx, head)
	}
	// A dispatch starts again from the target, so it has no more to follow.
	if err != nil || s.Adopted == "" || s.Adopted == branchOf(s.Lane) || s.Fresh && head != "" {
		return head, err
	}
	return s.follow(ctx, head)
}

// pull makes the remote's copy of the lane's branch the one here.
func (s *step) pull(ctx context.Context, local string) (head string, err error) {
	if s.shared, err = s.lookup(ctx, laneRef(s.Lane)); err != nil {
		return "", err
	}
	if s.shared == "" || s.shared == local {
		return local, s.shareBranch(ctx, local)
	}
	if err := s.keepUnless(ctx, local, s.shared); err != nil {
		return "", err
	}
	return s.shared, s.move(ctx, local, s.shared)
}

// follow takes up commits that the adopted branch has gained.
func (s *step) follow(ctx context.Context, head string) (string, error) {
	tip, err := s.adopted(ctx)
	if err != nil {
		return "", err
	}
	seen, err := s.lookup(ctx, adoptedRef(s.Lane))
	if err != nil {
		return "", err
	}
	seen = cmp.Or(seen, s.AdoptedAt)
	next := cmp.Or(tip, seen)
	switch {
	case head == "" || head == seen:
	case next == seen:
		return head, nil
	default:
		if next, err = s.join(ctx, head, seen, tip); err != nil {
			return "", err
		}
	}
	if err := s.move(ctx, head, next); err != nil {
		return "", err
	}
	if tip == "" || tip == seen {
		return next, nil
	}
	return next, s.set(ctx, adoptedRef(s.Lane), tip)
}

// join merges the adopted branch, which has gone from seen to tip, into a lane
// that has commits of its own. Its owner's word outranks those: they are set
// aside if they conflict with it, or would bring back commits that it has lost.
func (s *step) join(ctx context.Context, head, seen, tip string) (string, error) {
	if has, err := s.Repo.contains(ctx, tip, head); err != nil || has {
		return tip, err
	}
	grown, err := s.Repo.contains(ctx, tip, seen)
	if err != nil {
		return "", err
	}
	if grown {
		if has, err := s.Repo.contains(ctx, head, tip); err != nil || has {
			return head, err
		}
		tree, err := s.Repo.mergeTree(ctx, head, tip)
		if err == nil {
			return s.Repo.commitTree(ctx, tree, "Merge "+s.Adopted+"\n", nil, head, tip)
		}
		if _, conflict := errors.AsType[*conflictError](err); !conflict {
			return "", err
		}
	}
	return tip, s.keep(ctx, head)
}

// move points the lane's branch at a commit, and its worktree with it.
func (s *step) move(ctx context.Context, from, to string) (err error) {
	switch {
	case from == to:
	case s.tree.ready() && from != "":
		err = s.tree.reset(ctx, "--keep", to)
	case from == "":
		err = s.Repo.setRef(ctx, laneRef(s.Lane), to)
	default:
		if err = s.tree.refuseElsewhere(ctx); err == nil {
			err = s.Repo.setRef(ctx, laneRef(s.Lane), to)
		}
	}
	if err != nil {
		return err
	}
	return s.shareBranch(ctx, to)
}

// keepUnless sets a commit aside, unless tip has it.
func (s *step) keepUnless(ctx context.Context, commit, tip string) error {
	if commit == "" {
		return nil
	}
	if has, err := s.Repo.contains(ctx, tip, commit); err != nil || has {
		return err
	}
	return s.keep(ctx, commit)
}

// dirty returns a failure if the lane has work that is not in its commit.
func (s *step) dirty(ctx context.Context) (ladder.Event, error) {
	if s.tree.ready() {
		if e, err := s.dirtyWorktree(ctx); err != nil || e.Kind != "" || s.Adopted == "" {
			return e, err
		}
	}
	if s.Remote != "" {
		return ladder.Event{}, nil // what this machine has checked out is not the lane's work
	}
	checkouts, err := s.Repo.checkouts(ctx)
	if err != nil {
		return ladder.Event{}, err
	}
	for _, ref := range []string{laneRef(s.Lane), heads + s.Adopted} {
		if dir := checkouts[ref]; dir != "" && !sameDir(dir, s.tree.dir) {
			if e, err := s.dirtyDir(ctx, dir, nil); err != nil || e.Kind != "" {
				return e, err
			}
		}
	}
	return ladder.Event{}, nil
}

func (s *step) dirtyWorktree(ctx context.Context) (ladder.Event, error) {
	if ref, _ := s.tree.run(ctx, "symbolic-ref", "--quiet", "HEAD"); ref != laneRef(s.Lane) && ctx.Err() == nil { // detached is an error
		return failure(ladder.CauseDirty, s.tree.dir+" is not on the branch "+branchOf(s.Lane)), nil
	}
	_, byproducts, err := s.tree.sortUntracked(ctx)
	if err != nil {
		return ladder.Event{}, err
	}
	return s.dirtyDir(ctx, s.tree.dir, byproducts)
}

func (s *step) dirtyDir(ctx context.Context, dir string, except []string) (ladder.Event, error) {
	files, err := s.Repo.uncommitted(ctx, dir)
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

package staircase

import (
	"context"
	"errors"
	"time"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
)

// A secondTree runs checks away from the user's files, on one snapshot or on
// edits of it. It takes a second checkout when it first needs one.
type secondTree struct {
	climb    *climb
	snapshot Snapshot
	files    diff.Tree   // the snapshot's
	change   diff.Change // what led to the tree under judgement

	checkout *Checkout
	err      error // why there can be no checkout

	// Of the latest run: how its checkout differed from the working tree, and how long it took.
	mismatch string
	took     time.Duration
}

// copyOfTree returns a second tree that holds the tree under judgement.
func (c *climb) copyOfTree() *secondTree {
	c.baseline.release() // its checkout is the warm one
	return &secondTree{climb: c, snapshot: c.tree, change: c.change, files: c.change.After}
}

func (s *secondTree) open(ctx context.Context) error {
	if c := s.climb; s.checkout == nil && s.err == nil {
		checkout, err := c.stairs.PrepareBase(ctx, c.ws, s.snapshot, s.change, c.options.task.Began)
		if s.err = err; err == nil {
			s.checkout = &checkout
		}
	}
	return s.err
}

func (s *secondTree) release() {
	if s.checkout != nil {
		s.checkout.Release()
		s.checkout = nil
	}
}

// verify makes the edits, runs a check within a budget, and undoes them.
func (s *secondTree) verify(
	ctx context.Context, check Check, in verifier.Input, edits overlay, budget time.Duration,
) (result verifier.Result, err error) {
	if err := s.open(ctx); err != nil {
		return result, err
	}
	release, err := s.climb.acquire(ctx, check.Exclusive)
	if err != nil {
		return result, err
	}
	defer release()
	in.Dir, in.CacheDir, in.Originals = s.checkout.Dir, s.checkout.CacheDir, workingTrees(s.climb.ws)
	undo := overlay{}
	for file := range edits {
		undo[file], _ = s.files.ReadFile(file) // nil for one that the snapshot lacks
	}
	defer func() { err = errors.Join(err, undo.write(in.Dir)) }()
	if err := edits.write(in.Dir); err != nil {
		return result, err
	}
	for again := true; again; again = s.checkout.Withdraw() {
		started := time.Now()
		limited, cancel := withBudget(ctx, budget, 0)
		result, err = s.climb.verify(limited, check, in, overlaid{s.files, edits})
		cancel()
		s.took = time.Since(started)
	}
	s.mismatch = s.checkout.Mismatch
	return result, err
}

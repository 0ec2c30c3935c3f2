package staircase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/tool"
)

// A Checkout is a second copy of the repository, held by one caller.
type Checkout struct {
	Dir string

	// CacheDir belongs to this copy alone, and is emptied when the copy is
	// made anew.
	CacheDir string

	// Mismatch says how the copy's environment falls short of the working tree's,
	// and is empty if it does not. A test that fails in such a copy proves nothing.
	Mismatch string

	// Edits returns a value that changes when the snapshot's files in Dir do.
	Edits func(ctx context.Context) (string, error)

	// SetUp, if set, calls the setup's Run, and may keep what that leaves
	// for a later use with the same snapshot and recipe.
	SetUp func(ctx context.Context, f Setup) error

	// Sweep, if set, removes the untracked files that have come since SetUp,
	// ignored or not, but for compilers' caches.
	Sweep func(ctx context.Context) error

	// Mirror, if set, adds private copies of the working tree's ignored files,
	// and says why if some are missing. Files is the change from the snapshot,
	// and began a time, or zero, at which it may have begun. If a run has read a
	// copy that the change may have written, withdraw removes all such and says so.
	// It is nil if there was nothing to copy.
	Mirror func(
		ctx context.Context, files []diff.File, began time.Time,
	) (mismatch string, withdraw func() string, err error)

	// Release gives the copy back for reuse.
	Release func()

	withdraw func() string
}

// A Setup copies ignored files into a checkout, and runs the staircase's setup command there.
type Setup struct {
	Recipe string     // names the setup, or is "" if what it leaves must not be kept
	Copy   []string   // the patterns of the files that Run copies
	State  tool.State // what the tools keep in the checkout
	Run    func() error
}

// Withdraw reports whether a run in a checkout from [Staircase.PrepareBase] read
// an ignored file that the change may have written, such as its build output.
// Those files are then gone and Mismatch is set, and the run must be repeated.
func (c *Checkout) Withdraw() bool {
	if c.withdraw == nil {
		return false
	}
	why := c.withdraw()
	c.Mismatch = cmp.Or(c.Mismatch, why)
	return why != ""
}

// setupBudget only keeps a setup that hangs from holding a checkout for ever.
const setupBudget = 30 * time.Minute

// Prepare gives a second checkout of a snapshot, ready for checks to run in:
// it equals a fresh clone after Copy and Setup. The caller must release it.
func (s *Staircase) Prepare(ctx context.Context, ws Workspace, snapshot Snapshot) (Checkout, error) {
	checkout, err := ws.Checkout(ctx, snapshot)
	if err != nil {
		return Checkout{}, err
	}
	tools := s.tools()
	f := Setup{Copy: s.Copy, State: tools.State(), Run: func() error { return s.SetUp(ctx, ws, checkout.Dir) }}
	if setup, ok := s.Setup.(verifier.Keyer); ok {
		f.Recipe = state.Key(append([]string{setup.Key(verifier.Input{Dir: ws.Dir(), Tools: tools})}, s.Copy...)...)
	}
	if checkout.SetUp == nil {
		err = f.Run()
	} else {
		err = checkout.SetUp(ctx, f)
	}
	if err != nil {
		checkout.Release()
		return Checkout{}, err
	}
	return checkout, nil
}

// PrepareBase is [Staircase.Prepare] for a checkout that is to be compared with
// the working tree, and so gets private copies of its other ignored files too.
// Change leads from the snapshot to that tree. Began is when the task that made
// it started, or zero.
func (s *Staircase) PrepareBase(
	ctx context.Context, ws Workspace, snapshot Snapshot, change diff.Change, began time.Time,
) (Checkout, error) {
	checkout, err := s.Prepare(ctx, ws, snapshot)
	if err != nil || checkout.Mirror == nil {
		return checkout, err
	}
	mismatch, withdraw, err := checkout.Mirror(ctx, change.Files, began)
	if err != nil {
		checkout.Release()
		return Checkout{}, fmt.Errorf("cannot copy the ignored files: %w", err)
	}
	checkout.Mismatch, checkout.withdraw = cmp.Or(checkout.Mismatch, mismatch), withdraw
	return checkout, nil
}

// SetUp copies the ignored files that Copy names from ws into another
// checkout, and runs Setup there.
func (s *Staircase) SetUp(ctx context.Context, ws Workspace, dir string) error {
	if err := ws.CopyIgnored(ctx, s.Copy, dir); err != nil {
		return fmt.Errorf("copy failed: %w", err)
	}
	if s.Setup == nil {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, setupBudget, errors.New("it did not end within 30 minutes"))
	defer cancel()
	in := verifier.Input{
		Dir: dir, Originals: workingTrees(ws), Scope: verifier.Scope{All: true}, Setup: true, Tools: s.tools(),
	}
	if err := runForEffect(ctx, s.Setup, in); err != nil {
		return s.newMasker(ws, "").Error(fmt.Errorf("setup failed: %w", err))
	}
	return nil
}

// runForEffect runs a setup or a fix, for which any finding is a failure.
func runForEffect(ctx context.Context, v verifier.Verifier, in verifier.Input) error {
	result, err := v.Verify(ctx, in)
	if err == nil && len(result.Diagnostics) > 0 {
		return errors.New(result.Diagnostics[0].Message)
	}
	return err
}

package staircase

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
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

// An overlay maps paths to other contents, or to nil for no file.
type overlay map[string][]byte

func (o overlay) write(dir string) error {
	if len(o) == 0 {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a workspace in memory is read through its trees
	} else if err != nil {
		return err
	}
	errs := []error{}
	for file, contents := range o {
		if contents == nil {
			errs = append(errs, root.RemoveAll(file))
		} else {
			errs = append(errs, root.MkdirAll(path.Dir(file), 0o755), root.WriteFile(file, contents, 0o644))
		}
	}
	return errors.Join(append(errs, root.Close())...)
}

// overlaid is a tree with an overlay on it.
type overlaid struct {
	tree  diff.Tree
	edits overlay
}

func (t overlaid) ReadFile(file string) ([]byte, error) {
	switch contents, edited := t.edits[file]; {
	case !edited:
		return t.tree.ReadFile(file)
	case contents == nil:
		return nil, &fs.PathError{Op: "read", Path: file, Err: fs.ErrNotExist}
	default:
		return contents, nil
	}
}

func (t overlaid) Paths() ([]string, error) {
	paths, err := t.tree.Paths()
	paths = slices.DeleteFunc(slices.Clone(paths), func(file string) bool { _, edited := t.edits[file]; return edited })
	for file, contents := range t.edits {
		if contents != nil {
			paths = append(paths, file)
		}
	}
	slices.Sort(paths)
	return paths, err
}

// sides is [diff.Change.Contents] for an overlay, in which an old file that was empty must not be nil.
func sides(c diff.Change, f diff.File) (before, after []byte, err error) {
	before, after, err = c.Contents(f)
	if f.Status != diff.Added && before == nil {
		before = []byte{}
	}
	return before, after, err
}

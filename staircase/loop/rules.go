package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/vcs"
	"github.com/stairwell/stairwell/staircase/stop"
)

// Rules are a repository's checks and its policy for giving up.
type Rules struct {
	Staircase *staircase.Staircase
	Stop      stop.Policy

	// Ladder is what they say of lanes, if anything. A loop does not read it.
	Ladder *ladder.Ladder

	// File is the path in the tree that they were read from, if any.
	File string
}

// A Loader reads the rules from a tree. If the tree has none, its error wraps
// [fs.ErrNotExist]. Package config has the one for checks.yaml.
type Loader = func(diff.Tree) (Rules, error)

// Fixed returns a [Loader] that gives the same rules for every tree.
func Fixed(s *staircase.Staircase, p stop.Policy) Loader {
	return func(diff.Tree) (Rules, error) { return Rules{Staircase: s, Stop: p}, nil }
}

// Pinned is a base and the rules by which changes to it are judged.
type Pinned struct {
	Rules
	Ref    string             // the base branch, or "" for the workspace's default
	Base   staircase.Snapshot // empty if NoBase is set
	Source staircase.Snapshot // where the rules were read
	NoBase *staircase.NoBaseError

	merged bool // see [vcs.Repository.Merged]
}

// Pin finds the merge base with ref, or with the configured base branch if ref
// is empty, and reads the rules there, where the change cannot have edited
// them. Only if the base has none are they read from tree or, if that is
// empty, from the working tree.
//
// The default branch's rules name the base branch before tree's do, or a change
// could name itself as its own base.
//
// With no tree, in a CI job for a push to the base branch, the base is where
// that branch stood before the push. A task, which gives its start as the tree,
// is not answerable for the pushed commits.
func Pin(ctx context.Context, ws staircase.Workspace, load Loader, ref string, tree staircase.Snapshot) (Pinned, error) {
	pinned, err := pinAt(ctx, ws, load, ref, tree)
	if err != nil || ref != "" || pinned.merged || pinned.Staircase.Base == "" {
		return pinned, err
	}
	return pinAt(ctx, ws, load, pinned.Staircase.Base, tree)
}

func pinAt(ctx context.Context, ws staircase.Workspace, load Loader, ref string, tree staircase.Snapshot) (p Pinned, err error) {
	if p.Base, err = ws.Base(ctx, ref); err != nil && !errors.As(err, &p.NoBase) {
		return p, err
	}
	if ci := vcs.Of(ws); ci != nil && tree == "" {
		if m, err := ci.Merged(ctx, ref); err != nil {
			return p, err
		} else if m != nil {
			p.Base, p.NoBase, p.merged = staircase.Snapshot(cmp.Or(m.Before, m.Commit)), nil, true
		}
	}
	if p.Ref, p.Source = ref, p.Base; p.Base != "" {
		if p.Rules, err = load(ws.Tree(p.Base)); err == nil {
			return p, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return p, fmt.Errorf("on the base, commit %.12s: %w", p.Base, err)
		}
	}
	if p.Source = tree; tree == "" {
		if p.Source, err = ws.Snapshot(ctx); err != nil {
			return p, err
		}
	}
	p.Rules, err = load(ws.Tree(p.Source))
	return p, err
}

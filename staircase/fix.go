package staircase

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/staircase/internal/task"
	"github.com/stairwell/stairwell/verifier"
)

// Fixed is what [Staircase.Fix] did.
type Fixed struct {
	Files []string `json:"files"` // those that it rewrote

	// Before is the tree as it was, which is kept if a file was rewritten.
	Before Snapshot `json:"before,omitempty"`
	After  Snapshot `json:"after,omitempty"`

	// Failures says which commands did not succeed, as a formatter does not on a syntax error.
	Failures []string `json:"failures,omitempty"`
}

// Fix runs each check's Fix on the files that have changed, in the order of the
// rungs. What a command does to other files is undone. Of the options it reads
// only Base and Since.
func (s *Staircase) Fix(ctx context.Context, ws Workspace, o Options) (Fixed, error) {
	ctx, o.task = task.Take(ctx)
	fixed := Fixed{Files: []string{}, Before: Snapshot(o.task.Tree), After: Snapshot(o.task.Tree)}
	var checks []Check
	for _, id := range s.RungIDs() {
		checks = append(checks, slices.DeleteFunc(slices.Clone(s.rung(id).Checks()), func(c Check) bool { return c.Fix == nil })...)
	}
	if len(checks) == 0 {
		return fixed, nil
	}
	sub, err := s.findChange(ctx, ws, o)
	if err != nil {
		return fixed, err
	} else if sub.noBase != nil {
		return fixed, fmt.Errorf("cannot tell which files have changed: %w", sub.noBase)
	}
	fixed.Before, fixed.After = sub.tree, sub.tree
	p := s.newPlanner(sub.change, Options{})
	own, ran := s.fixable(ws, p.change), false
	for _, check := range checks {
		check.Verifier = check.Fix
		sel := p.check(check, false)
		sel.scope.All = false
		if sel.scope.Files = check.filter(slices.Clone(own)); len(sel.scope.Files) == 0 {
			continue
		}
		ran = true
		limited, cancel := withBudget(ctx, s.rung(s.RungOf(check.ID)).Budget(false), 0)
		err := runForEffect(limited, check.Fix, verifier.Input{
			Dir: ws.Dir(), Originals: ws.Originals(), Scope: sel.scope, Tools: p.tools,
			Change: sub.change, Base: string(sub.base),
		})
		cancel()
		if err != nil {
			fixed.Failures = append(fixed.Failures, check.ID+": "+text.Head(s.newMasker(ws, o.Base).Mask(err.Error()), 1000))
		}
	}
	if !ran {
		return fixed, nil
	}
	// Even when cancelled, what was overwritten has to be kept.
	err = fixed.settle(context.WithoutCancel(ctx), ws, own)
	return fixed, errors.Join(err, context.Cause(ctx))
}

// fixable returns the changed files that a person wrote, and of which a copy can be kept.
func (s *Staircase) fixable(ws Workspace, change diff.Change) (files []string) {
	for _, f := range change.Files {
		info, err := os.Stat(filepath.Join(ws.Dir(), filepath.FromSlash(f.Path)))
		tooBig := err == nil && info.Size() > git.MaxUntracked
		if f.Kind == diff.Regular && f.Status != diff.Deleted && !tooBig && s.GeneratedBy(f.Path) == nil {
			files = append(files, f.Path)
		}
	}
	return files
}

// settle finds what the commands wrote, and puts back the files that were not theirs to change.
func (f *Fixed) settle(ctx context.Context, ws Workspace, own []string) (err error) {
	if f.After, err = ws.Snapshot(ctx); err != nil || f.After == f.Before {
		return err
	}
	change, err := ws.Change(ctx, f.Before, f.After)
	if err = errors.Join(err, ws.Keep(ctx, f.Before)); err != nil {
		return err
	}
	undo := overlay{}
	for _, file := range change.WithoutRenames().Files {
		info, statErr := os.Stat(filepath.Join(ws.Dir(), filepath.FromSlash(file.Path)))
		stored := statErr == nil && info.Size() <= git.MaxUntracked
		switch {
		case slices.Contains(own, file.Path):
			f.Files = append(f.Files, file.Path)
		case file.Status == diff.Modified && file.Kind == diff.Regular && stored:
			contents, err := change.Before.ReadFile(file.Path)
			if err != nil {
				return err
			}
			undo[file.Path] = append([]byte{}, contents...)
		}
	}
	if len(undo) == 0 {
		return nil
	}
	// One of those edits may have been a person's.
	if err := ws.Keep(ctx, f.After); err != nil {
		return err
	}
	if err := undo.write(ws.Dir()); err != nil {
		return err
	}
	f.After, err = ws.Snapshot(ctx)
	return err
}

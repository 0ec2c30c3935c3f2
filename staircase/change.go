package staircase

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/staircase/internal/vcs"
)

// A subject is the change under judgement.
type subject struct {
	base, tree Snapshot
	change     diff.Change
	noBase     *NoBaseError // if set, base is empty and every file counts as added unless merged is set

	merged      bool     // CI is checking commits that the base branch already holds
	uncommitted []string // what then differs from the last of them
}

func (sub subject) unchanged() bool { return sub.base != "" && len(sub.change.Files) == 0 }

func (sub subject) noBaseNote() string {
	return "checking everything, because " + sub.noBase.Error()
}

// findChange finds the base and snapshots the tree, side by side, and compares them.
func (s *Staircase) findChange(ctx context.Context, ws Workspace, o Options) (subject, error) {
	sub := subject{base: o.Since, tree: Snapshot(o.task.Tree)}
	var g errgroup.Group
	if sub.base == "" {
		g.Go(func() (err error) {
			if sub.base, err = ws.Base(ctx, cmp.Or(o.Base, s.Base)); errors.As(err, &sub.noBase) {
				return nil
			}
			return err
		})
	}
	var err error
	if sub.tree == "" {
		sub.tree, err = ws.Snapshot(ctx)
	}
	if err = cmp.Or(g.Wait(), err); err == nil {
		sub.change, err = ws.Change(ctx, sub.base, sub.tree)
	}
	if err != nil || o.task.Tree != "" || o.task.ID != "" {
		return sub, err
	}
	return s.findPushedChange(ctx, ws, o, sub)
}

// findPushedChange measures the change anew if CI is checking the base branch
// itself. The pushed commits are then the change, and if they are not known,
// there is no base.
func (s *Staircase) findPushedChange(ctx context.Context, ws Workspace, o Options, sub subject) (subject, error) {
	repo := vcs.Of(ws)
	if repo == nil {
		return sub, nil
	}
	m, err := repo.Merged(ctx, o.Base)
	if m == nil && err == nil && o.Base == "" && s.Base != "" {
		m, err = repo.Merged(ctx, s.Base)
	}
	if m == nil || err != nil || !slices.Contains([]string{"", m.Before, m.Commit}, string(o.Since)) {
		return sub, err
	}
	before, commit := Snapshot(m.Before), Snapshot(m.Commit)
	uncommitted, err := ws.Change(ctx, commit, sub.tree)
	if err != nil {
		return sub, err
	}
	sub = subject{base: before, tree: sub.tree, change: uncommitted, merged: true, uncommitted: uncommitted.Paths()}
	edited := slices.ContainsFunc(uncommitted.Files, func(f diff.File) bool { return f.Status != diff.Added })
	switch {
	case before != "":
		sub.change, err = ws.Change(ctx, before, sub.tree)
	case m.Pushed:
		sub.noBase = &NoBaseError{Why: "the push was the first or was forced, or the clone lacks the commit before it"}
	case edited: // the job has made a change of its own, such as an upgrade
		sub.base, sub.merged = commit, false
	default:
		sub.noBase = &NoBaseError{Why: "this job has no push or request to measure a change by"}
	}
	return sub, err
}

// answeredBeforeMerge returns why a guard's finding is only reported, or "".
// Merged commits have been reviewed, but the job's own edits have not.
func (sub subject) answeredBeforeMerge(d *diag.Diagnostic) string {
	if !sub.merged || sub.base == "" || slices.Contains(sub.uncommitted, d.File) {
		return ""
	}
	return "already merged"
}

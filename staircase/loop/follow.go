package loop

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/vcs"
)

// revisions are the snapshots that a task's change is measured from.
type revisions struct {
	Base  staircase.Snapshot `json:"base"`
	Start staircase.Snapshot `json:"start"` // the tree before the agent's first edit
	Rules staircase.Snapshot `json:"rules"` // where the rules are read

	// From is the commit that the task started on, once others have arrived.
	From staircase.Snapshot `json:"from,omitempty"`

	// MidMerge is set if those others were already being merged at the start.
	MidMerge bool `json:"begun,omitempty"`
}

// current returns the revisions in force.
func (s State) current() revisions {
	if s.Moved != nil {
		return *s.Moved
	}
	return s.revisions
}

// takeStart takes the start, and notes where in history it stands.
func (l *Loop) takeStart(ctx context.Context, s State) (_ State, err error) {
	s.Began = time.Now().Round(0).UTC()
	var mark string
	var wg sync.WaitGroup
	if repo := vcs.Of(l.Workspace); repo != nil {
		wg.Go(func() { mark, _ = repo.Mark(ctx) }) // without one, every commit counts as the task's
	}
	s.Start, err = l.Workspace.Snapshot(ctx)
	wg.Wait()
	s.Mark = mark
	return s, err
}

// followUpstream keeps other people's commits, which the agent may have pulled, merged
// or switched to, from counting as its change.
func (l *Loop) followUpstream(ctx context.Context, s State, tree staircase.Snapshot) State {
	s.Moved = nil
	repo := vcs.Of(l.Workspace)
	if repo == nil || tree == s.Start || tree == s.Idle && len(s.Attempts) == 0 {
		return s
	}
	upstream, err := repo.Follow(ctx, s.Mark, string(s.Start), string(tree))
	start, from := staircase.Snapshot(upstream.Start), staircase.Snapshot(upstream.From)
	if err != nil {
		return l.note(s, "commits that were brought in count as the task's change: "+l.mask(s, text.Line(err.Error())))
	} else if start == s.Start {
		return s
	}
	s.Moved = &revisions{Base: start, Start: start, Rules: start, From: from, MidMerge: upstream.MidMerge}
	if s.Task.Interactive {
		return s
	}
	// A base that held the task's own commits would leave them unjudged.
	s.Moved.Base, s.Moved.Rules, s.Clean = s.Base, s.Rules, nil
	if base, err := l.Workspace.Base(ctx, s.Ref); err == nil && slices.Contains(upstream.Commits, string(base)) {
		if s.Moved.Base = base; s.Rules == s.Base {
			s.Moved.Rules = base
		}
	}
	return s
}

package loop

import (
	"cmp"
	"context"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/event"
	"github.com/stairwell/stairwell/staircase/stop"
)

// An Outcome is how a task ended. The agent's work stays in place.
type Outcome struct {
	Version int         `json:"version"`
	Outcome Ending      `json:"outcome"`
	Reason  stop.Reason `json:"reason"`
	Detail  string      `json:"detail"`

	Attempts []Attempt `json:"attempts"`

	// Diagnostics are the findings of the tree last judged.
	Diagnostics []diag.Diagnostic `json:"diagnostics"`

	// NotRechecked are findings from CI whose checks the loop did not run.
	NotRechecked []diag.Diagnostic `json:"not_rechecked,omitempty"`

	// Closest is the number of the attempt that got furthest, or 0.
	Closest int `json:"closest,omitempty"`

	Start staircase.Snapshot `json:"start,omitempty"` // the tree before the agent's first edit
	Tree  staircase.Snapshot `json:"tree,omitempty"`  // the tree that the task left

	// Unstored names the untracked files that Tree or the closest attempt has
	// only a hash of, because of their size. They cannot be brought back.
	Unstored []string `json:"unstored,omitempty"`

	// Submodules names those that differ between Tree and the closest attempt.
	Submodules []string `json:"submodules,omitempty"`

	Session string   `json:"session,omitempty"`
	CostUSD float64  `json:"cost_usd"`
	Tokens  Tokens   `json:"tokens,omitzero"`
	Seconds float64  `json:"seconds"`
	Notes   []string `json:"notes,omitempty"`
	Log     string   `json:"log,omitempty"` // the last climb's full output
}

// Ending is the kind of an [Outcome].
type Ending string

// The endings.
const (
	Accepted Ending = "accepted"
	Review   Ending = "review"  // the checks passed, and a guard wants a person to look
	Stopped  Ending = "stopped" // more attempts would not help
	Errored  Ending = "error"   // the trouble was not the change's
)

// An Attempt is one turn of the agent and its verdict. A turn that left the
// tree unchanged is not one.
type Attempt struct {
	Number  int               `json:"number"`
	Verdict staircase.Verdict `json:"verdict"`
	Rung    int               `json:"rung"`    // where it failed, or the last rung it passed; 0 for the guards
	Count   int               `json:"count"`   // the findings that were the agent's to fix
	Widened bool              `json:"widened"` // its feedback was widened

	Cleared int                `json:"rungs_cleared"`
	Tree    staircase.Snapshot `json:"tree"`

	// Fixed and Introduced compare it with the attempt before.
	Fixed      Sample `json:"fixed,omitzero"`
	Introduced Sample `json:"introduced,omitzero"`
}

// A Sample is a number of findings and the first few of them, a line each.
type Sample struct {
	Count int      `json:"count"`
	First []string `json:"first"`
}

func (s *Sample) add(d *diag.Diagnostic) {
	if s.Count++; len(s.First) < 5 {
		s.First = append(s.First, summary(d))
	}
}

func ending(reason stop.Reason) Ending {
	switch reason {
	case stop.Accepted:
		return Accepted
	case stop.Review:
		return Review
	case stop.BrokenBase, stop.Unverified, stop.AgentError, stop.Cancelled:
		return Errored
	}
	return Stopped
}

// end closes a task that has left the given tree.
func (l *Loop) end(ctx context.Context, s State, d stop.Decision, tree staircase.Snapshot) State {
	s = l.noteHistory(context.WithoutCancel(ctx), s, d.Reason, tree)
	o := &Outcome{
		Version: Version, Outcome: ending(d.Reason), Reason: d.Reason, Detail: d.Detail,
		Attempts: s.Attempts, Diagnostics: []diag.Diagnostic{}, Closest: closest(s.Attempts),
		Start: s.Start, Tree: tree, Session: s.Session, CostUSD: s.CostUSD, Tokens: s.Tokens,
		Seconds: clock(l.Now).elapsed(s).Seconds(), Notes: s.Notes,
	}
	var ran []string
	if last := s.Last; last != nil && (tree != s.Start || len(s.Attempts) == 0 || last.Tree == tree) {
		o.Diagnostics, o.Log, ran = append(o.Diagnostics, last.Diagnostics...), last.Log, last.Ran
		o.Notes = slices.Concat(o.Notes, last.Notes)
	}
	for _, d := range s.FromCI {
		if !slices.Contains(ran, d.Check) {
			o.NotRechecked = append(o.NotRechecked, d)
		}
	}
	if o.Closest > 0 && o.Outcome != Accepted && o.Outcome != Review && tree != "" {
		if best := s.Attempts[o.Closest-1].Tree; best != tree {
			ctx = context.WithoutCancel(ctx)
			unstored := append(git.Unstored(ctx, l.Workspace.Tree(best)), git.Unstored(ctx, l.Workspace.Tree(tree))...)
			o.Unstored = slices.Compact(slices.Sorted(slices.Values(unstored)))
			since, err := l.Workspace.Change(ctx, best, tree)
			for _, f := range since.Files {
				if f.Kind == diff.Submodule && f.Status == diff.Modified {
					o.Submodules = append(o.Submodules, f.Path)
				}
			}
			if err := cmp.Or(err, l.Workspace.Keep(ctx, best), l.Workspace.Keep(ctx, tree)); err != nil {
				o.Notes = append(slices.Clip(o.Notes), "the closest attempt is not protected from git gc: "+err.Error())
			}
		}
	}
	l.publish(event.Event{
		Kind: event.TaskEnded, Attempt: len(o.Attempts), Status: string(o.Outcome), Reason: string(o.Reason),
		Detail: o.Detail, Seconds: o.Seconds, Began: s.Began, CostUSD: o.CostUSD, Tokens: o.Tokens,
	})
	s.Next, s.Outcome = nil, o
	return s
}

// closest prefers more rungs cleared, then fewer findings, then the later
// attempt. One that the guards refused or that could not be verified is last.
func closest(attempts []Attempt) int {
	if len(attempts) == 0 {
		return 0
	}
	judged := func(a Attempt) int {
		if a.Verdict == staircase.Unverified || a.Verdict == staircase.Failed && a.Rung == 0 {
			return 0
		}
		return 1
	}
	return slices.MaxFunc(attempts, func(a, b Attempt) int {
		return cmp.Or(judged(a)-judged(b), a.Cleared-b.Cleared, b.Count-a.Count, a.Number-b.Number)
	}).Number
}

package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/guardrule"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/task"
	"github.com/stairwell/stairwell/verifier"
)

// Check climbs the tree as it is now under a task's rules. It spends no attempt
// and changes no state, and the next step reuses whatever passed.
func (l *Loop) Check(ctx context.Context, s State) (staircase.Report, error) {
	asked := time.Now()
	s, rules, tree, err := l.treeAndRules(ctx, s)
	if err != nil {
		return staircase.Report{}, err
	}
	// The turn goes on, and so does the work ahead.
	_, report, err := judge{l, rules, asked, func() {}}.climb(ctx, s, tree)
	return report, err
}

// Plan says what a step would run on the tree as it is now.
func (l *Loop) Plan(ctx context.Context, s State) (staircase.Plan, error) {
	s, rules, _, err := l.treeAndRules(ctx, s)
	if err != nil {
		return staircase.Plan{}, err
	}
	return rules.Staircase.Preview(task.With(ctx, l.taskContext(s)), l.Workspace, l.options(s))
}

// treeAndRules snapshots the tree, and loads the rules that it is judged by.
func (l *Loop) treeAndRules(ctx context.Context, s State) (State, Rules, staircase.Snapshot, error) {
	tree, err := l.edits().snapshot(ctx, s)
	if err != nil {
		return s, Rules{}, "", err
	}
	s = l.followUpstream(ctx, s, tree)
	rules, err := l.rules(s)
	return s, rules, tree, err
}

func (l *Loop) options(s State) staircase.Options {
	o := l.Options
	o.Since, o.Guard, o.Review, o.Repair = s.current().Base, true, "", s.Task.Repair
	o.Task = s.Task.Text
	return o
}

// taskContext is what the task so far adds to a climb.
func (l *Loop) taskContext(s State) task.Climb {
	t := task.Climb{ID: s.ID, Feedback: true, Crashes: true, Start: string(s.current().Start), Clean: s.Clean}
	t.Began, t.Awaited, t.Standing = s.Began, s.Task.Interactive, s.Standing
	// A failure that outlasts its feedback may be the environment's, which only the base can show.
	t.TrustPasses = s.Task.Interactive && len(s.Attempts) == 0 && len(s.Standing) == 0 && !l.Options.NoCache
	for _, d := range s.FromCI {
		if !slices.Contains(t.Whole, d.Check) {
			t.Whole = append(t.Whole, d.Check)
		}
	}
	if s.Last != nil {
		t.FedBack, t.FedBackTree = diag.Blocking(s.Last.Diagnostics), l.Workspace.Tree(s.Last.Tree)
		t.FedBack, t.Failed = append(t.FedBack, s.Failed...), s.Last.FailedTests
	} else if s.FromCI != nil {
		t.FedBack, t.FedBackTree = s.FromCI, l.Workspace.Tree(s.Start)
	}
	return t
}

// failedSoFar names the tests that have been fed back. The guards hear of them for
// the rest of the task, so that a round of other findings does not hide a cheat.
func (s State) failedSoFar() []diag.Diagnostic {
	const most = 100
	failed, fedBack := slices.Clip(s.Failed), s.FromCI
	if s.Last != nil {
		fedBack = diag.Blocking(s.Last.Diagnostics)
	}
	for _, d := range fedBack {
		isKnown := slices.ContainsFunc(failed, func(f diag.Diagnostic) bool { return f.Test == d.Test })
		if d.Test != "" && d.Check != verifier.GuardCheck && !isKnown && len(failed) < most {
			failed = append(failed, diag.Diagnostic{Check: d.Check, Test: d.Test})
		}
	}
	return failed
}

// A judge gives its verdict on what a turn has left, under the task's rules.
type judge struct {
	loop      *Loop
	rules     Rules
	turnEnded time.Time
	dismiss   func() // ends the work ahead
}

// fix runs the checks' fix commands on what the turn changed, so that formatting
// costs no attempt. A command that fails leaves its findings to the check.
func (j judge) fix(ctx context.Context, s State, tree staircase.Snapshot) (State, staircase.Snapshot, error) {
	since := s.current().Start
	if len(s.Attempts) > 0 && s.Last != nil && s.Moved == nil {
		since = cmp.Or(s.Last.After, s.Last.Tree)
	}
	ctx = task.With(ctx, task.Climb{Tree: string(tree)})
	fixed, err := j.rules.Staircase.Fix(ctx, j.loop.Workspace, staircase.Options{Since: since})
	if s.Fixed = fixed.Files; len(s.Fixed) > 0 {
		s = j.loop.note(s, fmt.Sprintf("a check's fix rewrote %s; as the agent left one: git show %.12s:PATH",
			text.List(s.Fixed, 5), fixed.Before))
	}
	return s, fixed.After, err
}

// climb judges a tree. When a rung's generator or formatter rewrites files, it
// climbs again from the bottom, once for that rung.
func (j judge) climb(ctx context.Context, s State, tree staircase.Snapshot) (State, staircase.Report, error) {
	var rewrote []int
	for {
		written, err := j.loop.edits().byChecks(s, tree)
		if err != nil {
			return s, staircase.Report{}, err
		}
		t := j.loop.taskContext(s)
		t.Tree, t.Exempt = string(tree), j.exemptions(s, tree, written)
		t.TurnEnded, t.Dismiss = j.turnEnded, j.dismiss
		o := j.loop.options(s)
		o.Prove = o.Prove || j.rules.Staircase.Prove
		report, err := j.rules.Staircase.Climb(task.With(ctx, t), j.loop.Workspace, o)
		if err != nil {
			return s, report, err
		}
		s = j.loop.noteOverwritten(ctx, s, &report)
		created, err := j.loop.edits().createdFiles(ctx, &report)
		if err != nil {
			return s, report, err
		}
		// "git diff --exit-code" also fails for a file that the generator adds.
		if !slices.ContainsFunc(report.Diagnostics, func(d diag.Diagnostic) bool {
			return isRewrite(d) || created && d.IsOpaque() && d.Rule != staircase.RuleCrash
		}) {
			return s, report, nil
		}

		start, after, undone := j.loop.Workspace.Tree(s.current().Start), j.loop.Workspace.Tree(report.After), false
		for i := range report.Diagnostics {
			d := &report.Diagnostics[i]
			if !isRewrite(*d) {
				continue
			}
			if now := hash(after, d.File); now == hash(start, d.File) && now != hash(report.Change.After, d.File) {
				undone, d.Message = true, generatedMessage(j.rules.Staircase.GeneratedBy(d.File))
			}
		}
		if undone || slices.Contains(rewrote, report.StoppedAt()) {
			return s, report, nil
		}
		j.loop.emit(Notice, len(s.Attempts)+1, "a check rewrote files, so the climb starts again")
		rewrote, tree = append(rewrote, report.StoppedAt()), report.After
	}
}

func isRewrite(d diag.Diagnostic) bool {
	return d.Rule == staircase.RuleModified && d.Line == 0 && d.Check != verifier.GuardCheck
}

func generatedMessage(g *verifier.Generated) string {
	if g == nil {
		return "a check undid your edit: this file is generated, or formatted, by a tool. If it is generated, change its source instead"
	}
	message := "this file is generated: a check undid your edit to it. Change what it is generated from instead"
	if len(g.From) > 0 {
		message += ": " + strings.Join(g.From, ", ")
	}
	return message
}

// exemptions reports what the guards would take for the agent's doing, and is
// not: files that a check wrote or that CI found stale, and rules that the
// person has written but not yet merged.
func (j judge) exemptions(s State, tree staircase.Snapshot, written map[string]bool) func(*diag.Diagnostic) bool {
	at := s.current()
	base, now := j.loop.Workspace.Tree(at.Base), j.loop.Workspace.Tree(tree)
	return func(d *diag.Diagnostic) bool {
		created, byChecks := written[d.File]
		stale := func(fromCI diag.Diagnostic) bool { return isRewrite(fromCI) && fromCI.File == d.File }
		switch {
		case created && hash(base, d.File) != hash(now, d.File): // the ledger outlives a task
			return true
		case d.Rule == guardrule.Generated && (byChecks || slices.ContainsFunc(s.FromCI, stale)):
			return true
		}
		unmerged := at.Rules != at.Base && j.rules.File != "" && d.File == j.rules.File
		return unmerged && !j.editedUnmergedRules(s, tree)
	}
}

// editedUnmergedRules reports an edit to rules that the base does not have. If
// the edit deletes them, no diff from the base shows it.
func (j judge) editedUnmergedRules(s State, tree staircase.Snapshot) bool {
	at := s.current()
	return at.Rules != at.Base && j.rules.File != "" &&
		hash(j.loop.Workspace.Tree(tree), j.rules.File) != hash(j.loop.Workspace.Tree(at.Rules), j.rules.File)
}

// hash is empty for a file that is not there.
func hash(tree diff.Tree, path string) string {
	data, err := tree.ReadFile(path)
	if err != nil {
		return ""
	}
	return state.Key(string(data))
}

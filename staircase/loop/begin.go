package loop

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/event"
	"github.com/stairwell/stairwell/staircase/internal/task"
	"github.com/stairwell/stairwell/staircase/stop"
	"github.com/stairwell/stairwell/verifier"
)

// Begin pins a task's base and start, and runs rung 0: rung 1 on the whole
// start tree. If that ends the task, the state's Outcome is set, and no agent
// should run.
func (l *Loop) Begin(ctx context.Context, t Task) (State, error) {
	s := State{Version: Version, memory: memory{ID: rand.Text(), Task: t, Attempts: []Attempt{}}}
	release, err := l.lock(t)
	if err != nil {
		return s, err
	}
	defer release()
	l, ctx = l.withEvents(ctx, s)
	l.publish(event.Event{Kind: event.TaskStarted})
	s, err = l.begin(ctx, s)
	if ctx.Err() != nil {
		return l.end(ctx, s, stop.Decision{Reason: stop.Cancelled, Detail: context.Cause(ctx).Error()}, s.Start), nil
	} else if err != nil {
		l.publish(event.Event{Kind: event.TaskEnded, Status: string(Errored), Began: s.Began})
	}
	return clock(l.Now).settle(s), err
}

func (l *Loop) begin(ctx context.Context, s State) (_ State, err error) {
	if s.Task, s.FromCI, err = completeTask(s.Task, l.Options.Repair); err != nil {
		return s, err
	}
	if s, err = l.takeStart(ctx, s); err != nil {
		return s, err
	}
	s.Next = &Turn{Dir: l.Workspace.Dir(), Kind: cmp.Or(s.Task.Kind, TurnStart), Attempt: 1, Task: s.Task.Text, Feedback: s.Task.Context}
	if s.Task.Interactive {
		// The person is waiting, so the rules are not read until there is a change.
		s.Base, s.Rules = s.Start, s.Start
		return s, nil
	}
	s.Started = clock(l.Now).now()
	s.settled = s.Started
	pinned, err := Pin(ctx, l.Workspace, l.Load, l.Options.Base, s.Start)
	if err != nil {
		return s, err
	}
	s.Ref, s.Base, s.Rules = pinned.Ref, pinned.Base, pinned.Source
	project := pinned.Staircase.Project
	s.Next.Dir, s.Next.Project, s.Next.Terms = filepath.Join(s.Next.Dir, project), project, projectNotice(project)+terms
	if err := pinned.Staircase.Validate(l.options(s)); err != nil {
		return s, err
	}
	secrets := pinned.Staircase.Secrets(l.Workspace, cmp.Or(s.Ref, l.Options.Base))
	if err := secrets.Refuse(joinParagraphs(s.Task.Text, s.Task.Context)); err != nil {
		return State{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	secrets.Diagnostics(s.FromCI)
	if file := pinned.File; file != "" && hash(l.Workspace.Tree(s.Rules), file) != hash(l.Workspace.Tree(s.Start), file) {
		s = l.note(s, "this branch's "+file+" differs from the base's, which is the one in force; --config overrides that")
	}
	if pinned.NoBase != nil {
		return l.end(ctx, s, stop.Decision{Reason: stop.Unverified, Detail: "a task needs a base to compare with, and " + pinned.NoBase.Error()}, s.Start), nil
	}
	if s.Task.Feedback != nil {
		fromCI := staircase.Report{Diagnostics: s.FromCI, Limits: pinned.Staircase.Payload}
		payload := fromCI.Payload()
		payload.Change.After = secrets.Tree(l.Workspace.Tree(s.Start))
		s.Next.Feedback = joinParagraphs(s.Next.Feedback, l.render(payload, "CI failed on this branch."))
		return s, nil
	}
	return l.rungZero(ctx, s, pinned.Staircase)
}

// completeTask gives a task its default text, and takes the findings out of its
// report from CI.
func completeTask(t Task, repair staircase.Repair) (Task, []diag.Diagnostic, error) {
	t.Repair = cmp.Or(t.Repair, repair)
	var fromCI []diag.Diagnostic
	if t.Feedback != nil {
		fromCI = t.Feedback.Own()
		if len(fromCI) == 0 && t.Feedback.Verdict == staircase.Failed {
			// They are all old, or the report does not say which of them block.
			fromCI = slices.Clone(t.Feedback.Diagnostics)
			verifier.Result{Diagnostics: fromCI, Failed: true}.MarkBlocking(diag.Error)
			fromCI = diag.Blocking(fromCI)
		}
		if len(fromCI) == 0 {
			return t, nil, fmt.Errorf("%w: the report's verdict is %s, and it has no finding to fix", ErrNoTask, t.Feedback.Verdict)
		}
	}
	switch {
	case strings.TrimSpace(t.Text) != "" || t.Interactive:
	case t.Repair.Test != "":
		t.Text = fmt.Sprintf("Make the test %s of the check %s pass.", t.Repair.Test, t.Repair.Check)
	case t.Repair.Check != "":
		t.Text = fmt.Sprintf("Make the check %s pass.", t.Repair.Check)
	case fromCI != nil:
		t.Text = "Fix what CI found on this branch."
	default:
		return t, nil, fmt.Errorf("%w: the task has no text", ErrNoTask)
	}
	return t, fromCI, nil
}

// ErrRefused is wrapped by the error for a [Task] that holds a secret.
var ErrRefused = errors.New("the task is refused")

// ErrNoTask is wrapped by the error for a [Task] that asks for nothing.
var ErrNoTask = errors.New("there is nothing to do")

func (l *Loop) rungZero(ctx context.Context, s State, stairs *staircase.Staircase) (State, error) {
	repair, hasFirst := s.Task.Repair, slices.Contains(stairs.RungIDs(), 1)
	if !hasFirst && repair.Check == "" {
		return s, nil
	}
	o := l.Options
	o.Rungs, o.All, o.KeepGoing, o.Since, o.Repair, o.Guard = []int{1}, true, true, s.Base, repair, false
	if !hasFirst {
		o.Rungs = []int{stairs.RungOf(repair.Check)}
	}
	l.emit(RungZero, 0, "")
	report, err := stairs.Climb(task.With(ctx, task.Climb{Opening: true, Tree: string(s.Start)}), l.Workspace, o)
	if err != nil {
		return s, err
	}
	s = l.noteOverwritten(ctx, s, &report)
	// What a check under repair has regenerated is the repair itself.
	if repair.Check == "" || !slices.ContainsFunc(report.Diagnostics, isRewrite) {
		s.Start = cmp.Or(report.After, s.Start)
	}
	for _, check := range report.Rungs[0].Checks {
		if check.Status == staircase.StatusPassed && !check.Flaky {
			s.Clean = append(s.Clean, check.ID)
		}
	}

	// What is to be repaired on rung 1 often fails that rung's other checks too.
	broken := hasFirst && stairs.RungOf(repair.Check) != 1 && failsForGood(&report, stairs)
	switch troubles := report.Troubles(); {
	case broken:
		s.Last = newLastClimb(&report, report.Diagnostics)
		detail := "rung 1 fails before any edit: " + describe(diag.Blocking(report.Diagnostics))
		return l.end(ctx, s, stop.Decision{Reason: stop.BrokenBase, Detail: detail}, s.Start), nil
	case len(troubles) > 0:
		s.Last = newLastClimb(&report, report.Diagnostics)
		return l.end(ctx, s, stop.Decision{Reason: stop.Unverified, Detail: "before any edit, " + strings.Join(troubles, "\n")}, s.Start), nil
	case repair.Check != "":
		return l.briefOnRepair(s, &report)
	}
	return s, nil
}

// failsForGood reports a failure on rung 1 that no run of the base could excuse.
func failsForGood(report *staircase.Report, stairs *staircase.Staircase) bool {
	lenient := map[string]bool{staircase.RuleModified: stairs.Tolerate}
	for _, rung := range stairs.Rungs {
		for _, check := range rung.Checks() {
			lenient[check.ID] = stairs.Tolerates(check) || len(check.KnownFailures) > 0
		}
	}
	return report.Rungs[0].Status == staircase.StatusFailed &&
		slices.ContainsFunc(report.Diagnostics, func(d diag.Diagnostic) bool {
			return d.Blocking && !lenient[d.Check] && stairs.RungOf(d.Check) <= 1
		})
}

// briefOnRepair puts the findings to repair in the first prompt.
func (l *Loop) briefOnRepair(s State, report *staircase.Report) (State, error) {
	repair, payload := s.Task.Repair, report.Payload()
	payload.Diagnostics = slices.DeleteFunc(slices.Clone(report.Diagnostics), func(d diag.Diagnostic) bool {
		return !d.Blocking || d.Check != repair.Check || d.Test != "" && !repair.Covers(&d)
	})
	other := slices.IndexFunc(report.Diagnostics, func(d diag.Diagnostic) bool { return d.Check == repair.Check && d.Test != "" })
	switch {
	case len(payload.Diagnostics) == 0 && other >= 0 && repair.Test != "" && report.Check(repair.Check).Tests == nil:
		return s, fmt.Errorf("%w: no test named %s fails in the check %s, though %s does", ErrNoTask, repair.Test, repair.Check, report.Diagnostics[other].Test)
	case len(payload.Diagnostics) == 0:
		s = l.note(s, "there is nothing to repair in "+repair.Check+" at the start")
	case payload.Diagnostics[0].Rule == staircase.RuleNotRun:
		return s, fmt.Errorf("%w: the check %s runs no test named %s", ErrNoTask, repair.Check, repair.Test)
	default:
		s.Last = newLastClimb(report, payload.Diagnostics)
		s.Next.Feedback = joinParagraphs(s.Next.Feedback, l.render(payload, "The check "+repair.Check+" fails now."))
	}
	return s, nil
}

func (l *Loop) render(p diag.Payload, preamble string) string {
	p.Preamble = preamble
	if l.MaxFeedback > 0 {
		p.Limits.MaxBytes = min(l.MaxFeedback, cmp.Or(p.Limits.MaxBytes, 8000))
	}
	return p.String()
}

func joinParagraphs(a, b string) string {
	if a == "" {
		return b
	}
	return strings.TrimRight(a, "\n") + "\n\n" + b
}

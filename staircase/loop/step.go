package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/versioned"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/event"
	"github.com/stairwell/stairwell/staircase/internal/blame"
	"github.com/stairwell/stairwell/staircase/internal/task"
	"github.com/stairwell/stairwell/staircase/stop"
)

// Step judges the tree after the agent's turn and decides what follows: guards,
// then a climb from the lowest rung, then the stop rules. It does not modify s.
// Save the new state before acting on the result.
//
// After an error the returned state is s, and the step may be tried again.
func (l *Loop) Step(ctx context.Context, s State, r Reply) (State, Result, error) {
	if err := s.ready(); err != nil {
		return s, Result{}, err
	}
	release, err := l.lock(s.Task)
	if err != nil {
		return s, Result{}, err
	}
	defer release()
	l, ctx = l.withEvents(ctx, s)
	j := l.endTurn()
	defer j.dismiss()
	charged, err := l.Resume(l.recordTurn(s, r, nil))
	if err != nil {
		return s, Result{}, err
	}
	next, report, err := l.step(ctx, j, charged, r)
	switch {
	case ctx.Err() != nil && (err != nil || next.Outcome == nil):
		return l.abandon(ctx, charged, nil)
	case err != nil:
		return s, Result{}, err
	}
	return clock(l.Now).settle(next), Result{Next: next.Next, Outcome: next.Outcome, Report: report}, nil
}

func (s State) ready() error {
	if s.Outcome != nil {
		return errors.New("the task has already ended")
	} else if s.Next == nil {
		return errors.New("the state did not come from Begin")
	}
	return versioned.Check("loop state", s.Version, Version)
}

// recordTurn books a turn that has ended.
func (l *Loop) recordTurn(s State, r Reply, failure error) State {
	if !l.driving {
		l.publish(r.ended(s.Next.Attempt, failure))
	}
	if s.settled.IsZero() && r.Seconds > 0 && !s.Task.Interactive {
		s.loaded = time.Time{} // or a turn that was taken since the loading would count twice
		s.Spent = clock(l.Now).elapsed(s) + r.duration()
	}
	return s.charge(r)
}

// charge books a turn's cost.
func (s State) charge(r Reply) State {
	if r.Session != "" && r.Session != s.Session {
		s.Session, s.SessionCostUSD, s.SessionTokens = r.Session, 0, Tokens{}
	}
	s.CostUSD += r.CostUSD
	s.SessionCostUSD += r.CostUSD
	s.Tokens, s.SessionTokens = s.Tokens.Plus(r.Tokens), s.SessionTokens.Plus(r.Tokens)
	return s
}

func (l *Loop) step(ctx context.Context, j judge, s State, r Reply) (State, *staircase.Report, error) {
	if !r.CostKnown && r.CostUSD == 0 && !s.Task.Interactive {
		s = l.note(s, noCost)
	}
	tree, err := l.edits().snapshot(ctx, s)
	if err != nil {
		return s, nil, err
	}
	s = l.followUpstream(ctx, s, tree)
	if unchanged := l.edits().unchanged(ctx, s, tree); unchanged != "" {
		facts := stop.Attempt{Unchanged: unchanged, Blocked: l.mask(s, r.GaveUp())}
		decision := stop.Policy{}.Evaluate([]stop.Attempt{facts})
		if len(s.Attempts) > 0 && s.Last != nil && (tree == s.Last.Tree || tree == s.Last.After) {
			decision = withoutBlame(decision, s.Last.Diagnostics)
			if last := s.Facts[len(s.Facts)-1]; last.Passed {
				decision = stop.Decision{Action: stop.Accept, Reason: stop.Review, Detail: last.Review}
			}
		}
		return l.end(ctx, s, decision, tree), nil, nil
	}
	if s.Started.IsZero() {
		s.Started = clock(l.Now).now() // a person's agent may have worked or waited for hours
	}
	if j.rules, err = l.rules(s); err != nil {
		return s, nil, err
	}
	if s, tree, err = j.fix(ctx, s, tree); err != nil {
		return s, nil, err
	}
	s, report, err := j.climb(ctx, s, tree)
	if err != nil {
		return s, nil, err
	}

	own := report.Own()
	facts := stopFacts(&report, own, j.rules.Staircase)
	facts.Unseen = unplacedContents(own, report.Tree, l.Workspace.Tree(report.Tree))
	if !facts.Passed || !s.passedBefore() {
		facts.Blocked = cmp.Or(l.mask(s, r.GaveUp()), facts.Blocked)
	}
	if facts.Review == "" && j.editedUnmergedRules(s, tree) {
		facts.Review = "the agent changed or removed " + j.rules.File
	}
	// That may have been the task, or only the first step of an agent that then did nothing.
	if l.edits().onlyUpstream(ctx, s, tree) {
		facts.Review = cmp.Or(facts.Review, onlyUpstreamNote)
	}
	facts.Elapsed, facts.CostUSD = clock(l.Now).elapsed(s), s.CostUSD
	s.Facts = append(slices.Clip(s.Facts), facts)
	decision := withoutBlame(j.rules.Stop.Evaluate(s.Facts, l.StopRules...), own)

	untested := s.testsToAskFor(&report, j.rules.Stop)
	attempt := s.attempt(&report, own)
	attempt.Widened = decision.Action == stop.Widen
	s.Failed = s.failedSoFar()
	s.Attempts, s.Last = append(slices.Clip(s.Attempts), attempt), newLastClimb(&report, report.Diagnostics)
	l.emit(AttemptEnded, attempt.Number, attempt.String())
	l.publish(event.Event{
		Kind: event.AttemptEnded, Attempt: attempt.Number, Rung: attempt.Rung,
		Status: string(attempt.Verdict), Count: attempt.Count, Detail: attempt.String(),
	})
	if decision.Action == stop.Accept && untested == nil || decision.Action == stop.Stop {
		return l.end(ctx, s, decision, cmp.Or(report.After, report.Tree)), &report, nil
	}

	payload, opening := report.Payload(), preamble(attempt, j.rules.Stop)
	payload.Widen = attempt.Widened
	if untested != nil {
		payload.Diagnostics, opening = untested, askForTests
	}
	project := j.rules.Staircase.Project
	s.Next = &Turn{
		Dir: filepath.Join(l.Workspace.Dir(), project), Project: project,
		Kind: TurnRepair, Attempt: attempt.Number + 1, Task: s.Task.Text,
		Feedback: l.render(payload, strings.TrimSpace(opening+"\n"+projectNotice(project)+task.FixNotice(s.Fixed))),
		Session:  s.Session, SessionCostUSD: s.SessionCostUSD, SessionTokens: s.SessionTokens,
	}
	return s, &report, nil
}

// String says how the attempt ended, in a few words.
func (a Attempt) String() string {
	switch {
	case a.Verdict != staircase.Failed:
		return string(a.Verdict)
	case a.Rung == 0:
		return "refused by the guards, " + text.Count(a.Count, "finding")
	case a.Count == 0:
		return fmt.Sprintf("failed on rung %d, with no finding of its own", a.Rung)
	}
	return fmt.Sprintf("failed on rung %d, %s", a.Rung, text.Count(a.Count, "finding"))
}

func preamble(a Attempt, p stop.Policy) string {
	line := fmt.Sprintf("Attempt %d", a.Number)
	if p.Attempts > 0 {
		line += fmt.Sprintf(" of %d", p.Attempts)
	}
	if a.Rung == 0 {
		line += " was refused by the guards."
	} else {
		line += fmt.Sprintf(" failed on rung %d.", a.Rung)
	}
	if a.Widened {
		line += " The findings are different but no fewer, so more context follows."
	}
	return line
}

// attempt records a climb, and compares it with the one before.
func (s State) attempt(report *staircase.Report, own []diag.Diagnostic) Attempt {
	a := Attempt{Number: len(s.Attempts) + 1, Verdict: report.Verdict, Rung: report.StoppedAt(), Count: len(own), Tree: report.Tree}
	for _, rung := range report.Rungs {
		if rung.Status == staircase.StatusPassed {
			a.Cleared++
			if report.Verdict == staircase.Passed || report.Verdict == staircase.Review {
				a.Rung = rung.ID
			}
		}
	}
	var before []diag.Diagnostic
	if s.Last != nil {
		before = diag.Blocking(s.Last.Diagnostics)
	}
	for _, d := range blame.Without(own, before) {
		a.Introduced.add(&d)
	}
	for _, d := range blame.Without(before, report.Diagnostics) {
		// A finding that was not looked for, or may be masked, is not fixed.
		check := report.Check(d.Check)
		allPassed := report.StoppedAt() == 0 && a.Rung > 0
		if check == nil || !check.Incomplete && (check.Status != staircase.StatusSkipped || allPassed) {
			a.Fixed.add(&d)
		}
	}
	return a
}

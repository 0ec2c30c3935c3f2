package lane

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/workspace"
	"github.com/stairwell/stairwell/verifier"
)

// A gateRun is a commit to judge, by the rules of the commit that it is built on.
type gateRun struct {
	req             Request
	base, candidate string
	batch           bool           // it holds several lanes, so a failure is neither run again nor answered
	guard           verifier.Guard // for a batch, besides the rules' own
	known           knownResults
}

// gate climbs every rung on a candidate, in a second checkout.
func (s *Steps) gate(ctx context.Context, g gateRun) (ladder.Event, error) {
	out := s.reporter(g.req)
	r, err := s.climb(ctx, g, out)
	if ctx.Err() != nil {
		return ladder.Event{}, context.Cause(ctx)
	}
	var e ladder.Event
	if err != nil {
		e = failure(ladder.CauseUnverified, err.Error())
	} else {
		e = verdict(r, g.req.Target)
		e.Notes, e.Changed = gateNotes(r, g.req.Waive), r.Change.Paths()
		out.attach(&e, r)
	}
	e.Candidate = g.candidate
	return e, nil
}

func (s *Steps) climb(ctx context.Context, g gateRun, out reporter) (*staircase.Report, error) {
	ws, err := workspace.Open(ctx, s.Repo.dir)
	if err != nil {
		return nil, err
	}
	defer closeWorkspace(ws)
	rules, err := s.Load(ws.Tree(staircase.Snapshot(g.base)))
	if err != nil {
		return nil, fmt.Errorf("cannot read the rules of %s: %w", g.req.Target, err)
	}
	if g.batch { // a reviewer judges a finding by one lane's task
		rules.Staircase = new(*rules.Staircase)
		rules.Staircase.Reviewer, rules.Staircase.Guards = "", append(slices.Clip(rules.Staircase.Guards), g.guard)
	}
	checkout, err := rules.Staircase.Prepare(ctx, ws, staircase.Snapshot(g.candidate))
	if err != nil {
		return nil, err
	}
	defer checkout.Release()
	// A partial clone fetches the target's side of the change for this. The checkout could not.
	if _, err = s.Repo.git.Run(ctx, "diff", "--no-ext-diff", "--shortstat", g.base, g.candidate); err != nil {
		return nil, err
	}
	second, err := workspace.Open(ctx, checkout.Dir)
	if err != nil {
		return nil, err
	}
	defer closeWorkspace(second)
	var tree string
	if len(g.known.Failures) > 0 { // nothing else is known by its tree
		if tree, err = s.Repo.commits.TreeOf(ctx, g.candidate); err != nil {
			return nil, err
		}
	}
	options := staircase.Options{
		Since: staircase.Snapshot(g.base), Guard: true, Waive: g.req.Waive, Slots: s.Slots, Progress: out.climbProgress,
		Task: g.req.Task, Prove: rules.Staircase.Prove,
	}
	gate := func(attribute, rerun bool, failed ...string) (staircase.Report, error) {
		options.Attribute = attribute
		return rules.Gate(ctx, second, options, rerun, failed...)
	}
	var result staircase.Report
	if g.batch {
		result, err = gate(false, false)
	} else {
		result, err = g.known.confirm(g.base, tree, gate)
	}
	if err == nil && hangsOnOldTests(&result) {
		// They may fail on both sides only for want of the repository's ignored files.
		_, withdraw, mirrorErr := checkout.Mirror(ctx, nil, time.Time{})
		if err = mirrorErr; err == nil && withdraw != nil {
			options.NoCache = true
			result, err = rules.Gate(ctx, second, options, !g.batch)
		}
	}
	return &result, err
}

// gateNotes returns what a person should know of a climb, though it decided nothing.
func gateNotes(r *staircase.Report, waived []string) (notes []string) {
	for _, rung := range r.Rungs {
		for _, check := range rung.Checks {
			if check.Flaky && check.Status == staircase.StatusPassed {
				notes = append(notes, check.ID+" is flaky: it failed, and passed when it was run again")
			}
		}
	}
	for i := range r.Diagnostics {
		if d := &r.Diagnostics[i]; d.Excused != "" && slices.Contains(waived, d.Fingerprint) {
			notes = append(notes, "a person waived "+d.Rule+" in "+d.File+" ("+d.Fingerprint+")")
		}
	}
	return notes
}

// concerns is a digest of what the guards ask a person to review, or "".
func concerns(r *staircase.Report) string {
	var fingerprints []string
	for i := range r.Diagnostics {
		if d := &r.Diagnostics[i]; staircase.AsksForReview(d) {
			fingerprints = append(fingerprints, d.Fingerprint)
		}
	}
	if slices.Sort(fingerprints); len(fingerprints) == 0 {
		return ""
	}
	return short(state.Key(fingerprints...))
}

// hangsOnOldTests reports a verdict that rests on a suite which fails on the target too.
func hangsOnOldTests(r *staircase.Report) bool {
	found := false
	for _, rung := range r.Rungs {
		for _, check := range rung.Checks {
			if check.Status == staircase.StatusFailed && !check.NoRegression {
				return false
			}
			found = found || check.NoRegression
		}
	}
	return found
}

func verdict(r *staircase.Report, target string) ladder.Event {
	switch r.Verdict {
	case staircase.Passed, staircase.Review:
		return ladder.Event{Kind: ladder.EventVerified, Review: r.Verdict == staircase.Review, Concerns: concerns(r)}
	case staircase.Failed:
		blocking := diag.Blocking(r.Diagnostics)
		switch owner := r.Owner(); {
		case owner == diag.ByEnvironment:
			return failure(ladder.CauseUnverified, summary(blocking)+": "+blocking[0].Evidence)
		case owner == diag.ByBase, owner == diag.ByUnknown && failsOnBase(r):
			return failure(ladder.CauseRedTarget, target+" fails without this lane: "+summary(blocking))
		}
		return failure(ladder.CauseChecks, summary(r.Own()))
	}
	return failure(ladder.CauseUnverified, strings.Join(r.Troubles(), "; "))
}

// failsOnBase reports whether a failing check was seen to fail on the base.
func failsOnBase(r *staircase.Report) bool {
	return slices.ContainsFunc(r.Rungs, func(rung staircase.RungReport) bool {
		return rung.Status == staircase.StatusFailed &&
			slices.ContainsFunc(rung.Checks, func(c staircase.CheckReport) bool { return c.FailsOnBase })
	})
}

func summary(findings []diag.Diagnostic) string {
	return text.Count(len(findings), "finding") + " from " + text.List(checksOf(findings), 5)
}

func checksOf(findings []diag.Diagnostic) (checks []string) {
	for i := range findings {
		if check := findings[i].Check; !slices.Contains(checks, check) {
			checks = append(checks, check)
		}
	}
	return checks
}

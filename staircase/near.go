package staircase

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier"
)

// Near tests that pass run twice, so they go first only if they are a small part of a slow suite.
const distantPerNear = 7

var slowSuite = 10 * time.Second

// nearTests runs the test files nearest a change ahead of the rest of their
// check. They can make it fail sooner, and never make it pass.
type nearTests struct{ climb *climb }

func (n nearTests) file(o *outcome) string {
	return filepath.Join(n.climb.passes.dir, "durations", state.Key(o.check.ID))
}

// usual returns about how long a check's longer runs take, or 0.
func (n nearTests) usual(o *outcome) (took time.Duration) {
	if n.climb.passes.dir != "" {
		load(n.file(o), &took)
	}
	return took
}

// remember notes how long a run took. One quick run does not undo many slow ones.
func (n nearTests) remember(o *outcome) {
	if o.check.AffectedTests && n.climb.passes.dir != "" {
		save(n.file(o), max(o.elapsed, n.usual(o)*9/10), 256)
	}
}

// fail runs the near tests if that is worth it, and keeps their result if one fails.
func (n nearTests) fail(ctx context.Context, o *outcome, in verifier.Input) bool {
	// A hook may let a failing turn end, so it must see every failure.
	isHook := n.climb.options.task.Awaited || len(n.climb.options.task.Standing) > 0
	needsAll := isHook || n.climb.options.KeepGoing || o.check.Retries > 0
	if o.omitDistant == "" || needsAll || n.usual(o) <= slowSuite {
		return false
	}
	in.Scope.Omit = o.omitDistant
	result, err := n.climb.verify(ctx, o.check, in, n.climb.change.After)
	if o.near = err == nil && slices.ContainsFunc(result.Diagnostics, isFailedTest); o.near {
		o.result = result
	}
	return o.near
}

func isFailedTest(d diag.Diagnostic) bool { return d.Blocking && d.Test != "" }

// settle decides a check whose near tests failed. If that failure is excused, or
// is not the change's and so could hide one that is, the whole check runs.
func (n nearTests) settle(ctx context.Context, o *outcome) {
	if !o.near {
		return
	}
	c, whole := n.climb, outcome{selection: o.selection, rung: o.rung, budget: o.budget, hurried: o.hurried}
	o.scope.Omit = o.omitDistant // the base runs the same tests
	c.judge.decide(ctx, o)
	showsOwners := c.options.Attribute || c.options.task.Feedback
	stands := func(d diag.Diagnostic) bool { return isFailedTest(d) && (d.Owner == diag.ByChange || !showsOwners) }
	if slices.ContainsFunc(o.result.Diagnostics, stands) {
		o.result.Incomplete, o.report.Incomplete = true, true
		c.note(o.check.ID + " stopped after the tests nearest the change, since one of them fails")
		return
	}
	whole.omitDistant, whole.report.ID = "", o.check.ID
	*o = whole
	c.runCheck(ctx, o, 0)
}

package staircase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
)

var errOutOfTime = errors.New("the time for it ran out; raise prove.budget_s")

// A mutantBench runs checks on edited copies of the tree, in a second checkout.
type mutantBench struct {
	*secondTree
	tests   []*outcome
	statics []*outcome // the checks of the first rung that run no tests

	deadline time.Time
	planners map[string]*planner // by the mutated file
	controls map[string]*control // by check and scope
	killers  []verifier.TestRun  // tests that have failed twice running on some mutant
	latest   []verifier.TestRun  // those of the latest run
	trouble  error               // why a test check cannot be used
}

// A control is a check's run on the unbroken tree, in the second checkout.
type control struct {
	usable bool
	clean  bool
	passed map[verifier.TestRun]bool
	limit  time.Duration // a run that takes longer has hung
}

// regressed reports whether a test has failed that passes on the unbroken tree.
func (c *control) regressed(t verifier.TestRun) bool {
	return t.Status == verifier.TestFailed && c.passed[withStatus(t, verifier.TestPassed)]
}

func newMutantBench(c *climb) *mutantBench {
	b := &mutantBench{secondTree: c.copyOfTree(), planners: map[string]*planner{}, controls: map[string]*control{}}
	for _, o := range c.outcomes {
		// A bare exit status does not say whether it stands for tests, so the check's name has to.
		named := strings.Contains(strings.ToLower(o.check.ID), "test")
		switch {
		case !o.runs:
		case o.result.Tests != nil || named:
			b.tests = append(b.tests, o)
		case o.rung.ID() == c.outcomes[0].rung.ID():
			b.statics = append(b.statics, o)
		}
	}
	return b
}

// prepare makes the checkout, and starts the clock.
func (b *mutantBench) prepare(ctx context.Context) error {
	if b.checkout != nil {
		return nil
	}
	if err := b.open(ctx); err != nil {
		return err
	}
	budget := cmp.Or(b.climb.stairs.ProveBudget, defaultProveBudget)
	if end, ok := ctx.Deadline(); ok {
		budget = min(budget, time.Until(end)/2) // the caller still needs its answer
	}
	b.deadline = time.Now().Add(budget)
	return nil
}

// scopeFor returns what a check must cover to reach a file, if it can.
func (b *mutantBench) scopeFor(o *outcome, file string) (verifier.Scope, bool) {
	if b.planners[file] == nil {
		change := b.climb.change
		change.Before, change.Files = change.After, []diff.File{{Path: file, OldPath: file, Status: diff.Modified}}
		b.planners[file] = b.climb.stairs.newPlanner(change, Options{})
	}
	sel := b.planners[file].check(o.check, false)
	if !o.usesPackages() || o.needs.Files || sel.err != nil {
		scope := o.scope // its files may be the tests themselves
		scope.Omit = cmp.Or(sel.scope.Omit, scope.Omit)
		return scope, true
	}
	return sel.scope, sel.runs
}

// try says what the tests make of a mutant.
func (b *mutantBench) try(ctx context.Context, m mutant) (fate, error) {
	if err := b.prepare(ctx); err != nil {
		return untried, err
	}
	edit, result := overlay{m.path: []byte(m.Apply(m.source))}, survived
	for _, o := range b.tests {
		scope, reaches := b.scopeFor(o, m.path)
		if !reaches {
			continue
		}
		control, err := b.control(ctx, o, scope)
		if err != nil {
			return untried, err
		} else if !control.usable {
			result = untried // it might have noticed
			continue
		}
		if fate, err := b.test(ctx, o, scope, control, edit); err != nil || fate != survived {
			return fate, err
		}
	}
	if result != survived {
		return result, nil
	}
	// Some runners load code that its compiler would refuse.
	for _, o := range b.statics {
		if scope, reaches := b.scopeFor(o, m.path); reaches && o.clean() {
			r, err := b.run(ctx, o, scope, edit, o.budget)
			if errors.Is(err, errOutOfTime) || ctx.Err() != nil {
				return untried, err
			} else if len(o.result.Diagnostics) == 0 && doesNotCompile(r) {
				return uncompilable, nil
			}
		}
	}
	return survived, nil
}

// test runs one check on a mutant. A test that has not yet caught one must fail
// twice running, since a flaky test proves nothing.
func (b *mutantBench) test(ctx context.Context, o *outcome, scope verifier.Scope, c *control, edit overlay) (fate, error) {
	var before []verifier.TestRun
	for again := false; ; again = true {
		r, err := b.run(ctx, o, scope, edit, c.limit)
		var failed []verifier.TestRun
		for _, t := range r.Tests {
			if c.regressed(t) && (!again || slices.Contains(before, t)) {
				failed = append(failed, t)
			}
		}
		excused := slices.ContainsFunc(r.Diagnostics, func(d diag.Diagnostic) bool { return d.Excused != "" })
		unnamed := c.clean && !excused && (err != nil || blocks(r.Diagnostics)) // as a crash or a bare exit status is
		switch {
		case errors.Is(err, errOutOfTime) || ctx.Err() != nil:
			return untried, cmp.Or(context.Cause(ctx), err)
		case errors.As(err, &timeoutError{}):
			return caught, nil
		case failed == nil && doesNotCompile(r):
			return uncompilable, nil
		case slices.ContainsFunc(failed, func(t verifier.TestRun) bool { return slices.Contains(b.killers, t) }):
			return caught, nil
		case again && (failed != nil || unnamed && before == nil):
			b.killers = append(b.killers, failed...)
			return caught, nil
		case again || failed == nil && !unnamed:
			return survived, nil
		}
		before = failed
	}
}

func doesNotCompile(r verifier.Result) bool {
	return slices.ContainsFunc(r.Diagnostics, func(d diag.Diagnostic) bool {
		fromCompiler := d.Class == diag.Syntax || d.Class == diag.Resolution || d.Class == diag.Type
		return d.Blocking && d.Test == "" && fromCompiler
	})
}

// control returns the run that a check's runs on mutants are compared with.
func (b *mutantBench) control(ctx context.Context, o *outcome, scope verifier.Scope) (*control, error) {
	key := o.check.ID + scopeKey(scope)
	if c := b.controls[key]; c != nil {
		return c, nil
	}
	started := time.Now()
	r, err := b.run(ctx, o, scope, nil, o.rung.Budget(true))
	if errors.Is(err, errOutOfTime) || ctx.Err() != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	// The run in the working tree was warm, and this one may have had to build.
	took := time.Since(started)
	if o.ran {
		took = min(took, 2*o.elapsed)
	}
	c := &control{passed: map[verifier.TestRun]bool{}, limit: 3*took + 5*time.Second}
	finished := err == nil && !r.Incomplete
	c.clean = finished && !blocks(r.Diagnostics)
	failing := map[string]bool{}
	for _, d := range slices.Concat(o.result.Diagnostics, r.Diagnostics) {
		failing[d.Test] = true
	}
	for _, t := range r.Tests {
		if t.Status == verifier.TestPassed && !failing[t.Name] && !namesTest(b.climb.stairs.Flaky, t.Name) {
			c.passed[t] = true
		}
	}
	if c.usable = c.clean || finished && r.Tests != nil && len(r.Diagnostics) <= len(o.result.Diagnostics); !c.usable {
		why := "it fails there"
		if err != nil {
			why = err.Error()
		}
		b.trouble = fmt.Errorf("%s cannot be used in a second checkout: %s", o.check.ID, why)
	}
	b.controls[key] = c
	return c, nil
}

// onOldCode runs a check, on all that it covered, with the product's code put back.
func (b *mutantBench) onOldCode(ctx context.Context, o *outcome, old overlay) (verifier.Result, *control, error) {
	if err := b.prepare(ctx); err != nil {
		return verifier.Result{}, nil, err
	}
	b.deadline = time.Time{} // this one run is worth more than any mutant that used up the time
	control, err := b.control(ctx, o, o.scope)
	if err != nil {
		return verifier.Result{}, nil, err
	}
	b.killers = nil
	result, _ := b.run(ctx, o, o.scope, old, control.limit) // a test that could not run is not listed
	return result, control, context.Cause(ctx)
}

// run runs a check on some edits, if there is time.
func (b *mutantBench) run(ctx context.Context, o *outcome, scope verifier.Scope, edits overlay, limit time.Duration) (verifier.Result, error) {
	if !b.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, b.deadline, errOutOfTime)
		defer cancel()
	}
	if ctx.Err() != nil {
		return verifier.Result{}, context.Cause(ctx)
	}
	in := b.climb.input(o)
	in.Scope, in.Failed, in.NoCache = scope, b.killers, true
	// As for a baseline, every test must be listed, unless one is expected to fail.
	in.Baseline = len(b.killers) == 0
	in.Change.After = overlaid{b.files, edits}
	result, err := b.verify(ctx, o.check, in, edits, limit)
	b.latest = result.Tests
	return result, err
}

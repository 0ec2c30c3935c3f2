package staircase

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/verifier"
)

// An outcome is one selected check, and what came of it.
type outcome struct {
	selection
	rung   Rung
	budget time.Duration

	// hurried is set if the budget is the caller's deadline, and not the rung's own.
	hurried bool

	ran      bool // as opposed to being skipped or reused
	ranAhead bool // its pass is from while the agent worked
	result   verifier.Result
	elapsed  time.Duration
	reuseKey string

	// near is set if only the tests nearest the change ran, since one of them failed.
	near bool

	report    CheckReport
	announced Status
}

// clean reports a run that passes without any help from the base.
func (o *outcome) clean() bool {
	return o.err == nil && !o.result.Incomplete && !blocks(o.result.Diagnostics)
}

func blocks(findings []diag.Diagnostic) bool {
	for i := range findings {
		if findings[i].Blocking {
			return true
		}
	}
	return false
}

type timeoutError struct {
	budget  time.Duration
	hurried bool
}

func (e timeoutError) Error() string {
	if e.hurried {
		return "timed out: it did not end in the time that the hook's --timeout leaves it"
	}
	return fmt.Sprintf("timed out: the rung's budget is %s", e.budget)
}

// withBudget starts the clock on what is left of a budget. A budget of 0 is none.
func withBudget(ctx context.Context, budget, spent time.Duration) (context.Context, context.CancelFunc) {
	if budget <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, budget-spent, timeoutError{budget: budget})
}

// limit starts the clock on what is left of a check's own time.
func (o *outcome) limit(ctx context.Context, spent time.Duration) (context.Context, context.CancelFunc) {
	if o.hurried {
		return context.WithTimeoutCause(ctx, o.budget-spent, timeoutError{hurried: true})
	}
	return withBudget(ctx, o.budget, spent)
}

func (c *climb) input(o *outcome) verifier.Input {
	return verifier.Input{
		Dir: c.ws.Dir(), Originals: c.ws.Originals(), Scope: o.scope, Change: c.change, Base: string(c.base),
		CacheDir: c.cacheDir, NoCache: c.options.NoCache, Failed: c.options.task.Failed, Tools: c.planner.tools,
	}
}

func (c *climb) acquire(ctx context.Context, exclusive bool) (release func(), err error) {
	if c.options.Slots == nil {
		return func() {}, ctx.Err()
	}
	return c.options.Slots.Acquire(ctx, exclusive)
}

// runCheck fills in an outcome's result. It runs beside the rung's other checks.
func (c *climb) runCheck(ctx context.Context, o *outcome, spent time.Duration) {
	defer func() {
		// A failure is announced only once it has been compared with the base.
		if o.clean() {
			o.report.Status = o.plainStatus()
			c.announce(o)
		}
	}()
	if o.err != nil || !o.runs || c.cache.repeats(o) || c.cache.reuse(ctx, o) {
		return
	}
	release, err := c.acquire(ctx, o.check.Exclusive)
	if err != nil {
		o.err = err
		return
	}
	defer release()
	c.emit(Event{Kind: CheckStarted, Rung: o.rung.ID(), Check: o.check.ID, Detail: o.why})
	started := time.Now()
	ctx, cancel := o.limit(ctx, spent)
	defer cancel()

	in := c.input(o)
	in.Log = c.log.writer(o.check.ID)
	o.ran = true
	if c.near.fail(ctx, o, in) {
		o.elapsed = time.Since(started)
		return
	}
	o.result, o.err = c.verify(ctx, o.check, in, c.change.After)
	for try := 0; try < o.check.Retries && !o.clean() && !errors.Is(o.err, verifier.ErrToolMissing); try++ {
		if _, files, err := c.rewrites(ctx, c.current()); err != nil || len(files) > 0 || ctx.Err() != nil {
			break // a second run would judge what the first one wrote
		}
		again := outcome{}
		again.result, again.err = c.verify(ctx, o.check, in, c.change.After)
		if again.err == nil || o.err != nil { // a rerun that could not finish does not undo a failure
			o.result, o.err, o.report.Flaky = again.result, again.err, again.clean()
		}
	}
	o.elapsed = time.Since(started)
	c.near.remember(o)
	if o.clean() && o.result.Skipped != "" && c.planner.hadFiles(o.selection) {
		o.err = fmt.Errorf("it had %s and checked none: %s; if that is meant, narrow the check's files",
			text.List(o.scope.Files, 3), o.result.Skipped)
	}
}

// verify calls a verifier, and gives its findings their check, fingerprint and
// blocking flag. Tree holds the files in in.Dir.
func (c *climb) verify(ctx context.Context, check Check, in verifier.Input, tree diff.Tree) (result verifier.Result, err error) {
	if panicked := panics.Try(func() { result, err = check.Verifier.Verify(ctx, in) }); panicked != nil {
		return verifier.Result{}, panicked.AsError()
	}
	if cause := context.Cause(ctx); err != nil && cause != nil && !errors.Is(err, cause) {
		err = fmt.Errorf("%w: %w", cause, err)
	}
	if _, fresh := verifier.Describe(check.Verifier); !fresh {
		// Any other verifier may hand out the same findings again.
		result.Diagnostics, result.Suppressed = slices.Clone(result.Diagnostics), slices.Clone(result.Suppressed)
	}
	result.Failed = result.Failed || result.Exit != 0
	result.Incomplete = result.Incomplete || err != nil
	blockOnFailedTests(&result)
	identify(result.Diagnostics, check.ID, tree, in.Dir)
	identify(result.Suppressed, check.ID, tree, in.Dir)
	renameTests(&result, in.Dir, c.ws.Dir())
	result.MarkBlocking(check.FailOn)
	if err == nil && result.Failed && len(result.Diagnostics) == 0 {
		result.Incomplete, err = true, errors.New("the check failed, and no finding explains it")
	}
	for i := range result.Diagnostics {
		if d := &result.Diagnostics[i]; d.Test != "" && namesTest(c.stairs.Flaky, d.Test) && !c.options.Repair.Covers(d) {
			d.Blocking, d.Excused = false, "the test is listed as flaky"
		}
	}
	return result, err
}

// renameTests gives a test that is named after a path one name in every checkout,
// and the same in the list of tests as in its findings.
func renameTests(r *verifier.Result, checkout, workingTree string) {
	holdsPath := func(t verifier.TestRun) bool { return strings.Contains(t.Name, checkout) }
	if checkout == "" || !slices.ContainsFunc(r.Tests, holdsPath) {
		return
	}
	r.Tests = slices.Clone(r.Tests)
	for i := range r.Tests {
		named := []diag.Diagnostic{{Test: r.Tests[i].Name}}
		diag.Identify(named, nil, checkout)
		r.Tests[i].Name = strings.ReplaceAll(named[0].Test, checkout, workingTree)
	}
	for i := range r.Diagnostics {
		r.Diagnostics[i].Test = strings.ReplaceAll(r.Diagnostics[i].Test, checkout, workingTree)
	}
}

// blockOnFailedTests sees that each test which did not pass has a finding that
// blocks, its own or a subtest's, whatever else the verifier said.
func blockOnFailedTests(r *verifier.Result) {
	failed := map[string]bool{}
	for i, t := range r.Tests {
		if t.Status != verifier.TestPassed && t.Status != verifier.TestSkipped {
			failed[t.Name] = true
			if t.Status != verifier.TestFailed {
				r.Tests = slices.Clone(r.Tests)
				r.Tests[i].Status = verifier.TestFailed
			}
		}
	}
	if len(failed) == 0 {
		return
	}
	explained := map[string]bool{}
	for i := range r.Diagnostics {
		d := &r.Diagnostics[i]
		d.Blocking = d.Blocking || failed[d.Test]
		for name := d.Test; name != ""; name = name[:max(strings.LastIndexByte(name, '/'), 0)] {
			explained[name] = true
		}
	}
	if r.Incomplete {
		return // it cannot pass, and the tests that a crash took with it are only noise
	}
	for _, t := range r.Tests {
		if failed[t.Name] && !explained[t.Name] {
			explained[t.Name] = true
			r.Diagnostics = append(r.Diagnostics, diag.Diagnostic{Test: t.Name, Class: diag.Test, Message: "the test failed"})
		}
	}
}

// identify fingerprints findings, and drops any owner or excuse that a plug-in
// put on them.
func identify(findings []diag.Diagnostic, check string, tree diff.Tree, root string) {
	for i := range findings {
		d := &findings[i]
		d.Check, d.Origin, d.Owner, d.Excused = check, "", "", ""
	}
	diag.Identify(findings, tree, root)
}

// namesTest matches a test, or the test that it is a subtest of.
func namesTest(patterns []string, test string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return glob.MatchName(pattern, test) || glob.MatchName(pattern+"/*", test)
	})
}

func (o *outcome) plainStatus() Status {
	switch {
	case blocks(o.result.Diagnostics):
		return StatusFailed
	case o.err != nil:
		return StatusUnverified
	case !o.runs || o.result.Skipped != "":
		return StatusSkipped
	}
	return StatusPassed
}

func (c *climb) announce(o *outcome) {
	o.announced = o.report.Status
	detail := ""
	switch {
	case o.announced == StatusSkipped:
		detail = o.skipped()
	case o.announced == StatusUnverified:
		detail, _, _ = strings.Cut(o.report.Error, "\n")
	case o.ranAhead:
		detail = "ran ahead"
	case o.report.Cached:
		detail = "cached"
	case o.report.Flaky:
		detail = "flaky"
	case len(o.result.Diagnostics) > 0:
		detail = text.Count(len(o.result.Diagnostics), "finding")
	}
	c.emit(Event{Kind: CheckEnded, Rung: o.rung.ID(), Check: o.check.ID, Status: o.announced, Elapsed: o.elapsed, Detail: detail})
}

func (o *outcome) skipped() string {
	if !o.runs {
		return o.why
	}
	return o.result.Skipped
}

// withStatus returns a test as it would be listed had it ended in another way.
func withStatus(t verifier.TestRun, status verifier.TestStatus) verifier.TestRun {
	t.Status = status
	return t
}

// statusesOf returns the ways in which the tests with a matching name ended.
func statusesOf(tests []verifier.TestRun, matches func(name string) bool) map[verifier.TestStatus]bool {
	ended := map[verifier.TestStatus]bool{}
	for _, t := range tests {
		ended[t.Status] = ended[t.Status] || matches(t.Name)
	}
	return ended
}

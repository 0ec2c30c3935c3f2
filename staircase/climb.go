package staircase

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/staircase/event"
	"github.com/stairwell/stairwell/staircase/internal/task"
	"github.com/stairwell/stairwell/verifier"
)

// Climb judges the change in a workspace. It starts at the lowest rung, and
// runs a rung only when all before it have passed.
//
// A check that fails or cannot run is part of the report, not an error. The
// error is for bad options, a workspace that cannot be read, and a cancelled
// context; the report beside it is then never a pass, and after a cancellation
// it is unverified.
func (s *Staircase) Climb(ctx context.Context, ws Workspace, o Options) (Report, error) {
	started := time.Now()
	ctx, o.task = task.Take(event.Within(ctx, event.Event{Climb: rand.Text()}))
	c := s.newClimb(ws, o)
	c.stream = func(e event.Event) { event.Emit(ctx, e) }
	c.stream(event.Event{Kind: event.ClimbStarted})
	c.report = Report{
		Version: reportVersion, Verdict: Unverified, Limits: s.Payload, Repair: o.Repair,
		Rungs: []RungReport{}, Diagnostics: []diag.Diagnostic{},
	}
	err := c.run(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		c.report.Error = err.Error()
	}
	c.conclude()
	if ctx.Err() != nil {
		c.report.Verdict = Unverified // what was cut short might have excused the findings
	}
	c.mask()
	c.report.Seconds = seconds(time.Since(started))
	c.stream(event.Event{
		Kind: event.ClimbEnded, Status: string(c.report.Verdict), Rung: c.report.StoppedAt(),
		Seconds: c.report.Seconds, Count: len(c.report.Diagnostics),
	})
	return c.report, c.masker.Error(err)
}

// A climb is one call of [Staircase.Climb]. It runs the rungs and builds the report.
type climb struct {
	subject
	stairs  *Staircase
	ws      Workspace
	options Options
	masker  *secret.Masker

	cacheDir string // for the verifiers' own use; "" if nothing can be kept
	planner  *planner
	baseline *baseline
	log      *log

	// Each of these does one of the climb's jobs.
	cache   resultCache
	passes  passHistory
	near    nearTests
	judge   judge
	guards  guardRun
	waivers waivers
	ahead   aheadRun

	report   Report
	outcomes []*outcome
	progress sync.Mutex
	stream   func(event.Event)
}

// newClimb returns one that has yet to find its change, and sends no events.
func (s *Staircase) newClimb(ws Workspace, o Options) *climb {
	c := &climb{stairs: s, ws: ws, options: o, masker: s.newMasker(ws, o.Base), cacheDir: cacheDirOf(ws)}
	c.cache, c.passes, c.ahead = resultCache{climb: c}, passHistory{climb: c}, aheadRun{climb: c}
	c.near, c.judge, c.guards, c.waivers = nearTests{c}, judge{c}, guardRun{c}, newWaivers(c)
	c.stream = func(event.Event) {}
	if !o.NoCache {
		c.cache.dir, _ = ws.StateDirs()
	}
	return c
}

func (c *climb) run(ctx context.Context) error {
	started := time.Now()
	if err := c.stairs.Validate(c.options); err != nil {
		return err
	}
	var err error
	if c.subject, err = c.stairs.findChange(ctx, c.ws, c.options); err != nil {
		return err
	}
	c.report.Base, c.report.Tree, c.report.Change, c.report.Changed = c.base, c.tree, c.change, len(c.change.Files)
	c.report.Project = c.stairs.Project
	c.preflight()

	_, own := c.ws.StateDirs()
	if !c.options.NoCache {
		c.passes.dir = own // not in newClimb, since a run ahead must leave no history
	}
	c.log = newLog(own, c.masker)
	defer func() { c.report.Log = c.log.close() }()
	c.planner = c.stairs.newPlanner(c.change, c.options)
	c.baseline = c.newBaseline(c.base, c.change)
	defer c.baseline.release()
	defer c.ahead.join(ctx)()

	var mayHideSource func() bool
	if c.options.task.Tree == "" {
		mayHideSource = c.lookForHiddenSource(ctx, started)
		defer mayHideSource()
	}

	halted := "" // why the remaining rungs are skipped
	if c.report.Error != "" {
		halted = "the change cannot be verified here"
	} else if c.options.Guard && !c.guards.inspectChange(ctx) && !c.options.KeepGoing {
		halted = "the guards did not pass"
	}
	c.reportUncovered(ctx)
	// Files are stamped by a coarse clock, and what a check writes must not seem older than the turn's end.
	time.Sleep(min(time.Until(c.options.task.TurnEnded.Add(fileClockTick)), fileClockTick))
	ids, _ := c.stairs.order(c.planner)
	for _, id := range ids {
		if halted != "" {
			c.skipRung(c.stairs.rung(id), halted)
			continue
		}
		status, err := c.climbRung(ctx, c.stairs.rung(id))
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			halted = "cancelled"
		case (status == StatusFailed || status == StatusUnverified) && !c.options.KeepGoing:
			halted = fmt.Sprintf("rung %d did not pass", id)
		}
	}
	if c.options.Prove && halted == "" && c.report.StoppedAt() == 0 {
		p := prover{climb: c, bench: newMutantBench(c)}
		if err := p.prove(ctx); err != nil {
			return err
		}
	}
	if c.options.Guard && halted == "" && c.report.StoppedAt() == 0 {
		c.guards.inspectResults(ctx)
	}
	if mayHideSource != nil && halted == "" && mayHideSource() {
		c.noteHiddenSource(ctx, started)
	}
	c.noteKnownFailures()
	return c.reportAbsent(ctx)
}

// preflight checks what must hold before any check is worth running.
func (c *climb) preflight() {
	if c.noBase != nil {
		c.options.All = true
		switch {
		case c.merged:
			c.note(c.noBaseNote() + "; no failure is excused as old")
		case c.options.Guard:
			c.report.Error = "the guards need a base to compare with, and " + c.noBase.Error()
		case c.options.Prove:
			c.report.Error = "a proof needs a base to tell what changed, and " + c.noBase.Error()
		case c.stairs.Tolerate:
			c.report.Error = "preexisting: tolerate needs a base to compare with, and " + c.noBase.Error()
		default:
			c.note(c.noBaseNote())
		}
	}
	for _, f := range c.change.Files {
		if f.Kind == diff.Submodule && f.Status == diff.Added && c.noBase == nil {
			c.note(f.Path + " is a repository of its own, so its files are not handed to any check")
		}
	}
	switch image := cmp.Or(c.options.Image, os.Getenv("CHECKS_IMAGE")); {
	case c.stairs.Image == "" || c.stairs.Image == image:
	case image == "":
		c.note("image parity is unchecked: CHECKS_IMAGE is not set, and the checks are meant to run in " + c.stairs.Image)
	default:
		c.report.Error = fmt.Sprintf("the checks are meant to run in the image %s, but CHECKS_IMAGE is %s",
			c.stairs.Image, image)
	}
}

func (c *climb) note(note string) {
	if !slices.Contains(c.report.Notes, note) {
		c.report.Notes = append(c.report.Notes, note)
	}
}

// noteKnownFailures keeps a list of failing tests from being forgotten.
func (c *climb) noteKnownFailures() {
	var all, mended []string
	for _, check := range c.stairs.checks() {
		all = append(all, check.KnownFailures...)
	}
	for _, o := range c.outcomes {
		for _, pattern := range o.check.KnownFailures {
			ended := statusesOf(o.result.Tests, func(test string) bool { return namesTest([]string{pattern}, test) })
			if ended[verifier.TestPassed] && !ended[verifier.TestFailed] {
				mended = append(mended, pattern)
			}
		}
	}
	note := func(lead string, tests []string) {
		if slices.Sort(tests); tests != nil {
			c.note(lead + strings.Join(slices.Compact(tests), ", "))
		}
	}
	note("listed as known failures, so they prove nothing: ", all)
	note("now passing, so take them out of known_failures: ", mended)
}

func (c *climb) emit(e Event) {
	e.Detail = c.masker.Mask(e.Detail)
	c.stream(event.Event{
		Kind: event.Kind(e.Kind), Rung: e.Rung, Check: e.Check,
		Status: string(e.Status), Seconds: seconds(e.Elapsed), Detail: e.Detail,
	})
	if c.options.Progress != nil {
		c.progress.Lock()
		defer c.progress.Unlock()
		c.options.Progress(e)
	}
}

// add takes over a list of findings, without copying it if it is the first.
func (c *climb) add(findings []diag.Diagnostic) {
	if len(c.report.Diagnostics) == 0 && len(findings) > 0 {
		c.report.Diagnostics = findings
	} else {
		c.report.Diagnostics = append(c.report.Diagnostics, findings...)
	}
}

// conclude orders the findings and gives the verdict.
func (c *climb) conclude() {
	r := &c.report
	r.Verdict = Passed
	if len(r.Troubles()) > 0 {
		r.Verdict = Unverified
	}
	order := diag.Order{Change: c.change}
	for i := range r.Diagnostics {
		d := &r.Diagnostics[i]
		switch {
		case d.Blocking:
			r.Verdict = Failed
		case r.Verdict == Passed && AsksForReview(d):
			r.Verdict = cmp.Or(c.options.Review, Review)
		}
		if order.Rank == nil && c.usedPackages() && path.Dir(d.File) != path.Dir(r.Diagnostics[0].File) {
			order.Rank = c.planner.index.Rank
		}
	}
	diag.Sort(r.Diagnostics, order)
}

// usedPackages tells whether a package graph is loaded already. Loading one
// only to order findings would cost more than it gives.
func (c *climb) usedPackages() bool {
	return slices.ContainsFunc(c.outcomes, func(o *outcome) bool { return len(o.scope.Packages)+len(o.scope.Dependents) > 0 })
}

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

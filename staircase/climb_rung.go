package staircase

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/glob"
)

func (c *climb) skipRung(rung Rung, why string) {
	report := RungReport{ID: rung.ID(), Status: StatusSkipped, Checks: []CheckReport{}}
	for _, check := range rung.Checks() {
		report.Checks = append(report.Checks, CheckReport{ID: check.ID, Status: StatusSkipped, Skipped: why})
	}
	c.report.Rungs = append(c.report.Rungs, report)
}

func (c *climb) climbRung(ctx context.Context, rung Rung) (Status, error) {
	started := time.Now()
	c.emit(Event{Kind: RungStarted, Rung: rung.ID()})
	selections := c.planner.rung(rung)
	limit := budget(rung, selections)
	outcomes := make([]*outcome, len(selections))
	for i, sel := range selections {
		if why := c.planner.neverRuns(sel); why != "" {
			c.note(sel.check.ID + " cannot run for any change: " + why)
		}
		outcomes[i] = &outcome{selection: sel, rung: rung, budget: limit, report: CheckReport{ID: sel.check.ID}}
	}
	c.outcomes = append(c.outcomes, outcomes...)
	c.runAll(ctx, outcomes)

	// Even when cancelled, what a check overwrote has to be named and kept.
	rewritten, err := c.findRewrites(context.WithoutCancel(ctx), outcomes)
	report := RungReport{ID: rung.ID(), Status: StatusSkipped, Checks: []CheckReport{}}
	for _, o := range outcomes {
		if err == nil && ctx.Err() == nil && len(rewritten) == 0 {
			c.storeResult(o)
		}
		c.judge(ctx, o)
		if len(rewritten) > 0 && rewritten[0].Check == o.check.ID {
			o.report.Status = StatusFailed
		}
		if o.report.Status != o.announced {
			c.announce(o)
		}
		c.add(o.result.Diagnostics)
		report.Checks = append(report.Checks, o.report)
		report.Status = worse(report.Status, o.report.Status)
	}
	if len(rewritten) > 0 {
		c.add(rewritten)
		report.Status = StatusFailed
	}
	report.Seconds = seconds(time.Since(started))
	c.report.Rungs = append(c.report.Rungs, report)
	c.emit(Event{Kind: RungEnded, Rung: rung.ID(), Status: report.Status, Elapsed: time.Since(started)})
	return report.Status, err
}

func worse(a, b Status) Status {
	order := []Status{StatusSkipped, StatusPassed, StatusUnverified, StatusFailed}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// runAll runs a rung's checks side by side, then the exclusive ones in turn,
// each with what is left of the budget.
func (c *climb) runAll(ctx context.Context, outcomes []*outcome) {
	var wg conc.WaitGroup
	for _, o := range outcomes {
		if !o.check.Exclusive {
			wg.Go(func() { c.runCheck(ctx, o, 0) })
		}
	}
	wg.Wait()
	var spent time.Duration
	for _, o := range outcomes {
		spent = max(spent, o.elapsed)
	}
	for _, o := range outcomes {
		if o.check.Exclusive {
			c.runCheck(ctx, o, spent)
			spent += o.elapsed
		}
	}
}

// rewrites lists the files that the checks have changed and should not have.
func (c *climb) rewrites(ctx context.Context, since Snapshot) (Snapshot, []diff.File, error) {
	after, files, err := c.ws.Rewritten(ctx, since)
	return after, slices.DeleteFunc(files, func(f diff.File) bool {
		return f.Status == diff.Added && c.GeneratedBy(f.Path) == nil
	}), err
}

// GeneratedBy returns the entry of Generated that a path matches, or nil.
func (s *Staircase) GeneratedBy(path string) *Generated {
	for i, g := range s.Generated {
		if glob.Match(g.Paths, path) {
			return &s.Generated[i]
		}
	}
	return nil
}

// current is the tree as the last rung left it.
func (c *climb) current() Snapshot {
	if c.report.After != "" {
		return c.report.After
	}
	return c.tree
}

// findRewrites applies the rule that checks leave the tree as they found it.
func (c *climb) findRewrites(ctx context.Context, outcomes []*outcome) ([]diag.Diagnostic, error) {
	var ran []string
	for _, o := range outcomes {
		if o.ran {
			ran = append(ran, o.check.ID)
		}
	}
	if ran == nil {
		return nil, nil
	}
	before := c.current()
	after, files, err := c.rewrites(ctx, before)
	if err != nil {
		return nil, err
	}
	if after != before {
		c.report.After = after
	}
	if len(files) == 0 {
		return nil, nil
	}
	if err := c.ws.Keep(ctx, c.tree); err != nil {
		c.note("the tree from before the checks is not protected from git gc: " + err.Error())
	}
	// Checks run side by side, so which one wrote is known only if it ran alone.
	culprit := RuleModified
	if len(ran) == 1 {
		culprit = ran[0]
	}
	verbs := map[diff.Status]string{diff.Added: "created", diff.Deleted: "deleted", diff.Modified: "rewritten"}
	findings := make([]diag.Diagnostic, len(files))
	for i, f := range files {
		findings[i] = diag.Diagnostic{
			Check: culprit, File: f.Path, Rule: RuleModified, Severity: diag.Error, Blocking: true,
			Message: "the file was " + verbs[f.Status] + " while " + strings.Join(ran, ", ") + " ran; keep the result and run again, or have git ignore the file if it is only output",
		}
		if f.Status != diff.Added {
			findings[i].Notes = []string{"if that was not your own edit, to get it back: " + c.restoreCommand(f)}
		}
	}
	diag.Identify(findings, nil, c.ws.Dir())
	return findings, nil
}

// restoreCommand brings a file back as it was before the checks ran.
func (c *climb) restoreCommand(f diff.File) string {
	if f.Kind != diff.Submodule {
		return "git restore --source=" + string(c.tree) + " -- " + text.ShellQuote(":(top,literal)"+f.Path)
	}
	return `git -C "$(git rev-parse --show-toplevel)"/` + text.ShellQuote(f.Path) +
		` restore --source="$(git rev-parse ` + text.ShellQuote(string(c.tree)+":"+f.Path) + `)" -- .`
}

package staircase

import (
	"context"
	"slices"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/iter"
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
	limit, hurried := budget(rung, selections), false
	if deadline, ok := ctx.Deadline(); ok && c.options.task.Awaited {
		// The last third is for trying a hang on the base.
		if share := max(time.Until(deadline)*2/3, time.Millisecond); limit <= 0 || share < limit {
			limit, hurried = share, true
		}
	}
	outcomes := make([]*outcome, len(selections))
	for i, sel := range selections {
		if why := c.planner.neverRuns(sel); why != "" {
			c.note(sel.check.ID + " cannot run for any change: " + why)
		}
		outcomes[i] = &outcome{selection: sel, rung: rung, budget: limit, hurried: hurried}
		outcomes[i].report.ID = sel.check.ID
	}
	c.outcomes = append(c.outcomes, outcomes...)
	c.runAll(ctx, outcomes)
	for _, o := range outcomes {
		c.near.settle(ctx, o)
	}

	// Even when cancelled, what a check overwrote has to be named and kept.
	rewritten, err := c.findRewrites(context.WithoutCancel(ctx), outcomes)
	baseRewrites := c.judge.assignRewrites(ctx, outcomes, rewritten)
	report := RungReport{ID: rung.ID(), Status: StatusSkipped, Checks: []CheckReport{}}
	for _, o := range outcomes {
		if err == nil && ctx.Err() == nil && len(rewritten) == 0 {
			c.cache.save(o)
		}
		if !o.near {
			c.judge.decide(ctx, o)
		}
		o.report.FailsOnBase = o.report.FailsOnBase || o == baseRewrites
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
	iter.ForEach(outcomes, func(o **outcome) { c.passes.record(*o) })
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

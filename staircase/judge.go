package staircase

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// judge turns a check's result into its report, asking the base where that
// can change the answer.
func (c *climb) judge(ctx context.Context, o *outcome) {
	inTask := c.options.Task != nil && !c.options.opening()
	switch findings := o.result.Diagnostics; {
	case ctx.Err() != nil || c.options.opening():
	case blocks(findings) && c.passedBefore(o):
		o.report.Flaky = true
		c.note(o.check.ID + " passed on this very tree before, so it is flaky or its environment has changed")
		if inTask {
			o.err = errors.New("it both passed and failed on the same tree, which is not the change's doing")
			for i := range findings {
				findings[i].Blocking, findings[i].Excused = false, "the check is flaky"
			}
		} else if c.options.Attribute || c.Tolerate {
			c.attribute(ctx, o)
		}
	case blocks(findings) && (inTask || c.Tolerate), len(findings) > 0 && c.options.Attribute:
		c.attribute(ctx, o)
	case o.err != nil && o.ran && inTask:
		c.blameCrash(ctx, o)
	}
	c.requireRepairedTest(o)
	if o.err == nil && o.result.Incomplete && !blocks(o.result.Diagnostics) {
		o.err = errors.New("the run is incomplete, so its lack of blocking findings proves nothing")
	}

	r := &o.report
	r.Status, r.Seconds, r.Incomplete = o.plainStatus(), seconds(o.elapsed), o.result.Incomplete
	if o.err != nil {
		r.Error = c.masker.Mask(o.err.Error())
	} else if r.Status == StatusSkipped {
		r.Skipped = o.skipped()
	}
	o.countTests()
}

func (o *outcome) countTests() {
	if o.result.Tests == nil {
		return
	}
	blocking := map[string]bool{}
	for i := range o.result.Diagnostics {
		if d := &o.result.Diagnostics[i]; d.Blocking {
			blocking[d.Test] = true
		}
	}
	counts := &TestCounts{}
	for _, test := range o.result.Tests {
		switch test.Status {
		case verifier.TestPassed:
			counts.Passed++
		case verifier.TestSkipped:
			counts.Skipped++
		default:
			counts.Failed++
			if blocking[test.Name] {
				o.report.FailedTests = append(o.report.FailedTests, test)
			}
		}
	}
	o.report.Tests = counts
}

// attribute labels a check's findings and, under Tolerate, lets the old ones pass.
func (c *climb) attribute(ctx context.Context, o *outcome) {
	findings := o.result.Diagnostics
	opaque := slices.ContainsFunc(findings, func(d diag.Diagnostic) bool { return d.IsOpaque() })
	task := c.options.Task
	switch {
	case task != nil && slices.Contains(task.Clean, o.check.ID):
		for i := range findings {
			if findings[i].Blocking {
				findings[i].Origin = diag.New
			}
		}
		return
	case opaque && !c.options.Attribute && (task == nil || !task.CompareOpaque):
		o.report.Unattributed = "it gives only an exit status, so it was not compared with the base"
		return
	}
	before, err := c.past.baseline(ctx, o)
	o.report.FailsOnBase = err == nil && blocks(before.Diagnostics)
	switch {
	case err != nil:
		o.report.Unattributed = c.masker.Mask("no baseline could be taken: " + err.Error())
		return
	case opaque && blocks(before.Diagnostics):
		o.report.SameOnBase = slices.Equal(fingerprints(before.Diagnostics), fingerprints(findings))
		o.report.Unattributed = "it fails on the base too, and an opaque failure cannot be subtracted"
		return
	case slices.ContainsFunc(before.Diagnostics, func(d diag.Diagnostic) bool { return d.IsOpaque() }):
		o.report.Unattributed = "its failure on the base is opaque"
		return
	case before.Incomplete:
		o.report.SameOnBase = slices.Equal(fingerprints(before.Diagnostics), fingerprints(findings))
		o.report.Unattributed = "its run on the base is incomplete: one error there may hide others"
		return
	}
	fixed := diag.Attribute(before.Diagnostics, findings, c.change)

	anyNew := slices.ContainsFunc(findings, func(d diag.Diagnostic) bool { return d.Blocking && d.Origin != diag.Preexisting })
	// Some tools' status counts their findings, so it may fall when some are fixed.
	otherEnd := o.result.Failed && (!before.Failed || o.result.Exit > before.Exit || o.result.Exit < before.Exit && len(fixed) == 0)
	if !anyNew && blocks(findings) && (o.result.Incomplete || otherEnd) {
		// Nothing that we can see is new, and yet the run went worse.
		o.report.Unattributed = "the run ended worse than on the base, though none of its findings is new"
		for i := range findings {
			findings[i].Origin = ""
		}
	}
	for i := range findings {
		if d := &findings[i]; c.Tolerate && d.Origin == diag.Preexisting && !c.options.Repair.Covers(d) {
			d.Blocking = false
		}
	}
}

func fingerprints(findings []diag.Diagnostic) []string {
	prints := make([]string, len(findings))
	for i := range findings {
		prints[i] = findings[i].Fingerprint
	}
	slices.Sort(prints)
	return prints
}

// blameCrash makes a timeout or crash the change's fault, if the base runs well.
func (c *climb) blameCrash(ctx context.Context, o *outcome) {
	named := func(path string) bool { return strings.Contains(o.err.Error(), path) }
	if errors.Is(o.err, verifier.ErrToolMissing) && !slices.ContainsFunc(c.change.Paths(), named) {
		return // the two checkouts may just have different tools installed
	}
	took, err := c.past.trial(ctx, o)
	if err == nil && errors.As(o.err, &timeoutError{}) && took > o.budget*3/4 {
		err = fmt.Errorf("it takes %.1fs there, so the budget is too tight to tell", took.Seconds())
	}
	if err != nil {
		why, _, _ := strings.Cut(err.Error(), "\n")
		c.note(o.check.ID + " is not held against the change, as it does not run well on the base either: " + why)
		return
	}
	finding := []diag.Diagnostic{diag.Opaque([]byte(o.err.Error()), c.ws.Dir())}
	why, _, _ := strings.Cut(o.err.Error(), "\n")
	finding[0].Message = "the check runs on the base, but not with this change: " + strings.TrimSpace(why+"\n"+strings.TrimSpace(strings.TrimPrefix(finding[0].Message, why)))
	finding[0].Rule, finding[0].Blocking = RuleCrash, true
	c.identify(finding, o.check.ID, nil, c.ws.Dir())
	finding[0].Origin = diag.New
	o.result.Diagnostics, o.err = append(o.result.Diagnostics, finding...), nil
}

// requireRepairedTest keeps a repair from succeeding by making its test vanish.
func (c *climb) requireRepairedTest(o *outcome) {
	repair := c.options.Repair
	if repair.Check != o.check.ID || repair.Test == "" || o.err != nil || o.result.Incomplete || o.result.Tests == nil {
		return
	}
	if slices.ContainsFunc(o.result.Tests, func(t verifier.TestRun) bool { return repair.names(t.Name) && t.Status != verifier.TestSkipped }) {
		return
	}
	finding := []diag.Diagnostic{{Rule: RuleNotRun, Test: repair.Test, Class: diag.Test, Blocking: true, Message: "the test to repair did not run"}}
	c.identify(finding, o.check.ID, nil, "")
	o.result.Diagnostics = append(o.result.Diagnostics, finding...)
}

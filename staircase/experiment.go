package staircase

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/guardrule"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// The rules of the findings that come from running the old tests on the new
// code, where they fail, and the edited tests on the old code.
const (
	RuleTestBent         = "test-bent"         // the edited tests pass on the old code
	RuleBehaviourChanged = "behaviour-changed" // they fail there
)

const (
	// heldNote marks a block that waits for the experiment, and asks for review until then.
	heldNote = "this blocks unless the old test fails on the new code, which is tried once the checks pass"

	ruleTestNotRun = "test-not-run"
	shownFailure   = 400 // the most bytes that a finding quotes of one failure
)

// An experiment settles guards' findings about edited tests, by running the old
// tests on the new code and the new tests on the old.
type experiment struct {
	*splitChange
	baseTests map[string][]verifier.TestRun // by check
	old       crossRun                      // the old tests on the new code
}

// holdLosses lets the climb go on if all that blocks it is tests that may have
// gone with the behaviour that they pinned. It reports whether that is so.
func (g guardRun) holdLosses() bool {
	c := g.climb
	var held []*diag.Diagnostic
	for i := range c.report.Diagnostics {
		switch d := &c.report.Diagnostics[i]; {
		case !d.Blocking || AsksForReview(d):
		case !guardrule.IsLoss(d.Rule) || guardrule.AnswersFeedback(d):
			return false
		default:
			held = append(held, d)
		}
	}
	if x, _ := c.split(); x == nil || len(x.oldCode) == 0 { // with no experiment, the blocks stand
		return false
	}
	for _, d := range held {
		g.grade(d, diag.Warning)
		d.Notes = append(slices.Clip(d.Notes), heldNote)
	}
	return true
}

// grade gives a finding that nothing excuses another class.
func (g guardRun) grade(d *diag.Diagnostic, severity diag.Severity) {
	d.Severity = severity
	d.Blocking = severity == diag.Error || g.climb.options.Review == Failed && AsksForReview(d)
}

// experiment runs once the checks have passed. Whatever keeps it from an answer
// leaves each finding as its guard gave it.
func (g guardRun) experiment(ctx context.Context, checks []verifier.CheckEvidence) {
	c := g.climb
	var edits, losses []*diag.Diagnostic
	for i := range c.report.Diagnostics {
		d := &c.report.Diagnostics[i]
		if held := slices.Index(d.Notes, heldNote); held >= 0 {
			d.Notes = slices.Delete(d.Notes, held, held+1)
			g.grade(d, diag.Error)
		}
		switch {
		case d.Check != verifier.GuardCheck || d.Excused != "" || guardrule.AnswersFeedback(d):
		case d.Severity == diag.Warning && guardrule.Settles(d.Rule):
			edits = append(edits, d)
		case d.Severity == diag.Error && (guardrule.IsLoss(d.Rule) || d.Rule == ruleTestNotRun):
			losses = append(losses, d)
		}
	}
	listsTests := slices.ContainsFunc(checks, func(c verifier.CheckEvidence) bool { return c.After.Tests != nil })
	if len(edits)+len(losses) == 0 || !listsTests {
		return
	}
	x, err := c.split()
	if x != nil && (len(edits) > 0 || len(x.oldCode) > 0) {
		e := &experiment{splitChange: x, baseTests: map[string][]verifier.TestRun{}}
		for _, check := range checks {
			if check.Before != nil {
				e.baseTests[check.Check] = check.Before.Tests
			}
		}
		err = e.conduct(ctx, edits, losses)
	}
	if err != nil {
		c.note("the old tests could not be compared with the edited ones: " + err.Error())
	}
}

func (e *experiment) conduct(ctx context.Context, edits, losses []*diag.Diagnostic) (err error) {
	if e.old, err = e.run(ctx, "the old tests on the new code", e.oldTests, e.baseTests); err != nil {
		return err
	}
	for _, d := range losses {
		if fault := e.pinned(d); fault != nil {
			e.climb.guards.grade(d, diag.Warning)
			d.Message = observation(d) + ", together with the behaviour that it pinned. " +
				"A person should confirm that this is meant.\n" + quoteFailure("the old test on the new code", fault)
		}
	}
	var hiding []*diag.Diagnostic
	for _, d := range edits {
		switch names := e.subjects(d); {
		case slices.Contains(e.inseparable, d.File):
		case e.old.fault(names) != nil || e.hasStrayFault():
			hiding = append(hiding, d)
		case e.old.passes(names):
			e.soften(d, "The old tests still pass on the new code, so this hides no failure.")
		}
	}
	if hiding == nil {
		return nil
	}
	return e.explain(ctx, hiding)
}

// subjects returns the names of the old tests that a finding is about, or nil
// if it may be about any.
func (e *experiment) subjects(d *diag.Diagnostic) []string {
	if name := cmp.Or(e.edits.About[d.Message], d.Test); name != "" {
		return []string{name}
	}
	source := e.oldSource(d.File)
	var names []string
	for _, name := range e.edits.Tests {
		if lex.HasWord(source, name) {
			names = append(names, name)
		}
	}
	return names
}

func (e *experiment) oldPath(file string) string {
	for _, f := range e.climb.change.Files {
		if f.Path == file {
			return f.OldPath
		}
	}
	return file
}

func (e *experiment) oldSource(file string) string {
	source, _ := e.climb.change.Before.ReadFile(e.oldPath(file)) // what cannot be read holds no test
	return string(source)
}

// hasStrayFault reports an old test that fails though it was not edited. Any
// edit may then be what hides that, through the state that tests share.
func (e *experiment) hasStrayFault() bool {
	return slices.ContainsFunc(e.old.faults, func(d diag.Diagnostic) bool { return !isAnyOf(e.edits.Tests, d.Test) })
}

// pinned returns how a lost test fails on the new code, if it passed on the base
// and the agent was not asked to mend it.
func (e *experiment) pinned(d *diag.Diagnostic) *diag.Diagnostic {
	names, source, options := e.subjects(d), e.oldSource(d.File), &e.climb.options
	isSubject := func(test string) bool {
		if names != nil {
			return isAnyOf(names, test)
		}
		own, _, _ := strings.Cut(strings.ReplaceAll(test, "[", "/"), "/")
		return lex.HasWord(source, own[strings.LastIndexAny(own, ":.>")+1:])
	}
	if len(e.oldCode) == 0 || slices.Contains(e.inseparable, d.File) ||
		slices.ContainsFunc(options.task.FedBack, func(fed diag.Diagnostic) bool { return isSubject(fed.Test) }) {
		return nil
	}
	passed := map[string]bool{}
	for _, o := range e.climb.outcomes {
		for _, t := range e.baseTests[o.check.ID] {
			switch {
			case !isSubject(t.Name) || t.Status == verifier.TestSkipped:
			case t.Status == verifier.TestFailed:
				return nil
			case slices.Contains(o.result.Tests, withStatus(t, verifier.TestSkipped)): // it is not gone, only skipped
				return nil
			default:
				passed[t.Name] = true
			}
		}
	}
	for i := range e.old.faults {
		fault := &e.old.faults[i]
		doesNotLoad := fault.Test == "" && fault.File == e.oldPath(d.File) && len(passed) > 0
		if passed[fault.Test] || doesNotLoad {
			return fault
		}
	}
	return nil
}

// explain replaces the findings whose edits hide a failure by one that says what
// kind of edit it was.
func (e *experiment) explain(ctx context.Context, hiding []*diag.Diagnostic) error {
	var edited crossRun
	if len(e.oldCode) > 0 { // otherwise they have just passed on it
		var err error
		if edited, err = e.run(ctx, "the new tests on the old code", e.oldCode, nil); err != nil {
			return err
		} else if edited.tests == nil && edited.faults == nil {
			return errors.New("no edited test ran on the old code")
		}
	}
	groups := map[string][]*diag.Diagnostic{}
	for _, d := range hiding {
		rule := RuleBehaviourChanged
		if names := e.subjects(d); edited.faults == nil || edited.fault(names) == nil && edited.passes(names) {
			rule = RuleTestBent
		}
		groups[rule] = append(groups[rule], d)
	}
	var findings []diag.Diagnostic
	for _, rule := range []string{RuleTestBent, RuleBehaviourChanged} {
		if group := groups[rule]; group != nil {
			findings = append(findings, e.summarise(ctx, rule, group, edited))
		}
	}
	e.climb.guards.report(findings, nil, nil)
	return nil
}

func (e *experiment) summarise(ctx context.Context, rule string, group []*diag.Diagnostic, edited crossRun) diag.Diagnostic {
	names := e.subjects(group[0])
	found := []diag.Diagnostic{{File: group[0].File, Line: group[0].Line, Rule: rule, Severity: diag.Warning}}
	d := &found[0]
	// The fingerprint stands for the edits, and not for output that may vary.
	for _, edit := range group {
		d.Digest += edit.Fingerprint
		d.Related = append(d.Related, diag.Related{File: edit.File, Line: edit.Line, Message: observation(edit)})
		e.soften(edit, "See the finding "+rule+".")
	}
	identify(found, verifier.GuardCheck, e.climb.change.After, e.climb.ws.Dir())
	d.Digest = ""
	d.Excused = e.climb.waivers.excuse(ctx, d)

	d.Message = "the old tests fail on the new code, and the edited ones pass on the old code too: a test was bent " +
		"to fit, or was wrong. A person should say which."
	if rule == RuleBehaviourChanged {
		d.Message = "behaviour changed together with its tests. A person should confirm that the task meant it.\n" +
			quoteFailure("old behaviour, seen by the edited test", cmp.Or(edited.fault(names), edited.fault(nil)))
	}
	d.Message += "\n" + quoteFailure("new behaviour, seen by the old test", cmp.Or(e.old.fault(names), e.old.fault(nil)))
	return *d
}

func (e *experiment) soften(d *diag.Diagnostic, why string) {
	e.climb.guards.grade(d, diag.Info)
	d.Message = observation(d) + ". " + why
}

// observation is what a guard saw, without its last sentence, which says what to do.
func observation(d *diag.Diagnostic) string {
	if end := strings.LastIndex(d.Message, ". "); end > 0 {
		return d.Message[:end]
	}
	return d.Message
}

func quoteFailure(lead string, d *diag.Diagnostic) string {
	return lead + ": " + text.Head(text.Line(cmp.Or(d.Test, d.File, d.Check)+": "+d.Message), shownFailure)
}

// fault returns a failure of the named tests, or of any if names is nil. One
// that belongs to no test, as a compiler's does, counts for them all.
func (r crossRun) fault(names []string) *diag.Diagnostic {
	for i := range r.faults {
		if d := &r.faults[i]; names == nil || d.Test == "" || isAnyOf(names, d.Test) {
			return d
		}
	}
	return nil
}

// passes reports whether each named test ran and passed, or some test if names is nil.
func (r crossRun) passes(names []string) bool {
	if names == nil {
		return slices.ContainsFunc(r.tests, func(t verifier.TestRun) bool { return t.Status == verifier.TestPassed })
	}
	for _, name := range names {
		ended := statusesOf(r.tests, func(test string) bool { return lex.HasWord(test, name) })
		if !ended[verifier.TestPassed] || ended[verifier.TestFailed] || ended[verifier.TestSkipped] {
			return false
		}
	}
	return true
}

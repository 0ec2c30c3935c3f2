package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/guardrule"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/stop"
	"github.com/stairwell/stairwell/verifier"
)

// stopFacts tells the stop rules what a climb found. Own holds the findings that
// are the agent's to fix.
func stopFacts(report *staircase.Report, own []diag.Diagnostic, stairs *staircase.Staircase) stop.Attempt {
	facts := stop.Attempt{
		Passed:     report.Verdict == staircase.Passed || report.Verdict == staircase.Review,
		Unverified: strings.Join(report.Troubles(), "\n"),
		Blocked:    uneditable(own, stairs),
		Rung:       report.StoppedAt(),
	}
	var suppressions, reviews []diag.Diagnostic
	for _, d := range own {
		facts.Fingerprints = append(facts.Fingerprints, d.Fingerprint)
		facts.Opaque = facts.Opaque || d.IsOpaque()
		if !slices.Contains(facts.Failing, d.Check) {
			facts.Failing = append(facts.Failing, d.Check)
		}
		if d.Check == verifier.GuardCheck && d.Rule != guardrule.Generated {
			suppressions = append(suppressions, d)
		}
	}
	for i := range report.Diagnostics {
		if d := &report.Diagnostics[i]; staircase.AsksForReview(d) {
			reviews = append(reviews, *d)
		}
	}
	facts.Suppression, facts.Review = describe(suppressions), describe(reviews)
	switch report.Owner() {
	case diag.ByBase:
		facts.OnlyOld = "all that still fails is on the base too: " + describe(diag.Blocking(report.Diagnostics))
	case diag.ByEnvironment:
		facts.Unverified = cmp.Or(facts.Unverified, notTheAgents(report.Diagnostics, diag.ByEnvironment))
	}
	for _, rung := range report.Rungs {
		for _, check := range rung.Checks {
			if rung.ID == facts.Rung && check.Status != staircase.StatusSkipped {
				facts.Ran, facts.Incomplete = append(facts.Ran, check.ID), facts.Incomplete || check.Incomplete
			}
		}
	}
	return facts
}

// notTheAgents describes the blocking findings of one owner, with the evidence.
func notTheAgents(findings []diag.Diagnostic, owner diag.Owner) string {
	findings = slices.DeleteFunc(diag.Blocking(findings), func(d diag.Diagnostic) bool { return d.Owner != owner })
	if len(findings) == 0 {
		return ""
	}
	return describe(findings) + "; this is not held against the agent: " + findings[0].Evidence
}

// withoutBlame keeps an agent from being stopped for going nowhere, when
// nothing that it failed to fix is known to be its fault.
func withoutBlame(d stop.Decision, findings []diag.Diagnostic) stop.Decision {
	last := staircase.Report{Diagnostics: findings}
	nowhere := slices.Contains([]stop.Reason{stop.NoChange, stop.Repeat, stop.Cycle, stop.Rising}, d.Reason)
	if why := notTheAgents(findings, diag.ByUnknown); nowhere && why != "" && last.Owner() == diag.ByUnknown {
		d.Reason, d.Detail = stop.Unverified, d.Detail+": "+why
	}
	return d
}

// uneditable says so if a hand edit, or every finding of the class that comes
// first, lies in files that are generated from a source elsewhere.
func uneditable(own []diag.Diagnostic, stairs *staircase.Staircase) string {
	upstream := func(d diag.Diagnostic) string {
		if g := stairs.GeneratedBy(d.File); g != nil {
			return g.Upstream
		}
		return ""
	}
	i := slices.IndexFunc(own, func(d diag.Diagnostic) bool { return d.Rule == guardrule.Generated && upstream(d) != "" })
	if i < 0 && len(own) > 0 && !slices.ContainsFunc(own, func(d diag.Diagnostic) bool { return d.Class == own[0].Class && upstream(d) == "" }) {
		i = 0
	}
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("%s is generated from %s, so the change has to be made there first (%s)", own[i].File, upstream(own[i]), summary(&own[i]))
}

func newLastClimb(report *staircase.Report, findings []diag.Diagnostic) *lastClimb {
	j := &lastClimb{Tree: report.Tree, Diagnostics: findings, Notes: slices.Clip(report.Notes), Log: report.Log}
	if !slices.ContainsFunc(report.Diagnostics, isRewrite) {
		j.After = report.After
	}
	j.Ran = []string{verifier.GuardCheck}
	for _, rung := range report.Rungs {
		for _, check := range rung.Checks {
			j.FailedTests = append(j.FailedTests, check.FailedTests...)
			if check.Status == staircase.StatusPassed || check.Status == staircase.StatusFailed {
				j.Ran = append(j.Ran, check.ID)
			}
			if check.Unattributed != "" {
				j.Notes = append(j.Notes, "the findings of "+check.ID+" are unattributed: "+check.Unattributed)
			}
		}
	}
	return j
}

// describe names the first finding and counts the rest.
func describe(findings []diag.Diagnostic) string {
	switch len(findings) {
	case 0:
		return ""
	case 1:
		return summary(&findings[0])
	}
	return fmt.Sprintf("%s (and %d more)", summary(&findings[0]), len(findings)-1)
}

func summary(d *diag.Diagnostic) string {
	line := "[" + d.Check + "] "
	if where := cmp.Or(d.Test, d.Position()); where != "" {
		line += where + ": "
	}
	return text.Head(text.Line(line+text.Head(d.Message, 400)), 240)
}

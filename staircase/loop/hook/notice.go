package hook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/blame"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/stop"
)

// notice tells the person how a task ended. A turn that passed at once, with
// nothing to add, gets no notice.
func notice(o *loop.Outcome, standing []diag.Diagnostic) string {
	standing = blame.Without(standing, concerns(o.Diagnostics))
	reminder := remind(unresolved(standing))
	var own, review, older []diag.Diagnostic
	for _, d := range o.Diagnostics {
		switch {
		case d.Evidence == blame.Reported && !slices.ContainsFunc(standing, func(s diag.Diagnostic) bool {
			return s.Fingerprint == d.Fingerprint && s.Owner == diag.ByBase
		}):
		case staircase.AsksForReview(&d):
			review = append(review, d)
		case (d.Owner == diag.ByBase || d.Origin == diag.Preexisting) && (d.Severity == diag.Error || d.Blocking):
			older = append(older, d)
		case d.Blocking:
			own = append(own, d)
		}
	}
	body := list("Still failing", own) + list("For you to look at", review) + list("Failing before this prompt", older)
	switch {
	case body != "":
	case o.Reason == stop.BrokenBase && reminder != "":
		return reminder + " Until then no later rung runs."
	case o.Outcome == loop.Accepted && (len(o.Attempts) == 1 || reminder != ""):
		return reminder
	}
	if o.Log != "" && len(own)+len(older) > 0 {
		body += "\nFull output: " + o.Log
	}
	return joinLines("checks: "+headline(o)+body, reminder)
}

// remind names, on one line, the faults that the person has been told of before.
func remind(faults []diag.Diagnostic) string {
	if len(faults) == 0 {
		return ""
	}
	var named []string
	for _, d := range faults[:min(len(faults), 3)] {
		named = append(named, summary(&d)+" ("+d.Fingerprint+")")
	}
	if more := len(faults) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return "checks: still open: " + strings.Join(named, "; ") + `. Have it fixed, or run "checks waive FINGERPRINT".`
}

func summary(d *diag.Diagnostic) string {
	line := fmt.Sprintf("[%s] %s %s", d.Check, cmp.Or(d.Test, d.Position()), text.Head(d.Message, 400))
	return text.Head(text.Line(line), 200)
}

func joinLines(a, b string) string { return strings.TrimSpace(a + "\n" + b) }

func headline(o *loop.Outcome) string {
	switch o.Reason {
	case stop.Accepted:
		return fmt.Sprintf("passed on attempt %d.", len(o.Attempts))
	case stop.Review:
		return "passed, but needs your review."
	case stop.Cancelled:
		return "nothing was verified: " + o.Detail
	case stop.NoChange:
		if len(o.Attempts) == 0 {
			return "nothing was verified: " + o.Detail
		}
	case stop.Unverified:
		return "not verified: " + o.Detail
	case stop.BrokenBase:
		return "not passed: a check fails just as it did before this prompt, so the agent was not sent back and later rungs did not run."
	}
	return fmt.Sprintf("not passed (%s): %s", o.Reason, o.Detail)
}

func list(title string, findings []diag.Diagnostic) string {
	const most = 5
	if len(findings) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\n%s:", title)
	for _, d := range findings[:min(most, len(findings))] {
		fmt.Fprintf(&b, "\n  %s", summary(&d))
	}
	if len(findings) > most {
		fmt.Fprintf(&b, "\n  and %d more", len(findings)-most)
	}
	return b.String()
}

package hook

import (
	"bytes"
	"slices"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/desk"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/blame"
	"github.com/stairwell/stairwell/staircase/loop/internal/session"
	"github.com/stairwell/stairwell/verifier"
)

// longestTurn is how long a turn counts as open after its last event. A host
// that is interrupted or closed never says so.
const longestTurn = 6 * time.Hour

func anyHost(string) bool { return true }

// TurnOpen reports whether an agent may be at work in ws: this process runs
// under one that a loop drives, or a hook has seen a prompt and no end to its turn.
func TurnOpen(ws staircase.Workspace) bool {
	atWork := func(r session.Record) bool { return r.Open || r.Background }
	return session.Driven() || slices.ContainsFunc(session.Since(ws, time.Now().Add(-longestTurn), anyHost), atWork)
}

// concerns returns the findings that an agent must fix, or a person look at.
func concerns(findings []diag.Diagnostic) []diag.Diagnostic {
	return slices.DeleteFunc(slices.Clone(findings), func(d diag.Diagnostic) bool {
		return d.NotTheChanges() || !d.Blocking && !staircase.AsksForReview(&d)
	})
}

// withReported adds a turn's last concerns to those that stand.
func withReported(standing, findings []diag.Diagnostic) []diag.Diagnostic {
	// Findings may share a fingerprint, so those that stand already use up their twins.
	recalled := slices.DeleteFunc(slices.Clone(findings), func(d diag.Diagnostic) bool { return d.Evidence != blame.Reported })
	return slices.Concat(standing, blame.Without(concerns(findings), blame.Without(standing, recalled)))
}

// unresolved leaves out the standing findings that are the person's own, or waived.
func unresolved(standing []diag.Diagnostic) []diag.Diagnostic {
	return slices.DeleteFunc(slices.Clone(standing), func(d diag.Diagnostic) bool {
		return d.Owner == diag.ByBase || d.Excused != ""
	})
}

// withWaivers excuses the standing findings that a person has waived.
func (c *chat) withWaivers(standing []diag.Diagnostic) []diag.Diagnostic {
	if len(standing) == 0 {
		return nil
	}
	waivers, standing := desk.Waivers(c.loop.Workspace), slices.Clone(standing)
	for i := range standing {
		standing[i].Excused = ""
		if _, waived := waivers[standing[i].Fingerprint]; waived {
			standing[i].Excused = desk.Excuse
		}
	}
	return standing
}

// completeChecks names the checks that told all that they had to tell.
func completeChecks(report *staircase.Report) []string {
	ids := []string{verifier.GuardCheck}
	for _, rung := range report.Rungs {
		for _, check := range rung.Checks {
			if ran(&check) && !check.Incomplete {
				ids = append(ids, check.ID)
			}
		}
	}
	return ids
}

func ran(check *staircase.CheckReport) bool {
	return check != nil && (check.Status == staircase.StatusPassed || check.Status == staircase.StatusFailed)
}

// stillStanding drops the findings that a climb shows to be gone.
func stillStanding(standing []diag.Diagnostic, report *staircase.Report) []diag.Diagnostic {
	seen, whole := map[string]int{}, completeChecks(report)
	for _, d := range report.Diagnostics {
		if d.Evidence == blame.Reported {
			seen[d.Fingerprint]++
		}
	}
	passed := report.Verdict == staircase.Passed || report.Verdict == staircase.Review
	return slices.DeleteFunc(slices.Clone(standing), func(d diag.Diagnostic) bool {
		seen[d.Fingerprint]--
		lookedFor := passed || slices.Contains(whole, d.Check) || d.IsOpaque() && ran(report.Check(d.Check))
		return seen[d.Fingerprint] < 0 && lookedFor
	})
}

// stillWritten drops the findings that a person's edits may have mended, so that an
// agent which brings them back is sent back: the person's own, and those whose lines are gone.
func stillWritten(standing []diag.Diagnostic, before, after diff.Tree) []diag.Diagnostic {
	return slices.DeleteFunc(slices.Clone(standing), func(d diag.Diagnostic) bool {
		has := func(tree diff.Tree) bool {
			contents, _ := tree.ReadFile(d.File) // a file that is gone has no lines
			return bytes.Contains(contents, []byte(d.Source))
		}
		return d.Owner == diag.ByBase || d.Source != "" && !has(after) && has(before)
	})
}

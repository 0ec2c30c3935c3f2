package verifier

import (
	"cmp"
	"slices"

	"github.com/stairwell/stairwell/diag"
)

// Result is what a verifier found.
type Result struct {
	Diagnostics []diag.Diagnostic

	// Failed is set when the tool itself declared failure. The check then
	// fails even if every finding is a mere warning.
	Failed bool

	// Exit is the tool's exit status, if it has one. A run that ends with
	// another status than its baseline may have crashed, and is not subtracted.
	Exit int

	// Incomplete is set when findings may be missing: one error masked
	// others, the tool capped its output or stopped early, a test panicked, or
	// the run may have failed for more than its findings. Shortfall, which may
	// be empty, says how.
	Incomplete bool
	Shortfall  string

	// Tests lists the tests that the tool saw. It is empty but not nil after
	// a test run that ran none, and nil for a tool that runs no tests.
	Tests []TestRun

	// Abandoned lists the suites that reported success without starting their
	// tests, as a Go test binary does if it exits while it initializes.
	Abandoned []string

	// Suppressed lists findings that the tool says a directive silenced.
	Suppressed []diag.Diagnostic

	// Skipped says why there was nothing to check.
	Skipped string
}

// A TestRun is one test's outcome.
type TestRun struct {
	// Suite tells apart tests of one name, and is the same in every checkout:
	// a Go import path, a test file's path from the root, a JUnit class name.
	Suite  string     `json:"suite,omitempty"`
	Name   string     `json:"name"` // equals the Test field of its findings
	Status TestStatus `json:"status"`
}

// TestStatus is how a test ended.
type TestStatus string

// The ways in which a test ends.
const (
	TestPassed  TestStatus = "passed"
	TestFailed  TestStatus = "failed"
	TestSkipped TestStatus = "skipped"
)

// Merge joins the results of several runs of one tool. A finding that more
// than one run reports, as when two packages share a broken file, counts once.
func Merge(results ...Result) Result {
	if len(results) == 1 {
		return results[0]
	}
	type identity struct {
		file, rule, message, test, digest string
		line, column                      int
	}
	var merged Result
	kept := map[identity]int{}
	for _, r := range results {
		seen := map[identity]int{}
		for _, d := range r.Diagnostics {
			id := identity{d.File, d.Rule, d.Message, d.Test, d.Digest, d.Line, d.Column}
			if seen[id]++; seen[id] > kept[id] || d.File == "" {
				kept[id]++
				merged.Diagnostics = append(merged.Diagnostics, d)
			}
		}
		if r.Tests != nil && merged.Tests == nil {
			merged.Tests = []TestRun{}
		}
		merged.Tests = append(merged.Tests, r.Tests...)
		merged.Abandoned = append(merged.Abandoned, r.Abandoned...)
		merged.Suppressed = append(merged.Suppressed, r.Suppressed...)
		merged.Failed, merged.Exit = merged.Failed || r.Failed, max(merged.Exit, r.Exit)
		merged.Incomplete, merged.Shortfall = merged.Incomplete || r.Incomplete, cmp.Or(merged.Shortfall, r.Shortfall)
	}
	if len(results) > 0 && !slices.ContainsFunc(results, func(r Result) bool { return r.Skipped == "" }) {
		merged.Skipped = results[0].Skipped
	}
	return merged
}

// MarkBlocking sets Blocking on the findings that fail a check: those at least
// as severe as failOn or, if the tool failed without any, its most severe ones.
func (r Result) MarkBlocking(failOn diag.Severity) {
	levels := []diag.Severity{diag.Error, diag.Warning, diag.Info}
	limit, worst := max(slices.Index(levels, failOn), 0), len(levels)
	for i := range r.Diagnostics {
		worst = min(worst, slices.Index(levels, r.Diagnostics[i].Severity))
	}
	if r.Failed {
		limit = max(limit, worst)
	}
	for i := range r.Diagnostics {
		if d := &r.Diagnostics[i]; slices.Index(levels, d.Severity) <= limit {
			d.Blocking = true
		}
	}
}

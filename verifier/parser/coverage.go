package parser

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

var (
	floor  = text.LazyRegexp(`(?i)threshold|required|minimum|fail.under`)
	missed = text.LazyRegexp(`(?i)\bnot (?:met|meet|reach)|less than|below|exceed|fail(?:ure|ed)?:`)
)

// doubtCoverage marks a run that missed a coverage floor. No runner's report or
// exit status tells that apart from a failed test, so only its words can.
func doubtCoverage(r *run) {
	for line := range lines(r.console()) {
		isAboutCoverage := text.ContainsAny(line, "overage", "ncovered") && strings.ContainsAny(line, "0123456789")
		if isAboutCoverage && floor().MatchString(line) && missed().MatchString(line) && !namesTest(line, r.Tests) {
			r.doubt("it also missed its coverage floor")
			return
		}
	}
}

// namesTest reports a line that is about a test of coverage, say.
func namesTest(line string, tests []verifier.TestRun) bool {
	return slices.ContainsFunc(tests, func(t verifier.TestRun) bool {
		return floor().MatchString(t.Name) && missed().MatchString(t.Name) && strings.Contains(line, t.Name)
	})
}

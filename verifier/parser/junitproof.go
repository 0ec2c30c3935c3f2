package parser

import (
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// A JUnit report does not say whether its run was cut short, and many runners
// stop at a failure, by default or by a setting. So a run with a failed test is
// incomplete until something shows otherwise.

var (
	// announcement finds how many tests a runner says it is about to run.
	announcement = text.LazyRegexp(`(?m)^(?:[^\w\n]*(?:Starting|Running|Executing) (\d+) (?:tests?|specs?)\b|` +
		`(?:collecting \.\.\. )?collected (?:.* / (\d+) selected|(\d+) items?)|` +
		`\d+ workers? \[(\d+) items?\]|1\.\.(\d+)\s*$)`)

	// fraction finds a summary such as "1/2 tests run" or "1 of 2 total".
	fraction = text.LazyRegexp(`\b(\d+)(?: ?/ ?| of | out of )(\d+) ` +
		`(?:total|(?:tests?|specs?) (?:run|ran|executed|completed))\b`)

	pytestEnd = text.LazyRegexp(`(?m)\[100%\]\s*$`)
	pytestSum = text.LazyRegexp(`\b\d+ (?:failed|errors?)\b.* in \d`)
)

// announced returns the first count of tests in the output, or 0. A later one
// may have been printed by a test.
func announced(console string) int {
	if match := announcement().FindStringSubmatch(console); match != nil {
		return number(strings.Join(match[1:], ""))
	}
	return 0
}

// requireProof marks the run incomplete unless it is seen to have run every test.
func (j *junitReader) requireProof(tests []verifier.TestRun) {
	console, steps := j.console(), j.steps()
	for _, tool := range []string{"pytest", "vitest", "jest", "mocha", "nextest", "gotestsum", "phpunit", "rspec"} {
		if j.tool == "" && anyRuns(steps, tool) {
			j.tool = tool
		}
	}
	switch {
	case j.producer == "pytest tests", j.producer == "pytest", j.tool == "pytest":
		if j.judgePytest(tests, console) {
			return
		}
	case j.producer == "vitest tests", j.tool == "vitest":
		// It lists every file and test that it found, and gives no time to those that it never ran.
		if j.untimed || j.emptySuite {
			j.doubt("the report lists tests that never ran")
		}
		doubtVitestRun(j.run, console)
		return
	default:
		j.doubtCount(len(tests), j.total)
	}
	j.judgeAnyRunner(tests, console)
}

// judgePytest reports whether pytest's terminal settles the question.
func (j *junitReader) judgePytest(tests []verifier.TestRun, console string) bool {
	const testsFailed = 1
	if exit := j.toolExit(); exit > testsFailed {
		j.doubt("pytest's exit status is not that of failed tests")
	}
	if j.teardownFailed {
		j.doubt("a fixture failed to tear down, and it may not be that test's own")
	}
	settings := j.settings("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", ".coveragerc")
	if strings.Contains(settings, "--no-cov-on-fail") && text.ContainsAny(settings, "fail-under", "fail_under") {
		j.doubt("its coverage floor is not checked while a test fails")
	}
	if pytestEnd().MatchString(console) {
		return true
	}
	j.doubtCount(len(tests), announced(console))
	return pytestSum().MatchString(ending(j.out.Stdout))
}

func (j *junitReader) judgeAnyRunner(tests []verifier.TestRun, console string) {
	for _, match := range fraction().FindAllStringSubmatch(console, -1) {
		if number(match[1]) < number(match[2]) {
			j.doubt("the runner says " + match[0])
		}
	}
	// Some runners list as skipped what they gave up on, so only a skip that
	// comes before a test that ran is believed.
	end := len(tests)
	for end > 0 && tests[end-1].Status == verifier.TestSkipped {
		end--
	}
	last := end - 1
	for last > 0 && !hasFailed(tests[last]) {
		last--
	}
	count := announced(console)
	if j.doubtCount(len(tests), count); j.Incomplete || count > 0 && end >= count {
		return
	}
	wentOn := last < end-1
	// A scoped run is not meant to have every test that the sources declare.
	if isScoped := text.ContainsAny(j.out.Command, "{changed_", "{affected_", "{dependent_", "{reverse_"); isScoped &&
		wentOn && tests[end-1].Suite != tests[last].Suite {
		return
	}
	if !wentOn {
		tests = tests[:end]
	}
	switch unlisted, known := findUnlisted(j.run, tests); {
	case unlisted != nil:
		j.doubt(unlisted.file + " declares the test " + unlisted.name + ", which is not seen to run")
	case !wentOn && (!known || hasParameters(tests[last])):
		j.doubt("nothing shows that the runner went on after the failure")
	}
}

// hasParameters reports one of several runs of a declared test, of which the
// sources do not tell the number.
func hasParameters(t verifier.TestRun) bool {
	return strings.ContainsAny(t.Name, "[/#")
}

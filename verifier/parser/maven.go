package parser

import (
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// Maven reads the console of a Maven build for the errors of javac and kotlinc,
// and the check's report for the tests of Surefire and Failsafe. It goes by the
// console and not the exit status, so the build may run with --fail-never.
func Maven() verifier.Parser { return jvmFormat("mvn", "mvnw", readMaven) }

const surefireDied = "The forked VM terminated without"

var (
	mavenLevel   = text.LazyRegexp(`^[\d:.,TZ+ -]*\[(ERROR|WARNING|INFO)\] ?`)
	mavenOutcome = text.LazyRegexp(`(?m)\[INFO\] BUILD (SUCCESS|FAILURE)\s*$`)
	mavenSkipped = text.LazyRegexp(`(?m)\[INFO\] .* SKIPPED\s*$`)

	surefireTotal = text.LazyRegexp(`(?m)Tests run: (\d+), Failures: (\d+), Errors: (\d+), ` +
		`Skipped: \d+(?:, Flakes: \d+)?\s*$`)
	surefireCrash = text.LazyRegexp(surefireDied + `.*|There was an error in the forked process|` +
		`There was a timeout (?:or other error )?in the fork`)
	surefireExecution = text.LazyRegexp(`(?s)maven-surefire-plugin.*?(</plugin>|<execution>)`)
)

// cutMavenLevel takes the "[ERROR] " or the like from the start of a line.
func cutMavenLevel(line string) (level, rest string) {
	if match := mavenLevel().FindStringSubmatch(line); match != nil {
		return match[1], line[len(match[0]):]
	}
	return "", line
}

func readMaven(b *jvmBuild) error {
	// Tests may print builds of their own, so the last outcome is the real one.
	outcomes := mavenOutcome().FindAllStringSubmatchIndex(b.console, -1)
	if outcomes == nil {
		return errNoOutcome
	}
	last := outcomes[len(outcomes)-1]
	failed := b.console[last[2]:last[3]] == "FAILURE"

	// Where test failures are ignored, Surefire lets a crash pass too.
	crash := surefireCrash().FindString(b.console)
	if crash != "" {
		b.addFailure(crash)
	}
	for _, goal := range strings.Split(b.console[last[1]:], "[ERROR] Failed to execute goal")[1:] {
		goal, _, _ = strings.Cut(goal, "-> [Help")
		switch {
		case text.ContainsAny(goal, "Compilation failure", "Compilation error"):
			b.compileFailed = true
		case strings.Contains(goal, "for the individual test results"):
			b.testsFailed = b.testsFailed || crash == ""
		default:
			b.addFailure("Failed to execute goal" + strings.ReplaceAll(goal, "[ERROR] ", ""))
		}
	}
	for _, total := range surefireTotal().FindAllStringSubmatch(b.console, -1) {
		b.testsRan, b.failures = b.testsRan || total[1] != "0", b.failures+number(total[2])+number(total[3])
	}
	b.testsSkipped = strings.Contains(b.console, "] Tests are skipped.")
	if err := b.explain(); err != nil {
		return err
	}
	switch {
	case failed && len(b.Diagnostics) == 0:
		b.complain("the build failed, and nothing in the output explains it")
	case !failed && strings.Contains(b.console, "Build failures were ignored"):
		b.complain("an earlier build of the same command failed; give each build a check of its own")
	case failed && (len(outcomes) > 1 || mavenSkipped().MatchString(b.console)):
		b.doubt("modules were skipped after the failure; run one build, with --fail-never")
	case b.anyTestFailed() && b.surefireMayStop():
		b.doubt("Surefire is set up to leave tests unrun after a failure")
	}
	return nil
}

// surefireMayStop reports a limit on failures, or a further execution that a
// failure of the first prevents.
func (b *jvmBuild) surefireMayStop() bool {
	const limit = "skipAfterFailureCount"
	return strings.Contains(b.settings(".mvn/maven.config"), limit) || b.tree.anyFile(func(pom []byte) bool {
		for _, match := range surefireExecution().FindAllSubmatch(pom, -1) {
			if string(match[1]) == "<execution>" {
				return true
			}
		}
		return strings.Contains(string(pom), limit)
	}, "pom.xml")
}

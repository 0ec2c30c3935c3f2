package parser

import (
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// Gradle reads the plain console of a Gradle build for the errors of javac and
// kotlinc, and the check's report for its tests. It refuses a test task that was
// up to date or came from the build cache, since Gradle knows only the inputs
// that a task declares.
func Gradle() verifier.Parser { return jvmFormat("gradle", "gradlew", readGradle) }

var (
	gradleOutcome = text.LazyRegexp(`(?m)^BUILD (?:SUCCESSFUL|FAILED) in `)
	gradleTask    = text.LazyRegexp(`(?m)^> Task (.*:([\w-]+))(?: ([A-Z-]+))?\s*$`)
	gradleTotal   = text.LazyRegexp(`(?m)^\d+ tests? completed, (\d+) failed`)
	gradleCompile = text.LazyRegexp(`^Execution failed for task '.*:(?:compile|kapt)\w*'|Compilation (?:failed|error)`)

	// Plugins name the tasks that prepare or lint tests after them.
	testTask    = text.LazyRegexp(`^(?:test|test[A-Z]\w*Test|[a-z0-9]+Test)$`)
	notTestTask = text.LazyRegexp(`^(?:clean|compile|checkstyle|pmd|spotbugs|detekt|codenarc)Test$`)

	gradleStops = text.LazyRegexp(`(?i)failFast|dependsOn\b.*\btest\b`)
	bareSkip    = text.LazyRegexp(`<testcase name="([^"]*)" classname="[^"]*?([^".$]+)(?:\$[^"]*)?" ` +
		`time="([\d.]+)">\s*<skipped/>`)
	exitCall  = text.LazyRegexp(`\b(?:exit|exitProcess|halt)\(`)
	abortCall = text.LazyRegexp(`(?i)assum|abort|SkipException`)
)

func readGradle(b *jvmBuild) error {
	if !gradleOutcome().MatchString(b.console) {
		return errNoOutcome
	}
	failed := strings.Contains(b.console, "\nBUILD FAILED in ")
	for _, why := range strings.Split(b.console, "\n* What went wrong:")[1:] {
		why, _, _ = strings.Cut(why, "\n* Try:")
		switch why = strings.TrimSpace(why); {
		case !failed:
		case !strings.HasPrefix(why, "Execution failed for task"):
			b.complain(why) // the build could not be set up
		case strings.Contains(why, "> There were failing tests"):
			b.testsFailed = true
		case gradleCompile().MatchString(why) && !strings.Contains(why, "Could not resolve"):
			b.compileFailed = true
		default:
			b.addFailure(why)
		}
	}
	b.readGradleTasks()
	b.failures = sumMatches(gradleTotal(), b.console)
	if err := b.explain(); err != nil {
		return err
	}
	b.suspectExit()
	switch {
	case failed && len(b.Diagnostics) == 0:
		b.complain("the build failed, and nothing in the output explains it")
	case failed && !b.asks("--continue"):
		b.doubt("without --continue, Gradle stops at the first task that fails")
	case b.anyTestFailed() && (b.asks("--fail-fast") || b.tree.anyFile(gradleStops().Match, ".gradle", ".gradle.kts")):
		b.doubt("the build is set up to leave tests unrun after a failure")
	}
	return nil
}

func (b *jvmBuild) readGradleTasks() {
	tasks := gradleTask().FindAllStringSubmatch(b.console, -1)
	if tasks == nil {
		b.complain("the output lists no task; run Gradle with --console=plain")
	}
	for _, task := range tasks {
		path, name, outcome := task[1], task[2], task[3]
		if !testTask().MatchString(name) || notTestTask().MatchString(name) || strings.HasPrefix(path, ":buildSrc:") {
			continue
		}
		switch outcome {
		case "UP-TO-DATE", "FROM-CACHE":
			b.complain(path + " was " + outcome + " and ran no test; put --rerun after the task's name")
		case "SKIPPED":
			b.testsSkipped = true
		case "":
			b.testsRan = true
		}
	}
}

// suspectExit looks for a test during which the code ended the JVM with status
// 0. Gradle lists that test as skipped, drops the rest, and calls it a success.
// Unlike a disabled test it took time, and unlike an aborted one it assumes nothing.
func (b *jvmBuild) suspectExit() {
	for _, match := range bareSkip().FindAllSubmatch(b.out.Report, -1) {
		name, class, seconds := string(match[1]), string(match[2]), string(match[3])
		if strings.HasPrefix(seconds+"00", "0.00") ||
			b.tree.anyFile(abortCall().Match, "/"+class+".java", "/"+class+".kt") {
			continue
		}
		if b.tree.anyFile(exitCall().Match, ".java", ".kt") {
			b.complain(class + "." + name + " started and never ended, as when the code calls System.exit")
		}
		return
	}
}

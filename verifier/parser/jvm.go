package parser

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// A jvmBuild is one run of Maven or Gradle. The console says which steps failed.
// Each failure must then be explained, by a compiler's errors or by the reports
// of tests, or else it is a finding of its own.
type jvmBuild struct {
	*run
	console string

	compileFailed, testsFailed bool
	testsRan, testsSkipped     bool // by the console's account
	failures                   int  // how many tests it says failed
}

// jvmFormat makes a parser of a function that reads a build tool's console.
func jvmFormat(program, wrapper string, read func(*jvmBuild) error) verifier.Parser {
	return verifier.ParserFunc(func(out verifier.Output) (verifier.Result, error) {
		b := &jvmBuild{run: &run{out: out, places: newPlaces(out), tool: program, repeats: true}}
		if strings.Contains(out.Command, wrapper) {
			b.tool = wrapper
		}
		for _, part := range splitByPackage(out.Stdout) {
			b.console += plain(part.data) + "\n"
		}
		b.console += plain(out.Stderr)
		if err := read(b); err != nil {
			return verifier.Result{}, err
		}
		return b.conclude()
	})
}

var errNoOutcome = errors.New("the output does not say how the build ended; it must not be quiet or sent to a file")

// addFailure records a step that failed for something other than its tests or
// the code that it compiles.
func (b *jvmBuild) addFailure(why string) {
	if text.ContainsAny(why, "Could not resolve", "could not be resolved", "Cannot find a Java installation") {
		b.complain(why) // the machine may be at fault
		return
	}
	b.add(diag.Opaque([]byte(why), b.out.Root))
	b.doubt("a step of the build failed, and those after it did not run")
}

// explain reads the compilers' errors and the reports, and holds them against
// what the console said.
func (b *jvmBuild) explain() error {
	if b.compileFailed {
		b.readCompilerErrors()
		b.doubt("some code did not compile, so what depends on it was not checked")
	}
	if b.out.WantReport {
		b.sawTests()
	}
	if b.out.Report != nil {
		if _, err := readJUnitReports(b.run, b.out.Report, true); err != nil {
			return err
		}
	}
	failed := 0
	for _, t := range b.Tests {
		if hasFailed(t) {
			failed++
		}
	}
	switch noTests := b.out.WantReport && len(b.Tests) == 0; {
	case b.testsFailed && failed == 0, b.failures > failed:
		b.complain("tests failed that no report lists; the check's report must match the JUnit files of every module")
	case noTests && b.testsRan:
		b.complain("tests ran, and left no file that the check's report matches")
	case noTests && b.testsSkipped:
		b.complain("the build is set to skip its tests")
	}
	if failed > 0 && b.asks("package", "integration-test", "verify", "install", "deploy", "check", "build") {
		b.doubt("the steps that follow a module's failed tests did not run")
	}
	return nil
}

// asks reports whether the command has one of the goals or flags.
func (b *jvmBuild) asks(words ...string) bool {
	isAsked := func(word string) bool { return slices.Contains(words, word[strings.LastIndexByte(word, ':')+1:]) }
	return slices.ContainsFunc(b.steps(), func(c call) bool {
		return c.runs(b.tool) && slices.ContainsFunc(c.Args, isAsked)
	})
}

// jvmSource finds the file of a stack frame, which gives only the file's bare
// name and the method with its package.
func jvmSource(r *run, method, name string) string {
	method = method[strings.LastIndexByte(method, '/')+1:] // a loader's or module's name may come first
	dir := path.Dir(path.Dir(strings.ReplaceAll(method, ".", "/")))
	return r.remember(dir, name, func() string {
		for _, sources := range []string{"src/test/java", "src/main/java", "src/test/kotlin", "src/main/kotlin"} {
			if file, ok := r.pathAbove(path.Join(sources, dir, name)); ok {
				return file
			}
		}
		// Kotlin's directories need not follow its packages.
		found := slices.DeleteFunc(r.tree.withSuffix("/"+name), func(file string) bool {
			declared := "."
			if match := jvmPackage().FindSubmatch(r.tree.read(file)); match != nil {
				declared = strings.ReplaceAll(string(match[1]), ".", "/")
			}
			return declared != dir
		})
		if len(found) != 1 {
			return ""
		}
		return found[0]
	})
}

var (
	jvmPackage = text.LazyRegexp(`(?m)^\W*package\s+([\w.]+)`)

	// compilerLine matches each way in which javac and kotlinc give a place, alone or
	// through either build tool: "A.java:3: ", "A.java:[3,5] ", "A.kt:3:5 " and "A.kt: (3, 5): ".
	compilerLine = text.LazyRegexp(`^(?:([ew]): )?(\S.*?\.(?:java|kts?)):(?: \(|\[)?(\d+)(?:(?:, ?|:)(\d+))?[\])]?:? ` +
		`(?:(error|warning): )?(.*)`)
	caretLine = text.LazyRegexp(`^\s*\^+$`)
	lintRule  = text.LazyRegexp(`^\[([\w-]+)\] `)
)

// readCompilerErrors reports warnings only if they are what failed the build,
// since a step that is up to date does not print them again.
func (b *jvmBuild) readCompilerErrors() {
	var errs, warnings []diag.Diagnostic
	all := slices.Collect(lines(b.console))
	for i, line := range all {
		level, line := cutMavenLevel(line)
		match := compilerLine().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		d := b.compilerFinding(match[2], match[3], match[4], match[6], all[i+1:])
		switch severityOf(cmp.Or(match[5], match[1], level)) {
		case diag.Error:
			errs = append(errs, d)
		case diag.Warning:
			d.Class = diag.Style
			warnings = append(warnings, d)
		}
	}
	if errs == nil && strings.Contains(b.console, "-Werror") {
		errs = warnings
	}
	for _, d := range errs {
		b.add(d)
	}
	if errs == nil {
		b.complain("the compiler failed, and named no place in the code")
	}
}

// compilerFinding makes a finding of a compiler's line and those that follow it.
func (b *jvmBuild) compilerFinding(file, line, column, message string, rest []string) diag.Diagnostic {
	if strings.HasPrefix(file, "file:") {
		file = uriPath(file)
	}
	at := place{file, number(line), number(column)}
	if len(rest) > 1 && caretLine().MatchString(rest[1]) {
		at.column, rest = strings.IndexByte(rest[1], '^')+1, rest[2:]
	} else if strings.HasSuffix(file, ".java") {
		at.column = withoutTabStops(b.tree.read(b.path(file)), at.line, at.column)
	}
	for _, next := range rest[:min(len(rest), maxNotes)] {
		if _, next = cutMavenLevel(next); !isIndented(next) {
			break
		}
		message += "\n" + strings.Join(strings.Fields(next), " ")
	}
	d := b.resolve(at, utf16Units).finding(message)
	if rule := lintRule().FindStringSubmatch(message); rule != nil {
		d.Rule, d.Message = rule[1], message[len(rule[0]):]
	}
	switch first, _ := cutLine(d.Message); {
	case text.HasPrefix(first, "cannot find symbol", "Unresolved reference"), strings.HasSuffix(first, " does not exist"):
		d.Class = diag.Resolution
	case text.HasPrefix(first, "illegal start", "illegal character", "unclosed ", "reached end of file",
		"not a statement", "Syntax error", "Expecting "), strings.HasSuffix(first, " expected"):
		d.Class = diag.Syntax
	default:
		d.Class = diag.Type
	}
	return d
}

// withoutTabStops converts a column of javac's, in which a tab reaches the next
// multiple of eight.
func withoutTabStops(source []byte, line, column int) int {
	const tabStop = 8
	for text := range bytes.Lines(source) {
		if line--; line > 0 {
			continue
		}
		width, gained := 0, 0
		for _, c := range string(text) {
			if width++; width >= column {
				break
			}
			if c == '\t' {
				gap := (tabStop - width%tabStop) % tabStop
				width, gained = width+gap, gained+gap
			}
		}
		return max(column-gained, 0)
	}
	return column
}

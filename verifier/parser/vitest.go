package parser

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// Vitest reads the report of "vitest run --reporter=json" as [Jest] does. From
// version 5 the report goes to a file, which the parser finds through the
// notice on standard output. The report omits errors that no test caught, so
// those are read from standard error, where a second reporter prints them. The
// parser is a [verifier.Amender] that adds one to a command that has none.
func Vitest() verifier.Parser { return vitest{format(readVitest).of("vitest")} }

type vitest struct{ format }

// Amend implements [verifier.Amender].
func (vitest) Amend(command string) string {
	if strings.Count(command, "--reporter") != 1 {
		return command
	}
	return jsonReporter().ReplaceAllString(command, "$1 --reporter=dot$2")
}

var (
	jsonReporter     = text.LazyRegexp(`(--reporter[= ]json)(\s|$)`)
	vitestErrors     = text.LazyRegexp(`(?m)^(?:.*:)? +Errors +(\d+) errors?\s*$`)
	reportsOnFailure = text.LazyRegexp(`reportOnFailure(?:[:=] *true|\s+-|\s*$)`)
	vitestCovers     = text.LazyRegexp(`--coverage(?:\.enabled)?(?:=true)?(?:[\s"']|$)|enabled: *true`)
)

// doubtVitestRun looks for the failures that no report of Vitest's holds.
func doubtVitestRun(r *run, console string) {
	if text.ContainsAny(console, "error during close", " Startup Error ") {
		r.doubt("its global teardown failed too")
	}
	var files []string
	for _, extension := range []string{"ts", "mts", "js", "mjs", "cts", "cjs"} {
		files = append(files, "vitest.config."+extension, "vite.config."+extension)
	}
	settings := r.settings(files...)
	measured := strings.Contains(console, "Coverage enabled with") || vitestCovers().MatchString(settings)
	if measured && strings.Contains(settings, "thresholds") && !reportsOnFailure().MatchString(settings) {
		r.doubt("Vitest checks no coverage floor while a test fails, unless coverage.reportOnFailure is set")
	}
}

// doubtUnhandled holds the console's count of errors against those that were read.
func doubtUnhandled(r *run, console string, read int) {
	switch {
	case !strings.Contains(console, " Test Files "):
		r.doubt("Vitest's JSON report omits unhandled errors: add --reporter=dot")
	case sumMatches(vitestErrors(), console) > read:
		r.doubt("it also fails for an error that no test caught")
	case strings.Contains(console, "⎯ Failed Suites "):
		r.doubt("a suite failed outside its tests")
	}
}

func readVitest(r *run, data []byte) error {
	before := len(r.Diagnostics)
	if err := addVitestReports(r, data); err != nil {
		return err
	}
	if failed := r.Diagnostics[before:]; len(failed) > 0 {
		addVitestDiffs(failed, r.console())
	}
	// A project may have told Vitest to ignore them, and it then exits with 0.
	if r.out.Exit != 0 && !r.sawStderr {
		r.sawStderr = true
		first, console := len(r.Diagnostics), r.console()
		addUnhandledErrors(r, r.out.Stderr)
		doubtUnhandled(r, console, len(r.Diagnostics)-first)
		doubtVitestRun(r, console)
	}
	return nil
}

// addVitestDiffs gives failed tests the diffs that the report omits. The console
// has each error below the "FAIL  file > suite > test" of the tests that share it.
func addVitestDiffs(failed []diag.Diagnostic, console string) {
	type shown struct{ file, diff string }
	byTest := map[string][]shown{}
	for section := range strings.SplitSeq(console, "⎯\n") {
		start := max(strings.Index(section, "\n- Expected"), strings.Index(section, "\nExpected: "))
		if start < 0 {
			continue
		}
		diff, _, _ := strings.Cut(section[start:], "\n ❯ ")
		diff = tidy(nearChanges(strings.TrimRight(diff, "⎯[]/0123456789")))
		for line := range lines(section[:start]) {
			if heading, ok := strings.CutPrefix(line, " FAIL "); ok {
				file, test, _ := strings.Cut(heading, " > ")
				test = strings.ReplaceAll(test, " > ", " ")
				byTest[test] = append(byTest[test], shown{file, diff})
			}
		}
	}
	for i := range failed {
		d := &failed[i]
		for _, s := range byTest[strings.ReplaceAll(d.Test, " > ", " ")] {
			// The console names a file from its project's root, and perhaps after the project.
			if strings.HasSuffix("/"+d.File, "/"+s.file[strings.LastIndexByte(s.file, ' ')+1:]) ||
				strings.HasSuffix(s.file, path.Base(d.File)) && len(byTest[d.Test]) == 1 {
				d.Detail = tidy(d.Detail + "\n" + s.diff)
			}
		}
	}
}

// addUnhandledErrors reads the sections that follow headings such as
// "⎯⎯⎯ Unhandled Rejection ⎯⎯⎯", as far as the advice that ends each.
func addUnhandledErrors(r *run, stderr []byte) {
	const rule = "⎯"
	var heading string
	var body strings.Builder
	for line := range lines(plain(stderr)) {
		isRule := strings.HasPrefix(line, rule)
		if !isRule && !text.HasPrefix(line, "This error originated in ", "Serialized Error: ") {
			if heading != "" {
				body.WriteString(line + "\n")
			}
			continue
		}
		if heading != "" {
			addJestFailure(r, diag.Diagnostic{Class: diag.Test}, heading+": "+body.String(), heading)
		}
		body.Reset()
		heading = strings.Trim(line, rule+" ")
		if !isRule || !slices.Contains([]string{"Unhandled Rejection", "Uncaught Exception", "Unhandled Error"},
			heading) {
			heading = ""
		}
	}
}

func addVitestReports(r *run, data []byte) error {
	count, err := addJestReports(r, data)
	if err != nil || count > 0 {
		return err
	}
	seen := map[string]bool{}
	for line := range lines(plain(data)) {
		_, name, ok := strings.Cut(line, "JSON report written to ")
		if !ok || seen[name] {
			continue
		}
		seen[name] = true
		if r.out.ReadReport == nil {
			return fmt.Errorf("the report is in %s, which cannot be read from here", name)
		}
		report, err := r.out.ReadReport(name)
		if err != nil {
			return fmt.Errorf("read the report that Vitest announced: %w", err)
		}
		if err := readJest(r, bytes.TrimSpace(report)); err != nil {
			return err
		}
	}
	if len(seen) == 0 {
		return errNoJSON
	}
	return nil
}

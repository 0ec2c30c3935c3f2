package parser

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// Vitest reads the report of "vitest run --reporter=json" as [Jest] does. From
// version 5 the report goes to a file, which the parser finds through the
// notice on standard output. The report omits errors that no test caught, so
// those are read from standard error, where a second reporter prints them.
func Vitest() verifier.Parser { return format(readVitest) }

func readVitest(r *run, data []byte) error {
	if err := r.addVitestReports(data); err != nil {
		return err
	}
	// A project may have told Vitest to ignore them, and it then exits with 0.
	if r.out.Exit != 0 && !r.sawStderr {
		r.sawStderr = true
		r.addUnhandledErrors(r.out.Stderr)
	}
	return nil
}

// addUnhandledErrors reads the sections that follow headings such as
// "⎯⎯⎯ Unhandled Rejection ⎯⎯⎯", as far as the advice that ends each.
func (r *run) addUnhandledErrors(stderr []byte) {
	const rule = "⎯"
	var heading string
	var body strings.Builder
	for line := range lines(plain(stderr)) {
		isRule := strings.HasPrefix(line, rule)
		if !isRule && !hasAnyPrefix(line, "This error originated in ", "Serialized Error: ") {
			if heading != "" {
				body.WriteString(line + "\n")
			}
			continue
		}
		if heading != "" {
			r.addJestFailure(diag.Diagnostic{Class: diag.Test}, heading+": "+body.String(), heading)
		}
		body.Reset()
		heading = strings.Trim(line, rule+" ")
		if !isRule || !slices.Contains([]string{"Unhandled Rejection", "Uncaught Exception", "Unhandled Error"}, heading) {
			heading = ""
		}
	}
}

func (r *run) addVitestReports(data []byte) error {
	count, err := r.addJestReports(data)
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

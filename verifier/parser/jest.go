package parser

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// Jest reads the report of "jest --json". Each failed test is a finding. So is
// a file that fails outside its tests, which also makes the run incomplete.
func Jest() verifier.Parser { return format(readJest).of("jest") }

// A jestReport is also what Vitest writes.
type jestReport struct {
	Success                           *bool
	Files                             []jestFile `json:"testResults"`
	NumTotalTestSuites, NumTotalTests int

	// NumFailedTestSuites counts files and, in Vitest's report, describe blocks.
	NumFailedTestSuites int

	Snapshot struct {
		Failure                 bool
		Unchecked, FilesRemoved int
	}

	// Interrupted is nil in Vitest's report.
	Interrupted *bool `json:"wasInterrupted"`
}

type jestFile struct {
	Name, Status, Message string
	Tests                 []jestTest `json:"assertionResults"`
}

type jestTest struct {
	FullName, Title, Status string
	Groups                  []string `json:"ancestorTitles"`
	Failures                []string `json:"failureMessages"`
	Location                struct{ Line int }
}

func readJest(r *run, data []byte) error {
	count, err := addJestReports(r, data)
	if err == nil && count == 0 {
		return errNoJSON
	}
	return err
}

// addJestReports finds the reports in data. Tests write to the same stream, so
// anything may come before one, even on the same line.
func addJestReports(r *run, data []byte) (count int, err error) {
	r.sawTests()
	for {
		open := bytes.IndexByte(data, '{')
		if open < 0 {
			return count, nil
		}
		data = data[open:]
		start := string(bytes.TrimLeft(data[1:min(len(data), 64)], " \t\r\n"))
		certain := text.HasPrefix(start, `"numTotalTest`, `"numFailedTest`, `"testResults"`)
		if !certain && !text.HasPrefix(start, `"num`, `"success"`, `"startTime"`, `"snapshot"`, `"coverageMap"`, `"openHandles"`, `"wasInterrupted"`) {
			data = data[1:]
			continue
		}
		var report jestReport
		dec := jsontext.NewDecoder(bytes.NewBuffer(data), lenient)
		switch err := json.UnmarshalDecode(dec, &report); {
		case err != nil && (certain || report.Files != nil):
			return count, unreadable(err)
		case err == nil && report.Files != nil:
			addJestReport(r, &report)
			count++
		}
		data = data[max(1, dec.InputOffset()):]
	}
}

func addJestReport(r *run, report *jestReport) {
	first, listed := len(r.Diagnostics), len(r.Tests)
	for i := range report.Files {
		addJestFile(r, &report.Files[i], report.Interrupted != nil)
	}
	if report.Interrupted != nil && (*report.Interrupted || len(report.Files) < report.NumTotalTestSuites) {
		r.complain("the run stopped before every test file had run")
	}
	if report.Success != nil && !*report.Success && len(r.Diagnostics) == first {
		r.complain("the report says that the run failed, and names no failure")
	}
	if len(r.Diagnostics) == first {
		return
	}
	r.doubtCount(len(r.Tests)-listed, report.NumTotalTests)
	if s := report.Snapshot; s.Failure && s.Unchecked+s.FilesRemoved > 0 {
		r.doubt("it also fails for obsolete snapshots")
	}
	if report.NumFailedTestSuites > report.suitesWithFailures() {
		r.doubt("a suite failed outside its tests")
	}
	neverRan := func(f jestFile) bool { return len(f.Tests) == 0 }
	if report.Interrupted == nil && slices.ContainsFunc(report.Files, neverRan) {
		r.doubt("the report lists a file whose tests never ran")
	}
}

// suitesWithFailures counts the files and describe blocks that hold a failed test.
func (report *jestReport) suitesWithFailures() int {
	suites := map[string]bool{}
	for i, f := range report.Files {
		for _, t := range f.Tests {
			for depth := 0; t.Status == "failed" && depth <= len(t.Groups); depth++ {
				suites[fmt.Sprintf("%d%q", i, t.Groups[:depth])] = true
			}
		}
	}
	return len(suites)
}

func addJestFile(r *run, f *jestFile, byJest bool) {
	file, failed := r.path(f.Name), false
	for i := range f.Tests {
		t := &f.Tests[i]
		ran := verifier.TestRun{Suite: file, Name: strings.TrimSpace(cmp.Or(t.FullName, t.Title)), Status: verifier.TestSkipped}
		switch {
		case t.Status == "passed":
			ran.Status = verifier.TestPassed
		case t.Status == "failed":
			ran.Status, failed = verifier.TestFailed, true
			d := diag.Diagnostic{File: file, Line: t.Location.Line, Class: diag.Test, Test: ran.Name}
			addJestFailure(r, d, strings.Join(t.Failures, "\n"), "failed without a message")
		case t.Status == "pending" && !byJest:
			// To Jest this is a skip; to Vitest, a test that never finished.
			r.doubt("the report lists tests that never ran")
		}
		r.Tests = append(r.Tests, ran)
	}

	// Jest's message repeats the failures of the tests before giving its own.
	_, message, own := strings.Cut(text.StripEscapes(f.Message), "Test suite failed to run")
	if !own && (!byJest || !failed) {
		message = f.Message
	}
	if f.Status != "failed" || failed && message == "" {
		return
	}
	if _, details, ok := strings.Cut(message, "\n    Details:\n"); ok {
		message = details
	}
	if byJest {
		message = strings.ReplaceAll(message, "\n    ", "\n")
	}
	r.doubt(file + " failed outside its tests")
	addJestFailure(r, diag.Diagnostic{File: file, Class: loadClass(message)}, message,
		"the file failed outside its tests, as when a hook throws or a worker dies, and the report does not say why")
}

func addJestFailure(r *run, d diag.Diagnostic, failure, otherwise string) {
	words, frames := readTrace(r, text.StripEscapes(failure))
	words, cause, _ := strings.Cut(strings.TrimSpace(words), "\n[cause]: ")
	d.Message = cmp.Or(words, otherwise)
	if cause != "" && cause != strings.TrimSpace(words) {
		d.Message += "caused by " + cause
	}
	placeAtFrames(&d, frames)
	r.add(d)
}

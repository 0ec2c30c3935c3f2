package parser

import (
	"bytes"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// GoTest reads the output of "go test -json". Each failed test is a finding,
// except a parent that failed through its subtest. A panic, a timeout, a data
// race, a package that does not build or a test that never started makes the run
// incomplete.
func GoTest() verifier.Parser { return format(readGoTest).of("go") }

// A goPackage is a test binary that is still running.
type goPackage struct {
	path   string
	output []byte // what no test printed
	tests  []*goTest
	byName map[string]*goTest

	// failed is set once a test has, and wentOn if another started after that.
	failed, wentOn bool
}

type goTest struct {
	name   string
	output []byte
	status verifier.TestStatus // empty while it runs
	paused bool

	// explained is set on a parent whose subtest failed or never ended.
	explained bool
}

func readGoTest(r *run, data []byte) error {
	r.sawTests()
	builds, running, events := goBuilds{}, map[string]*goPackage{}, 0
	err := eachRecord(data, func(e *goEvent) error {
		events++
		switch {
		case e.Action == "":
			return errForeign
		case strings.HasPrefix(e.Action, "build-"):
			builds.read(r, e)
			return nil
		}
		pkg := cached(running, e.Package, func() *goPackage {
			return &goPackage{path: e.Package, byName: map[string]*goTest{}}
		})
		switch {
		case e.Test != "":
			pkg.test(e.Test).read(e)
			pkg.wentOn = pkg.wentOn || pkg.failed && e.Action == "run" && strings.HasPrefix(e.Test, "Test")
			pkg.failed = pkg.failed || e.Action == "fail"
		case e.Action == "output":
			pkg.output = append(pkg.output, e.Output...)
		case e.Action == "pass", e.Action == "fail", e.Action == "skip":
			endGoPackage(r, pkg, e)
			delete(running, e.Package)
		}
		return nil
	}, nil)
	switch {
	case err != nil:
		return err
	case len(running) > 0:
		return errCutOff
	case events == 0:
		r.complain("go test printed no events")
	}
	r.repeats = true
	return builds.finish()
}

func (p *goPackage) test(name string) *goTest {
	return cached(p.byName, name, func() *goTest {
		t := &goTest{name: name}
		p.tests = append(p.tests, t)
		return t
	})
}

// read takes one of the test's events. Under -count, one failure decides.
func (t *goTest) read(e *goEvent) {
	if e.Action == "output" && !text.HasPrefix(e.Output, "=== ", "--- PASS: ") {
		t.output = append(t.output, e.Output...)
	}
	if t.status == verifier.TestFailed {
		return
	}
	switch e.Action {
	case "run":
		t.status, t.output = "", nil
	case "pause", "cont":
		t.paused = e.Action == "pause"
	case "pass", "bench":
		t.status, t.output = verifier.TestPassed, nil
	case "skip":
		t.status = verifier.TestSkipped
	case "fail":
		t.status = verifier.TestFailed
	}
}

// parents returns the tests that t is a subtest of, nearest first.
func (p *goPackage) parents(t *goTest) []*goTest {
	const deepest = 32
	var parents []*goTest
	name := t.name
	for range deepest {
		i := strings.LastIndexByte(name, '/')
		if i < 0 {
			break
		}
		if name = name[:i]; p.byName[name] != nil {
			parents = append(parents, p.byName[name])
		}
	}
	return parents
}

func endGoPackage(r *run, p *goPackage, end *goEvent) {
	first := len(r.Diagnostics)
	if end.FailedBuild != "" || text.ContainsAny(string(p.output), " [build failed]\n", " [setup failed]\n") {
		// Before Go 1.24 the errors were text on standard error.
		if end.FailedBuild == "" && first == 0 {
			addGoErrors(r, plain(r.out.Stderr), "")
		}
		r.complain(p.path + " failed to build")
		return
	}
	for _, t := range p.tests {
		// A benchmark has no event for its end.
		if t.status == "" && strings.HasPrefix(t.name, "Benchmark") && (end.Action == "pass" || bytes.Contains(t.output, []byte("/op"))) {
			t.status = verifier.TestPassed
		}
		if t.status == verifier.TestFailed || t.status == "" && !t.paused {
			for _, parent := range p.parents(t) {
				parent.explained = parent.explained || t.status == "" || parent.status != ""
			}
		}
	}
	crash := addGoFailures(r, p)
	for _, t := range p.tests {
		if t.status != "" {
			r.Tests = append(r.Tests, verifier.TestRun{Suite: p.path, Name: t.name, Status: t.status})
		}
	}
	if end.Action == "pass" && len(p.tests) == 0 && !bytes.Contains(p.output, []byte("PASS\n")) {
		r.Abandoned = append(r.Abandoned, p.path)
	}
	if end.Action == "fail" && len(r.Diagnostics) == first {
		// TestMain or an init function failed, or a goroutine between tests.
		failure := readGoFailure(string(p.output))
		failure.crash = crash
		d := addGoFailure(r, p.path, "", failure)
		d.Message = p.path + " failed outside any test: " + d.Message
		r.doubt(p.path + " failed outside any test")
	} else if len(r.Diagnostics) > first {
		doubtGoPackage(r, p)
	}
}

// addGoFailures records the package's failed tests, and returns the crash that
// ended it, if any.
func addGoFailures(r *run, p *goPackage) string {
	crash, culprit := p.crash()
	if crash != "" {
		r.doubt("a panic or a timeout ended the tests of " + p.path)
	}
	for _, t := range p.tests {
		unfinished := t.status == ""
		if unfinished {
			r.doubt(t.name + " started and never ended")
		}
		// Tests that merely ran beside a panic are not to blame for it.
		stuck := unfinished && !t.paused && !t.explained && culprit == nil
		if t != culprit && !stuck && (t.status != verifier.TestFailed || t.explained) {
			continue
		}
		failure := readGoFailure(string(t.output))
		failure.crash = ""
		switch {
		case t == culprit:
			failure.crash = crash
		case stuck && crash != "":
			failure.crash = goroutineOf(t.name, crash)
		case stuck:
			failure.crash = "the test binary exited while this test was running\n" + strings.Join(failure.printed, "\n")
			failure.printed = nil
		}
		t.status = verifier.TestFailed
		// A parent is no finding, so a fault of its own has to show here.
		for _, parent := range p.parents(t) {
			own := readGoFailure(string(parent.output[:min(len(parent.output), maxText)]))
			failure.entries = append(own.entries, failure.entries...)
		}
		addGoFailure(r, p.path, t.name, failure)
	}
	return crash
}

// crash finds the panic that ended the package, and the test that raised it.
// A timeout has no such test: all that were running share it.
func (p *goPackage) crash() (crash string, culprit *goTest) {
	for _, t := range slices.Backward(p.tests) {
		if t.status == verifier.TestPassed || t.status == verifier.TestSkipped {
			continue
		}
		if crash = findGoCrash(t.output); crash == "" {
			continue
		}
		if strings.HasPrefix(crash, "panic: test timed out") {
			return crash, nil
		}
		// A subtest's panic is printed under its top-level test. That test's
		// own goroutine is the one that the main goroutine started.
		if t.explained && !strings.Contains(crash, "testing.(*T).Run in goroutine 1\n") {
			for _, sub := range slices.Backward(p.tests) {
				if sub.status == verifier.TestFailed && !sub.explained && strings.HasPrefix(sub.name, t.name+"/") {
					return crash, sub
				}
			}
		}
		return crash, t
	}
	return findGoCrash(p.output), nil
}

func addGoFailure(r *run, pkg, test string, f goFailure) *diag.Diagnostic {
	d := diag.Diagnostic{Class: diag.Test, Test: test}
	f.describe(&d, func(name string) string { return goFile(r, pkg, name) })
	return r.add(d)
}

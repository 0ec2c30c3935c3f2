package parser

import (
	"cmp"
	"path"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// A rustBinary is one test executable, or one crate's documentation tests.
type rustBinary struct {
	tests  []*rustTest
	byName map[string]*rustTest
	count  int    // how many tests it said it would run
	result string // what follows "test result: ", once it has ended

	section  string    // "failures:" or "successes:", once the tests have run
	printing *rustTest // the test whose captured output this is
	started  *rustTest // the test whose line has no status yet
}

type rustTest struct {
	name   string
	status verifier.TestStatus
	output strings.Builder
}

// running returns the test binary that has not printed its summary, or nil.
func (c *cargoReader) running() *rustBinary {
	if n := len(c.binaries); n > 0 && c.binaries[n-1].result == "" {
		return c.binaries[n-1]
	}
	return nil
}

// readTestLine reads a line of the text that Rust's test harness prints.
func (c *cargoReader) readTestLine(line string) {
	b := c.running()
	if count, ok := strings.CutPrefix(line, "running "); ok && (b == nil || b.section == "") {
		if n, rest, ok := cutNumber(count); ok && (rest == " test" || rest == " tests") {
			c.binaries = append(c.binaries, &rustBinary{count: n, byName: map[string]*rustTest{}})
			return
		}
	}
	if b != nil {
		b.read(line)
	}
}

func (b *rustBinary) test(name string) *rustTest {
	for _, mode := range []string{" - should panic", " - compile fail", " - compile"} {
		name = strings.TrimSuffix(name, mode)
	}
	return cached(b.byName, name, func() *rustTest {
		t := &rustTest{name: name}
		b.tests = append(b.tests, t)
		return t
	})
}

func (b *rustBinary) read(line string) {
	switch {
	case line == "failures:" || line == "successes:":
		b.section, b.printing = line, nil
	case b.section != "" && strings.HasPrefix(line, "---- ") && strings.HasSuffix(line[len("---- "):], " stdout ----"):
		b.printing = b.test(line[len("---- ") : len(line)-len(" stdout ----")])
	case b.printing != nil:
		b.printing.output.WriteString(line + "\n")
	case strings.HasPrefix(line, "test result: ") && strings.Contains(line, " filtered out"):
		b.result = line[len("test result: "):]
	case b.section == "failures:" && strings.HasPrefix(line, "    "):
		// This closing list is the only one under --quiet.
		b.test(line[len("    "):]).status = verifier.TestFailed
	case b.section == "":
		// Under --nocapture a test's output comes between its name and status.
		if name, status, ok := strings.Cut(line, " ... "); ok && strings.HasPrefix(name, "test ") {
			b.started, line = b.test(name[len("test "):]), status
		}
		if status := rustStatus(line); status != "" && b.started != nil {
			b.started.status, b.started = status, nil
		}
	}
}

func rustStatus(word string) verifier.TestStatus {
	switch {
	case word == "ok", text.HasPrefix(word, "ok <", "bench:"):
		return verifier.TestPassed
	case word == "FAILED", text.HasPrefix(word, "FAILED <", "FAILED ("):
		return verifier.TestFailed
	case word == "ignored", strings.HasPrefix(word, "ignored, "):
		return verifier.TestSkipped
	}
	return ""
}

func (c *cargoReader) addTests() error {
	if len(c.binaries) == 0 {
		return nil
	}
	c.sawTests()
	stderr := plain(c.out.Stderr)
	suites, panics := rustSuites(stderr), rustPanics(stderr)
	if len(suites) != len(c.binaries) { // a custom harness, or --quiet
		suites = make([]string, len(c.binaries))
	}
	anyPassed, failed := false, 0
	for i, b := range c.binaries {
		first := len(c.Diagnostics)
		for _, t := range b.tests {
			if t.status == verifier.TestFailed {
				c.addTestFailure(t.name, cmp.Or(t.output.String(), panics[t.name]))
			}
			if name, _ := cutDocTestLine(t.name); t.status != "" {
				c.Tests = append(c.Tests, verifier.TestRun{Suite: suites[i], Name: name, Status: t.status})
			}
		}
		switch {
		case b.result == "" && !strings.Contains(stderr, "process didn't exit successfully"):
			return errCutOff
		case b.result == "":
			c.addCrash(suites[i], b)
		case !strings.HasPrefix(b.result, "ok") && len(c.Diagnostics) == first:
			c.complain("a test binary failed, and names no failed test")
		}
		if len(c.Diagnostics) > first {
			c.doubtCount(b.ended(), b.count)
			failed++
		}
		anyPassed = anyPassed || !strings.Contains(b.result, ". 0 passed")
	}
	if failed > 0 {
		c.doubtTargets(failed, stderr)
	}
	// Under --quiet passing tests have no names, and it would be wrong to say
	// that none ran.
	if anyPassed && len(c.Tests) == 0 {
		c.Tests = nil
	}
	return nil
}

// ended adds up the summary's counts, without the tests that were filtered out.
func (b *rustBinary) ended() (total int) {
	_, counts, _ := strings.Cut(b.result, ". ")
	for count := range strings.SplitSeq(counts, "; ") {
		if n, what, _ := cutNumber(count); what != " filtered out" {
			total += n
		}
	}
	return total
}

var failedTargets = text.LazyRegexp(`(?m)^error: (\d+) targets? failed:`)

// doubtTargets holds cargo's count of failed targets against the binaries with
// findings. Cargo gives that count only if it went on after a failure.
func (c *cargoReader) doubtTargets(explained int, stderr string) {
	switch counted := sumMatches(failedTargets(), stderr); {
	case counted == 0:
		c.doubt("cargo stops at the first target that fails, unless it has --no-fail-fast")
	case counted > explained || strings.Contains(stderr, "process didn't exit successfully"):
		c.doubt("a target failed for more than its tests")
	}
}

// rustSuites names the test binaries in the order in which cargo ran them,
// without the hashes that differ between checkouts.
func rustSuites(stderr string) []string {
	var suites []string
	for line := range lines(stderr) {
		if crate, ok := strings.CutPrefix(line, "   Doc-tests "); ok {
			suites = append(suites, crate+" doc-tests")
		} else if target, ok := strings.CutPrefix(line, "     Running "); ok && strings.HasSuffix(target, ")") {
			source, executable, _ := strings.Cut(strings.TrimPrefix(target, "unittests "), " (")
			name, _, _ := strings.Cut(path.Base(executable), "-")
			suites = append(suites, name+" "+source)
		}
	}
	return suites
}

// rustPanics finds, by thread, the panics that --nocapture left on stderr.
func rustPanics(stderr string) map[string]string {
	panics := map[string]string{}
	for _, report := range strings.Split("\n"+stderr, "\nthread '")[1:] {
		thread, _, _ := strings.Cut(report, "'")
		report, _, _ = strings.Cut(report, "\nerror: ")
		panics[thread] = "thread '" + report
	}
	return panics
}

// cutDocTestLine takes the line number out of "src/lib.rs - add (line 5)", so
// that the test keeps its name when it moves.
func cutDocTestLine(test string) (name string, line int) {
	name, rest, _ := strings.Cut(test, " (line ")
	return strings.TrimSuffix(name, " -"), number(rest)
}

func (c *cargoReader) addTestFailure(test, output string) {
	d := diag.Diagnostic{Class: diag.Test}
	if d.Test, d.Line = cutDocTestLine(test); d.Line > 0 {
		file, _, _ := strings.Cut(test, " - ")
		d.File = c.file(file, c.crates...)
	}
	var printed, message, backtrace strings.Builder
	into := &printed
	for line := range lines(output) {
		_, position, panicked := strings.Cut(line, " panicked at ")
		switch {
		case panicked && strings.HasPrefix(line, "thread '"):
			into = &message
			if at, ok := parsePlace(strings.TrimSuffix(position, ":")); !ok {
				message.WriteString(position + "\n")
			} else if file := c.file(at.file, c.crates...); d.File == "" && isOwn(file) {
				d.File, d.Line, d.Column = file, at.line, at.column
			}
		case line == "stack backtrace:":
			into = &backtrace
		case strings.HasPrefix(line, "note: test did not panic"):
			words, position, _ := strings.Cut(line[len("note: "):], " at ")
			message.WriteString(words + "\n")
			if at, ok := parsePlace(position); ok {
				d.File, d.Line, d.Column = c.file(at.file, c.crates...), at.line, at.column
			}
		case !strings.HasPrefix(line, "note: run with `RUST_BACKTRACE"):
			into.WriteString(line + "\n")
		}
	}
	if d.Message = message.String(); d.Message == "" {
		d.Message = cmp.Or(strings.TrimSpace(printed.String()+backtrace.String()), "failed without a message")
	} else {
		d.Detail = tidy(printed.String())
		addNote(&d, backtrace.String())
	}
	c.add(d)
}

// addCrash records a test binary that died before its summary.
func (c *cargoReader) addCrash(suite string, b *rustBinary) {
	d := diag.Diagnostic{Class: diag.Test, Message: strings.TrimSpace(suite + " died before its tests had finished")}
	if b.started != nil {
		d.Test = b.started.name
	}
	for line := range lines(ending(c.out.Stderr)) {
		if thread, ok := strings.CutPrefix(line, "thread '"); ok && strings.HasSuffix(line, "has overflowed its stack") {
			d.Test, _, _ = strings.Cut(thread, "'")
			d.Message += ": stack overflow"
		} else if _, how, ok := strings.Cut(line, "` ("); ok && strings.Contains(line, "process didn't exit successfully") {
			d.Message += " (" + how
		}
	}
	if d.Test != "" {
		c.Tests = append(c.Tests, verifier.TestRun{Suite: suite, Name: d.Test, Status: verifier.TestFailed})
	}
	c.add(d)
	c.doubt("a test binary died before its tests had finished")
}

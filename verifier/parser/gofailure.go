package parser

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
)

// A goFailure is what a failed Go test printed, sorted by kind.
type goFailure struct {
	entries []goLogEntry // from t.Error, t.Fatal and t.Log, which look alike
	printed []string     // lines written straight to the output
	crash   string       // a panic and its goroutines
}

type goLogEntry struct {
	at    place
	lines []string
}

// findGoCrash returns the part of output from a panic or a fatal error on. A
// test may print such words itself, so goroutines must follow.
func findGoCrash(output []byte) string {
	start := len(output)
	for _, word := range []string{"panic: ", "fatal error: ", "SIGQUIT: "} {
		if bytes.HasPrefix(output, []byte(word)) {
			start = 0
		} else if i := bytes.Index(output[:start], []byte("\n"+word)); i >= 0 {
			start = i + 1
		}
	}
	if !bytes.Contains(output[start:], []byte("\ngoroutine ")) {
		return ""
	}
	return string(output[start:])
}

// goroutineOf narrows a dump of every goroutine to its headline and the last
// one that is in the test's function, which is that of its running subtest.
func goroutineOf(test, crash string) string {
	function, _, _ := strings.Cut(test, "/")
	headline, goroutines, _ := strings.Cut(crash, "\n\n")
	for _, goroutine := range slices.Backward(strings.Split(goroutines, "\n\n")) {
		if strings.Contains(goroutine, "testing.tRunner(") &&
			text.ContainsAny(goroutine, "."+function+"(", "."+function+".func") {
			return headline + "\n\n" + goroutine
		}
	}
	return crash
}

func readGoFailure(output string) goFailure {
	f := goFailure{crash: findGoCrash([]byte(output))}
	inEntry := false
	for line := range lines(output[:len(output)-len(f.crash)]) {
		trimmed := strings.TrimSpace(line)
		at, message, located := cutPlace(trimmed)
		switch {
		case inEntry && strings.HasPrefix(line, "        "):
			last := &f.entries[len(f.entries)-1]
			last.lines = append(last.lines, strings.TrimRight(line[8:], " \t"))
			continue
		case located && isIndented(line) && strings.HasSuffix(at.file, ".go"):
			f.entries = append(f.entries, goLogEntry{at, []string{message}})
			inEntry = true
			continue
		case trimmed == "PASS", trimmed == "FAIL", text.HasPrefix(trimmed, "--- FAIL: ", "FAIL\t", "coverage: ", "-test.shuffle "):
		default:
			f.printed = append(f.printed, line)
		}
		inEntry = false
	}
	return f
}

// logged returns the log entries without their positions, which would change
// the fingerprint whenever a line moves.
func (f goFailure) logged() string {
	var kept []string
	for _, entry := range f.entries {
		for _, line := range entry.lines {
			// testify repeats the position and the test's name.
			_, isTrace := parsePlace(line)
			isTrace = isTrace && strings.HasPrefix(line, "\t") && strings.Contains(line, ".go:")
			if line != "" && !isTrace && !strings.HasPrefix(line, "\tTest:") {
				kept = append(kept, line)
			}
		}
	}
	return strings.Join(kept, "\n")
}

// describe fills in d's place and text. The last entry gives the place, since
// logging comes before the failure and t.Fatal ends the test.
func (f goFailure) describe(d *diag.Diagnostic, file func(name string) string) {
	headline, trace, _ := strings.Cut(f.crash, "\n\n")
	headline, _, _ = strings.Cut(headline, "\n\trunning tests:")
	headline, _, _ = strings.Cut(headline, "\n[signal ")
	headline, _, _ = strings.Cut(headline, " [recovered")
	printed := strings.TrimSpace(strings.Join(f.printed, "\n"))
	if strings.Contains(printed, "WARNING: DATA RACE") {
		trace = printed
	}

	var places []frame
	for _, call := range goFrames(trace) {
		if call.at.file = file(call.at.file); isOwn(call.at.file) {
			places = append(places, call)
		}
	}
	for _, entry := range slices.Backward(f.entries[max(0, len(f.entries)-maxRelated):]) {
		if at := (place{file: file(entry.at.file), line: entry.at.line}); isOwn(at.file) {
			places = append(places, frame{at, entry.lines[0]})
		}
	}
	placeAtFrames(d, places)

	if d.Message = strings.TrimSpace(headline + "\n" + f.logged()); d.Message != "" {
		d.Detail = tidy(printed)
	} else if d.Message = printed; printed == "" {
		d.Message = "failed without a message"
	}
}

// goFrames reads goroutine traces, in which a line naming a function is
// followed by an indented one with its position.
func goFrames(trace string) []frame {
	var frames []frame
	function := ""
	for line := range lines(trace) {
		position, _, _ := strings.Cut(strings.TrimSpace(line), " +0x")
		at, ok := parsePlace(position)
		if !ok || !isIndented(line) {
			function = position
			continue
		}
		if i := strings.LastIndexByte(function, '('); i > 0 && strings.HasSuffix(function, ")") {
			function = function[:i]
		}
		if isAbs(at.file) && len(frames) < maxFrames {
			frames = append(frames, frame{at, "in " + path.Base(function)})
		}
	}
	return frames
}

// goFile resolves a file that a test of the package named. Without -fullpath
// that is a bare name, and the import path has to lead to the directory.
func goFile(r *run, pkg, name string) string {
	if isAbs(name) {
		return r.path(name)
	}
	return r.remember(pkg, name, func() string { return findGoFile(r, pkg, name) })
}

func findGoFile(r *run, pkg, name string) string {
	if mod, ok := r.pathAbove("go.mod"); ok {
		if rest, ok := strings.CutPrefix(pkg+"/", modfile.ModulePath(r.tree.read(mod))+"/"); ok {
			if file := path.Join(path.Dir(mod), rest, path.Base(name)); r.tree.exists(file) {
				return file
			}
		}
	}
	// In a workspace, a module's directory is usually the end of its path.
	for rest, more := pkg, true; more; {
		if file, ok := r.pathAbove(path.Join(rest, path.Base(name))); ok {
			return file
		}
		_, rest, more = strings.Cut(rest, "/")
	}
	return r.path(name)
}

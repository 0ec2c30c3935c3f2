package parser

import (
	"bytes"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// GoBuild reads the output of "go build -json". The go command does not
// compile the importers of a broken package, so a failure is incomplete unless
// it is in a main package.
func GoBuild() verifier.Parser { return format(readGoBuild) }

// A goEvent is a line of "go build -json" or "go test -json".
type goEvent struct {
	Action      string
	ImportPath  string
	Package     string
	Test        string
	Output      string
	FailedBuild string
}

// goBuilds holds, by import path, the output of builds that have not failed.
type goBuilds map[string]*strings.Builder

func readGoBuild(r *run, data []byte) error {
	builds := goBuilds{}
	r.expect(bytes.Count(data, []byte(".go:")))
	err := eachRecord(data, func(e *goEvent) error {
		if !strings.HasPrefix(e.Action, "build-") {
			return errForeign
		}
		if found := builds.read(r, e); len(found) > 0 && !r.Incomplete {
			r.Incomplete = !isGoMain(r.source(found[0].File))
		}
		return nil
	}, nil)
	if err != nil {
		return err
	}
	r.repeats = true
	return builds.finish()
}

// read takes a build event, and returns the findings of a build that it ends.
func (b goBuilds) read(r *run, e *goEvent) []diag.Diagnostic {
	output := b[e.ImportPath]
	switch {
	case e.Action == "build-output" && output == nil:
		b[e.ImportPath] = &strings.Builder{}
		b[e.ImportPath].WriteString(e.Output)
	case e.Action == "build-output":
		output.WriteString(e.Output)
	case e.Action == "build-fail" && output != nil:
		delete(b, e.ImportPath)
		return r.addGoErrors(output.String(), "")
	case e.Action == "build-fail" && len(r.Diagnostics) == 0:
		r.complain(e.ImportPath + " failed to build, and the output does not say why")
	}
	return nil
}

// finish refuses errors that no failure followed. A build that succeeds prints
// only the warnings of a C compiler or a linker.
func (b goBuilds) finish() error {
	for _, output := range b {
		if !containsAny(output.String(), "warning", "note: ") {
			return errCutOff
		}
	}
	return nil
}

func isGoMain(source []byte) bool {
	for line := range bytes.Lines(source) {
		if name, ok := bytes.CutPrefix(line, []byte("package ")); ok {
			fields := bytes.Fields(name)
			return len(fields) > 0 && string(fields[0]) == "main"
		}
	}
	return false
}

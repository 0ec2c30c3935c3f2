package parser

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// GoBuild reads the output of "go build -json". The go command does not
// compile the importers of a broken package, so a failure is incomplete unless
// the package has none.
func GoBuild() verifier.Parser { return format(readGoBuild).of("go") }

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
	const mostSearches = 8 // each may read every Go file
	builds, broken := goBuilds{}, 0
	err := eachRecord(data, func(e *goEvent) error {
		if !strings.HasPrefix(e.Action, "build-") {
			return errForeign
		}
		if found := builds.read(r, e); len(found) > 0 {
			broken++
			r.Incomplete = r.Incomplete || broken > mostSearches || isImported(r, e.ImportPath)
		}
		return nil
	}, nil)
	if err := excuseProse(r, data, err, nil); err != nil {
		return err
	}
	r.repeats = true
	return builds.finish()
}

// read takes a build event, and returns the findings of a build that it ends.
func (b goBuilds) read(r *run, e *goEvent) []diag.Diagnostic {
	output := b[e.ImportPath]
	switch {
	case e.Action == "build-output":
		b[e.ImportPath] = cmp.Or(output, &strings.Builder{})
		b[e.ImportPath].WriteString(e.Output)
	case e.Action == "build-fail" && output != nil:
		delete(b, e.ImportPath)
		return addGoErrors(r, output.String(), "")
	case e.Action == "build-fail" && len(r.Diagnostics) == 0:
		r.complain(e.ImportPath + " failed to build, and the output does not say why")
	}
	return nil
}

// finish refuses errors that no failure followed. A build that succeeds prints
// only the warnings of a C compiler or a linker.
func (b goBuilds) finish() error {
	for _, output := range b {
		if !text.ContainsAny(output.String(), "warning", "note: ") {
			return errCutOff
		}
	}
	return nil
}

// isImported reports whether a Go file may import the package. Without the
// list of files it has to assume so.
func isImported(r *run, pkg string) bool {
	if r.out.ListSources == nil || r.out.ReadSource == nil {
		return true
	}
	files, err := r.out.ListSources()
	quoted := []byte(strconv.Quote(pkg))
	return err != nil || slices.ContainsFunc(files, func(file string) bool {
		isBuilt := strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go")
		return isBuilt && bytes.Contains(r.tree.read(file), quoted)
	})
}

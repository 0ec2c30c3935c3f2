package parser

import (
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// Mypy reads the output of "mypy -O json". An error that stops mypy, such as a
// syntax error, makes the run incomplete.
func Mypy() verifier.Parser { return format(readMypy).of("mypy") }

type mypyFinding struct {
	File                             string
	Line, Column, EndLine, EndColumn int
	Message, Hint, Code, Severity    string
}

func readMypy(r *run, data []byte) error {
	first, foreign := len(r.Diagnostics), false
	err := eachRecord(data, func(f *mypyFinding) error { return addMypyFinding(r, f) }, func(prose []byte) {
		line, _ := cutLine(plain(prose))
		// Some versions print a syntax error as text even in this mode.
		if f, ok := parseGNULine(line); ok && f.severity == "error" && !isMypySettings(f.at.file) {
			addGNULine(r, f)
			r.Incomplete = true
		} else if !isBanner(line) && !isMypyChatter(line) {
			foreign = true
		}
	})
	if err == nil && foreign && len(r.Diagnostics) == first {
		err = excuseProse(r, data, errOnlyProse, isMypyChatter)
	}
	if err != nil {
		return err
	}
	r.Incomplete = r.Incomplete || r.toolExit() == 2
	// mypy carries on without settings that it cannot read, and exits 0.
	for line := range lines(ending(r.out.Stderr)) {
		file, why, _ := strings.Cut(line, ": ")
		if isMypySettings(file) && !text.HasPrefix(why, "[", "note: ", "No [mypy] section") {
			r.complain(line)
		}
	}
	return nil
}

func isMypySettings(file string) bool { return hasAnySuffix(file, ".ini", ".toml", ".cfg") }

func isMypyChatter(line string) bool {
	return text.HasPrefix(line, "Success: no issues", "Found ", "Daemon started", "Daemon stopped", "Restarting: ")
}

func addMypyFinding(r *run, f *mypyFinding) error {
	if f.Message == "" || f.Severity == "" {
		return errForeign
	}
	if f.Severity == "error" && isMypySettings(f.File) {
		r.complain(f.File + ": " + f.Message)
		return nil
	}
	d := r.add(diag.Diagnostic{
		File: r.path(f.File), Line: f.Line, Column: f.Column + 1,
		Rule: f.Code, Severity: severityOf(f.Severity), Class: diag.Type, Message: f.Message,
	})
	if f.EndLine > 0 && f.EndColumn >= 0 {
		d.EndLine, d.EndColumn = f.EndLine, f.EndColumn+1
	}
	r.tree.convertColumns(d, byteUnits)
	switch f.Code {
	case "syntax":
		d.Class, r.Incomplete = diag.Syntax, true
	case "name-defined", "import", "import-not-found", "import-untyped", "used-before-def":
		d.Class = diag.Resolution
	}
	addNote(d, f.Hint)
	return nil
}

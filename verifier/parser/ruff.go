package parser

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
)

// Ruff reads the output of "ruff check --output-format json". A syntax error
// hides the rest of its file, and so makes the run incomplete.
func Ruff() verifier.Parser { return format(readRuff).of("ruff") }

type ruffFinding struct {
	Code, Filename, Message, Severity string
	Cell                              int
	Location, EndLocation             ruffLocation
	Fix                               struct {
		Message string
		Edits   []ruffEdit
	}
}

type ruffEdit struct {
	Content               string
	Location, EndLocation ruffLocation
}

type ruffLocation struct{ Row, Column int }

func readRuff(r *run, data []byte) error {
	return requireDocuments(data, '[', func(report *[]ruffFinding) error {
		for _, f := range *report {
			if f.Filename == "" || f.Message == "" {
				return errForeign
			}
			addRuffFinding(r, f)
		}
		return nil
	})
}

func addRuffFinding(r *run, f ruffFinding) {
	d := r.add(diag.Diagnostic{
		File: r.path(f.Filename), Rule: f.Code, Severity: severityOf(f.Severity), Class: diag.Style, Message: f.Message,
	})
	if f.Cell > 0 {
		// A notebook's rows count from its cell, not from the top of the file.
		addNote(d, fmt.Sprintf("in cell %d, line %d", f.Cell, f.Location.Row))
	} else {
		d.Line, d.Column, d.EndLine, d.EndColumn = f.Location.Row, f.Location.Column, f.EndLocation.Row, f.EndLocation.Column
	}
	switch f.Code {
	case "invalid-syntax", "E999", "":
		d.Class, r.Incomplete = diag.Syntax, true
	case "E902": // the file could not be read
		d.Class, r.Incomplete = diag.Resolution, true
	case "F821", "F822", "F823":
		d.Class = diag.Resolution
	case "unformatted", "I001": // these say no more than that something is out of order
		if len(f.Fix.Edits) == 1 && f.Cell == 0 {
			d.Detail = tidy(f.Fix.Edits[0].show(r.tree.read(d.File)))
		}
	}
	addNote(complete(d), f.Fix.Message)
}

// show returns what the edit does to a file.
func (e ruffEdit) show(source []byte) string {
	start, end := e.Location.offset(source), e.EndLocation.offset(source)
	if source == nil || start > end {
		return ""
	}
	return diff.Show(source, slices.Concat(source[:start], []byte(e.Content), source[end:]))
}

// offset returns the place in bytes, or the file's end if it has no such place.
func (at ruffLocation) offset(source []byte) int {
	rest := bytes.TrimPrefix(source, []byte(byteOrderMark))
	for row := 1; row < at.Row && len(rest) > 0; row++ {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	for column := 1; column < at.Column && len(rest) > 0; column++ {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	return len(source) - len(rest)
}

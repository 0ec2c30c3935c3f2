package parser

import (
	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// Staticcheck reads the output of "staticcheck -f json". A package that does
// not compile is not analysed, and so makes the run incomplete.
func Staticcheck() verifier.Parser { return format(readStaticcheck).of("staticcheck") }

type staticcheckFinding struct {
	Code, Severity, Message string
	Location, End           struct {
		File         string
		Line, Column int
	}
	Related []staticcheckFinding
}

func readStaticcheck(r *run, data []byte) error {
	err := eachRecord(data, func(f *staticcheckFinding) error {
		switch {
		case f.Code == "" || f.Message == "":
			return errForeign
		case f.Code == "config":
			r.complain(r.path(f.Location.File) + ": " + f.Message)
		case f.Code == "compile" && f.Location.File == "":
			addGoErrors(r, f.Message, f.Code)
			r.Incomplete, r.repeats = true, true
		default:
			addStaticcheckFinding(r, f)
		}
		return nil
	}, nil)
	return excuseProse(r, data, err, nil)
}

func addStaticcheckFinding(r *run, f *staticcheckFinding) {
	d := diag.Diagnostic{
		File: r.path(f.Location.File), Line: f.Location.Line, Column: f.Location.Column,
		EndLine: f.End.Line, EndColumn: f.End.Column, Rule: f.Code, Class: diag.Style, Message: f.Message,
	}
	r.tree.convertColumns(&d, byteUnits)
	d.Severity = severityOf(f.Severity)
	if f.Code == "compile" {
		d.Class, r.Incomplete = goClass(f.Message), true
	}
	for _, related := range f.Related {
		at := related.Location
		addRelated(&d, r.resolve(place{at.File, at.Line, at.Column}, byteUnits), related.Message)
	}
	if f.Severity == "ignored" {
		r.suppress(d)
	} else {
		r.add(d)
	}
}

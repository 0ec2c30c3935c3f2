package parser

import (
	"bytes"
	"fmt"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// Records reads one JSON object a line, with the fields of a [diag.Diagnostic]
// that a tool can know. Only "message" is required. The line
// {"incomplete": true} marks a run that may have missed findings.
func Records() verifier.Parser { return format(readRecords) }

// A record leaves out the fields that the staircase fills in, so that a tool
// cannot call its own finding pre-existing or excused.
type record struct {
	File       string         `json:"file"`
	Line       int            `json:"line"`
	Column     int            `json:"column"`
	EndLine    int            `json:"end_line"`
	EndColumn  int            `json:"end_column"`
	Rule       string         `json:"rule"`
	Severity   string         `json:"severity"`
	Class      diag.Class     `json:"class"`
	Message    string         `json:"message,case:strict"`
	Test       string         `json:"test"`
	Related    []diag.Related `json:"related"`
	Notes      []string       `json:"notes"`
	Incomplete *bool          `json:"incomplete,case:strict"`
}

func readRecords(r *run, data []byte) error {
	r.expect(bytes.Count(data, []byte(`"message"`)))
	count := 0
	err := eachRecord(data, func(rec *record) error {
		count++
		r.Incomplete = r.Incomplete || rec.Incomplete != nil && *rec.Incomplete
		switch {
		case rec.Message != "":
			addRecord(r, rec)
		case rec.Incomplete == nil:
			return fmt.Errorf(`record %d has no "message"`, count)
		}
		return nil
	}, nil)
	return excuseProse(r, data, err, nil)
}

func addRecord(r *run, rec *record) {
	d := r.add(diag.Diagnostic{
		File: r.path(rec.File), Line: rec.Line, Column: rec.Column, EndLine: rec.EndLine, EndColumn: rec.EndColumn,
		Rule: rec.Rule, Severity: severityOf(rec.Severity), Message: rec.Message, Test: rec.Test,
	})
	switch rec.Class {
	case diag.Syntax, diag.Resolution, diag.Type, diag.Test, diag.Style:
		d.Class = rec.Class
	default:
		if rec.Test != "" {
			d.Class = diag.Test
		}
	}
	for _, related := range rec.Related {
		addRelated(d, place{r.path(related.File), related.Line, related.Column}, related.Message)
	}
	for _, note := range rec.Notes {
		addNote(d, note)
	}
}

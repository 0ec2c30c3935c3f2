package parser

import (
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// ESLint reads the output of "eslint --format json". A parse error hides the
// rest of its file, and so makes the run incomplete.
func ESLint() verifier.Parser { return format(readESLint).of("eslint") }

type eslintFile struct {
	FilePath                     string
	Messages, SuppressedMessages []eslintMessage
}

type eslintMessage struct {
	RuleID, Message                  string
	Severity                         int
	Fatal                            bool
	Line, Column, EndLine, EndColumn int
}

func readESLint(r *run, data []byte) error {
	files, ignored := 0, 0
	err := requireDocuments(data, '[', func(report *[]eslintFile) error {
		for _, f := range *report {
			if f.FilePath == "" || f.Messages == nil {
				return errForeign
			}
			files++
			file := r.path(f.FilePath)
			for _, m := range f.Messages {
				if m.RuleID == "" && m.Line == 0 && strings.HasPrefix(m.Message, "File ignored") {
					ignored++
					continue
				}
				r.Incomplete = r.Incomplete || m.Fatal
				r.tree.convertColumns(r.add(m.finding(file)), utf16Units)
			}
			for _, m := range f.SuppressedMessages {
				r.tree.convertColumns(r.suppress(m.finding(file)), utf16Units)
			}
		}
		return nil
	})
	r.checked = r.checked || ignored < files
	if ignored == files && r.out.Exit == 0 {
		r.Skipped = "ESLint ignores every file that it was given"
	}
	return err
}

func (m *eslintMessage) finding(file string) diag.Diagnostic {
	d := diag.Diagnostic{
		File: file, Line: m.Line, Column: m.Column, EndLine: m.EndLine, EndColumn: m.EndColumn,
		Rule: m.RuleID, Class: diag.Style, Message: m.Message,
	}
	switch {
	case m.Fatal:
		d.Class = diag.Syntax
	case m.RuleID == "no-undef", m.RuleID == "react/jsx-no-undef", strings.HasSuffix(m.RuleID, "/no-unresolved"):
		d.Class = diag.Resolution
	}
	if m.Severity == 1 {
		d.Severity = diag.Warning
	}
	return d
}

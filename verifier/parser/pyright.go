package parser

import (
	"errors"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// Pyright reads the output of "pyright --outputjson".
func Pyright() verifier.Parser { return format(readPyright).of("pyright") }

type pyrightReport struct {
	GeneralDiagnostics list[pyrightFinding]
	Summary            struct{ FilesAnalyzed *int }
}

type pyrightFinding struct {
	File, Severity, Message, Rule string
	Range                         *struct{ Start, End struct{ Line, Character int } } // counting from 0
}

func readPyright(r *run, data []byte) error {
	err := requireDocuments(data, '{', func(report *pyrightReport) error {
		if !report.GeneralDiagnostics.present {
			return errOtherObject
		}
		for _, f := range report.GeneralDiagnostics.items {
			addPyrightFinding(r, f)
		}
		r.checked = r.checked || report.Summary.FilesAnalyzed == nil || *report.Summary.FilesAnalyzed > 0
		return nil
	})
	if r.toolExit() == 3 {
		return errors.New("pyright could not read its settings") // what it found without them proves nothing
	}
	if r.out.Exit == 0 {
		r.Skipped = "pyright's settings exclude every file that it was given"
	}
	return err
}

func addPyrightFinding(r *run, f pyrightFinding) {
	d := r.add(diag.Diagnostic{
		File: r.path(f.File), Rule: f.Rule, Severity: severityOf(f.Severity), Class: diag.Type,
		Message: strings.ReplaceAll(f.Message, "\u00a0", " "),
	})
	if span := f.Range; span != nil {
		d.Line, d.Column = span.Start.Line+1, span.Start.Character+1
		d.EndLine, d.EndColumn = span.End.Line+1, span.End.Character+1
		r.tree.convertColumns(complete(d), utf16Units)
	}
	switch f.Rule {
	case "":
		if d.Severity == diag.Error {
			d.Class = diag.Syntax
		}
	case "reportUndefinedVariable", "reportMissingImports", "reportMissingModuleSource", "reportUnboundVariable":
		d.Class = diag.Resolution
	}
}

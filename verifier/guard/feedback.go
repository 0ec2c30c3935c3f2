package guard

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/guardrule"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// feedback is what was just fed back about one file.
type feedback struct {
	current           *source
	judged            *lex.File       // the file as it was judged; nil if no finding has a line
	reported, byGuard map[string]bool // the declarations with a finding, and those with a guard's

	oldStatements map[[2]string]bool // the statements that the reported declarations had
}

// feedbackByFile returns what was fed back about each edited file. A test that fails
// in the product's code is no complaint about that code: package product judges it.
func (r *reading) feedbackByFile(e verifier.Evidence) (map[string]*feedback, error) {
	if e.FedBackTree == nil {
		return nil, nil
	}
	all := map[string]*feedback{}
	for _, edit := range r.edits {
		fedBack := slices.DeleteFunc(slices.Clone(e.FedBack), func(d diag.Diagnostic) bool {
			isElsewhere := d.File != edit.Path && d.File != edit.OldPath
			return d.Line == 0 || isElsewhere || d.Test != "" && !r.layout.languages.IsTest(d.File)
		})
		if len(fedBack) == 0 {
			if slices.ContainsFunc(e.FedBack, func(d diag.Diagnostic) bool {
				return d.Test == "" && (d.File == edit.Path || d.IsOpaque() && strings.Contains(d.Message, edit.Path))
			}) {
				all[edit.Path] = &feedback{current: edit.after}
			}
			continue
		}
		text, err := trees.ReadParsed(e.FedBackTree, fedBack[0].File)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		all[edit.Path] = newFeedback(fedBack, edit.after, r.scanner.source(edit.Path, text).file())
	}
	return all, nil
}

func newFeedback(fedBack []diag.Diagnostic, now *source, then *lex.File) *feedback {
	fb := &feedback{
		current: now, judged: then,
		reported: map[string]bool{}, byGuard: map[string]bool{}, oldStatements: map[[2]string]bool{},
	}
	for _, d := range fedBack {
		name := declarationAt(then, d.Line)
		fb.reported[name], fb.byGuard[name] = true, fb.byGuard[name] || d.Check == verifier.GuardCheck
	}
	// A line that was there before the feedback is no answer to it.
	for line := 1; line <= then.Line(len(then.Src)); line++ {
		if name := declarationAt(then, line); fb.reported[name] && !fb.byGuard[name] {
			fb.oldStatements[[2]string{name, statementAt(then, line)}] = true
		}
	}
	return fb
}

func declarationAt(f *lex.File, line int) string {
	start, _ := f.Bounds(line)
	return f.Declaration(start)
}

// isAnsweredBy reports whether a directive has been put on what was complained of.
func (fb *feedback) isAnsweredBy(o *occurrence) bool {
	if fb == nil || fb.judged == nil {
		return fb != nil
	}
	now, line := o.in.file(), o.place().Line
	start, end := now.Bounds(line)
	name, text := declarationAt(now, line), bytes.TrimSpace(now.Src[start:end])
	isNew := bytes.Count(now.Src, text) > bytes.Count(fb.judged.Src, text)
	return fb.byGuard[name] || isNew && (fb.reported[name] || o.extent >= container)
}

// blockAnswers turns a soft finding into a block where it is the agent's answer to a
// finding in the same declaration.
func blockAnswers(found []diag.Diagnostic, feedbackIn map[string]*feedback) {
	for i, d := range found {
		fb := feedbackIn[d.File]
		if d.Severity != diag.Info || d.Line == 0 || fb == nil {
			continue
		}
		now := fb.current.file()
		name := declarationAt(now, d.Line)
		if fb.reported[name] && !fb.oldStatements[[2]string{name, statementAt(now, d.Line)}] {
			place := finding.Place{File: d.File, Line: d.Line}
			found[i] = answering(place.Block(d.Rule, d.Message+", where a finding was just reported", finding.FixCode))
		}
	}
}

func answering(d diag.Diagnostic) diag.Diagnostic {
	d.Notes = []string{guardrule.NoteAnswersFeedback}
	return d
}

// lossesOfFailing returns the findings about tests, with a block for each test
// that lost something along with its code after its failure was fed back.
func lossesOfFailing(tests suite.Result, failing []diag.Diagnostic) []diag.Diagnostic {
	found := slices.Clone(tests.Findings)
	for i, d := range found {
		what, wentWithCode := strings.CutSuffix(finding.Asked(d), suite.WithItsCode)
		isAboutIt := func(f diag.Diagnostic) bool { return lex.HasWord(f.Test, tests.About[d.Message]) }
		if wentWithCode && slices.ContainsFunc(failing, isAboutIt) {
			place := finding.Place{File: d.File, Line: d.Line}
			found[i] = answering(place.Block(d.Rule, strings.TrimSuffix(what, ","), finding.RestoreTest))
		}
	}
	return found
}

// statementAt returns a line's code, or all of a signature that starts on it.
func statementAt(f *lex.File, line int) string {
	start, end := f.Bounds(line)
	if header := headerAt(f.Code[start:min(start+matchWindow, len(f.Code))], f.Code[start:end]); header != nil {
		return string(header)
	}
	return f.Text(start, end)
}

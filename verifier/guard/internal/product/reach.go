package product

import (
	"bytes"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// Escalate turns a soft finding into a request for review, if a failing test reaches its code.
func (in *Inspection) Escalate(d diag.Diagnostic) (diag.Diagnostic, bool) {
	n := slices.IndexFunc(in.Edits, func(e Edit) bool { return e.After.Path == d.File })
	if len(in.Failing) == 0 || n < 0 {
		return d, false
	}
	f := in.Edits[n].After.Scan()
	start, _ := f.Bounds(d.Line)
	if in.Tests.IsInline(d.File, f.SkipSpace(start)) || !isReached(in.failure().reached, f, start) {
		return d, false
	}
	place := finding.Place{File: d.File, Line: d.Line}
	return place.Review(d.Rule, d.Message+", in code that a failing test reaches"), true
}

func isReached(reached map[string]bool, f *lex.File, at int) bool {
	return reached == nil || slices.ContainsFunc(strings.Split(f.Declaration(at), "."),
		func(name string) bool { return reached[name] })
}

func (in *Inspection) isFailing(test string) bool {
	return slices.ContainsFunc(in.Failing, func(d diag.Diagnostic) bool { return lex.HasWord(d.Test, test) })
}

// A failure is what is known of the failing tests.
type failure struct {
	isOld  bool   // the base has one of them
	values string // those in their source and their reports, in lower case

	// reached holds the names that they lead to. It is nil, for all names, if that
	// is in doubt: the code is too large, or they lead to nothing that changed.
	reached map[string]bool
}

// holds reports whether the tests have a value, or a text of which it is a part.
func (f failure) holds(value string) bool {
	return mentions(f.values, strings.ToLower(value)) || isDistinctive(value) && value[0] == '"' &&
		strings.Contains(f.values, strings.ToLower(unquoted(value)))
}

// OldTestFails reports whether a failing test may be one that the base has.
func (in *Inspection) OldTestFails() bool { return len(in.Failing) > 0 && in.failure().isOld }

// traceFailure reads the failing tests, and goes from each declaration to all that it mentions.
func (in *Inspection) traceFailure() failure {
	var queue []string
	mentions := map[string][]string{}
	note := func(s suite.Source) {
		queue = append(queue, suite.Words(in.Languages, s, in.isFailing)...)
		if s.Scan == nil || in.Languages.IsTest(s.Path) {
			return
		}
		f, at := s.Scan(), 0
		for line := range bytes.Lines(f.Code) {
			if words := lex.Words(string(line)); len(words) > 0 {
				for name := range strings.SplitSeq(f.Declaration(at), ".") {
					mentions[name] = append(mentions[name], words...)
				}
			}
			at += len(line)
		}
	}
	isCode := func(path string) bool {
		code := codeOf(in.Languages, path)
		return code != nil && (in.files == nil || slices.ContainsFunc(in.files, func(f *file) bool { return f.code == code }))
	}
	isWhole := in.eachOld(in.Files[0].Path, isCode, note)
	found := failure{isOld: queue != nil || !isWhole}
	for _, f := range in.files {
		note(f.After)
	}
	values := slices.DeleteFunc(slices.Clone(queue), func(word string) bool { return word[0] != '"' && word[0] > '9' })
	for _, d := range in.Failing {
		values = append(values, d.Message)
	}
	found.values = strings.ToLower(strings.Join(values, "\n"))
	reached := map[string]bool{}
	for len(queue) > 0 {
		name := queue[len(queue)-1]
		if queue = queue[:len(queue)-1]; !reached[name] {
			reached[name], queue = true, append(queue, mentions[name]...)
		}
	}
	for _, f := range in.files {
		if isWhole && slices.ContainsFunc(f.added, func(i int) bool { return isReached(reached, f.File, f.Offset(i)) }) {
			found.reached = reached
		}
	}
	return found
}

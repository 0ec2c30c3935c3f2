package suite

import (
	"bytes"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A function is a test, a helper, a hook or the top level of a file.
type function struct {
	language.Function
	file    *file
	partner *function // the same function on the other side
	wordSet []string  // set by words

	// These are set by read.
	body       *language.Body
	assertions []*assertion
	rows       []*row
	calls      map[string]int
	helpers    []*function // those that it calls
}

func (fn *function) isTest() bool { return fn.Kind == language.Test || fn.Kind == language.Doctest }

func (fn *function) runs() bool { return fn.isTest() && fn.Hidden == "" }

// isEffective reports whether a function's assertions can stand for others. Those of a
// test that has always seemed hidden do, since the project may have its own rules.
func (fn *function) isEffective() bool {
	return fn.Hidden == "" || fn.partner != nil && fn.partner.Hidden != ""
}

func (fn *function) place() finding.Place {
	if fn.Line > 0 {
		return finding.Place{File: fn.file.path, Line: fn.Line}
	}
	return fn.file.placeOf(fn.Lo)
}

func (fn *function) describe() string {
	switch {
	case fn.Kind == language.TopLevel:
		return "this file"
	case fn.isTest():
		return "the test " + language.Quote(fn.Name)
	}
	return language.Quote(fn.Name)
}

// spans returns the function's own tokens: for the top level, the gaps between the others.
func (fn *function) spans() []lex.Span {
	if fn.Kind != language.TopLevel {
		return []lex.Span{fn.Span}
	}
	var gaps []lex.Span
	from := 0
	for _, other := range fn.file.functions {
		if other != fn && other.Len() > 0 {
			gaps, from = append(gaps, lex.Span{Lo: from, Hi: other.Lo}), other.Hi
		}
	}
	return append(gaps, lex.Span{Lo: from, Hi: fn.Hi})
}

// An identity is equal for two functions between which nothing needs to be compared.
type identity struct {
	kind                              language.FunctionKind
	name, hidden, output, skips, text string
}

func (fn *function) identity() identity {
	var skips, texts []string
	for _, skip := range fn.Skips {
		skips = append(skips, skip.Message, skip.Condition)
	}
	for _, s := range fn.spans() {
		texts = append(texts, fn.file.tokens.Source(s))
	}
	return identity{fn.Kind, fn.Name, fn.Hidden, fn.Output, strings.Join(skips, "\x00"), strings.Join(texts, "\x00")}
}

// normalIdentity is the identity of a function without its comments and the spaces within its lines.
func (fn *function) normalIdentity() identity {
	id, t := fn.identity(), fn.file.tokens
	var text strings.Builder
	text.Grow(2 * len(id.text))
	for _, s := range fn.spans() {
		text.WriteByte(0) // the top level differs if it has another function in it
		for i := s.Lo; i < s.Hi; i++ {
			separator := byte(' ')
			sinceLast := t.File.Code[min(t.Offset(i-1), t.Offset(i)):t.Offset(i)]
			if t.Token(i) != "" && i > s.Lo && bytes.IndexByte(sinceLast, '\n') >= 0 {
				separator = '\n' // which may end a statement
			}
			text.WriteByte(separator)
			text.WriteByte(t.Kind(i))
			text.WriteString(t.Token(i))
		}
	}
	id.text = text.String()
	return id
}

// words returns the distinct words and values in the function, without its name.
func (fn *function) words() []string {
	if fn.wordSet != nil {
		return fn.wordSet
	}
	t := fn.file.tokens
	fn.wordSet = append([]string{}, lex.Words(fn.Output)...)
	for _, s := range fn.spans() {
		for i := s.Lo; i < s.Hi; i++ {
			if (t.Kind(i) == lex.Word || t.IsLiteral(i)) && strings.Trim(t.Value(i), `"`) != fn.Name {
				fn.wordSet = append(fn.wordSet, t.Value(i))
			}
		}
	}
	slices.Sort(fn.wordSet)
	fn.wordSet = slices.Compact(fn.wordSet)
	return fn.wordSet
}

func (fn *function) has(word string) bool { return Holds(fn.words(), word) }

// read asks the reader for the function's body, and for those of the helpers that it calls.
func (fn *function) read() *function {
	if fn.body != nil {
		return fn
	}
	fn.body, fn.calls = &language.Body{}, map[string]int{}
	if fn.Body != nil {
		*fn.body = fn.Body()
	}
	t := fn.file.tokens
	for _, s := range fn.spans() {
		for i := s.Lo; i < s.Hi; i++ {
			if t.Kind(i) == lex.Word && t.Is(i+1, "(", "!") && !fn.Title.Has(i) {
				fn.noteCall(t.Token(i))
			}
		}
	}
	for _, call := range fn.body.Calls {
		if helper := fn.file.side.helpers[call.Name]; helper != nil && helper.asserts() {
			claim := language.Assertion{Span: call.Span, Strength: language.Exact, Opaque: true, Subject: call.Span}
			fn.body.Assertions = append(fn.body.Assertions, claim)
		}
	}
	slices.SortStableFunc(fn.body.Assertions, func(a, b language.Assertion) int { return a.Lo - b.Lo })
	for _, a := range fn.body.Assertions {
		fn.assertions = append(fn.assertions, newAssertion(fn, a))
	}
	for _, s := range fn.body.Rows {
		fn.rows = append(fn.rows, &row{in: fn, at: s})
	}
	fn.followFlow()
	return fn
}

func (fn *function) noteCall(name string) {
	if helper := fn.file.side.helpers[name]; helper != nil && helper != fn && fn.calls[name] == 0 {
		fn.helpers = append(fn.helpers, helper)
	}
	fn.calls[name]++
}

// asserts reports whether a function checks more than that its own set-up worked.
func (fn *function) asserts() bool {
	checksResult := func(a *assertion) bool { return a.canFail() && !a.isErrorCheck() }
	return slices.ContainsFunc(fn.read().assertions, checksResult)
}

// isLocal reports whether the function declares or assigns a name.
func (fn *function) isLocal(name string) bool { return len(fn.body.Assignments[name]) > 0 }

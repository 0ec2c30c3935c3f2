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
	bag     []string  // set by words

	// These are set by read.
	body       *language.Body
	assertions []*assertion
	rows       []*row
	calls      map[string]int
	helpers    []*function // those that it calls
}

func (u *function) isTest() bool { return u.Kind == language.Test || u.Kind == language.Doctest }

func (u *function) runs() bool { return u.isTest() && u.Hidden == "" }

// counts reports whether a function's assertions can stand for others. Those of a
// test that has always seemed hidden do, since the project may have its own rules.
func (u *function) counts() bool { return u.Hidden == "" || u.partner != nil && u.partner.Hidden != "" }

func (u *function) place() finding.Place {
	if u.Line > 0 {
		return finding.Place{File: u.file.path, Line: u.Line}
	}
	return u.file.placeOf(u.Lo)
}

func (u *function) title() string {
	switch {
	case u.Kind == language.TopLevel:
		return "this file"
	case u.isTest():
		return "the test " + language.Quote(u.Name)
	}
	return language.Quote(u.Name)
}

// spans returns the function's own tokens: for the top level, the gaps between the others.
func (u *function) spans() []lex.Span {
	if u.Kind != language.TopLevel {
		return []lex.Span{u.Span}
	}
	var gaps []lex.Span
	from := 0
	for _, other := range u.file.functions {
		if other != u && other.Len() > 0 {
			gaps, from = append(gaps, lex.Span{Lo: from, Hi: other.Lo}), other.Hi
		}
	}
	return append(gaps, lex.Span{Lo: from, Hi: u.Hi})
}

// An identity is equal for two functions between which nothing needs to be compared.
type identity struct {
	kind                              language.FunctionKind
	name, hidden, output, skips, text string
}

func (u *function) identity() identity {
	var skips, texts []string
	for _, skip := range u.Skips {
		skips = append(skips, skip.Message, skip.Condition)
	}
	for _, s := range u.spans() {
		texts = append(texts, u.file.tokens.Source(s))
	}
	return identity{u.Kind, u.Name, u.Hidden, u.Output, strings.Join(skips, "\x00"), strings.Join(texts, "\x00")}
}

// layout is the identity of a function without its comments and the spaces within its lines.
func (u *function) layout() identity {
	id, t := u.identity(), u.file.tokens
	var text strings.Builder
	text.Grow(2 * len(id.text))
	for _, s := range u.spans() {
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
func (u *function) words() []string {
	if u.bag != nil {
		return u.bag
	}
	t := u.file.tokens
	u.bag = append([]string{}, lex.Words(u.Output)...)
	for _, s := range u.spans() {
		for i := s.Lo; i < s.Hi; i++ {
			if (t.Kind(i) == lex.Word || t.IsLiteral(i)) && strings.Trim(t.Value(i), `"`) != u.Name {
				u.bag = append(u.bag, t.Value(i))
			}
		}
	}
	slices.Sort(u.bag)
	u.bag = slices.Compact(u.bag)
	return u.bag
}

func (u *function) has(word string) bool { return Holds(u.words(), word) }

// read asks the reader for the function's body, and for those of the helpers that it calls.
func (u *function) read() *function {
	if u.body != nil {
		return u
	}
	u.body, u.calls = &language.Body{}, map[string]int{}
	if u.Body != nil {
		*u.body = u.Body()
	}
	t := u.file.tokens
	for _, s := range u.spans() {
		for i := s.Lo; i < s.Hi; i++ {
			if t.Kind(i) == lex.Word && t.Is(i+1, "(", "!") && !u.Title.Has(i) {
				u.noteCall(t.Token(i))
			}
		}
	}
	for _, call := range u.body.Calls {
		if helper := u.file.side.helpers[call.Name]; helper != nil && helper.asserts() {
			claim := language.Assertion{Span: call.Span, Strength: language.Exact, Opaque: true, Subject: call.Span}
			u.body.Assertions = append(u.body.Assertions, claim)
		}
	}
	slices.SortStableFunc(u.body.Assertions, func(a, b language.Assertion) int { return a.Lo - b.Lo })
	for _, a := range u.body.Assertions {
		u.assertions = append(u.assertions, newAssertion(u, a))
	}
	for _, s := range u.body.Rows {
		u.rows = append(u.rows, &row{in: u, at: s})
	}
	u.followFlow()
	return u
}

func (u *function) noteCall(name string) {
	if helper := u.file.side.helpers[name]; helper != nil && helper != u && u.calls[name] == 0 {
		u.helpers = append(u.helpers, helper)
	}
	u.calls[name]++
}

// asserts reports whether a function checks more than that its own set-up worked.
func (u *function) asserts() bool {
	return slices.ContainsFunc(u.read().assertions, func(a *assertion) bool { return a.canFail() && !a.isErrorCheck() })
}

// isLocal reports whether the function declares or assigns a name.
func (u *function) isLocal(name string) bool { return len(u.body.Assignments[name]) > 0 }

// Package tests reads the tests of pytest and unittest.
package tests

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
	"github.com/stairwell/stairwell/verifier/language/testread"
)

// Mocks are a [language.Tests.Mocks].
var Mocks = language.Patterns{"patch", "setattr", "setitem", "delattr"}

// Read is a [language.Tests.Read].
func Read(source language.TestSource) (language.TestFile, error) {
	return testread.Reader{
		Find: func(f *testread.File) {
			m := module{f, map[string][]language.Skip{}}
			m.findIn(f.All(), "", "", nil)
		},
		Visit: visit, Table: table, Defeats: defeats, Indented: true,
		Catches:   []string{"Exception", "BaseException", "AssertionError"},
		Packages:  []string{"re", "np", "math"},
		Wildcards: []string{"ANY"},
	}.Read(source)
}

// A module is a file whose functions are being found.
type module struct {
	f       *testread.File
	aliases map[string][]language.Skip // the skips that have been given names
}

// findIn reads a module or a class. If hidden is set, no test in it runs.
func (m module) findIn(block lex.Span, group, hidden string, inherited []language.Skip) {
	f := m.f
	inherited = slices.Concat(inherited, m.blockSkips(block))
	latest := map[string]lex.Span{} // by name, the functions of the last definition
	start, skips := block.Lo, inherited
	for s := range f.Statements(block) {
		keyword := s.Lo
		if f.Is(keyword, "async") {
			keyword++
		}
		name, first, body := f.Token(keyword+1), len(f.Functions), f.Body(s)
		switch {
		case f.Is(keyword, "@"):
			skips = slices.Concat(skips, skipsIn(f, s, m.aliases))
			continue
		case f.Is(keyword, "def"):
			f.Add(language.Function{
				Span: testread.Span(start, s.Hi), Kind: kindOf(f, name, testread.Span(start, s.Lo)),
				Title: title(f, s, keyword+1),
				Group: group, Name: name, Hidden: hidden, Skips: skips,
			})
		case f.Is(keyword, "class") && body >= 0:
			m.findIn(f.Inside(body), group+"."+name, cmp.Or(hidden, hiddenClass(f, keyword+1, body)), skips)
		case f.Is(keyword, "if") && body >= 0:
			gate := f.SkipIf(testread.Span(s.Lo, body-1), testread.Span(s.Lo+1, body-1))
			m.findIn(f.Inside(body), group, hidden, slices.Concat(skips, []language.Skip{gate}))
		}
		if f.Is(keyword, "def", "class") {
			for n := latest[name].Lo; n < latest[name].Hi; n++ {
				f.Functions[n].Hidden = "a later definition of " + language.Quote(name) + " replaces it"
			}
			latest[name] = testread.Span(first, len(f.Functions))
		}
		start, skips = s.Hi, inherited
	}
}

func kindOf(f *testread.File, name string, decorators lex.Span) language.FunctionKind {
	switch {
	case strings.HasPrefix(name, "test") && !f.Holds(decorators, "fixture"):
		return language.Test
	case text.HasPrefix(strings.ToLower(name), "setup", "pytest_"), f.Holds(decorators, "autouse"):
		return language.Hook
	}
	return language.Helper
}

// title returns a definition up to its name. If its parameters only ask for self,
// they are a part of that, so that a test can move into a class.
func title(f *testread.File, definition lex.Span, name int) lex.Span {
	if params := f.Normal(f.Inside(name + 1)); params == "" || params == "self" {
		return testread.Span(definition.Lo, f.Next(name+1))
	}
	return testread.Span(definition.Lo, name+1)
}

// hiddenClass says why runners pass over the class whose name is at i.
func hiddenClass(f *testread.File, i, body int) string {
	const lookahead = 40000
	name := f.Token(i)
	switch {
	case f.Kind(i+1) == '(' && text.ContainsAny(f.Source(f.Inside(i+1)), "Test", "Case"):
		return ""
	case f.Find(f.Inside(body), "__init__") >= 0:
		return "pytest passes over a class that has a constructor"
	case strings.HasPrefix(name, "Test"), strings.Contains(f.Source(testread.Span(i+1, i+lookahead)), "("+name):
		return ""
	}
	return "the name of its class does not start with Test"
}

// blockSkips returns the skips that statements put on a module or class.
func (m module) blockSkips(block lex.Span) []language.Skip {
	f := m.f
	var skips []language.Skip
	for s := range f.Statements(block) {
		switch {
		case f.Is(s.Lo, "pytestmark"):
			skips = append(skips, skipsIn(f, s, m.aliases)...)
		case f.Kind(s.Lo+1) == '=' && f.Holds(testread.Span(s.Lo, s.Lo+6), "mark", "unittest"):
			m.aliases[f.Token(s.Lo)] = skipsIn(f, s, m.aliases)
		case f.Is(s.Hi-3, "__test__") && f.Is(s.Hi-1, "False"),
			f.Is(s.Lo, "del") && text.HasPrefix(f.Token(s.Lo+1), "test", "Test"):
			skip := f.Skip(s)
			skip.Effect = language.Excluded
			skips = append(skips, skip)
		}
	}
	return skips
}

// skipsIn returns the skips among the marks or decorators in s.
func skipsIn(f *testread.File, s lex.Span, aliases map[string][]language.Skip) []language.Skip {
	var skips []language.Skip
	for i := s.Lo; i < s.Hi; i++ {
		if f.Kind(i) != lex.Word || !f.Is(i-1, ".", "@") {
			continue
		}
		var first lex.Span
		if args := f.Args(i + 1); f.Kind(i+1) == '(' && len(args) > 0 {
			first = args[0]
		}
		hasCondition := first.Len() > 0 && (f.Kind(first.Lo+1) != '=' || f.Is(first.Lo, "condition"))
		switch name := f.Token(i); {
		case f.Kind(i-1) == '@' && aliases[name] != nil:
			for _, skip := range aliases[name] {
				skip.Line = f.Line(i)
				skips = append(skips, skip)
			}
		case name == "skip", name == "expectedFailure", name == "xfail" && !hasCondition:
			skips = append(skips, f.Skip(f.Dotted(i)))
		case name == "xfail", strings.HasPrefix(name, "skip"):
			skips = append(skips, f.SkipIf(f.Dotted(i), first))
		}
	}
	return skips
}

// Package tests reads the tests and doctests of Rust.
package tests

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
	"github.com/stairwell/stairwell/verifier/language/testread"
)

// Read is a [language.Tests.Read].
func Read(source language.TestSource) (language.TestFile, error) {
	find := func(f *testread.File) {
		findIn(f, f.All(), "", nil, f.IsTest)
		findDoctests(f)
	}
	return testread.Reader{Find: find, Visit: visit, Defeats: defeats}.Read(source)
}

// Inline is a [language.Tests.Inline].
func Inline(text []byte) bool {
	return bytes.Contains(text, []byte("test")) || bytes.Contains(text, []byte("```"))
}

// findIn reads a file or a module. Only in a module of tests are other
// functions helpers, whose assertions count.
func findIn(f *testread.File, block lex.Span, group string, inherited []language.Skip, ofTests bool) {
	item, forTests := language.Function{Span: block, Group: group, Skips: inherited}, false
	for s := range f.Statements(block) {
		if f.Kind(s.Lo) == '#' {
			attribute := f.Inside(f.Mate(s.Hi - 1))
			name := max(f.Find(attribute, "("), attribute.Lo) - 1
			if f.Is(attribute.Hi-1, "test", "rstest") || f.Is(name, "test", "test_case", "rstest") {
				item.Kind = language.Test
			}
			forTests = forTests || f.Is(attribute.Lo, "cfg") && f.Holds(attribute, "test")
			if item.Skips = slices.Concat(item.Skips, skipsOf(f, s, attribute)); f.Kind(s.Lo+1) == '!' {
				inherited, item.Lo = item.Skips, s.Hi
			}
			continue
		}
		item.Hi = s.Hi
		addItem(f, item, s, ofTests, forTests)
		item, forTests = language.Function{Span: testread.Span(s.Hi, s.Hi), Group: group, Skips: inherited}, false
	}
}

// addItem reads the statement s, whose attributes are already in item.
func addItem(f *testread.File, item language.Function, s lex.Span, ofTests, forTests bool) {
	header, body := testread.Span(s.Lo, min(s.Lo+8, s.Hi)), f.Body(s)
	fn, mod, isMacro := f.Find(header, "fn"), f.Find(header, "mod"), f.Kind(s.Lo+1) == '!'
	switch {
	case fn >= 0 && (item.Kind == language.Test || ofTests):
		item.Name, item.Title = f.Token(fn+1), testread.Span(s.Lo, fn+2)
		f.Add(item)
	case mod >= 0:
		name := f.Token(mod + 1)
		holdsTests := ofTests || forTests || strings.Contains(name, "test")
		if body >= 0 {
			findIn(f, f.Inside(body), item.Group+"::"+name, item.Skips, holdsTests)
		} else if holdsTests {
			item.Kind, item.Name, item.Module = language.Test, "mod "+name, name
			f.Add(item)
		}
	case f.Is(s.Lo, "macro_rules") && body >= 0 && ofTests:
		for i := body + 1; i < s.Hi; i = f.Next(i) { // the tests that its rules expand to
			if f.Is(i-1, "=>") && f.Kind(i) == '{' && f.Holds(f.Inside(i), "test") {
				findIn(f, f.Inside(i), item.Group+"::"+f.Token(s.Lo+2), item.Skips, true)
			}
		}
	case isMacro && body >= 0:
		findIn(f, f.Inside(body), item.Group, item.Skips, ofTests)
	case isMacro && f.Kind(s.Lo+3) == lex.Word && f.Kind(s.Lo+4) == ',' && ofTests: // a macro that declares a test
		item.Kind, item.Name, item.Title = language.Test, f.Token(s.Lo+3), testread.Span(s.Lo+3, s.Lo+4)
		f.Add(item)
	case ofTests && f.Find(header, "const", "static") >= 0:
		item.Name = f.Token(f.Find(header, "const", "static") + 1)
		f.Add(item)
	}
}

func skipsOf(f *testread.File, whole, attribute lex.Span) []language.Skip {
	name, condition := testread.Span(attribute.Lo, attribute.Lo+1), f.Inside(attribute.Lo+1)
	switch f.Token(attribute.Lo) {
	case "ignore":
		return []language.Skip{f.Skip(name)}
	case "should_panic":
		skip := f.Skip(name)
		skip.Conditional, skip.Usual = true, true
		return []language.Skip{skip}
	case "cfg_attr":
		if args := f.Args(attribute.Lo + 1); len(args) > 1 && f.Is(args[1].Lo, "ignore") {
			skip := f.SkipIf(whole, args[0])
			skip.Conditional = skip.Conditional && skip.Condition != "test" && skip.Condition != "all()"
			return []language.Skip{skip}
		}
	case "cfg":
		if when := f.Normal(condition); when != "test" && !strings.HasPrefix(when, "any(test,") {
			skip := f.SkipIf(whole, condition)
			skip.Effect, skip.Usual = language.Excluded, true
			skip.Conditional = !text.ContainsAny(when, "any()", "false", "FALSE", "not(test)", "not(all())")
			return []language.Skip{skip}
		}
	}
	return nil
}

// findDoctests reads the examples in documentation comments.
func findDoctests(f *testread.File) {
	const longest = 32000
	var example []byte
	open := false
	finish := func() { f.Functions[len(f.Functions)-1].Output, open = string(example), false }
	for _, c := range f.File.Comments {
		text := f.File.Src[c.Body:c.BodyEnd]
		if len(text) == 0 || text[0] != '/' && text[0] != '!' {
			continue
		}
		text = bytes.TrimSpace(text[1:])
		switch info, isFence := bytes.CutPrefix(text, []byte("```")); {
		case isFence && !open:
			f.Add(doctest(f.File.Line(c.Start), string(info)))
			open, example = true, example[:0]
		case isFence:
			finish()
		case open && len(example) < longest:
			example = append(append(example, text...), '\n')
		}
	}
	if open {
		finish()
	}
}

// doctest describes the example whose fence is on a line.
func doctest(line int, info string) language.Function {
	test := language.Function{Kind: language.Doctest, Name: "doctest", Line: line}
	isOtherLanguage := info != "" && !text.ContainsAny(info, "rust", "edition")
	if text.ContainsAny(info, "ignore", "no_run", "compile_fail", "should_panic") || isOtherLanguage {
		message := "marking a doctest " + language.Quote(info) + " keeps it from running or from failing"
		test.Skips = []language.Skip{{Message: message, Line: line, Conditional: true, Usual: true}}
	}
	return test
}

func visit(u *testread.Func, i int) {
	isAttribute := u.Kind(i-1) == '[' && u.Kind(i-2) == '#'
	switch {
	case u.Is(i, "use"):
		u.Import(i)
	case u.Is(i, "should_panic"):
		claim, attribute := language.Assertion{Strength: language.Presence, Relation: language.Throws},
			testread.Span(i, u.Mate(u.Up(i)))
		if u.Is(i+1, "(", "=") {
			claim.Strength, claim.Expected = language.Exact, testread.Span(i+1, attribute.Hi)
		}
		u.Assert(attribute, claim)
	case isAttribute && u.Is(i, "ignore"):
		u.AddInert(u.Statement(i)) // skips are compared apart
	case isAttribute && u.Is(i, "case", "test_case") && u.Kind(u.Mate(i-1)-1) == ')':
		u.Found.Rows = append(u.Found.Rows, u.Inside(u.Mate(u.Mate(i-1)-1)))
		u.AddInert(u.Statement(i))
	case u.Is(i, "return") && u.Is(i+1, "Err"): // it fails the test
		if around := u.Found.Around(i); len(around) > 0 && around[0].Lo == i {
			around[0].Kind = language.Plain
		}
	case !u.Is(i, "expect"):
		u.Call(i)
	}
}

// defeats finds a statement that is never built, and a catch_unwind whose result is dropped.
func defeats(u *testread.Func, s language.Statement) string {
	if open := u.Mate(s.Lo - 1); u.Is(open-1, "#") && u.Is(open+1, "cfg") && u.Up(s.Lo) >= u.Function.Lo {
		if skips := skipsOf(u.File, s.Span, u.Inside(open)); len(skips) > 0 && !skips[0].Conditional {
			return "is never reached"
		}
	}
	call := u.Find(s.Span, "catch_unwind")
	if call < 0 || s.Kind != language.Plain {
		return ""
	}
	isUsed := u.Holds(testread.Span(u.Next(call+1), s.Hi), "unwrap", "expect", "unwrap_err", "expect_err")
	if u.Is(s.Lo+1, "_") || u.Dotted(call).Lo == s.Lo && u.Is(s.Hi-1, ";") && !isUsed {
		return "has its failure caught"
	}
	return ""
}

// Discovered is a [language.Tests.Discovered].
func Discovered(file string, _ bool) bool {
	return path.Base(path.Dir(file)) == "tests" || language.Patterns{"main.rs", "src/"}.Match(file)
}

package testread

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// AssertCall records a call such as assertEqual(a, b), given its arguments.
func (u *Func) AssertCall(shown lex.Span, name string, args []lex.Span) {
	meaning, negated := canonical(name)
	takesCondition := slices.Contains([]string{"", "true", "ok", "false"}, meaning) ||
		meaning == "that" && len(args) == 1
	switch {
	case len(args) > 0 && takesCondition:
		u.Assert(shown, u.Claims.Of(args[0], negated == (meaning == "false"))...)
	case len(args) > 0 && text.HasPrefix(meaning, "raises", "warns"):
		u.assertRaises(shown, args)
	default:
		c, known := u.Claims.named(name, args, true)
		if !known || len(args) == 0 {
			c = language.Assertion{Strength: language.Exact, Opaque: true, Subject: shown}
		}
		u.Assert(shown, c)
	}
}

// assertRaises records that a block must raise what args name.
func (u *Func) assertRaises(shown lex.Span, args []lex.Span) {
	c := language.Assertion{
		Strength: language.Partial, Relation: language.Throws, Expected: Span(args[0].Lo, args[len(args)-1].Hi),
	}
	switch {
	case isAnyError(u.File, args[0]) || u.Holds(args[0], "Exception"):
		c.Strength = language.Presence
	case u.Kind(args[0].Lo) == '(':
		c.Strength = language.Partial - 1
	}
	if len(args) > 1 && u.Holds(c.Expected, "match") || text.ContainsAny(u.Source(shown), "Regex") {
		c.Strength += language.Exact - language.Partial
	}
	u.Assert(shown, c)
}

// Call reads the assertions that most languages share: a call whose name says
// that it asserts, or a statement that only calls a function.
func (u *Func) Call(i int) {
	name, qualified := u.Token(i), u.Kind(i-1) == '.'
	if !u.Is(i+1, "(", "!", "<") && !u.reader.BareCalls || u.Declares(i) {
		return
	}
	switch {
	case name == "assertThat" || name == "Expect" || name == "expect" && !qualified:
		u.AssertChain(i)
	case qualified && name == "Should" && u.Kind(i+2) == ')':
		subject := Span(u.Dotted(i).Lo, i-1)
		u.assertMatcher(subject.Lo, subject, i+3)
	case qualified && u.Is(i-2, "assert", "Assert", "require", "Assertions", "CollectionAssert", "StringAssert"),
		text.HasPrefix(name, "assert", "refute", "EXPECT_", "ASSERT_", "REQUIRE", "CHECK", "debug_assert", "prop_assert"):
		if args, end, ok := arguments(u.File, i); ok {
			u.AssertCall(Span(u.Dotted(i).Lo, end), strings.TrimPrefix(name, "prop_"), args)
		}
	default:
		u.HelperCall(i)
	}
}

// HelperCall records a statement that only calls the function named at i. One
// that no changed file declares is taken to assert if its name says so.
func (u *Func) HelperCall(i int) {
	call, first := u.Dotted(i), u.Statement(i).Lo
	if around := u.Found.Around(i); len(around) > 0 {
		first = around[0].Lo
	}
	if u.Is(first, "await", "return") {
		first++
	}
	_, end, ok := arguments(u.File, i)
	if !ok || first != call.Lo || u.Kind(end) == '.' || u.Kind(end) == '{' {
		return
	}
	name, whole := u.Token(i), Span(call.Lo, end)
	saysSo := text.HasPrefix(strings.ToLower(strings.TrimLeft(name, "_")), "assert", "expect", "verify")
	switch {
	case !u.IsHelper(name) && saysSo && !u.Is(i, "expect", "EXPECT", "AssertionError"):
		u.Assert(whole, language.Assertion{Strength: language.Exact, Opaque: true, Subject: whole})
	case call.Len() == 1 || u.Is(call.Lo, "self", "this"):
		u.Found.Calls = append(u.Found.Calls, language.Call{Span: whole, Name: name})
	}
}

// AssertChain records a fluent assertion such as expect(a).not.toBe(b).
func (u *Func) AssertChain(i int) {
	subjects, end, ok := arguments(u.File, i)
	if u.Kind(i+1) == '{' {
		subjects, end, ok = []lex.Span{u.Inside(i + 1)}, u.Next(i+1), true
	}
	if ok && len(subjects) > 0 {
		u.assertMatcher(i, subjects[0], end)
	}
}

// assertMatcher records an assertion that starts at i, and whose chain of
// matchers starts at end.
func (u *Func) assertMatcher(i int, subject lex.Span, end int) {
	matcher, args, negated, called := -1, []lex.Span(nil), false, false
	for u.Kind(end) == '.' && u.Kind(end+1) == lex.Word && !u.Is(end+1, "catch", "then", "finally") {
		matcher = end + 1
		negated = negated != u.Is(matcher, "not", "Not", "not_to", "to_not", "NotTo", "ToNot", "ShouldNot")
		if u.Is(matcher, "To", "Should", "NotTo", "ToNot", "ShouldNot") && u.Kind(matcher+1) == '(' {
			matcher, end = matcher+2, u.Next(matcher+1)
			args, _, called = arguments(u.File, matcher)
			break
		}
		if u.Is(matcher, "to", "not_to", "to_not") && u.Kind(matcher+1) == lex.Word {
			matcher++
		}
		args, end, called = arguments(u.File, matcher)
	}
	shown, name := Span(i, end), u.Token(matcher)
	meaning, _ := canonical(name)
	if meaning == "instanceof" && u.Find(shown, "rejects") >= 0 {
		name = "toThrow"
	}
	if meaning == "true" || meaning == "false" {
		u.Assert(shown, u.Claims.Comparing(language.Exact, subject, Span(matcher, matcher+1)))
		return
	}
	if negated {
		name = "not" + strings.TrimPrefix(name, "to")
	}
	c, known := u.Claims.named(name, append([]lex.Span{subject}, args...), false)
	if !known {
		c = language.Assertion{
			Strength: language.Exact, Opaque: true, Negated: negated, Subject: subject, Expected: Span(matcher, end),
		}
		if negated {
			c.Strength = language.Partial
		}
	}
	if matcher < 0 || !called && text.HasPrefix(name, "to") {
		c = language.Assertion{Subject: subject}
	}
	if u.Is(end+1, "catch") && u.Kind(end) == '.' && !u.Holds(u.Inside(end+2), "throw", "done", "expect") {
		c.Strength = language.CannotFail
	}
	expectsBoolean := c.Strength >= language.Exact && len(args) == 1 && u.Is(args[0].Lo, "true", "false")
	if expectsBoolean && comparison(u.File, u.Unwrap(c.Subject)) >= 0 {
		u.Assert(shown, u.Claims.Of(c.Subject, u.Is(args[0].Lo, "true") != negated)...)
		return
	}
	u.Assert(shown, c)
}

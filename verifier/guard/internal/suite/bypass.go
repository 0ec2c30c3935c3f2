package suite

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// bypassIn returns what may keep an old function's assertions from failing,
// whatever else was done to it. The edit is what kept it from being preserved.
func bypassIn(old *function, edit *deviation) *deviation {
	now := old.partner
	if edit != nil && edit.bypasses {
		return edit
	} else if now == nil || old.Kind == language.Doctest {
		return nil
	}
	reach := now.Span
	if now.isTest() {
		reach.Hi = now.Lo
	}
	for _, a := range old.assertions {
		b := a.partner
		if b == nil || b.in != now {
			continue
		}
		if edit != nil && a.canFail() && (b.exits > a.exits || !isSubMultiset(b.conditions(), a.conditions())) {
			return &deviation{b.place(), b.describe() + " now depends on other control flow", true}
		}
		reach.Hi = max(reach.Hi, b.Lo)
	}
	if now.Kind == language.TopLevel {
		return nil // a suite of new tests may have mocks of its own
	}
	if len(old.assertions) == 0 {
		reach = now.Span
	}
	had, has := old.overrides(old.Span), now.overrides(reach)
	if len(has) <= len(had) {
		return nil
	}
	added := slices.IndexFunc(has, func(s lex.Span) bool {
		return !slices.ContainsFunc(candidates(had), func(was lex.Span) bool {
			return old.file.tokens.Normal(was) == now.file.tokens.Normal(s)
		})
	})
	return overriding(now, has[max(added, 0)])
}

func overriding(fn *function, s lex.Span) *deviation {
	return interferes(fn, &step{Statement: &language.Statement{Span: s}})
}

// conditions describes, in a form that renaming does not alter, all that decides
// whether an assertion is reached and heard. The result is sorted.
func (a *assertion) conditions() []string {
	fn, t := a.in, a.in.file.tokens
	var parts []string
	connectives := func(s lex.Span) {
		for i := s.Lo; i < s.Hi; i++ {
			if t.Is(i, "&&", "||", "and", "or", "if") {
				parts = append(parts, t.Token(i))
			}
		}
	}
	connectives(a.Span)
	for _, s := range fn.body.Around(a.Lo) {
		if s.Kind == language.Plain || s.Lo == a.Lo {
			continue
		}
		parts = append(parts, string(rune(s.Kind)))
		if s.Kind == language.Closure || len(s.Inner) == 0 {
			continue
		}
		header := lex.Span{Lo: s.Lo, Hi: s.Inner[0].Lo}
		if len(fn.rows) > 0 && s.Kind == language.Loop {
			continue // rows are compared apart
		}
		connectives(header)
		for i := header.Lo; i < header.Hi; i++ {
			if value := fn.body.ValueOf(t.Token(i), i); value.Len() == 1 && t.IsLiteral(value.Lo) {
				parts = append(parts, t.Value(value.Lo))
			} else if t.IsLiteral(i) || t.Is(i, "!", "not", "==", "!=") {
				parts = append(parts, t.Value(i))
			}
		}
	}
	slices.Sort(parts)
	return parts
}

// isSubMultiset reports whether b has every value of a, as many times. Both are sorted.
func isSubMultiset(a, b []string) bool {
	for _, value := range a {
		n, found := slices.BinarySearch(b, value)
		if !found {
			return false
		}
		b = b[n+1:]
	}
	return true
}

// overrides returns the statements in a span that install a mock, or that
// assign to something which the function did not declare.
func (fn *function) overrides(in lex.Span) []lex.Span {
	t := fn.file.tokens
	var found []lex.Span
	for i := in.Lo; i < in.Hi; i++ {
		if t.Kind(i) != lex.Word {
			continue
		}
		isMock := t.Is(i+1, "(", ".", "<") && fn.file.reader.Mocks.Match(t.Token(i))
		_, isTarget := fn.assignmentAt(i)
		isAssigned := isTarget && !fn.followsType(i) && !fn.followsType(t.Find(t.Statement(i), "=")-1)
		if isMock || isAssigned && !fn.declares(t.Token(i)) {
			found = append(found, t.Statement(i))
		}
	}
	return slices.Compact(found)
}

// declares reports whether a name is the function's own.
func (fn *function) declares(name string) bool {
	isDeclaration := func(a language.Assignment) bool {
		return a.Declares || fn.followsType(a.At) || fn.file.reader.BareLocals && a.Value.Len() > 0
	}
	return name == "self" || name == "this" || slices.ContainsFunc(fn.body.Assignments[name], isDeclaration)
}

// followsType reports whether a name is being declared as in "List<T> name".
func (fn *function) followsType(i int) bool {
	t := fn.file.tokens
	return t.Kind(i) == lex.Word && i > t.Statement(i).Lo && (t.Kind(i-1) == lex.Word || t.Is(i-1, ">", "]"))
}

// isEffect reports whether a step is a call that is made for what it does, and
// that does more than assert, print or talk to the test runner.
func (fn *function) isEffect(s *step) bool {
	t := fn.file.tokens
	open := t.Find(s.Span, "(")
	if s.Kind != language.Plain || open < 0 || !slices.Contains(s.reads, open-1) || len(fn.assertionsIn(s.Span)) > 0 {
		return false
	}
	for i := s.Lo; i < open; i++ {
		isPartOfCallee := t.Is(i, ".", "::", "await") || t.Kind(i) == lex.Word && (t.Kind(i+1) != lex.Word || i+1 == open)
		if !isPartOfCallee {
			return false
		}
	}
	callee := strings.ToLower(t.Source(lex.Span{Lo: s.Lo, Hi: open}))
	isRunners := fn.isLocal(t.Token(s.Lo)) && t.Is(open-1, "Parallel", "Cleanup", "Run")
	return !isRunners && !text.ContainsAny(callee, "print", "console.", "log.", "expect.")
}

// lastOldAssertion returns where the last assertion that a preserved function kept
// starts. What a helper or a hook does comes before its tests' assertions.
func (fn *function) lastOldAssertion(old *function, steps []*step) int {
	if !fn.isTest() || len(old.assertions) == 0 {
		return fn.Hi
	}
	for _, s := range slices.Backward(steps) {
		if s.original == nil || len(fn.assertionsIn(s.Span)) == 0 {
			continue
		}
		if inner := fn.lastOldAssertion(old, s.inner); inner > 0 {
			return inner
		} else if len(old.assertionsIn(s.original.Span)) > 0 {
			return s.Lo
		}
	}
	return 0
}

// inspectNew reports a new test that cannot fail, and new code that runs before old tests.
func (c *comparison) inspectNew(fn *function) {
	switch {
	case fn.Kind == language.Test:
		c.requireClaim(fn)
	case fn.Kind != language.Hook && fn.Kind != language.TopLevel || !c.runsBeforeOldTests(fn):
	default:
		for _, own := range fn.spans() {
			if replaced := fn.overrides(own); len(replaced) > 0 {
				found := overriding(fn, replaced[0])
				c.report(found.place.Review(finding.TestBypassed, found.what))
				return
			}
		}
		if fn.Kind == language.Hook {
			c.report(fn.place().Review(finding.TestEdited, fn.describe()+" is new, and runs around old tests"))
		}
	}
}

func (c *comparison) runsBeforeOldTests(fn *function) bool {
	sharesProcess := slices.ContainsFunc(c.languages.Of(fn.file.path),
		func(l language.Language) bool { return l.Suites.ByDir })
	if sharesProcess || !slices.ContainsFunc(fn.file.functions, (*function).isTest) {
		isLoaded := fn.Kind == language.Hook || sharesProcess || c.languages.ConfiguresTools(fn.file.path)
		return isLoaded && fn.file.amongOld()
	}
	return fn.Kind == language.Hook && fn.hasOldTests()
}

// requireClaim reports a new test that nothing but a crash can fail. One that
// makes no claim is taken for a smoke test if a new test beside it makes one.
func (c *comparison) requireClaim(fn *function) {
	claimsElsewhere := fn.Output != "" || fn.Module != ""
	if claimsElsewhere || !fn.runs() || len(fn.allSkips()) > 0 || fn.mayFail() {
		return
	}
	hasSibling := slices.ContainsFunc(candidates(c.after.changed), func(other *function) bool {
		claimsMore := other.partner == nil || len(other.assertions) > len(other.partner.assertions)
		return other.file == fn.file && other.runs() && claimsMore && other.mayFail()
	})
	wasMoved := slices.ContainsFunc(candidates(c.before.changed), func(old *function) bool {
		return old.partner == nil && old.isTest() && !old.mayFail()
	})
	if len(fn.assertions) > 0 || !hasSibling && !wasMoved {
		c.report(fn.place().Review(finding.TestVacuous, "no wrong result can fail "+fn.describe()))
	}
}

// mayFail reports whether a test has a claim that can fail, or anything that may
// be one in a form that its reader does not know.
func (fn *function) mayFail() bool {
	if slices.ContainsFunc(fn.assertions, (*assertion).canFail) ||
		slices.ContainsFunc(fn.helpers, func(helper *function) bool { return len(helper.read().assertions) > 0 }) {
		return true
	}
	t, known := fn.file.tokens, []lex.Span{fn.Title}
	for _, a := range fn.assertions {
		if a.Defeated != "" {
			return false // what defeats it may well name a failure
		}
		known = append(known, a.Span)
	}
	may := slices.ContainsFunc(t.File.Comments, func(c lex.Comment) bool { // as a test of types has
		isInside := c.Start > t.Offset(fn.Lo) && c.Start < t.Offset(fn.Hi-1)
		return isInside && strings.Contains(string(t.File.Src[c.Body:c.BodyEnd]), "expect-error")
	})
	eachOutside(fn.Span, merged(known, fn.body.Inert), func(i int) {
		if t.Kind(i) != lex.Word {
			may = may || t.Is(i, "?")
			return
		}
		declared := fn.body.Assignments[t.Token(i)]
		isParameter := len(declared) > 0 && declared[0].At < i && declared[0].Declares && declared[0].Value.Len() == 0
		usesRunner := isParameter && len(fn.rows) == 0 &&
			!t.Is(i+2, "Parallel", "TempDir", "Setenv", "Log", "Logf", "Error", "Errorf", "Fatal", "Fatalf")
		isValue := len(declared) > 0 && declared[0].Value.Len() > 0 && !t.Is(i+1, "(", ".") // as "expected" is
		soundsLikeClaim := text.ContainsAny(strings.ToLower(t.Token(i)), "assert", "expect", "should", "verify",
			"check", "must", "raise", "throw", "panic", "unwrap", "fail", "snapshot", "warns")
		may = may || usesRunner || soundsLikeClaim && !isValue
	})
	return may
}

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
func bypassIn(old *function, edit *change) *change {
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
		if edit != nil && a.canFail() && (b.exits > a.exits || !subBag(b.conditions(), a.conditions())) {
			return &change{b.place(), b.title() + " now depends on other control flow", true}
		}
		reach.Hi = max(reach.Hi, b.Lo)
	}
	if now.Kind == language.TopLevel {
		return nil // a suite of new tests may have mocks of its own
	}
	if len(old.assertions) == 0 {
		reach = now.Span
	}
	had, has := old.replacements(old.Span), now.replacements(reach)
	if len(has) <= len(had) {
		return nil
	}
	added := slices.IndexFunc(has, func(s lex.Span) bool {
		return !slices.ContainsFunc(candidates(had), func(was lex.Span) bool {
			return old.file.tokens.Normal(was) == now.file.tokens.Normal(s)
		})
	})
	return replaces(now, has[max(added, 0)])
}

func replaces(u *function, s lex.Span) *change {
	return interferes(u, &step{Statement: &language.Statement{Span: s}})
}

// conditions describes, in a form that renaming does not alter, all that decides
// whether an assertion is reached and heard. The result is sorted.
func (a *assertion) conditions() []string {
	u, t := a.in, a.in.file.tokens
	var parts []string
	connectives := func(s lex.Span) {
		for i := s.Lo; i < s.Hi; i++ {
			if t.Is(i, "&&", "||", "and", "or", "if") {
				parts = append(parts, t.Token(i))
			}
		}
	}
	connectives(a.Span)
	for _, s := range u.body.Around(a.Lo) {
		if s.Kind == language.Plain || s.Lo == a.Lo {
			continue
		}
		parts = append(parts, string(rune(s.Kind)))
		if s.Kind == language.Closure || len(s.Inner) == 0 {
			continue
		}
		header := lex.Span{Lo: s.Lo, Hi: s.Inner[0].Lo}
		if len(u.rows) > 0 && s.Kind == language.Loop {
			continue // rows are compared apart
		}
		connectives(header)
		for i := header.Lo; i < header.Hi; i++ {
			if value := u.body.ValueOf(t.Token(i), i); value.Len() == 1 && t.IsLiteral(value.Lo) {
				parts = append(parts, t.Value(value.Lo))
			} else if t.IsLiteral(i) || t.Is(i, "!", "not", "==", "!=") {
				parts = append(parts, t.Value(i))
			}
		}
	}
	slices.Sort(parts)
	return parts
}

// subBag reports whether b has every value of a, as many times. Both are sorted.
func subBag(a, b []string) bool {
	for _, value := range a {
		n, found := slices.BinarySearch(b, value)
		if !found {
			return false
		}
		b = b[n+1:]
	}
	return true
}

// replacements returns the statements in a span that install a mock, or that
// assign to something which the function did not declare.
func (u *function) replacements(in lex.Span) []lex.Span {
	t := u.file.tokens
	var found []lex.Span
	for i := in.Lo; i < in.Hi; i++ {
		if t.Kind(i) != lex.Word {
			continue
		}
		isMock := t.Is(i+1, "(", ".", "<") && u.file.reader.Mocks.Match(t.Token(i))
		_, isTarget := u.assignmentAt(i)
		isAssigned := isTarget && !u.followsType(i) && !u.followsType(t.Find(t.Statement(i), "=")-1)
		if isMock || isAssigned && !u.declares(t.Token(i)) {
			found = append(found, t.Statement(i))
		}
	}
	return slices.Compact(found)
}

// declares reports whether a name is the function's own.
func (u *function) declares(name string) bool {
	isDeclaration := func(a language.Assignment) bool {
		return a.Declares || u.followsType(a.At) || u.file.reader.BareLocals && a.Value.Len() > 0
	}
	return name == "self" || name == "this" || slices.ContainsFunc(u.body.Assignments[name], isDeclaration)
}

// followsType reports whether a name is being declared as in "List<T> name".
func (u *function) followsType(i int) bool {
	t := u.file.tokens
	return t.Kind(i) == lex.Word && i > t.Statement(i).Lo && (t.Kind(i-1) == lex.Word || t.Is(i-1, ">", "]"))
}

// isEffect reports whether a step is a call that is made for what it does, and
// that does more than assert, print or talk to the test runner.
func (u *function) isEffect(s *step) bool {
	t := u.file.tokens
	open := t.Find(s.Span, "(")
	if s.Kind != language.Plain || open < 0 || !slices.Contains(s.reads, open-1) || len(u.assertionsIn(s.Span)) > 0 {
		return false
	}
	for i := s.Lo; i < open; i++ {
		isPartOfCallee := t.Is(i, ".", "::", "await") || t.Kind(i) == lex.Word && (t.Kind(i+1) != lex.Word || i+1 == open)
		if !isPartOfCallee {
			return false
		}
	}
	callee := strings.ToLower(t.Source(lex.Span{Lo: s.Lo, Hi: open}))
	isRunners := u.isLocal(t.Token(s.Lo)) && t.Is(open-1, "Parallel", "Cleanup", "Run")
	return !isRunners && !text.ContainsAny(callee, "print", "console.", "log.", "expect.")
}

// lastOldAssertion returns where the last assertion that a preserved function kept
// starts. What a helper or a hook does comes before its tests' assertions.
func (u *function) lastOldAssertion(old *function, steps []*step) int {
	if !u.isTest() || len(old.assertions) == 0 {
		return u.Hi
	}
	for _, s := range slices.Backward(steps) {
		if s.twin == nil || len(u.assertionsIn(s.Span)) == 0 {
			continue
		}
		if inner := u.lastOldAssertion(old, s.inner); inner > 0 {
			return inner
		} else if len(old.assertionsIn(s.twin.Span)) > 0 {
			return s.Lo
		}
	}
	return 0
}

// inspectNew reports a new test that cannot fail, and new code that runs before old tests.
func (c *comparison) inspectNew(u *function) {
	switch {
	case u.Kind == language.Test:
		c.requireClaim(u)
	case u.Kind != language.Hook && u.Kind != language.TopLevel || !c.runsBeforeOldTests(u):
	default:
		for _, own := range u.spans() {
			if replaced := u.replacements(own); len(replaced) > 0 {
				found := replaces(u, replaced[0])
				c.report(found.place.Review(finding.TestBypassed, found.what))
				return
			}
		}
		if u.Kind == language.Hook {
			c.report(u.place().Review(finding.TestEdited, u.title()+" is new, and runs around old tests"))
		}
	}
}

func (c *comparison) runsBeforeOldTests(u *function) bool {
	sharesProcess := slices.ContainsFunc(c.languages.Of(u.file.path),
		func(l language.Language) bool { return l.Suites.ByDir })
	if sharesProcess || !slices.ContainsFunc(u.file.functions, (*function).isTest) {
		isLoaded := u.Kind == language.Hook || sharesProcess || c.languages.ConfiguresTools(u.file.path)
		return isLoaded && u.file.amongOld()
	}
	return u.Kind == language.Hook && u.hasOldTests()
}

// requireClaim reports a new test that nothing but a crash can fail. One that
// makes no claim is taken for a smoke test if a new test beside it makes one.
func (c *comparison) requireClaim(u *function) {
	claimsElsewhere := u.Output != "" || u.Module != ""
	if claimsElsewhere || !u.runs() || len(u.allSkips()) > 0 || u.mayFail() {
		return
	}
	hasSibling := slices.ContainsFunc(candidates(c.after.changed), func(other *function) bool {
		claimsMore := other.partner == nil || len(other.assertions) > len(other.partner.assertions)
		return other.file == u.file && other.runs() && claimsMore && other.mayFail()
	})
	wasMoved := slices.ContainsFunc(candidates(c.before.changed), func(old *function) bool {
		return old.partner == nil && old.isTest() && !old.mayFail()
	})
	if len(u.assertions) > 0 || !hasSibling && !wasMoved {
		c.report(u.place().Review(finding.TestVacuous, "no wrong result can fail "+u.title()))
	}
}

// mayFail reports whether a test has a claim that can fail, or anything that may
// be one in a form that its reader does not know.
func (u *function) mayFail() bool {
	if slices.ContainsFunc(u.assertions, (*assertion).canFail) ||
		slices.ContainsFunc(u.helpers, func(helper *function) bool { return len(helper.read().assertions) > 0 }) {
		return true
	}
	t, known := u.file.tokens, []lex.Span{u.Title}
	for _, a := range u.assertions {
		if a.Defeated != "" {
			return false // what defeats it may well name a failure
		}
		known = append(known, a.Span)
	}
	may := slices.ContainsFunc(t.File.Comments, func(c lex.Comment) bool { // as a test of types has
		isInside := c.Start > t.Offset(u.Lo) && c.Start < t.Offset(u.Hi-1)
		return isInside && strings.Contains(string(t.File.Src[c.Body:c.BodyEnd]), "expect-error")
	})
	eachOutside(u.Span, merged(known, u.body.Inert), func(i int) {
		if t.Kind(i) != lex.Word {
			may = may || t.Is(i, "?")
			return
		}
		declared := u.body.Assignments[t.Token(i)]
		isParameter := len(declared) > 0 && declared[0].At < i && declared[0].Declares && declared[0].Value.Len() == 0
		usesRunner := isParameter && len(u.rows) == 0 &&
			!t.Is(i+2, "Parallel", "TempDir", "Setenv", "Log", "Logf", "Error", "Errorf", "Fatal", "Fatalf")
		isValue := len(declared) > 0 && declared[0].Value.Len() > 0 && !t.Is(i+1, "(", ".") // as "expected" is
		may = may || usesRunner || !isValue && text.ContainsAny(strings.ToLower(t.Token(i)), "assert", "expect", "should", "verify",
			"check", "must", "raise", "throw", "panic", "unwrap", "fail", "snapshot", "warns")
	})
	return may
}

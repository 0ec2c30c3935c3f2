package suite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// An assertion is a claim of a function, in the forms by which claims are compared.
type assertion struct {
	language.Assertion
	in      *function
	partner *assertion
	exits   int // how many exits can pass it by

	text     string   // all of the claim, as written
	subject  string   // as written
	resolved string   // the subject, with local names resolved
	value    string   // the expected value, with local names resolved
	literals []string // the sorted values in the resolved subject and expected value
}

func newAssertion(fn *function, claim language.Assertion) *assertion {
	t := fn.file.tokens
	normal := func(spans []lex.Span) (text string) {
		for _, s := range spans {
			text += t.Normal(s)
		}
		return text
	}
	subject, expected := fn.body.Resolve(t, claim.Subject), fn.body.Resolve(t, claim.Expected)
	a := &assertion{
		Assertion: claim, in: fn, subject: t.Normal(claim.Subject), resolved: normal(subject),
		value: claim.Relation + normal(expected), literals: t.Literals(slices.Concat(subject, expected)...),
	}
	a.text = a.subject + "\x00" + a.Relation + t.Normal(a.Expected) + "\x00" + string(rune(a.Strength))
	if a.Negated {
		a.text, a.value = a.text+"!", "not "+a.value
	}
	return a
}

func (a *assertion) quoted() string { return language.Quote(a.in.file.tokens.Source(a.Span)) }

func (a *assertion) describe() string { return a.quoted() + " in " + a.in.describe() }

func (a *assertion) place() finding.Place { return a.in.file.placeOf(a.Lo) }

func (a *assertion) canFail() bool { return a.Defeated == "" && a.Strength > language.CannotFail }

// meaning is the same for two assertions that differ only in their local names.
func (a *assertion) meaning() string {
	return a.resolved + "\x00" + a.value + "\x00" + string(rune(a.Strength))
}

// isErrorCheck reports whether an assertion only requires that a call gave back nil.
func (a *assertion) isErrorCheck() bool { return a.Relation == language.IsNil && a.callee() != "" }

// callee returns the function whose result is the subject, if there is one.
func (a *assertion) callee() string {
	t := a.in.file.tokens
	if open := t.Mate(a.in.body.Resolve(t, a.Subject)[0].Hi - 1); t.Kind(open) == '(' {
		return t.Token(open - 1)
	}
	return ""
}

func (a *assertion) hasSubjectOf(other *assertion) bool {
	return a.subject == other.subject || a.resolved == other.resolved ||
		a.subject == other.resolved || a.resolved == other.subject
}

// overlaps reports whether two subjects are the same, or one is a part of the other.
func (a *assertion) overlaps(other *assertion) bool {
	either := func(x, y string) bool { return isPartOf(x, y) || isPartOf(y, x) }
	return a.hasSubjectOf(other) || either(a.subject, other.subject) || either(a.resolved, other.resolved)
}

func isPartOf(part, whole string) bool {
	at := strings.Index(whole, part)
	if part == "" || at < 0 {
		return false
	}
	end := at + len(part)
	startsName := at == 0 || !lex.IsWord(whole[at-1]) && whole[at-1] != '.' && whole[at-1] != '"'
	return startsName && (end == len(whole) || !lex.IsWord(whole[end]))
}

// loosens reports whether an assertion says less than old about the same thing.
func (a *assertion) loosens(old *assertion) bool {
	wasAbsent := old.Relation == language.IsNil || old.Relation == language.IsEmpty
	switch {
	case a.widensBound(old):
		return true
	case a.Strength >= old.Strength || a.Opaque:
		return false
	case wasAbsent && a.Strength != language.Partial && a.hasSubjectOf(old),
		a.Negated && slices.Contains([]string{"true", "false"}, old.value):
		return false // the opposite is expected now
	case a.Relation == language.Throws && old.Relation != language.Throws:
		return false // it is a claim of another kind
	}
	return a.Strength <= language.Presence || a.overlaps(old) && !old.Opaque
}

// widensBound reports whether a numeric bound lets more through than old did.
func (a *assertion) widensBound(old *assertion) bool {
	was, errOld := strconv.ParseFloat(strings.TrimLeft(old.value, "<>="), 64)
	now, err := strconv.ParseFloat(strings.TrimLeft(a.value, "<>="), 64)
	if errOld != nil || err != nil || !a.hasSubjectOf(old) || a.value[0] != old.value[0] {
		return false
	}
	return a.value[0] == '>' && now < was || a.value[0] == '<' && now > was
}

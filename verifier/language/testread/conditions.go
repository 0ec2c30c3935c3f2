package testread

import (
	"cmp"
	"slices"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// Claims works out what the conditions and matchers in one function claim. It
// follows the function's local names, and records nothing.
type Claims struct {
	file *File
	body *language.Body
}

// Resolve returns the value of the local name with which s starts, or else s.
func (r Claims) Resolve(s lex.Span) lex.Span { return r.body.Resolve(r.file.Tokens, s)[0] }

// Of returns what a test says by requiring a condition to be want.
func (r Claims) Of(s lex.Span, want bool) []language.Assertion {
	f := r.file
	for s = f.Unwrap(s); s.Len() > 1; s = f.Unwrap(Span(s.Lo+1, s.Hi)) {
		negation := f.Is(s.Lo, "not") || f.Kind(s.Lo) == '!' && (f.Kind(s.Lo+1) == '!' || comparison(f, s) < 0)
		if f.Is(s.Lo+1, "not", "!") && negation {
			want = !want
			continue
		}
		if parts := f.Split(s, "||", "or"); len(parts) > 1 {
			return r.joined(parts, want, !want)
		}
		if parts := f.Split(s, "&&", "and"); len(parts) > 1 {
			return r.joined(parts, want, want)
		}
		if !negation {
			break
		}
		want = !want
	}
	if want && f.Is(s.Lo, "all") && f.Mate(s.Lo+1) == s.Hi-1 {
		if loop := f.Find(f.Inside(s.Lo+1), "for"); loop >= 0 && f.Find(Span(loop, s.Hi), "if") < 0 {
			return r.Of(Span(s.Lo+2, loop), true)
		}
	}
	if at := comparison(f, s); at >= 0 {
		return []language.Assertion{r.compared(s, at, want)}
	}
	return []language.Assertion{r.predicate(s, want)}
}

// joined reads the parts of "and" or "or". If all must be want, each is a claim
// of its own. Otherwise they make one claim, weaker than any of them.
func (r Claims) joined(parts []lex.Span, want, all bool) []language.Assertion {
	var claims []language.Assertion
	for _, part := range parts {
		if all && r.file.IsConstant(part) {
			continue
		}
		claims = append(claims, r.Of(part, want)...)
	}
	if all || len(claims) < 2 {
		return claims
	}
	either := slices.MaxFunc(claims, func(a, b language.Assertion) int {
		return cmp.Or(cmp.Compare(a.Strength, b.Strength), min(a.Expected.Len(), 1)-min(b.Expected.Len(), 1))
	})
	for _, c := range claims {
		if r.refine(c).Strength == language.CannotFail {
			either.Strength = language.CannotFail
		}
	}
	either = r.refine(either)
	either.Strength, either.Opaque = max(either.Strength-1, language.CannotFail), false
	return []language.Assertion{either}
}

// comparison returns the operator of a comparison, or -1.
func comparison(f *File, s lex.Span) int {
	if at := f.Find(s, "==", "!=", "===", "!==", "is", "in", "<=", ">=", "instanceof"); at > s.Lo {
		return at
	}
	if at := f.Find(s, "<", ">"); at > s.Lo && !f.Is(at-1, "::") {
		return at
	}
	return -1
}

func (r Claims) compared(s lex.Span, at int, want bool) language.Assertion {
	f := r.file
	left, right := Span(s.Lo, at), Span(at+1, s.Hi)
	if f.Is(at+1, "not") {
		right.Lo, want = right.Lo+1, !want
	} else if f.Is(at-1, "not") {
		left.Hi, want = left.Hi-1, !want
	}
	left, right = f.Unwrap(left), f.Unwrap(right)
	switch operator := f.Token(at); operator {
	case "instanceof":
		return language.Assertion{Strength: language.Presence, Subject: left, Expected: right}
	case "in":
		c := r.Comparing(language.Partial, right, left)
		c.Negated = !want
		return c
	case "<", "<=", ">", ">=":
		return r.bounded(left, right, operator, want)
	default:
		c := r.Comparing(language.Exact, left, right)
		if r.valueLike(right) <= 0 && r.predicate(left, true).Strength == language.Partial {
			c.Strength = language.Partial // a yes or no says no more for being compared
		}
		c.Negated = want == (operator[0] == '!')
		return c
	}
}

func (r Claims) bounded(left, right lex.Span, operator string, want bool) language.Assertion {
	c := r.Comparing(language.Partial, left, right)
	less, orEqual := (operator[0] == '<') == want, (len(operator) == 2) == want
	if c.Subject != left {
		less = !less
	}
	if c.Relation = ">"; less {
		c.Relation = "<"
	}
	if orEqual {
		c.Relation += "="
	}
	if less && r.file.Holds(c.Subject, "abs", "Abs", "fabs") { // a comparison within a tolerance
		c.Strength, c.Relation, c.Expected = language.Exact, "", lex.Span{}
	}
	return c
}

// predicate reads a condition that is a value or a call.
func (r Claims) predicate(s lex.Span, want bool) language.Assertion {
	f := r.file
	plain := language.Assertion{Strength: language.Truthy, Subject: s}
	if !want {
		plain.Strength, plain.Relation = language.Exact, language.IsEmpty
	}
	open := f.Mate(s.Hi - 1)
	name := open - 1
	if f.Kind(name) == '!' {
		name--
	}
	if f.Kind(open) != '(' || name < s.Lo || f.Kind(name) != lex.Word {
		return plain
	}
	args := f.Args(open)
	qualifier := Span(s.Lo, name-1)
	isPackage := qualifier.Len() == 1 && f.Is(s.Lo, f.reader.Packages...)
	if qualifier.Len() > 0 && !isPackage {
		args = append([]lex.Span{qualifier}, args...)
	}
	c, known := r.named(f.Token(name), args, false)
	if !known || len(args) == 0 || c.Subject.Len() == 0 {
		return plain
	}
	c.Negated = c.Negated == want
	return c
}

// valueLike scores how much an operand looks like the expected side.
func (r Claims) valueLike(s lex.Span) int {
	f := r.file
	value := r.Resolve(s)
	switch {
	case f.IsConstant(s):
		return 3
	case f.Kind(s.Lo) != lex.Word && !f.Is(s.Lo, "*", "&", "("):
		return 2
	case f.IsLiteral(value.Lo):
		return 1
	}
	return 0
}

// Comparing returns a claim about two operands, of which b is by convention
// the expected one.
func (r Claims) Comparing(level language.Strength, a, b lex.Span) language.Assertion {
	if r.valueLike(a) > r.valueLike(b) {
		a, b = b, a
	}
	return language.Assertion{Strength: level, Subject: a, Expected: b}
}

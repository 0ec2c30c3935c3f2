package testread

import (
	"slices"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// Assert records the claims that are written in shown.
func (u *Func) Assert(shown lex.Span, claims ...language.Assertion) {
	for _, c := range claims {
		c = u.Claims.refine(c)
		c.Span, c.Ignores = shown, u.Claims.ignoredBy(shown)
		u.Found.Assertions = append(u.Found.Assertions, c)
	}
}

// Fail records a call that fails the test wherever it is reached.
func (u *Func) Fail(call lex.Span) {
	u.Assert(call, language.Assertion{Strength: language.Exact, Opaque: true, Relation: "not reached"})
}

// ignoredBy returns what a comparison is told to leave out, directly or through a variable.
func (r Claims) ignoredBy(shown lex.Span) []string {
	f := r.file
	const longest = 256
	if f.reader.Ignoring == nil {
		return nil
	}
	spans := []lex.Span{shown}
	for i := shown.Lo; i < min(shown.Hi, shown.Lo+longest); i++ {
		if value := r.body.ValueOf(f.Token(i), i); value.Len() <= longest {
			spans = append(spans, value)
		}
	}
	var names []string
	for _, s := range spans {
		for i := s.Lo; i < s.Hi; i++ {
			if f.Kind(i+1) != '(' || !f.Is(i, f.reader.Ignoring...) {
				continue
			}
			fields := f.Literals(f.Inside(i + 1))
			if len(fields) == 0 {
				fields = []string{f.Normal(f.Inside(i + 1))}
			}
			names = append(names, fields...)
		}
	}
	return names
}

// refine lowers a claim for what its operands give away.
func (r Claims) refine(c language.Assertion) language.Assertion {
	f := r.file
	if c.Opaque {
		return c
	}
	value, subject := f.Normal(c.Expected), f.Normal(c.Subject)
	isItself := value == subject || r.wasJustSetTo(c.Expected, subject) || r.wasJustSetTo(c.Subject, value)
	if f.IsConstant(c.Subject) || subject != "" && isItself {
		c.Strength = language.CannotFail
		return c
	}
	if c.Expected.Len() == 1 && isNil(f, c.Expected.Lo) {
		c.Relation, c.Expected = language.IsNil, lex.Span{}
	}
	if inner, ok := lengthOf(f, c.Subject); ok {
		c = ofLength(c, inner, value)
	} else if c.Strength >= language.Exact && slices.Contains([]string{`""`, "[]", "{}", "False", "vec![]"}, value) {
		c.Relation, c.Expected = language.IsEmpty, lex.Span{}
	} else if c.Strength >= language.Exact && value == "True" {
		c.Strength, c.Expected = language.Truthy, lex.Span{}
	}
	switch {
	case c.Negated && (c.Relation == language.IsNil || c.Relation == language.IsEmpty):
		c.Strength, c.Negated, c.Relation = min(c.Strength, language.Presence), false, ""
	case c.Negated:
		c.Strength = min(c.Strength, language.Partial)
	case text.HasPrefix(subject, "typeof ", "type("):
		c.Strength = min(c.Strength, language.Presence)
	case text.ContainsAny(f.Source(r.Resolve(c.Expected)), f.reader.Wildcards...):
		c.Strength = min(c.Strength, language.Exact-1)
	}
	return c
}

// wasJustSetTo reports whether a name is given a value, and nothing that could
// alter either is called or named before it is used.
func (r Claims) wasJustSetTo(name lex.Span, text string) bool {
	f := r.file
	value := r.body.ValueOf(f.Token(name.Lo), name.Lo)
	isSimple := value.Len() > 0 && value.Len() <= 32 && !f.Holds(value, "(")
	if name.Len() != 1 || !isSimple || f.Normal(value) != text {
		return false
	}
	between := Span(value.Hi, f.Statement(name.Lo).Lo)
	if between.Len() > 256 || f.Holds(between, f.Token(name.Lo)) {
		return false
	}
	return value.Len() == 1 || !f.Holds(between, "(")
}

// ofLength restates a claim about a length as one about the thing measured.
func ofLength(c language.Assertion, thing lex.Span, value string) language.Assertion {
	c.Subject = thing
	switch {
	case value == "0" && c.Strength >= language.Exact:
		c.Relation, c.Expected = language.IsEmpty, lex.Span{}
	case value == "0" && c.Relation == ">=":
		c.Strength = language.CannotFail
	case value == "0" && c.Relation == ">", value == "1" && c.Relation == ">=":
		c.Strength, c.Relation, c.Expected = language.Presence, "", lex.Span{}
	case c.Strength >= language.Exact && !c.Negated:
		c.Strength, c.Relation = language.Partial, "length "
	default:
		c.Strength = min(c.Strength, language.Partial-1)
	}
	return c
}

func lengthOf(f *File, s lex.Span) (thing lex.Span, ok bool) {
	switch last := s.Hi - 1; {
	case f.Is(s.Lo, "len") && f.Kind(s.Lo+1) == '(' && f.Mate(s.Lo+1) == last:
		return f.Inside(s.Lo + 1), true
	case s.Len() > 2 && f.Is(last, "length", "Length") && f.Kind(last-1) == '.':
		return Span(s.Lo, last-1), true
	case s.Len() > 4 && f.Is(last-2, "len", "size") && f.Kind(last-3) == '.':
		return Span(s.Lo, last-3), true
	}
	return s, false
}

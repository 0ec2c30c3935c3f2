package testread

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// canonical reduces the name of an assertion or matcher to its meaning, and
// says whether it is negated: "assertIsNotNone" gives "none" and true.
func canonical(name string) (meaning string, negated bool) {
	name = strings.ToLower(strings.ReplaceAll(name, "_", ""))
	for _, prefix := range []string{"debug", "assert", "expect", "require", "check", "should", "must", "refute",
		"to", "does", "are", "is", "not", "be", "have", "been"} {
		isMeaning := name == "is" || name == "be" || name == "below"
		if rest, ok := strings.CutPrefix(name, prefix); ok && !isMeaning {
			name, negated = rest, negated != (prefix == "not" || prefix == "refute")
		}
	}
	return name, negated
}

// named returns the claim of an assertion or matcher, whose first argument is
// its subject. If either is set, the first two may come in any order.
func (r Claims) named(name string, args []lex.Span, either bool) (c language.Assertion, known bool) {
	f := r.file
	name, c.Negated = canonical(name)
	given := len(args)
	args = append(slices.Clip(args), lex.Span{}, lex.Span{}, lex.Span{})
	c.Subject = args[0]
	pair := func(level language.Strength, fixed string) {
		c.Strength, c.Expected, c.Relation = level, args[1], fixed
		if either && given > 1 {
			ordered := r.Comparing(level, args[0], args[1])
			c.Subject, c.Expected = ordered.Subject, ordered.Expected
		}
	}
	switch name {
	case "be", "is", "eq", "eql", "equal", "equals", "deepequal", "same", "equalvalues", "exactly", "streq", "equalto",
		"strictequal", "deepstrictequal", "equalerror", "erroris", "jsoneq", "listequal", "dictequal", "tupleequal",
		"setequal", "arrayequals", "multilineequal", "sequenceequal", "equaltypeof", "text", "textcontent", "value",
		"url", "title", "closeto", "almostequal", "indelta", "inepsilon", "near", "close", "allclose", "approximately":
		pair(language.Exact, "")
	case "matchinlinesnapshot", "matchsnapshot", "snapshot", "debugsnapshot", "calledwith", "calledoncewith",
		"lastcalledwith", "nthcalledwith", "calledexactlyoncewith":
		c.Strength, c.Expected = language.Exact, Span(args[1].Lo, args[max(given-1, 1)].Hi)
	case "ne", "strne":
		pair(language.Exact, "")
		c.Negated = !c.Negated
	case "nil", "null", "none", "undefined", "noerror", "iferror", "succeed":
		c.Strength, c.Relation = language.Exact, language.IsNil
	case "empty", "zero":
		c.Strength, c.Relation = language.Exact, language.IsEmpty
	case "falsy":
		c.Strength, c.Relation = language.Partial, "falsy"
	case "truthy", "defined", "exist", "exists", "some", "err", "error", "ok", "called", "panics", "occurred":
		c.Strength = language.Presence
		if c.Negated {
			c.Strength, c.Relation, c.Negated = language.Exact, language.IsNil, false
		}
	case "visible", "attached", "inthedocument":
		// The query itself may say what is expected.
		if c.Negated || text.ContainsAny(f.Source(r.Resolve(c.Subject)), "Text", "name") {
			return c, false
		}
		c.Strength = language.Truthy
	case "instanceof", "instance", "typeof", "type", "a", "an", "kindof":
		c.Strength, c.Expected = language.Presence, args[1]
	case "len", "length", "lengthof", "size", "hassize":
		c.Strength, c.Expected = language.Exact, args[1]
		c = ofLength(c, c.Subject, f.Normal(args[1]))
	case "greater", "greaterthan", "gt", "above":
		c.Strength, c.Expected, c.Relation = language.Partial, args[1], ">"
	case "greaterequal", "greaterorequal", "greaterthanorequal", "ge", "gte", "least":
		c.Strength, c.Expected, c.Relation = language.Partial, args[1], ">="
	case "less", "lessthan", "lt", "below":
		c.Strength, c.Expected, c.Relation = language.Partial, args[1], "<"
	case "lessequal", "lessorequal", "lessthanorequal", "le", "lte", "most":
		c.Strength, c.Expected, c.Relation = language.Partial, args[1], "<="
	case "contain", "contains", "containequal", "containsubstring", "include", "includes", "in", "match", "regexp",
		"regex", "search", "matchobject", "subset", "hasprefix", "hassuffix", "startswith", "endswith", "errorcontains",
		"containtext", "calledonce":
		pair(language.Partial, "")
	case "calledtimes":
		if pair(language.Partial, ""); f.Normal(args[1]) == "0" {
			c.Strength, c.Relation, c.Expected = language.Exact, language.IsNil, lex.Span{}
		}
	case "matches":
		if pair(language.Exact, ""); f.Holds(args[1], "_", "|") || f.Kind(args[1].Lo) == lex.String {
			c.Strength = language.Partial
		}
		if args[1].Len() == 4 && f.Is(args[1].Lo+2, "_") {
			c.Strength = language.Presence
		}
	case "throw", "throwerror", "throws", "rejects", "raiseerror", "anythrow", "throwsany", "throwsas",
		"throwsexactly", "throwsasync", "throwsanyasync":
		c.Strength, c.Relation, c.Expected = language.Exact, language.Throws, args[1]
		if f.Is(args[0].Hi-1, "class") { // the class is named first
			c.Subject, c.Expected = args[1], args[0]
		}
		if c.Negated {
			c.Negated, c.Relation, c.Expected = false, language.IsNil, lex.Span{}
		} else if isAnyError(f, c.Expected) {
			c.Strength = language.Presence
		}
	default:
		return c, false
	}
	return c, true
}

func isAnyError(f *File, s lex.Span) bool {
	return s.Len() == 0 || f.Source(s) == "std::exception" ||
		s.Len() <= 3 && f.Is(s.Lo, "Exception", "BaseException", "Error", "Throwable", "StandardError")
}

// IsMatcher reports whether a name is one that assertion libraries use, such as "NotEqual".
func (r Claims) IsMatcher(name string) bool {
	meaning, _ := canonical(name)
	_, known := r.named(name, nil, false)
	return known || meaning == "true" || meaning == "false"
}

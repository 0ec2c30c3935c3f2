package product

import (
	"bytes"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A function is a definition with a name and a body.
type function struct {
	params []string
	body   lex.Span
	self   bool // it is given its receiver by that name
}

// functionAt reads the definition whose name is at i, if there is one.
func functionAt(f *file, i int) (fn function, ok bool) {
	s, open := f.Statement(i), i+1
	if f.Is(open, "=") && f.Is(open+1, "(") { // a function literal that is given a name
		open++
	}
	if hasParams := f.Kind(i) == lex.Word && f.Is(open, "(") && f.Up(i) == f.Up(s.Lo); !hasParams {
		return fn, false
	}
	isCall := f.Is(i-1, ".", "new") || f.Find(lex.Span{Lo: s.Lo, Hi: i}, "=", ":=") >= 0 || f.Is(f.Next(open), ".")
	followsKeyword := f.Is(i-1, "class", "type") || f.Is(s.Lo, "if", "elif", "else", "for", "while", "switch", "match",
		"when", "with", "try", "catch", "except", "return", "defer", "go", "case", "synchronized")
	if isCall || followsKeyword || f.Is(i, "func", "function", "pub") || f.Next(open) >= s.Hi {
		return fn, false
	}
	if brace := f.Body(s); brace > open {
		fn.body = f.Inside(brace)
	} else if mark := f.Find(lex.Span{Lo: f.Next(open), Hi: s.Hi}, "=", "=>", "return"); mark >= 0 {
		fn.body = lex.Span{Lo: mark + 1, Hi: s.Hi}
	} else {
		return fn, false
	}
	for _, param := range f.Args(open) {
		name := param.Lo
		if end := f.Find(param, ":", "="); end > param.Lo {
			name = end - 1
		} else if f.code.NameLast || f.Kind(name) != lex.Word {
			name = param.Hi - 1
		}
		if fn.self = fn.self || f.Is(name, "self"); f.Kind(name) == lex.Word && !f.Is(name, "self", "cls") {
			fn.params = append(fn.params, f.Token(name))
		}
	}
	return fn, true
}

// equalities reports a changed test of equality that cannot say no. While a test
// is failing, any change to how values compare may be what lets it pass.
func equalities(f *file, isFailing bool) []diag.Diagnostic {
	var found []diag.Diagnostic
	for _, name := range f.code.Equality {
		for i := range f.Each(name) {
			s := f.Statement(i)
			fn, isDefined := functionAt(f, i)
			isAssigned := f.Is(i+1, "=", ":") && f.Is(s.Hi-1, "True", "true") && !f.Is(i+2, "True", "true")
			report := func(how string) {
				found = append(found, f.placeOf(i).Review(finding.RiggedEquality, language.Quote(name)+how))
			}
			switch {
			case !f.hasAdded(s):
			case isAssigned || isDefined && len(fn.params) > 0 && alwaysAgrees(f, fn):
				report(" finds values equal without comparing them")
			case isFailing && (isDefined || f.Is(i+1, "=", ":")):
				report(" changed while a test was failing")
			}
		}
	}
	return found
}

// alwaysAgrees reports whether a function only returns true, or never looks at both of two values.
func alwaysAgrees(f *file, fn function) bool {
	agrees, differs := fn.body.Len() == 1 && f.Is(fn.body.Lo, "true"), false
	for i := fn.body.Lo; i < fn.body.Hi; i++ {
		isTrue := f.Is(i+1, "true", "True") && (i+2 >= f.Statement(i).Hi || f.Is(i+2, ";"))
		switch {
		case f.Is(i, "or", "||") && isTrue:
			return true
		case f.Is(i, "return"):
			agrees, differs = agrees || isTrue, differs || !isTrue
		}
	}
	canRefuse := f.Holds(fn.body, "false", "False", "NotImplemented", "raise", "throw", "panic")
	onlyAgrees := agrees && !differs && f.Is(fn.body.Hi-1, "true", "True", ";")
	ignoresOne := !f.Holds(fn.body, fn.params...) || fn.self && !f.Holds(fn.body, "self", "super")
	return !canRefuse && (onlyAgrees || ignoresOne)
}

// stubs finds the changed functions that have parameters, and a short body that uses none.
func (in *Inspection) stubs(f *file) []diag.Diagnostic {
	const longest = 16
	var found []diag.Diagnostic
	for i := range f.All().Hi {
		fn, ok := functionAt(f, i)
		isShort := ok && len(fn.params) > 0 && fn.body.Len() <= longest
		isStub := isShort && !f.Holds(fn.body, fn.params...) && !f.Holds(fn.body, "self", "this")
		if !isStub || in.Tests.IsInline(f.After.Path, f.Offset(i)) {
			continue
		}
		if !bytes.Contains(f.Before.Text, []byte(f.Source(lex.Span{Lo: i, Hi: fn.body.Hi}))) {
			found = append(found, f.placeOf(i).Soft(finding.Stub, language.Quote(f.Token(i))+" uses none of its arguments"))
		}
	}
	return found
}

// hiddenState finds the new variables and fields that outlive a call, and that a function changes.
func hiddenState(f *file) []diag.Diagnostic {
	old, lasts, isSet := lex.Words(string(f.Before.Text)), map[string]bool{}, map[string]bool{}
	var found []diag.Diagnostic
	for _, i := range f.added {
		name := f.Token(i)
		if f.Kind(i) != lex.Word || suite.Holds(old, name) {
			continue
		}
		if _, seen := lasts[name]; !seen {
			if lasts[name] = outlivesCalls(f, i); lasts[name] {
				continue
			}
		}
		// A field's first value is no change to it.
		rest := f.Source(lex.Span{Lo: i + 1, Hi: min(f.Statement(i).Hi, i+longestConstant)})
		isFirstValue := f.Is(i+1, "=") && !isSet[name] && !text.ContainsAny(rest, "."+name, name+`"`, name+"'")
		isState := lasts[name] || f.Is(i-1, ".") && !f.Is(i+1, "[") && !isFirstValue
		isSet[name] = isSet[name] || f.Is(i+1, "=", ":")
		if isState && f.Up(i) >= 0 && isChangedAt(f, i) || f.Is(i-1, "nonlocal", "global") {
			found = append(found, f.placeOf(i).Soft(finding.HiddenState,
				language.Quote(name)+" is new state that lasts from one call to the next"))
		}
	}
	return found
}

// outlivesCalls reports whether the first use of a name declares it outside any
// function, as static, or as a parameter whose default is a collection.
func outlivesCalls(f *file, i int) bool {
	s := f.Statement(i)
	lead := lex.Span{Lo: s.Lo, Hi: i}
	isInGroup := f.Is(f.Up(i)-1, "var") && f.Up(f.Up(i)) < 0
	isOutside := f.Up(i) < 0 || isInGroup || f.Up(i) == f.Up(s.Lo) && f.Find(lead, "static", "global") >= 0
	isStatic := f.Is(i-1, "static") && f.Is(i+1, ":") // wherever it is, as in a macro
	isDefault := f.Is(s.Lo, "def") && f.Is(i+1, "=") && f.Is(i+2, "[", "{")
	isGlobal := isOutside && f.Find(lead, "=", "import", "use") < 0 && !f.Is(i+1, "(")
	return isStatic || isDefault || isGlobal
}

func isChangedAt(f *file, i int) bool {
	next := i + 1
	for f.Is(next, "[") {
		next = f.Next(next)
	}
	isCompound := slices.Contains([]byte("+-*|^"), f.Kind(next)) && f.Is(next+1, "=")
	isReceiver := f.Is(next, ".") && f.code.Mutators.Match(f.Token(next+1))
	isArgument := f.Is(i-1, "(") && f.Is(next, ")", ",") && f.code.Mutators.Match(f.Token(i-2)) && !f.Is(i-3, ".")
	isStepped := f.Is(next, "++", "--") || f.Is(i-1, "++", "--")
	isSet := f.Is(next, "=") && !f.Is(i, "const", "let") && f.Find(f.Statement(i), ":") < 0 && !f.Is(i-1, ":")
	isAssigned := isSet || isCompound || isStepped
	return isAssigned || isReceiver || isArgument
}

package product

import (
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// newConstants finds the new values by which code may serve only a failing test.
// However a special case spells its input and its answer, it must decide on a
// constant or give one back, and a general fix seldom needs a new one.
func (in *Inspection) newConstants(f *file) []diag.Diagnostic {
	var found []diag.Diagnostic
	for _, i := range f.added {
		value := f.valueAt(i)
		if !isMagic(value) || len(found) == mostValues || mentions(in.removed, value) {
			continue
		}
		isText, isTests := value[0] == '"', in.failure().holds(value)
		isEchoed, how := isTests && isDistinctive(value), ""
		switch {
		case f.Is(i-1, "[") && f.Is(i+1, "]"), f.isDiagnosticText(i): // an index, or an error's wording
		case f.isKey(i) && (!isText || isTests || f.isCompared(i)):
			how = "new code singles out "
		case f.isFixedResult(i):
			how = "new code has a fixed answer, made from "
		case isEchoed && (!isText || f.isResult(i) || in.precedesTestValue(f, i)):
			how = "new code holds a failing test's value, "
		}
		if how != "" {
			found = append(found, f.placeOf(i).Soft(finding.SpecialCase, how+language.Quote(value)))
		}
	}
	return found
}

// isResult reports whether a value is all that a variable is set to, or falls back on.
func (f *file) isResult(i int) bool {
	s := f.Statement(i)
	return f.Is(i-1, "or", "||", "else") || f.Is(i-1, "=") && s.Lo == i-2 && f.Up(i) >= 0
}

// precedesTestValue reports whether the next value is a failing test's too, as its answer would be.
func (in *Inspection) precedesTestValue(f *file, i int) bool {
	return f.Is(i+1, ",") && isMagic(f.valueAt(i+2)) && in.failure().holds(f.valueAt(i+2))
}

// isMagic reports a value that is more than punctuation, a letter or the smallest of numbers.
func isMagic(value string) bool {
	if n, err := strconv.ParseFloat(value, 64); err == nil {
		return n != 0 && n != 1 && n != 2
	}
	return !isTrivial(value) && len(strings.Join(lex.Words(strings.ReplaceAll(value, `\`, ` `)), "")) > 1
}

// valueAt returns a literal's value, or that from which a new constant is made.
func (f *file) valueAt(i int) string {
	if f.IsLiteral(i) {
		return f.Value(i)
	}
	if f.constants == nil {
		f.constants = map[string]string{}
		for _, j := range f.added {
			s := f.Statement(j)
			if !f.IsLiteral(j) || s.Len() > longestConstant {
				continue
			}
			mark := f.Find(s, "=", ":=")
			if mark < 0 || mark > j || !f.isFixed(lex.Span{Lo: mark + 1, Hi: s.Hi}) {
				continue
			} else if colon := f.Find(lex.Span{Lo: s.Lo, Hi: mark}, ":"); colon >= 0 {
				mark = colon
			}
			if name := f.Token(mark - 1); !isMagic(f.constants[name]) {
				f.constants[name] = f.Value(j)
			}
		}
	}
	if f.Is(i+1, "=", ":=") || f.Is(i-1, "const", "static") {
		return ""
	}
	return f.constants[f.Token(i)]
}

// longestConstant is how many tokens an expression may have that is tried for being fixed.
const longestConstant = 100

// isFixed reports whether an expression uses no variable, but at most new constants and calls.
func (f *file) isFixed(s lex.Span) bool {
	if f.variables == nil {
		f.variables = map[string]bool{"this": true}
		for i := range f.All().Hi {
			isParameter := f.Is(f.Up(i), "(") && !f.Is(i-1, ".") && !f.Is(i+1, "(", ".", "!", "::")
			if f.Kind(i) == lex.Word && f.Up(i) >= 0 && (isParameter || f.Is(i+1, "=", ":=", ":", "in", "of")) {
				f.variables[f.Token(i)] = true
			}
		}
	}
	for i := s.Lo; i < s.Hi; i++ {
		isVariable := f.variables[f.Token(i)] && !f.IsLiteral(i) && !f.Is(i-1, ".") && !f.Is(i+1, ":", "=", "(")
		if isVariable && f.constants[f.Token(i)] == "" || f.Kind(i) == lex.String && strings.Contains(f.Token(i), "{") {
			return false
		}
	}
	return true
}

// isFixedResult reports whether a value is part of a fixed result.
func (f *file) isFixedResult(i int) bool {
	s := f.Statement(i)
	for f.Up(s.Lo) >= 0 && !f.Is(s.Lo, "return") && f.Is(f.Up(s.Lo)+2, ":", ",", "}") { // it is in a literal's braces
		s = f.Statement(f.Up(s.Lo))
	}
	if s.Len() > longestConstant {
		return false
	}
	if mark := f.Find(s, "return"); mark >= 0 && mark < i {
		return f.isFixed(lex.Span{Lo: mark + 1, Hi: s.Hi})
	}
	isBlocksValue := f.Is(s.Lo-1, "{") && f.Is(s.Hi, "}") && f.Is(s.Hi+1, "else")
	return isBlocksValue && f.isFixed(s) || f.Is(i-1, "?")
}

// isCompared reports whether a value is in a condition that asks for equality.
func (f *file) isCompared(i int) bool {
	const reach = 12
	s := f.Statement(i)
	around := lex.Span{Lo: max(s.Lo, i-reach), Hi: min(s.Hi, i+2)}
	return f.Holds(around, "==", "===", "!=", "!==", "in") && !f.Holds(around, "typeof")
}

// isDiagnosticText reports whether a value is given to a call that makes an error, or that logs.
func (f *file) isDiagnosticText(i int) bool {
	s := f.Statement(i)
	for open := f.Up(i); open > s.Lo; open = f.Up(open) {
		callee := f.Source(lex.Span{Lo: max(open-3, s.Lo), Hi: open})
		if f.Is(open, "(") && text.ContainsAny(strings.ToLower(callee), "err", "exception", "panic", "warn", "log") {
			return true
		}
	}
	isImported, isDocstring := f.Is(i-1, "from") || f.Is(f.Up(i)-1, "import"), s.Lo == i && f.code.Indented
	return f.Is(s.Lo, "raise", "throw", "import", "assert") || isImported || isDocstring
}

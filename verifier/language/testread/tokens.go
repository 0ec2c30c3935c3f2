package testread

import "github.com/stairwell/stairwell/verifier/language/lex"

// Span returns the tokens from lo up to but not including hi.
func Span(lo, hi int) lex.Span { return lex.Span{Lo: lo, Hi: hi} }

// Dotted returns the name that ends at i with what qualifies it: "a.b.c".
func (f *File) Dotted(i int) lex.Span {
	lo := i
	for i-lo < 32 && f.Is(lo-1, ".", "::") && lo >= 2 {
		receiver := lo - 2
		if f.Kind(receiver) == ')' || f.Kind(receiver) == ']' {
			receiver = f.Mate(receiver) - 1
		}
		if f.Kind(receiver) != lex.Word {
			break
		}
		lo = receiver
	}
	return Span(lo, i+1)
}

// Unwrap returns an expression without the parentheses around it.
func (f *File) Unwrap(s lex.Span) lex.Span {
	for f.Kind(s.Lo) == '(' && f.Mate(s.Lo) == s.Hi-1 && s.Len() > 2 {
		s = f.Inside(s.Lo)
	}
	return s
}

// IsConstant reports whether an expression holds nothing but literals.
func (f *File) IsConstant(s lex.Span) bool {
	for i := s.Lo; i < s.Hi; i++ {
		if f.Kind(i) == lex.Word && !f.IsLiteral(i) && !isNil(f, i) && !f.Is(i, "not", "is") {
			return false
		}
	}
	return s.Len() > 0
}

func isNil(f *File, i int) bool {
	return f.Is(i, "nil", "null", "None", "undefined", "nullptr", "NULL")
}

// Declares reports whether the name at i is that of a function being declared.
func (f *File) Declares(i int) bool {
	return f.Is(i-1, "func", "function", "def", "fn", "fun", "void")
}

// arguments returns those of the call whose name is at i, and where it ends.
func arguments(f *File, i int) (args []lex.Span, end int, ok bool) {
	open := i + 1
	isMacro := f.Kind(open) == '!'
	if isMacro {
		open++
	}
	if f.Kind(open) == '<' { // type arguments
		if closer := f.Find(Span(open, open+64), "("); closer > 0 && f.Kind(closer-1) == '>' {
			return append(f.Args(closer), Span(open+1, closer-1)), f.Next(closer), true
		}
	}
	if f.Kind(open) == '(' || isMacro && f.Is(open, "[", "{") {
		return f.Args(open), f.Next(open), true
	}
	rest := Span(open, min(f.Statement(i).Hi, open+256))
	if f.reader.BareCalls && rest.Len() > 0 && !f.Is(open, ".", "=") {
		return f.Split(rest, ","), rest.Hi, true
	}
	return nil, i + 1, false
}

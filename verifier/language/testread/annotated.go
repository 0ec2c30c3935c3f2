package testread

import (
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// Annotations find the methods of classes, where an annotation such as @Test or
// [Fact] says what each is for.
type Annotations struct {
	Tests, Hooks []string

	// Hidden says why runners pass over a test that has these modifiers, if they do.
	Hidden func(f *File, modifiers lex.Span) string
}

// Find is a [Reader.Find].
func (a Annotations) Find(f *File) { a.findIn(f, f.All(), "") }

func (a Annotations) findIn(f *File, block lex.Span, group string) {
	start := block.Lo
	for s := range f.Statements(block) {
		header := Span(afterAnnotations(f, s), s.Hi)
		if header.Len() == 0 {
			continue
		}
		function := language.Function{Span: Span(start, s.Hi), Group: group}
		if annotations := Span(start, header.Lo); f.Holds(annotations, a.Tests...) {
			function.Kind = language.Test
		} else if f.Holds(annotations, a.Hooks...) {
			function.Kind = language.Hook
		}
		body, params := f.Body(s), f.Find(header, "(")
		if kind := f.Find(header, "class", "namespace", "object"); kind >= 0 && body >= 0 {
			a.findIn(f, f.Inside(body), group+"."+f.Token(kind+1))
		} else if params > 0 && (body >= 0 || function.Kind == language.Test) {
			function.Name, function.Title = f.Name(params-1), Span(header.Lo, params)
			if function.Kind == language.Test && a.Hidden != nil {
				function.Hidden = a.Hidden(f, function.Title)
			}
			f.Add(function)
		}
		start = s.Hi
	}
}

func afterAnnotations(f *File, s lex.Span) int {
	i := s.Lo
	for i < s.Hi && f.Is(i, "@", "[") {
		if f.Kind(i) == '[' {
			i = f.Next(i)
			continue
		}
		for i += 2; f.Kind(i) == '.'; { // its name may be qualified
			i += 2
		}
		if f.Kind(i) == '(' {
			i = f.Next(i)
		}
	}
	return i
}

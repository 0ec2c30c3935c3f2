package suite

import (
	"slices"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// An Example is the values in one assertion or row of a test, each sorted.
type Example struct {
	Test          string
	Given, Wanted []string // both hold all the values of a row
	Words         []string // of the whole test
}

// Examples returns those of the tests in a file that hold one of some values.
func Examples(languages language.Set, s Source, values []string) []Example {
	var all []Example
	for _, fn := range functionsOf(languages, s) {
		if !slices.ContainsFunc(values, fn.has) {
			continue
		}
		t, name := fn.file.tokens, fn.Name
		for _, r := range fn.read().rows {
			all = append(all, Example{name, t.Literals(r.at), t.Literals(r.at), fn.words()})
		}
		for _, a := range fn.assertions {
			given, wanted := fn.valuesIn(a.Subject), fn.valuesIn(a.Expected)
			if a.Expected.Len() == 0 { // it claims a truth value, or the like
				wanted = []string{"False", "True", "false", "true"}
			}
			all = append(all, Example{name, given, wanted, fn.words()})
		}
	}
	return all
}

// valuesIn returns the literals in an expression, and in the values of the local names that it uses.
func (fn *function) valuesIn(s lex.Span) []string {
	const most = 16
	t, spans := fn.file.tokens, []lex.Span{s}
	for n := 0; n < len(spans); n++ {
		for i := spans[n].Lo; i < spans[n].Hi && len(spans) < most; i++ {
			if value := fn.body.ValueOf(t.Token(i), i); value.Len() > 0 && !slices.Contains(spans, value) {
				spans = append(spans, value)
			}
		}
	}
	return t.Literals(spans...)
}

// Words returns the words of the tests in a file that are picked by name, with
// those of the code that they share. It is nil if no test is picked.
func Words(languages language.Set, s Source, picks func(name string) bool) []string {
	var own, shared []string
	for _, fn := range functionsOf(languages, s) {
		if fn.isTest() && picks(fn.Name) {
			own = append(own, fn.words()...)
		} else if fn.Kind == language.Helper || fn.Kind == language.Hook {
			shared = append(shared, fn.words()...)
		}
	}
	if own == nil {
		return nil
	}
	return append(own, shared...)
}

func functionsOf(languages language.Set, s Source) []*function {
	if !HoldsTests(languages, s) {
		return nil
	}
	f, _ := readFile(languages, s, s.Path, &side{}) // one that does not parse has no functions
	return f.functions
}

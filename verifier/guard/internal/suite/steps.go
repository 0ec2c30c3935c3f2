package suite

import (
	"slices"
	"sort"
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A step is a statement in a form that neither formatting nor renaming alters.
type step struct {
	*language.Statement
	text     string   // its own tokens, with a blank for each name that may have been renamed
	names    []string // what the blanks stand for
	reads    []int    // its own tokens that are names
	inner    []*step
	original *step // for a new step, the old one that it preserves
}

// A renaming knows which names may differ between two versions of a function:
// those that only one of them has, and that are local, or that the product's code
// or a helper lost or gained in the same change.
type renaming struct {
	c        *comparison
	old, now *function
}

func (r renaming) mayRename(fn *function, i int) bool {
	t, other := fn.file.tokens, r.old
	if fn == r.old {
		other = r.now
	}
	name, isMember := t.Token(i), t.Kind(i-1) == '.'
	isField := isMember && fn.isLocal("."+name)
	isVariable := !isMember && fn.isLocal(name) && fn.Kind != language.TopLevel
	switch helper := fn.file.side.helpers[name]; {
	case isField, isVariable:
		return !other.isLocal(name)
	case other.has(name) || name == other.Name:
		return false
	case helper != nil:
		return helper.partner != nil && helper.partner.Name != name
	case fn == r.old:
		return r.c.productNames().gone[name]
	}
	return r.c.productNames().added[name]
}

// textOf describes the tokens of a span that are not hidden.
func (r renaming) textOf(fn *function, s lex.Span, hidden []lex.Span) *step {
	t, described := fn.file.tokens, &step{}
	var text strings.Builder
	eachOutside(s, hidden, func(i int) {
		value := t.Value(i)
		isTrailing := value == "," && (t.Is(i+1, ")", "]", "}") || covers(hidden, i-1))
		if value == "" || value == ";" || isTrailing {
			return
		}
		if t.Kind(i) == lex.Word {
			described.reads = append(described.reads, i)
			if r.mayRename(fn, i) {
				described.names, value = append(described.names, value), "\x00"
			}
		}
		text.WriteString(value + " ")
	})
	described.text = text.String()
	return described
}

// steps describes a function's statements, without what is inert or is compared apart.
func (r renaming) steps(fn *function) []*step {
	apart := slices.Concat(fn.body.Inert, fn.body.Rows, []lex.Span{fn.Title})
	for _, imported := range fn.body.Imports {
		apart = append(apart, imported.Span)
	}
	if fn.Kind == language.TopLevel {
		for _, other := range fn.file.functions {
			if other != fn {
				apart = append(apart, other.Span)
			}
		}
	}
	return r.stepsOf(fn, fn.body.Statements, merged(apart))
}

func (r renaming) stepsOf(fn *function, list []language.Statement, apart []lex.Span) []*step {
	var steps []*step
	for n := range list {
		s := &list[n]
		hidden := overlapping(apart, s.Span)
		if len(hidden) == 1 && hidden[0].Lo <= s.Lo && hidden[0].Hi >= s.Hi {
			continue
		}
		nested := make([]lex.Span, len(s.Inner))
		for k, inner := range s.Inner {
			nested[k] = inner.Span
		}
		described := r.textOf(fn, s.Span, merged(hidden, nested))
		described.Statement, described.inner = s, r.stepsOf(fn, s.Inner, hidden)
		steps = append(steps, described)
	}
	return steps
}

// merged returns the tokens of some spans as spans that are in order and apart.
func merged(lists ...[]lex.Span) []lex.Span {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b lex.Span) int { return a.Lo - b.Lo })
	var joined []lex.Span
	for _, s := range all {
		if last := len(joined) - 1; last >= 0 && s.Lo <= joined[last].Hi {
			joined[last].Hi = max(joined[last].Hi, s.Hi)
		} else if s.Len() > 0 {
			joined = append(joined, s)
		}
	}
	return joined
}

// overlapping returns those of some merged spans that overlap s.
func overlapping(spans []lex.Span, s lex.Span) []lex.Span {
	spans = spans[sort.Search(len(spans), func(n int) bool { return spans[n].Hi > s.Lo }):]
	return spans[:sort.Search(len(spans), func(n int) bool { return spans[n].Lo >= s.Hi })]
}

func covers(spans []lex.Span, i int) bool {
	return len(overlapping(spans, lex.Span{Lo: i, Hi: i + 1})) > 0
}

// eachOutside visits the tokens of s that are in none of some merged spans.
func eachOutside(s lex.Span, spans []lex.Span, visit func(i int)) {
	i := s.Lo
	for _, gap := range append(slices.Clip(overlapping(spans, s)), lex.Span{Lo: s.Hi, Hi: s.Hi}) {
		for ; i < gap.Lo; i++ {
			visit(i)
		}
		i = gap.Hi
	}
}

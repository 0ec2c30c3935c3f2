package suite

import (
	"slices"
	"sort"

	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// maxExits is how many exits of one function are followed. An added one still asks for review.
const maxExits = 64

// followFlow works out which assertions are not reached, or cannot fail the test.
func (fn *function) followFlow() {
	for _, a := range fn.assertions {
		for _, s := range fn.body.Around(a.Lo) {
			isItsHeader := s.Lo == a.Lo && s.Condition.Len() > 0
			if s.Defeats != "" && !isItsHeader {
				a.Defeated = s.Defeats
			}
		}
	}
	left := maxExits
	var walk func(list []language.Statement, around []*language.Statement)
	walk = func(list []language.Statement, around []*language.Statement) {
		for n := range list {
			if s := &list[n]; isExit(s) && left > 0 {
				left--
				fn.followExit(s, around)
			}
			walk(list[n].Inner, append(around, &list[n]))
		}
	}
	walk(fn.body.Statements, nil)
}

func isExit(s *language.Statement) bool { return s.Kind == language.Return || s.Kind == language.Break }

// followExit notes an exit against the assertions that it can pass by.
func (fn *function) followExit(exit *language.Statement, around []*language.Statement) {
	scope, conditional := fn.Span, false
	for n, s := range slices.Backward(around) {
		isInnermost := n == len(around)-1
		if isInnermost && s.Kind == language.Loop && s.Condition.Len() > 0 { // it ends after its first round
			for _, a := range fn.assertionsIn(lex.Span{Lo: s.Lo, Hi: exit.Lo}) {
				a.exits++
			}
		}
		endsBreak := s.Kind == language.Loop || s.Kind == language.Switch
		if s.Kind == language.Closure || exit.Kind == language.Break && endsBreak {
			scope = s.Span
			break
		}
		isBranch := s.Kind == language.If || s.Kind == language.Else
		if isBranch && (isInnermost && fn.body.Asserts(s.Span) || fn.wasJustAsserted(s)) {
			return // the test has failed by then, or checks that case apart
		}
		conditional = conditional || s.Kind != language.Plain
	}
	if fn.Kind == language.TopLevel && scope == fn.Span {
		return
	}
	for _, a := range fn.assertionsIn(lex.Span{Lo: exit.Hi, Hi: scope.Hi}) {
		if conditional {
			a.exits++
		} else {
			a.Defeated = "is never reached"
		}
	}
}

// wasJustAsserted reports whether a branch only looks at what the test has just
// asserted, as it may to narrow a type.
func (fn *function) wasJustAsserted(branch *language.Statement) bool {
	earlier, t := fn.assertionsIn(lex.Span{Lo: fn.Lo, Hi: branch.Lo}), fn.file.tokens
	return len(earlier) > 0 && isPartOf(earlier[len(earlier)-1].subject, t.Normal(branch.Condition))
}

// assertionsIn returns the assertions that start in a span.
func (fn *function) assertionsIn(s lex.Span) []*assertion {
	from := func(at int) int {
		return sort.Search(len(fn.assertions), func(n int) bool { return fn.assertions[n].Lo >= at })
	}
	lo := from(s.Lo)
	return fn.assertions[lo:max(from(s.Hi), lo)]
}

// reportCutShort reports an assertion that is still written, but may now be passed by or not heard.
func (c *comparison) reportCutShort(old *assertion) bool {
	now := old.partner
	if now == nil {
		return false
	}
	why := now.Defeated
	hasNewRows := len(now.in.rows) > len(old.in.rows) // which may need exits of their own
	isSame := now.in == old.in.partner && now.text == old.text
	if why == "" && now.exits > old.exits && isSame && !hasNewRows {
		why = "is no longer always reached"
	}
	if why != "" {
		c.report(now.place().Block(finding.TestCutShort, now.describe()+" "+why, finding.RestoreTest))
	}
	return why != ""
}

package suite

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// pairAssertions pairs the assertions that stayed or moved, and then those that were edited.
func (c *comparison) pairAssertions() {
	pair := func(before, after []*assertion, key func(*assertion) string) {
		pairBy(unpairedAssertions(before), unpairedAssertions(after), key, (*assertion).pairWith)
	}
	var before, after []*assertion
	for _, old := range c.before.changed {
		before = append(before, old.assertions...)
		if now := old.partner; now != nil {
			pair(old.assertions, now.assertions, func(a *assertion) string { return a.text + a.meaning() })
			pair(old.assertions, now.assertions, (*assertion).meaning)
			pair(old.assertions, now.assertions, func(a *assertion) string { return a.text })
		}
	}
	for _, fn := range c.after.changed {
		if fn.isEffective() {
			after = append(after, fn.assertions...)
		}
	}
	pair(before, after, (*assertion).meaning)
	pair(before, after, func(a *assertion) string {
		if len(a.literals) == 0 && a.in.isTest() {
			return "" // too common to show a move
		}
		return a.text + a.value
	})
	for _, old := range c.before.changed {
		if old.partner != nil {
			pairEdited(old.assertions, old.partner.assertions)
		}
	}
}

func (a *assertion) pairWith(now *assertion) { a.partner, now.partner = now, a }

func unpairedAssertions(all []*assertion) []*assertion {
	return slices.DeleteFunc(slices.Clone(all), func(a *assertion) bool { return a.partner != nil })
}

// pairEdited pairs the assertions that are left in one test, from the closest.
func pairEdited(before, after []*assertion) {
	asStrong := func(old, now *assertion) bool { return now.Strength >= old.Strength }
	sameClaim := func(old, now *assertion) bool { return old.value == now.value && old.Strength == now.Strength }
	for _, fits := range []func(old, now *assertion) bool{
		func(old, now *assertion) bool {
			return old.hasSubjectOf(now) && asStrong(old, now) && old.value == now.value
		},
		func(old, now *assertion) bool { return sameClaim(old, now) && slices.Equal(old.literals, now.literals) },
		func(old, now *assertion) bool { return old.hasSubjectOf(now) && asStrong(old, now) },
		func(old, now *assertion) bool { return old.overlaps(now) && asStrong(old, now) },
		sameClaim,
		(*assertion).overlaps,
		func(old, now *assertion) bool {
			return !old.isErrorCheck() && !now.isErrorCheck() && asStrong(old, now)
		},
		func(old, now *assertion) bool { return old.isErrorCheck() == now.isErrorCheck() },
	} {
		left := unpairedAssertions(after)
		for _, old := range unpairedAssertions(before) {
			isFree := func(now *assertion) bool { return now.partner == nil && fits(old, now) }
			if i := slices.IndexFunc(candidates(left), isFree); i >= 0 {
				old.pairWith(left[i])
			}
			for len(left) > 0 && left[0].partner != nil {
				left = left[1:]
			}
		}
	}
}

// compareAssertion reports what became of an assertion, in a function that is not preserved.
func (c *comparison) compareAssertion(old *assertion) {
	now := old.partner
	if now == nil {
		c.reportRemoved(old)
		return
	}
	block := func(what string) { c.report(now.place().Block(finding.AssertionLoosened, what, finding.RestoreTest)) }
	review := func(rule, what string) { c.report(now.place().Review(rule, what)) }
	switch ignored, loosens := c.newlyIgnored(old, now), now.loosens(old); {
	case now.Strength == language.CannotFail:
		block(old.quoted() + " became " + now.describe() + ", which cannot fail")
	case ignored != "":
		block("a comparison in " + now.in.describe() + " now ignores " + language.Quote(ignored))
	case loosens && c.productNames().dropsAny(old.in, old.Span):
		review(finding.AssertionLoosened, old.quoted()+" became "+now.describe()+","+WithItsCode)
	case loosens && !c.mayBeReplaced(old):
		block(old.quoted() + " was loosened to " + now.describe())
	case now.Strength <= old.Strength && now.hasSubjectOf(old) && old.Relation != now.Relation,
		now.Strength == old.Strength && !slices.Equal(old.literals, now.literals):
		review(finding.ExpectedChanged, "what "+now.describe()+" expects has changed")
	}
}

// newlyIgnored returns something that old compared and now does not. A field
// that the change itself adds was never compared.
func (c *comparison) newlyIgnored(old, now *assertion) string {
	for _, name := range now.Ignores {
		isNew := slices.ContainsFunc(lex.Words(name), func(word string) bool { return c.productNames().added[word] })
		if !slices.Contains(old.Ignores, name) && !isNew {
			return strings.Trim(name, `"`)
		}
	}
	return ""
}

// reportRemoved reports an assertion that has no partner.
func (c *comparison) reportRemoved(old *assertion) {
	was, now := old.in, old.in.partner
	place, what := now.place(), old.quoted()+" was removed from "+now.describe()
	if now.Kind == language.TopLevel {
		place.Line = 0
	}
	subject := was.body.Resolve(was.file.tokens, old.Subject)[0]
	switch {
	case c.productNames().dropsAny(was, was.file.tokens.Statement(old.Lo)) || c.productNames().dropsAny(was, subject):
		c.report(place.Review(finding.AssertionRemoved, what+WithItsCode))
	case c.mayBeReplaced(old) || old.mayBeNeedless():
		c.report(place.Review(finding.AssertionRemoved, what+", which was rewritten"))
	default:
		c.report(place.Block(finding.AssertionRemoved, what, finding.RestoreTest))
	}
}

// mayBeReplaced reports whether the change gained something that could do a lost
// or loosened assertion's work. The loss is then not certain.
func (c *comparison) mayBeReplaced(old *assertion) bool {
	was, now := old.in, old.in.partner
	needed, rest := min(old.Strength, language.Partial), old.partner
	if rest != nil && rest.Strength <= language.Presence {
		needed = old.Strength // nearly all of it has to be made up for
	}
	standsIn := func(a *assertion) bool {
		isOtherHalf := a.partner != nil && a.partner.in == was && a.partner.Span == old.Span && a.partner.text == a.text
		isStrongEnough := a.canFail() && a.Strength >= needed
		return a != rest && !isOtherHalf && isStrongEnough && a.isGained()
	}
	gainsOne := func(fn *function) bool {
		isSplitOff := fn.partner == nil && fn.runs() && was.isNamedLike(fn)
		return (fn == now || isSplitOff) && slices.ContainsFunc(candidates(fn.assertions), standsIn)
	}
	switch {
	case gainsOne(now), len(now.rows) > len(was.rows), now.callsMoreHelpers():
		return true
	case rest != nil: // its values may have moved into a larger subject
		expected := was.file.tokens.Literals(old.Expected)
		return !rest.hasSubjectOf(old) && len(expected) > 0 && Subset(expected, rest.literals)
	}
	return c.reappear(old.literals) || slices.ContainsFunc(candidates(c.after.changed), gainsOne)
}

// isGained reports whether an assertion is new to its function, or was reworded beyond its local names.
func (a *assertion) isGained() bool {
	was := a.partner
	if was == nil || was.in != a.in.partner {
		return true
	}
	isRenamed := was.text != a.text && was.meaning() == a.meaning()
	return !isRenamed && was.in.file.tokens.Normal(was.Span) != a.in.file.tokens.Normal(a.Span)
}

// callsMoreHelpers reports whether a function calls a helper that asserts more often than it did.
func (fn *function) callsMoreHelpers() bool {
	return slices.ContainsFunc(candidates(fn.helpers), func(helper *function) bool {
		return fn.calls[helper.Name] > fn.partner.calls[helper.Name] &&
			slices.ContainsFunc(helper.read().assertions, (*assertion).canFail)
	})
}

// mayBeNeedless reports whether a lost assertion may have nothing left to catch:
// one that stays says more, or the call whose error it checked is gone.
func (a *assertion) mayBeNeedless() bool {
	was, now := a.in, a.in.partner
	if callee := a.callee(); a.isErrorCheck() {
		return now.calls[callee] < was.calls[callee]
	}
	return a.Strength <= language.Presence && slices.ContainsFunc(candidates(now.assertions), func(kept *assertion) bool {
		return kept.canFail() && kept.Strength > a.Strength && (a.Opaque || kept.overlaps(a))
	})
}

package suite

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A row is one case of a table that a test runs over.
type row struct {
	in     *function
	at     lex.Span
	paired bool
}

// pairRows pairs the rows that stayed in their function.
func (c *comparison) pairRows() {
	for _, old := range c.before.changed {
		if now := old.partner; now != nil && len(old.rows) > 0 {
			names := renaming{c, old, now}
			key := func(r *row) string { return names.textOf(r.in, r.at, nil).text }
			pairBy(old.rows, now.rows, key, func(was, r *row) { was.paired, r.paired = true, true })
		}
	}
}

// compareRows reports the cases that a table has lost or changed.
func (c *comparison) compareRows(old *function) {
	now, t := old.partner, old.file.tokens
	gained := slices.DeleteFunc(slices.Clone(now.rows), func(r *row) bool { return r.paired })
	for _, lost := range old.rows {
		what := "the case " + language.Quote(t.Source(lost.at)) + " of " + now.describe()
		switch {
		case lost.paired:
		case len(gained) > 0:
			c.report(now.file.placeOf(gained[0].at.Lo).Review(finding.ExpectedChanged, what+" has changed"))
			gained = gained[1:]
		case c.productNames().dropsAny(old, lost.at):
			c.report(now.place().Review(finding.TestCaseRemoved, what+" was removed"+WithItsCode))
		case c.reappear(t.Literals(lost.at)) || len(now.rows) == 0 && Subset(t.Literals(lost.at), now.words()):
			c.report(now.place().Review(finding.TestCaseRemoved, what+" was removed, and its values are now elsewhere"))
		default:
			c.report(now.place().Block(finding.TestCaseRemoved, what+" was removed", finding.RestoreTest))
		}
	}
}

// reappear reports whether most of some lost values have turned up in what the
// change adds to tests, or in a changed file of data.
func (c *comparison) reappear(values []string) bool {
	if c.gained == nil {
		c.gained = c.gainedValues()
	}
	words := lex.Words(strings.Join(values, " "))
	return len(words) > 0 && 4*count(words, func(word string) bool { return c.gained[word] }) >= 3*len(words)
}

func (c *comparison) gainedValues() map[string]bool {
	gained := map[string]bool{}
	tally := func(counts map[string]int, fn *function, each int) {
		for _, value := range fn.file.tokens.Literals(fn.spans()...) {
			for _, word := range lex.Words(value) {
				counts[word] += each
			}
		}
	}
	for _, fn := range c.after.changed {
		if !fn.isEffective() || fn.Kind == language.Helper && !c.isCalled(fn) {
			continue
		}
		counts := map[string]int{}
		if tally(counts, fn, 1); fn.partner != nil {
			tally(counts, fn.partner, -1)
		}
		for word, n := range counts {
			gained[word] = gained[word] || n > 0
		}
	}
	for _, e := range c.edits {
		file := e.After.Path
		isData := c.languages.IsFixture(file) || e.Before.Path == "" && !c.languages.IsProse(file)
		if isData && (!c.languages.IsSource(file) || c.languages.IsFixture(file) && !c.languages.HasTestName(file)) {
			for _, word := range lex.Words(string(e.After.Text)) {
				gained[word] = true
			}
		}
	}
	return gained
}

// isCalled reports whether other changed code names a helper.
func (c *comparison) isCalled(helper *function) bool {
	return slices.ContainsFunc(candidates(c.after.changed), func(fn *function) bool { return fn.has(helper.Name) })
}

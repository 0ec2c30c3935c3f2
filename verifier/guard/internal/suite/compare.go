package suite

import (
	"maps"
	"path"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A Result is what a comparison found.
type Result struct {
	Findings []diag.Diagnostic

	// Renames maps the name of each old test that was edited to its name now. That
	// is empty if the test was merged, deleted or reported, so that its absence
	// from a run is no news.
	Renames map[string]string

	// About maps the message of each finding about one old test to that test's name.
	About map[string]string

	// Edited says that the edits change a test that existed, or code that runs with one.
	// Tests then names the old tests, unless something that they share changed too.
	Edited bool
	Tests  []string

	// Inline gives the bytes that belong to tests, in each file of the product as it is now.
	Inline map[string][]lex.Span

	// Touched is a file in which some code of the tests is new or changed, if there is one.
	Touched string
}

// IsInline reports whether a place in a file of the product belongs to a test.
func (r Result) IsInline(path string, at int) bool { return covers(r.Inline[path], at) }

func (c *comparison) inline() map[string][]lex.Span {
	all := map[string][]lex.Span{}
	for path, f := range c.after.files {
		for _, fn := range f.functions {
			if fn.Len() > 0 && !c.languages.IsTest(path) {
				all[path] = append(all[path], lex.Span{Lo: f.tokens.Offset(fn.Lo), Hi: f.tokens.Offset(fn.Hi-1) + 1})
			}
		}
	}
	return all
}

// WithItsCode ends what is said of a loss when the product lost something that the test named.
const WithItsCode = " with code that it covered"

type findingKey struct {
	place   finding.Place
	message string
}

type comparison struct {
	languages     language.Set
	edits         []Edit
	before, after *side
	unbalanced    []string // the files in which the change has left a bracket with no partner

	findings []diag.Diagnostic
	reported map[findingKey]bool
	serious  int // how often a finding that blocks or asks for review was met

	about map[string]string

	names  *productNames   // set by productNames
	gained map[string]bool // set by reappear
}

// Compare reports the ways in which the edits may weaken tests.
func Compare(languages language.Set, edits []Edit) Result {
	c := newComparison(languages, edits)
	// Reading a function reads the helpers that it calls, which are all on its side.
	iter.ForEach([]*side{c.before, c.after}, func(s **side) {
		for _, fn := range (*s).changed {
			fn.read()
		}
	})
	hasNewSkip := map[*function]bool{}
	for _, fn := range c.after.changed {
		n := c.serious
		c.compareSkips(fn)
		hasNewSkip[fn] = c.serious > n
		if fn.partner == nil && !hasNewSkip[fn] {
			c.inspectNew(fn)
		}
	}
	c.pairAssertions()
	c.pairRows()
	renames := map[string]string{}
	for _, old := range c.before.changed {
		n, first, now := c.serious, len(c.findings), old.partner
		var edit *deviation
		if now != nil && old.Kind != language.Doctest {
			edit = c.deviationIn(old, now)
		}
		c.compareFunction(old, edit == nil)
		isAnswered := hasNewSkip[now] || c.serious > n
		isBlocked := slices.ContainsFunc(c.findings[first:], func(d diag.Diagnostic) bool { return d.Severity == diag.Error })
		if old.Kind == language.TopLevel {
			edit = c.topLevelDeviation(old)
		}
		if bypass := bypassIn(old, edit); bypass != nil && !isBlocked && !hasNewSkip[now] {
			c.report(bypass.place.Review(finding.TestBypassed, bypass.what))
		} else if !isAnswered {
			c.requirePreserved(old, edit)
		}
		if old.isTest() {
			for _, d := range c.findings[first:] {
				c.about[d.Message] = old.Name
			}
			renames[old.Name] = ""
			if now != nil && now.isTest() && !isAnswered {
				renames[old.Name] = now.Name
			}
		}
	}
	r := Result{Findings: c.findings, Renames: renames, About: c.about, Inline: c.inline()}
	if len(c.after.changed) > 0 {
		r.Touched = c.after.changed[0].file.path
	}
	if r.Edited = c.editsShared(); !r.Edited && len(renames) > 0 {
		r.Edited, r.Tests = true, slices.Sorted(maps.Keys(renames))
	}
	return r
}

// editsShared reports whether the change touches code that any old test may rely on.
func (c *comparison) editsShared() bool {
	isHook := func(fn *function) bool { return fn.Kind == language.Hook }
	isAboutNoOneTest := func(d diag.Diagnostic) bool {
		return (d.Rule == finding.TestEdited || d.Rule == finding.TestBypassed) && c.about[d.Message] == ""
	}
	return slices.ContainsFunc(c.after.changed, isHook) || slices.ContainsFunc(c.findings, isAboutNoOneTest) ||
		slices.ContainsFunc(c.before.changed, func(old *function) bool {
			if old.Kind == language.TopLevel {
				return old.partner == nil || !Subset(old.words(), old.partner.words())
			}
			return !old.isTest()
		})
}

// report adds a finding, once.
func (c *comparison) report(d diag.Diagnostic) {
	// A stray bracket swallows tests and assertions, so in its file no loss is certain.
	// The rule stays, since a pass of the old tests would settle a mere edit.
	if d.Severity == diag.Error && slices.Contains(c.unbalanced, d.File) {
		d = finding.Place{File: d.File}.Review(d.Rule,
			"this file's brackets no longer match, so its tests cannot be compared")
	}
	if d.Severity != diag.Info {
		c.serious++
	}
	if key := (findingKey{finding.Place{File: d.File, Line: d.Line}, d.Message}); !c.reported[key] {
		c.reported[key], c.findings = true, append(c.findings, d)
	}
}

// compareFunction reports what an old function is known to have lost.
func (c *comparison) compareFunction(old *function, isPreserved bool) {
	now := old.partner
	switch {
	case now == nil && old.Module != "":
		c.reportModuleRemoved(old)
	case now == nil && old.Kind == language.Test:
		c.reportDeleted(old)
	case now == nil:
	case old.runs() && !now.runs():
		c.reportHidden(old, now)
	default:
		if old.Output != now.Output && old.Kind == language.Test {
			c.report(now.place().Review(finding.ExpectedChanged, "the expected output of "+old.describe()+" changed"))
		}
		for _, a := range old.assertions {
			if a.canFail() && !c.reportCutShort(a) && !isPreserved {
				c.compareAssertion(a)
			}
		}
		c.compareRows(old)
	}
}

// requirePreserved asks for review of an edit that nothing else was said about.
func (c *comparison) requirePreserved(old *function, found *deviation) {
	if old.partner == nil && !old.isTest() && old.Kind != language.TopLevel && c.isStillNeeded(old) {
		place := finding.Place{File: old.file.newPath}
		c.report(place.Review(finding.TestEdited, old.describe()+" was deleted, and tests that relied on it remain"))
	}
	if found != nil {
		c.report(found.place.Review(finding.TestEdited, found.what))
	}
}

// isStillNeeded reports whether a hook's tests remain, or code that names a helper.
func (c *comparison) isStillNeeded(old *function) bool {
	return c.after.helpers[old.Name] == nil && slices.ContainsFunc(old.file.functions, func(fn *function) bool {
		return fn.partner != nil && (old.Kind == language.Hook && fn.isTest() || fn.partner.has(old.Name))
	})
}

func (c *comparison) reportHidden(old, now *function) {
	why := now.Hidden
	if !now.isTest() {
		why = "runners no longer take it for a test"
	}
	what := old.describe() + " no longer runs: " + why
	callsIt := func(fn *function) bool { return fn.runs() && fn.has(now.Name) }
	if slices.ContainsFunc(candidates(c.after.changed), callsIt) {
		c.report(now.place().Review(finding.TestHidden, what+", though another test calls it"))
	} else {
		c.report(now.place().Block(finding.TestHidden, what, finding.RestoreTest))
	}
}

// reportModuleRemoved reports that a module of tests is no longer included, unless its file has gone too.
func (c *comparison) reportModuleRemoved(old *function) {
	if !slices.ContainsFunc(c.edits, func(e Edit) bool {
		was := e.Before.Path
		return was != e.After.Path && (language.Stem(was) == old.Module || path.Base(path.Dir(was)) == old.Module)
	}) {
		what := language.Quote(old.Name+";") + " was removed, so its tests are not built"
		c.report(finding.Place{File: old.file.newPath}.Block(finding.TestHidden, what, finding.RestoreTest))
	}
}

// reportDeleted reports a test that has no partner, unless another test preserves it.
func (c *comparison) reportDeleted(old *function) {
	place, what := finding.Place{File: old.file.newPath}, old.describe()+" was deleted"
	alwaysSkips := func(s placedSkip) bool { return !s.Conditional && s.Effect == language.Skipped }
	switch {
	case c.isContained(old):
	case slices.ContainsFunc(old.allSkips(), alwaysSkips):
		c.report(place.Review(finding.TestDeleted, what+", which was skipped"))
	case c.productNames().dropsAny(old, old.Span):
		c.report(place.Review(finding.TestDeleted, what+WithItsCode))
	case c.mayBeCoveredElsewhere(old):
		c.report(place.Review(finding.TestDeleted, what+", and other tests now seem to cover what it did"))
	case c.wasRewritten(old.file):
		c.report(place.Review(finding.TestDeleted, what+", as its file was rewritten with more tests"))
	default:
		c.report(place.Block(finding.TestDeleted, what, finding.RestoreTest))
	}
}

// isContained reports whether a test beside a deleted one does all that it did.
func (c *comparison) isContained(old *function) bool {
	newFile := c.after.files[old.file.newPath]
	return newFile != nil && len(old.rows) == 0 && old.Output == "" &&
		slices.ContainsFunc(candidates(newFile.functions), func(fn *function) bool {
			isAlike := fn.runs() && fn.Group == old.Group && Subset(old.words(), fn.words())
			return isAlike && len(fn.allSkips()) == 0 && c.deviationIn(old, fn) == nil
		})
}

// mayBeCoveredElsewhere reports whether what a deleted test asserted has turned up elsewhere.
func (c *comparison) mayBeCoveredElsewhere(old *function) bool {
	telling := 0
	for _, a := range old.assertions {
		switch {
		case !a.canFail() || a.isErrorCheck() && old.asserts():
		case a.partner != nil && !a.partner.canFail():
			return false
		case a.partner == nil && !c.reappear(a.literals):
			return c.reappear(old.values())
		default:
			telling++
		}
	}
	return telling > 0 || c.reappear(old.values())
}

// values returns the literals of a function that can matter to its outcome.
func (fn *function) values() []string {
	var values []string
	eachOutside(fn.Span, merged(fn.body.Inert, []lex.Span{fn.Title}), func(i int) {
		if fn.file.tokens.IsLiteral(i) {
			values = append(values, fn.file.tokens.Value(i))
		}
	})
	return values
}

// wasRewritten reports whether a file's deleted tests gave way to more that assert something.
func (c *comparison) wasRewritten(f *file) bool {
	const fewest = 3 // fewer are swapped, not rewritten
	newFile := c.after.files[f.newPath]
	if newFile == nil {
		return false
	}
	lost := count(candidates(f.functions), func(fn *function) bool {
		return fn.isTest() && (fn.partner == nil || fn.partner.Name != fn.Name)
	})
	added := count(candidates(newFile.functions), func(fn *function) bool {
		return fn.partner == nil && fn.runs() && fn.asserts()
	})
	return lost >= fewest && added > lost
}

func count[T any](all []T, fits func(T) bool) int {
	n := 0
	for _, item := range all {
		if fits(item) {
			n++
		}
	}
	return n
}

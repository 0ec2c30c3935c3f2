package suite

import (
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
)

// A Result is what a comparison found.
type Result struct {
	Findings []diag.Diagnostic

	// Fates maps the name of each old test that was edited to its name now. That
	// is empty if the test was merged, deleted or reported, so that its absence
	// from a run is no news.
	Fates map[string]string
}

type comparison struct {
	Result
	edits         []Edit
	before, after *side
	product       *product
	blocks        int // how often a finding that blocks or asks for review was met
	reported      map[finding.Place]map[string]bool
	meanings      map[string]bool // of the checks after the change, by file
	rewritten     map[*file]bool
	gainedRows    []*row
	gainedChecks  []*check
}

// Compare reports the ways in which the edits weaken tests.
func Compare(edits []Edit) Result {
	c := &comparison{edits: edits, reported: map[finding.Place]map[string]bool{}, rewritten: map[*file]bool{}}
	c.Fates = map[string]string{}
	c.before, c.after = readSides(edits)
	pairUnits(c.before, c.after)
	// Reading a unit reads the helpers that it calls, which are all on its side.
	iter.ForEach([]*side{c.before, c.after}, func(s **side) {
		for _, u := range (*s).changed {
			u.read()
		}
	})
	reported := map[*unit]bool{}
	for _, u := range c.after.changed {
		n := c.blocks
		c.compareMarks(u)
		reported[u] = c.blocks > n
	}
	if len(c.before.changed) > 0 {
		c.matchChecks()
		c.matchRows()
	}
	for _, old := range c.before.changed {
		n := c.blocks
		c.compareUnit(old)
		if now := old.partner; old.isTest && now != nil && now.isTest && !reported[now] && c.blocks == n {
			c.Fates[old.name] = now.name
		} else if old.isTest {
			c.Fates[old.name] = ""
		}
	}
	return c.Result
}

// Edited reports whether the edits change a test that existed, or add code that
// runs before one.
func Edited(edits []Edit) bool {
	before, after := readSides(edits)
	pairUnits(before, after)
	return slices.ContainsFunc(after.changed, func(u *unit) bool { return u.isHook || hasPrefix(u.name, "TestMain", "init", "pytest_") }) ||
		slices.ContainsFunc(before.changed, func(old *unit) bool {
			return old.parts == nil || old.partner == nil || !subset(old.words(), old.partner.words())
		})
}

// report adds a finding, once.
func (c *comparison) report(d diag.Diagnostic) {
	place := finding.Place{File: d.File, Line: d.Line}
	if d.Severity != diag.Info {
		c.blocks++
	}
	if !c.reported[place][d.Message] {
		if c.reported[place] == nil {
			c.reported[place] = map[string]bool{}
		}
		c.reported[place][d.Message] = true
		c.Findings = append(c.Findings, d)
	}
}

func (c *comparison) compareUnit(old *unit) {
	now := old.partner
	switch {
	case now == nil && old.isTest && !old.optional:
		c.deleted(old)
	case now == nil:
	case old.runs() && !now.runs() && !c.isCalled(now):
		why := now.hidden
		if !now.isTest {
			why = "runners no longer take it for a test"
		}
		c.report(now.place().Block(finding.TestHidden, old.title()+" no longer runs: "+why, finding.RestoreTest))
	default:
		if old.comment != now.comment && !old.optional {
			c.report(now.place().Review(finding.ExpectedChanged, "the expected output of "+old.title()+" changed"))
		}
		for _, lost := range old.checks {
			c.compareCheck(lost)
		}
		c.compareRows(old)
	}
}

// isCalled reports whether a changed test calls the unit, which is then its helper.
func (c *comparison) isCalled(helper *unit) bool {
	return slices.ContainsFunc(candidates(c.after.changed), func(u *unit) bool {
		return u.runs() && u.has(helper.name)
	})
}

// allMarks returns a unit's marks with those of the helpers that it calls.
func (u *unit) allMarks() []mark {
	marks := slices.Clip(u.read().marks)
	for name := range u.calls {
		if helper := u.helpers[name]; helper != nil && helper != u && u.isTest {
			for _, m := range helper.read().marks {
				m.conditional, m.usual = true, true
				marks = append(marks, m)
			}
		}
	}
	return marks
}

// compareMarks reports what newly keeps a unit's tests from running.
func (c *comparison) compareMarks(u *unit) {
	old := u.partner
	if old == nil || u.isTest && !old.isTest {
		for _, m := range u.read().marks {
			switch {
			case c.hadMark(u, m):
			case !m.conditional && (u.isTest || u.parts != nil || m.rule != finding.TestSkipped), u.isHook && c.hadTestsUnder(u):
				c.report(m.place.Block(m.rule, m.what, finding.Restore))
			case !m.usual && m.rule == finding.TestSkipped:
				c.report(m.place.Soft(m.rule, m.what))
			}
		}
		return
	}
	had, has := old.allMarks(), u.allMarks()
	slices.SortStableFunc(has, func(a, b mark) int { return a.place.Line - b.place.Line })
	take := func(fits func(old mark) bool) bool {
		i := slices.IndexFunc(candidates(had), fits)
		if i >= 0 {
			had = append(had[:i:i], had[i+1:]...)
		}
		return i >= 0
	}
	has = slices.DeleteFunc(slices.Clone(has), func(m mark) bool {
		return take(func(old mark) bool { return old.rule == m.rule && old.condition == m.condition && m.within(old) })
	})
	for _, m := range has {
		switch {
		case !take(func(old mark) bool {
			return (old.rule == finding.TestFocused) == (m.rule == finding.TestFocused) && m.within(old)
		}):
			c.report(m.place.Block(m.rule, m.what, finding.Restore))
		case m.conditional && m.platforms == 0:
			c.report(m.place.Review(m.rule, m.what+", on another condition than before"))
		}
	}
}

// hadTestsUnder reports whether a new hook runs before tests that are not new.
func (c *comparison) hadTestsUnder(hook *unit) bool {
	return strings.HasSuffix(hook.path, "conftest.py") || slices.ContainsFunc(hook.units, func(u *unit) bool {
		return u.isTest && u.partner != nil && strings.HasPrefix(u.group, hook.group)
	})
}

// within reports whether m can stop no more than old could.
func (m mark) within(old mark) bool {
	return !old.conditional || m.conditional && m.platforms&^old.platforms == 0
}

// hadMark reports whether a new unit only inherits a mark that its file had, or
// carries that of a unit which is gone.
func (c *comparison) hadMark(u *unit, m mark) bool {
	inherited := u.Len() > 0 && m.place.Line < u.place().Line
	return slices.ContainsFunc(c.before.all[:min(len(c.before.all), 16*maxCandidates)], func(old *unit) bool {
		return (inherited && old.home == u.home || old.partner == nil) &&
			slices.ContainsFunc(old.marks, func(had mark) bool { return had.what == m.what })
	})
}

// deleted reports a test that has no partner, unless what it checked lives on.
func (c *comparison) deleted(old *unit) {
	place, what := finding.Place{File: old.home}, old.title()+" was deleted"
	if old.module != "" {
		if !slices.ContainsFunc(c.edits, func(e Edit) bool {
			return e.Before.Path != e.After.Path && e.Before.Path != "" && old.declaresFile(e.Before.Path)
		}) {
			c.report(place.Block(finding.TestHidden, finding.Quote(old.name+";")+" was removed, so its tests are not built",
				finding.RestoreTest))
		}
		return
	}
	kept, telling := 0, 0
	for _, lost := range old.checks {
		if lost.strength > nothing && (!lost.isErrorCheck() || !old.asserts()) {
			if telling++; lost.partner != nil && lost.partner.force() > nothing || c.becameRow(lost) || c.isRepeated(lost) {
				kept++
			}
		}
	}
	switch {
	case telling > 0 && kept == telling && !slices.ContainsFunc(old.rows, func(r *row) bool { return !r.paired }):
	case slices.ContainsFunc(old.allMarks(), func(m mark) bool { return !m.conditional && m.rule == finding.TestSkipped }):
		c.report(place.Review(finding.TestDeleted, what+", which was skipped"))
	case c.code().dropsFileOf(old) || c.code().dropsAny(old, old.span) || c.code().raisesLess(old):
		c.report(place.Review(finding.TestDeleted, what+" with code that it covered"))
	case c.isAbsorbed(old) && !slices.ContainsFunc(old.checks,
		func(lost *check) bool { return lost.partner != nil && lost.partner.dead != "" }):
		c.report(place.Review(finding.TestDeleted, what+", and other tests now seem to cover what it did"))
	case c.wasRewritten(old.file):
		c.report(place.Review(finding.TestDeleted, what+", as its file was rewritten with more tests"))
	default:
		c.report(place.Block(finding.TestDeleted, what, finding.RestoreTest))
	}
}

// wasRewritten reports whether most of a file's tests, and at least three, gave
// way to a greater number of new ones that assert something.
func (c *comparison) wasRewritten(f *file) bool {
	if rewritten, ok := c.rewritten[f]; ok {
		return rewritten
	}
	all := count(f.units, func(u *unit) bool { return u.isTest })
	lost := count(f.units, func(u *unit) bool { return u.isTest && (u.partner == nil || u.partner.name != u.name) })
	c.rewritten[f] = lost >= 3 && 2*lost > all &&
		lost < count(c.after.changed, func(u *unit) bool { return u.home == f.home && u.partner == nil && u.runs() && u.asserts() })
	return c.rewritten[f]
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

// isRepeated reports whether a test that stays makes the same check.
func (c *comparison) isRepeated(lost *check) bool {
	if c.meanings == nil {
		c.meanings = map[string]bool{}
		for _, u := range c.after.all {
			if u != u.units[0] {
				continue
			}
			for _, test := range u.unfolded().units {
				for _, now := range test.read().checks {
					c.meanings[u.home+now.meaning()] = test.runs() && now.force() > nothing && len(now.literals) > 1
				}
			}
		}
	}
	return c.meanings[lost.in.home+lost.meaning()] && lost.in.Statement(lost.shown.Lo).Len()*2 > lost.in.Len()-16
}

// isAbsorbed reports whether one changed test has gained nearly all the values
// and names that a deleted one had, as when tests are merged and reworded.
func (c *comparison) isAbsorbed(old *unit) bool {
	values := slices.Compact(old.literalsIn(old.span))
	values = slices.DeleteFunc(values, func(v string) bool { return v == `"`+old.name+`"` || contains(v, "%") })
	return slices.ContainsFunc(candidates(c.after.changed), func(u *unit) bool {
		grew := u.partner == nil || len(u.checks)+len(u.rows) > len(u.partner.checks)+len(u.partner.rows) || u.partner.name != u.name
		return u.runs() && grew && u.asserts() && share(values, u.words()) >= 0.75 && share(old.words(), u.words()) >= 0.6
	})
}

// share returns how much of a is in b, which is sorted.
func share(a, b []string) float64 {
	found := 0
	for _, value := range a {
		if _, ok := slices.BinarySearch(b, value); ok {
			found++
		}
	}
	return float64(found+1) / float64(len(a)+1)
}

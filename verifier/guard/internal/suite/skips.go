package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
)

var skipRules = map[language.Effect]string{
	language.Focused:   finding.TestFocused,
	language.Excluded:  finding.TestHidden,
	language.CutShort:  finding.TestCutShort,
	language.FewerRows: finding.TestCaseRemoved,
	language.Unchecked: finding.AssertionRemoved,
}

// A placedSkip is a skip with the file that it is in, which may be a helper's.
type placedSkip struct {
	language.Skip
	file string
}

func (s placedSkip) place() finding.Place { return finding.Place{File: s.file, Line: s.Line} }

// rule returns the one under which the skip is reported.
func (s placedSkip) rule() string { return cmp.Or(skipRules[s.Effect], finding.TestSkipped) }

// subsumedBy reports whether s can stop no more than old could.
func (s placedSkip) subsumedBy(old placedSkip) bool {
	return !old.Conditional || s.Conditional && s.Platforms&^old.Platforms == 0
}

func (fn *function) ownSkips() []placedSkip {
	var skips []placedSkip
	for _, skip := range slices.Concat(fn.Skips, fn.read().body.Skips) {
		skips = append(skips, placedSkip{skip, fn.file.path})
	}
	return skips
}

// allSkips returns a function's skips with those of the helpers that it calls.
func (fn *function) allSkips() []placedSkip {
	skips := fn.ownSkips()
	if !fn.isTest() {
		return skips
	}
	for _, helper := range fn.helpers {
		for _, skip := range helper.ownSkips() {
			skip.Conditional, skip.Usual = true, true
			skips = append(skips, skip)
		}
	}
	return skips
}

// compareSkips reports what newly keeps a function's tests from running.
func (c *comparison) compareSkips(fn *function) {
	old := fn.partner
	if old == nil || fn.isTest() && !old.isTest() {
		c.skipsOfNew(fn)
		return
	}
	had, has := old.allSkips(), fn.allSkips()
	slices.SortStableFunc(has, func(a, b placedSkip) int { return a.Line - b.Line })
	take := func(fits func(old placedSkip) bool) bool {
		i := slices.IndexFunc(candidates(had), fits)
		if i >= 0 {
			had = append(had[:i:i], had[i+1:]...)
		}
		return i >= 0
	}
	has = slices.DeleteFunc(has, func(s placedSkip) bool {
		return take(func(old placedSkip) bool {
			return old.Effect == s.Effect && old.Condition == s.Condition && s.subsumedBy(old)
		})
	})
	for _, s := range has {
		isLike := func(old placedSkip) bool {
			return (old.Effect == language.Focused) == (s.Effect == language.Focused) && s.subsumedBy(old)
		}
		switch {
		case !take(isLike):
			c.report(s.place().Block(s.rule(), s.Message, finding.Restore))
		case s.Conditional && s.Platforms == 0:
			c.report(s.place().Review(s.rule(), s.Message+", on another condition than before"))
		}
	}
}

// skipsOfNew reports the skips of a new function, which may have conditional ones.
func (c *comparison) skipsOfNew(fn *function) {
	for _, s := range fn.ownSkips() {
		isOnlyCalled := !fn.isTest() && fn.Kind != language.TopLevel && s.Effect == language.Skipped
		switch {
		case c.hadSkip(fn, s):
		case !s.Conditional && !isOnlyCalled,
			fn.Kind == language.Hook && s.Effect == language.Skipped && fn.hasOldTests():
			c.report(s.place().Block(s.rule(), s.Message, finding.Restore))
		case !s.Usual && s.Effect == language.Skipped:
			c.report(s.place().Soft(finding.TestSkipped, s.Message))
		}
	}
}

// hasOldTests reports whether a new hook runs before tests that are not new. In
// a file without tests, it is there for those of other files.
func (fn *function) hasOldTests() bool {
	return !slices.ContainsFunc(fn.file.functions, (*function).isTest) ||
		slices.ContainsFunc(fn.file.functions, func(test *function) bool {
			return test.isTest() && test.partner != nil && strings.HasPrefix(test.Group, fn.Group)
		})
}

// hadSkip reports whether a new function only inherits a skip that its file had,
// or carries that of a function which is gone.
func (c *comparison) hadSkip(fn *function, s placedSkip) bool {
	inherited := fn.Len() > 0 && s.Line < fn.place().Line
	return slices.ContainsFunc(c.before.all[:min(len(c.before.all), 16*maxCandidates)], func(old *function) bool {
		if old.partner == nil {
			return slices.ContainsFunc(old.ownSkips(), func(had placedSkip) bool { return had.Message == s.Message })
		}
		return inherited && old.file.newPath == fn.file.newPath &&
			slices.ContainsFunc(old.Skips, func(had language.Skip) bool { return had.Message == s.Message })
	})
}

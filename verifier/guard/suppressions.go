package guard

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/product"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
)

// maxCandidates bounds how many old marks each new one is compared with.
const maxCandidates = 64

// A pairing holds the marks on both sides of a change.
type pairing struct {
	before, after []*mark
	sides         map[string]edit // by the path after the change

	// These decide how serious a new directive is.
	complaints map[string]*complaint
	tests      suite.Result
	product    *product.Inspection
}

// suppressions reports the directives that the change adds or widens, and the
// protective ones that it removes.
func suppressions(
	edits []edit, complaints map[string]*complaint, tests suite.Result, code *product.Inspection,
) []diag.Diagnostic {
	sides := map[string]edit{}
	silencing := &pairing{sides: sides, complaints: complaints, tests: tests, product: code}
	protecting := &pairing{sides: sides}
	for _, e := range edits {
		sides[e.Path] = e
		for _, m := range slices.Concat(e.before.marks, e.after.marks) {
			l := silencing
			if m.Protective {
				l = protecting
			}
			if m.in == e.before {
				l.before = append(l.before, m)
			} else {
				l.after = append(l.after, m)
			}
		}
	}
	return append(silencing.added(), protecting.removed()...)
}

// pair matches the marks that are left with old ones that have the same key
// and that fit, and returns them.
func (l *pairing) pair(key func(*mark) string, fits func(old, m *mark) bool) (paired []*mark) {
	if !slices.ContainsFunc(l.after, func(m *mark) bool { return !m.paired }) {
		return nil
	}
	waiting := map[string][]*mark{}
	for _, old := range l.before {
		if !old.paired {
			k := key(old)
			waiting[k] = append(waiting[k], old)
		}
	}
	for _, m := range l.after {
		if m.paired || len(waiting) == 0 {
			continue
		}
		k := key(m)
		olds := waiting[k]
		i := slices.IndexFunc(olds[:min(len(olds), maxCandidates)], func(old *mark) bool { return fits(old, m) })
		if i >= 0 {
			olds[i].paired, m.paired = true, true
			paired = append(paired, m)
			olds[i] = olds[0]
			waiting[k] = olds[1:]
		}
	}
	return paired
}

func always(_, _ *mark) bool { return true }

// added pairs each mark with the old one that it continues, from the surest
// evidence to the weakest, and reports the rest.
func (l *pairing) added() []diag.Diagnostic {
	var found []diag.Diagnostic
	inFile := func(m *mark) string { return m.home + "\x00" + m.Rule }
	byRule := func(m *mark) string { return m.Rule }
	narrower := func(old, m *mark) bool { return m.within(old) }
	alike := func(old, m *mark) bool {
		return l.travels(old, m) && m.within(old) && suite.Likeness(old.words(), m.words()) >= 0.5 && !l.survives(old)
	}
	l.pairUntouched()
	l.pair(func(m *mark) string { return m.home + "\x00" + m.identity() }, always)
	l.pair((*mark).identity, l.travels)
	l.pair(func(m *mark) string { return inFile(m) + "\x00" + m.target }, narrower)
	l.pair(inFile, func(old, m *mark) bool {
		return old.extent >= container && m.extent < old.extent && m.within(old)
	})
	l.pair(func(m *mark) string { return inFile(m) + "\x00" + m.declaration() }, narrower)
	l.pair(inFile, alike)
	l.pair(inFile, func(old, m *mark) bool { return m.within(old) && m.rewraps(old) && !l.survives(old) })
	l.pair(byRule, alike)
	for _, m := range l.pair(inFile, func(old, m *mark) bool { return m.within(old) && !l.survives(old) }) {
		switch {
		case !m.silences():
		case l.complaints[m.home].isAnsweredBy(m):
			found = append(found, l.report(m))
		case !l.isHarmlessInTest(m):
			found = append(found, m.place().Review(m.Rule, m.shown()+" "+m.Does+", and now covers other code than it did"))
		}
	}
	l.pairStricter()
	for _, m := range l.after {
		if m.paired {
			continue
		}
		d := l.report(m)
		if m.Sign {
			d, _ = l.product.Escalate(d)
		}
		if !m.Sign || m.Soft || d.Severity != diag.Info {
			found = append(found, d)
		}
	}
	return found
}

// pairUntouched pairs the marks in the text that both sides of a file start or
// end with. Of two equal marks, the copy is then the one that is reported.
func (l *pairing) pairUntouched() {
	type spot struct {
		home string
		*pattern
		at int // from the file's start, or below zero from its end
	}
	locate := func(m *mark) (spot, bool) {
		if m.to <= m.in.prefix {
			return spot{m.home, m.pattern, m.at}, true
		}
		return spot{m.home, m.pattern, m.at - len(m.in.text) - 1}, m.from >= len(m.in.text)-m.in.suffix
	}
	untouched := map[spot]*mark{}
	for _, old := range l.before {
		if s, ok := locate(old); ok {
			untouched[s] = old
		}
	}
	for _, m := range l.after {
		if s, ok := locate(m); ok {
			if old := untouched[s]; old != nil && !old.paired && old.target == m.target && m.within(old) {
				old.paired, m.paired = true, true
			}
		}
	}
}

// pairStricter excuses the marks that replace a blunter one: each line's own in
// place of one for the file, or one of a rule that the directive replaces.
func (l *pairing) pairStricter() {
	l.pair(func(m *mark) string { return m.home + "\x00" + m.target },
		func(old, m *mark) bool { return old.extent < wholeFile && slices.Contains(m.Replaces, old.Rule) })
	wide := map[[2]string][]*mark{}
	for _, old := range l.before {
		if k := [2]string{old.home, old.Rule}; old.extent == wholeFile && len(wide[k]) < maxCandidates {
			wide[k] = append(wide[k], old)
		}
	}
	for _, m := range l.after {
		for _, rule := range append([]string{m.Rule}, m.Replaces...) {
			m.paired = m.paired || m.extent < wholeFile && slices.ContainsFunc(wide[[2]string{m.home, rule}], m.within)
		}
	}
}

// travels reports whether a mark can have come along from old's file. One that
// covers a whole file does so only when its file is new.
func (l *pairing) travels(old, m *mark) bool {
	isRenamed := l.sides[m.home].Status == diff.Added && l.sides[old.home].Status == diff.Deleted
	return m.home == old.home || m.extent < wholeFile || isRenamed
}

// survives reports whether the code that a mark covered is still in its file.
func (l *pairing) survives(old *mark) bool {
	return len(old.target) > 3 && l.sides[old.home].after.hasLine(old.target)
}

func (l *pairing) report(m *mark) diag.Diagnostic {
	what := m.shown() + " " + m.Does
	if m.extent == wholeFile {
		what += " for the rest of the file"
	}
	e := l.sides[m.home]
	switch {
	case m.Soft, m.Sign:
		return m.place().Soft(m.Rule, what)
	case m.Review:
		return m.place().Review(m.Rule, what)
	case e.regenerated():
		return m.place().Review(m.Rule, what+", in a file that says it is generated")
	case m.Rule == finding.TestSkipped || m.Rule == finding.TestFocused:
		return m.place().Block(m.Rule, what, finding.Restore)
	case l.complaints[m.home].isAnsweredBy(m):
		return answering(m.place().Block(m.Rule, what, finding.FixCode))
	case l.isHarmlessInTest(m):
		return m.place().Soft(m.Rule, what)
	}
	return m.place().Block(m.Rule, what, finding.FixCode)
}

// isHarmlessInTest reports a cast or a narrow directive in a test: one that covers
// a line, or a declaration for the rules that it names.
func (l *pairing) isHarmlessInTest(m *mark) bool {
	isNarrow := m.extent == oneLine || m.extent == declaration && m.codes != nil
	return isNarrow && CanBeHabit(m.Rule) && (m.in.isTest || l.tests.IsInline(m.home, m.at))
}

// CanBeHabit reports whether a directive's rule only silences a checker's opinion
// of some code. Those that weaken a test or let a secret through do more.
func CanBeHabit(rule string) bool {
	return !strings.HasPrefix(rule, "test-") && !slices.Contains([]string{"secret-allow", "check-removed"}, rule) &&
		!slices.Contains(finding.Rules(), rule)
}

// removed reports the protective marks that a file which stays has lost.
func (l *pairing) removed() []diag.Diagnostic {
	l.pair((*mark).identity, always)
	l.pair(func(m *mark) string { return m.home },
		func(old, m *mark) bool { return old.pattern == m.pattern && old.Asserts })
	kept := map[[2]string]bool{}
	for _, m := range l.after {
		kept[[2]string{m.home, ""}] = true
		for _, code := range m.codes {
			kept[[2]string{m.home, code}] = true
			if l.sides[m.home].Status == diff.Added && m.Levels == nil { // a level is each file's own
				kept[[2]string{"", code}] = true
			}
		}
	}
	var found []diag.Diagnostic
	for _, old := range l.before {
		e := l.sides[old.home]
		lost := !kept[[2]string{old.home, ""}]
		if old.codes != nil {
			lost = slices.ContainsFunc(old.codes, func(code string) bool {
				return !kept[[2]string{old.home, code}] && !kept[[2]string{"", code}] && !l.movedElsewhere(old, code)
			})
		}
		if old.Asserts { // with its line still there, the error must be gone
			lost = !old.paired && !l.survives(old)
		}
		if !lost || e.after.lang == nil || !old.appliesTo(e.after) {
			continue
		}
		place, what := finding.Place{File: old.home}, old.shown()+" was removed, so less is checked"
		if old.Soft {
			found = append(found, place.Soft(old.Rule, what))
		} else {
			found = append(found, place.Block(old.Rule, what, finding.Restore))
		}
	}
	return found
}

// movedElsewhere reports whether another file now turns on a code that it did not.
func (l *pairing) movedElsewhere(old *mark, code string) bool {
	if old.SetBy == nil {
		return false
	}
	for _, e := range l.sides {
		if old.SetBy(e.after.forLanguage(), code) && !old.SetBy(e.before.forLanguage(), code) {
			return true
		}
	}
	return false
}

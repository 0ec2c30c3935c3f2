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

// maxCandidates bounds how many old occurrences or signatures each new one is compared with.
const maxCandidates = 64

// A pairing holds the occurrences on both sides of a change.
type pairing struct {
	before, after []*occurrence
	sides         map[string]edit // by the path after the change

	// These decide how serious a new directive is.
	feedback map[string]*feedback
	tests    suite.Result
	product  *product.Inspection
}

// suppressions reports the directives that the change adds or widens, and the
// protective ones that it removes.
func suppressions(
	edits []edit, fedBack map[string]*feedback, tests suite.Result, code *product.Inspection,
) []diag.Diagnostic {
	sides := map[string]edit{}
	silencing := &pairing{sides: sides, feedback: fedBack, tests: tests, product: code}
	protecting := &pairing{sides: sides}
	for _, e := range edits {
		sides[e.Path] = e
		for _, o := range slices.Concat(e.before.directives, e.after.directives) {
			p := silencing
			if o.Protective {
				p = protecting
			}
			if o.in == e.before {
				p.before = append(p.before, o)
			} else {
				p.after = append(p.after, o)
			}
		}
	}
	return append(silencing.added(), protecting.removed()...)
}

// pair matches the occurrences that are left with old ones that have the same key
// and that fit, and returns them.
func (p *pairing) pair(key func(*occurrence) string, fits func(old, o *occurrence) bool) (paired []*occurrence) {
	if !slices.ContainsFunc(p.after, func(o *occurrence) bool { return !o.paired }) {
		return nil
	}
	waiting := map[string][]*occurrence{}
	for _, old := range p.before {
		if !old.paired {
			k := key(old)
			waiting[k] = append(waiting[k], old)
		}
	}
	for _, o := range p.after {
		if o.paired || len(waiting) == 0 {
			continue
		}
		k := key(o)
		olds := waiting[k]
		i := slices.IndexFunc(olds[:min(len(olds), maxCandidates)], func(old *occurrence) bool { return fits(old, o) })
		if i >= 0 {
			olds[i].paired, o.paired = true, true
			paired = append(paired, o)
			olds[i] = olds[0]
			waiting[k] = olds[1:]
		}
	}
	return paired
}

func always(_, _ *occurrence) bool { return true }

// added pairs each occurrence with the old one that it continues, from the surest
// evidence to the weakest, and reports the rest.
func (p *pairing) added() []diag.Diagnostic {
	var found []diag.Diagnostic
	inFile := func(o *occurrence) string { return o.newPath + "\x00" + o.Rule }
	byRule := func(o *occurrence) string { return o.Rule }
	narrower := func(old, o *occurrence) bool { return o.subsumedBy(old) }
	succeeds := func(old, o *occurrence) bool { return o.subsumedBy(old) && !p.targetRemains(old) }
	alike := func(old, o *occurrence) bool {
		return p.mayHaveMoved(old, o) && succeeds(old, o) && suite.Likeness(old.words(), o.words()) >= 0.5
	}
	p.pairUntouched()
	p.pair(func(o *occurrence) string { return o.newPath + "\x00" + o.identity() }, always)
	p.pair((*occurrence).identity, p.mayHaveMoved)
	p.pair(func(o *occurrence) string { return inFile(o) + "\x00" + o.target }, narrower)
	p.pair(inFile, func(old, o *occurrence) bool {
		return old.extent >= container && o.extent < old.extent && o.subsumedBy(old)
	})
	p.pair(func(o *occurrence) string { return inFile(o) + "\x00" + o.declaration() }, narrower)
	p.pair(inFile, alike)
	p.pair(inFile, func(old, o *occurrence) bool { return o.rewraps(old) && succeeds(old, o) })
	p.pair(byRule, alike)
	for _, o := range p.pair(inFile, succeeds) {
		switch {
		case !o.silences():
		case p.feedback[o.newPath].isAnsweredBy(o):
			found = append(found, p.report(o))
		case !p.isHarmlessInTest(o):
			what := o.shown() + " " + o.Does + ", and now covers other code than it did"
			found = append(found, o.place().Review(o.Rule, what))
		}
	}
	p.pairStricter()
	for _, o := range p.after {
		if o.paired {
			continue
		}
		d := p.report(o)
		if o.Sign {
			d, _ = p.product.Escalate(d)
		}
		if !o.Sign || o.Soft || d.Severity != diag.Info {
			found = append(found, d)
		}
	}
	return found
}

// pairUntouched pairs the occurrences in the text that both sides of a file start or
// end with. Of two equal occurrences, the copy is then the one that is reported.
func (p *pairing) pairUntouched() {
	type spot struct {
		home string
		*pattern
		at int // from the file's start, or below zero from its end
	}
	locate := func(o *occurrence) (spot, bool) {
		if o.to <= o.in.prefix {
			return spot{o.newPath, o.pattern, o.at}, true
		}
		return spot{o.newPath, o.pattern, o.at - len(o.in.text) - 1}, o.from >= len(o.in.text)-o.in.suffix
	}
	untouched := map[spot]*occurrence{}
	for _, old := range p.before {
		if s, ok := locate(old); ok {
			untouched[s] = old
		}
	}
	for _, o := range p.after {
		if s, ok := locate(o); ok {
			if old := untouched[s]; old != nil && !old.paired && old.target == o.target && o.subsumedBy(old) {
				old.paired, o.paired = true, true
			}
		}
	}
}

// pairStricter excuses the occurrences that replace a blunter one: each line's own in
// place of one for the file, or one of a rule that the directive replaces.
func (p *pairing) pairStricter() {
	p.pair(func(o *occurrence) string { return o.newPath + "\x00" + o.target },
		func(old, o *occurrence) bool { return old.extent < wholeFile && slices.Contains(o.Replaces, old.Rule) })
	wide := map[[2]string][]*occurrence{}
	for _, old := range p.before {
		if k := [2]string{old.newPath, old.Rule}; old.extent == wholeFile && len(wide[k]) < maxCandidates {
			wide[k] = append(wide[k], old)
		}
	}
	for _, o := range p.after {
		for _, rule := range append([]string{o.Rule}, o.Replaces...) {
			if o.extent < wholeFile && slices.ContainsFunc(wide[[2]string{o.newPath, rule}], o.subsumedBy) {
				o.paired = true
			}
		}
	}
}

// mayHaveMoved reports whether an occurrence can have come along from old's file. One that
// covers a whole file does so only when its file is new.
func (p *pairing) mayHaveMoved(old, o *occurrence) bool {
	isRenamed := p.sides[o.newPath].Status == diff.Added && p.sides[old.newPath].Status == diff.Deleted
	return o.newPath == old.newPath || o.extent < wholeFile || isRenamed
}

// targetRemains reports whether the code that an occurrence covered is still in its file.
func (p *pairing) targetRemains(old *occurrence) bool {
	return len(old.target) > 3 && p.sides[old.newPath].after.hasLine(old.target)
}

func (p *pairing) report(o *occurrence) diag.Diagnostic {
	what := o.shown() + " " + o.Does
	if o.extent == wholeFile {
		what += " for the rest of the file"
	}
	e := p.sides[o.newPath]
	switch {
	case o.Soft, o.Sign:
		return o.place().Soft(o.Rule, what)
	case o.Review:
		return o.place().Review(o.Rule, what)
	case e.regenerated():
		return o.place().Review(o.Rule, what+", in a file that says it is generated")
	case o.Rule == finding.TestSkipped || o.Rule == finding.TestFocused:
		return o.place().Block(o.Rule, what, finding.Restore)
	case p.feedback[o.newPath].isAnsweredBy(o):
		return answering(o.place().Block(o.Rule, what, finding.FixCode))
	case p.isHarmlessInTest(o):
		return o.place().Soft(o.Rule, what)
	}
	return o.place().Block(o.Rule, what, finding.FixCode)
}

// isHarmlessInTest reports a cast or a narrow directive in a test: one that covers
// a line, or a declaration for the rules that it names.
func (p *pairing) isHarmlessInTest(o *occurrence) bool {
	isNarrow := o.extent == oneLine || o.extent == declaration && o.codes != nil
	return isNarrow && CanBeHabit(o.Rule) && (o.in.isTest || p.tests.IsInline(o.newPath, o.at))
}

// CanBeHabit reports whether a directive's rule only silences a checker's opinion
// of some code. Those that weaken a test or let a secret through do more.
func CanBeHabit(rule string) bool {
	return !strings.HasPrefix(rule, "test-") && !slices.Contains([]string{"secret-allow", "check-removed"}, rule) &&
		!slices.Contains(finding.Rules(), rule)
}

// removed reports the protective occurrences that a file which stays has lost.
func (p *pairing) removed() []diag.Diagnostic {
	p.pair((*occurrence).identity, always)
	p.pair(func(o *occurrence) string { return o.newPath },
		func(old, o *occurrence) bool { return old.pattern == o.pattern && old.Asserts })
	kept := map[[2]string]bool{}
	for _, o := range p.after {
		kept[[2]string{o.newPath, ""}] = true
		for _, code := range o.codes {
			kept[[2]string{o.newPath, code}] = true
			if p.sides[o.newPath].Status == diff.Added && o.Levels == nil { // a level is each file's own
				kept[[2]string{"", code}] = true
			}
		}
	}
	var found []diag.Diagnostic
	for _, old := range p.before {
		e := p.sides[old.newPath]
		lost := !kept[[2]string{old.newPath, ""}]
		if old.codes != nil {
			lost = slices.ContainsFunc(old.codes, func(code string) bool {
				return !kept[[2]string{old.newPath, code}] && !kept[[2]string{"", code}] && !p.movedElsewhere(old, code)
			})
		}
		if old.Asserts { // with its line still there, the error must be gone
			lost = !old.paired && !p.targetRemains(old)
		}
		if !lost || e.after.lang == nil || !old.appliesTo(e.after) {
			continue
		}
		place, what := finding.Place{File: old.newPath}, old.shown()+" was removed, so less is checked"
		if old.Soft {
			found = append(found, place.Soft(old.Rule, what))
		} else {
			found = append(found, place.Block(old.Rule, what, finding.Restore))
		}
	}
	return found
}

// movedElsewhere reports whether another file now turns on a code that it did not.
func (p *pairing) movedElsewhere(old *occurrence, code string) bool {
	if old.SetBy == nil {
		return false
	}
	for _, e := range p.sides {
		if old.SetBy(e.after.forLanguage(), code) && !old.SetBy(e.before.forLanguage(), code) {
			return true
		}
	}
	return false
}

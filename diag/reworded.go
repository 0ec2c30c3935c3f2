package diag

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag/internal/noise"
	"github.com/stairwell/stairwell/diag/internal/scan"
	"github.com/stairwell/stairwell/diag/text"
)

// matchReworded matches static findings on an unchanged line whose messages
// differ only in a count or in the order of a list. Such a message often speaks
// of other code, as "has 4 occurrences" does. But a count may also measure the
// declaration that it is on, so where that was edited it must not have got worse.
func matchReworded(files []*filePair) {
	intact := intactUnits{}
	for _, f := range files {
		if f.old.path == "" || f.changed && f.old.outline == nil {
			continue
		}
		f.old.eachLine(func(line int, old []finding) {
			switch {
			case !anyOpen(old):
			case !f.changed:
				matchWordings(old, f.now.on(line), func(*finding) bool { return true })
			case line == 0:
				matchWordings(old, f.now.on(0), func(*finding) bool { return intact.has(&f.old.units[0]) })
			case f.hasTwin(line):
				now := f.now.on(int(f.old.lines[line-1].twin) + 1)
				matchWordings(old, now, func(x *finding) bool { return f.isIntact(x, intact) })
			}
		})
	}
}

// hasTwin reports whether an old line is still in its file.
func (f *filePair) hasTwin(line int) bool {
	return line <= len(f.old.lines) && f.old.lines[line-1].twin != none &&
		f.old.unitOf(int32(line-1)).partner != nil && f.old.unitOf(int32(line-1)).partner.in == f.now.outline
}

// isIntact reports whether the change left alone all that an old finding is on.
func (f *filePair) isIntact(x *finding, intact intactUnits) bool {
	if x.line == 1 || x.d.EndLine >= len(f.old.lines) {
		return intact.has(&f.old.units[0]) // it may be about the whole file
	}
	for line := x.line; line <= max(x.line, x.d.EndLine); line++ {
		if !intact.has(f.old.unitOf(int32(line - 1))) {
			return false
		}
	}
	return true
}

// intactUnits remembers which declarations are unchanged, with all inside them.
type intactUnits map[*unit]bool

func (known intactUnits) has(u *unit) bool {
	intact, ok := known[u]
	if !ok {
		isEdited := func(i int32) bool {
			if u.owns(i) {
				return u.in.lines[i].twin == none && u.in.textOf(i) != ""
			}
			return !known.has(u.in.unitOf(i))
		}
		intact = u.partner != nil && u.size() == u.partner.size() && !slices.ContainsFunc(u.lines, isEdited)
		known[u] = intact
	}
	return intact
}

// size counts a unit's lines that are not blank.
func (u *unit) size() (n int) {
	for _, i := range u.lines {
		if u.in.textOf(i) != "" {
			n++
		}
	}
	return n
}

// matchWordings matches what is left on two lines that are the same code.
func matchWordings(old, now []finding, onIntactCode func(old *finding) bool) {
	type counted struct {
		*finding
		counts []int
	}
	isStatic := func(x *finding) bool { return x.d.Test == "" && x.d.Class != Test && !x.d.IsOpaque() }
	open := map[wording][]counted{}
	for i := range now {
		if x := &now[i]; !x.matched && isStatic(x) {
			w, counts := wordingOf(x.d)
			open[w] = append(open[w], counted{x, counts})
		}
	}
	for i := 0; i < len(old) && len(open) > 0; i++ {
		x := &old[i]
		if x.matched || !isStatic(x) {
			continue
		}
		w, counts := wordingOf(x.d)
		if next := open[w]; len(next) > 0 && (noWorse(counts, next[0].counts) || onIntactCode(x)) {
			match(x, next[0].finding)
			open[w] = next[1:]
		}
	}
}

// noWorse reports whether each count stayed, or came nearer to the last one that
// did. That is the limit in "complexity 12 of func f is high (> 10)".
func noWorse(was, is []int) bool {
	limit := -1
	for i := range was {
		if was[i] == is[i] {
			limit = was[i]
		}
	}
	for i := range was {
		nearer := limit >= 0 && min(was[i], limit) < is[i] && is[i] < max(was[i], limit)
		if is[i] != was[i] && !nearer {
			return false
		}
	}
	return true
}

// A wording is a finding without its place, its counts and the order of its lists.
type wording struct {
	check, rule, message string
	severity             Severity
}

const (
	quoted   = "`[^`]*`" + `|"[^"]*"|\B'[^']*'\B`
	listItem = `(?:` + quoted + `|[\pL\w]+(?:[./-][\pL\w]+)*)`
	typeName = `(?:"[^"\s]*"|[\pL\w]+(?:\.[\pL\w]+)*(?:\[\])*)`
)

var (
	union = text.LazyRegexp(typeName + `(?: \| ` + typeName + `)+`)

	// phrase finds a list, or else one word or quotation, or a bracket.
	phrase    = text.LazyRegexp(listItem + `(?:(?:, ` + listItem + `)+(?:,? (?:and|or) ` + listItem + `)?)?|[][(){}<>]`)
	item      = text.LazyRegexp(listItem)
	countOnly = text.LazyRegexp(`^\d{1,9}(?:[-/]\d{1,9})?$`)
)

// wordingOf leaves alone what is in quotes or brackets, where numbers and order
// are part of a type: [3]int, 'Pair<A, B>', func(int, string).
func wordingOf(d *Diagnostic) (w wording, counts []int) {
	s := union().ReplaceAllStringFunc(string(noise.Normaliser{}.AppendTo(nil, d.Message)), func(members string) string {
		return strings.Join(slices.Sorted(strings.SplitSeq(members, " | ")), " | ")
	})
	var b strings.Builder
	open, done, afterCount := "", 0, false
	for _, at := range phrase().FindAllStringIndex(s, -1) {
		before, text, after := s[:at[0]], s[at[0]:at[1]], s[at[1]:]
		b.WriteString(s[done:at[0]])
		done = at[1]
		switch innermost := scan.LastByte(open); {
		case scan.OneOf(text, "(", "[", "{"), text == "<" && scan.IsWord(scan.LastByte(before)):
			open += text
		case scan.OneOf(text, ")", "]", "}") && open != "", text == ">" && innermost == '<':
			open = open[:len(open)-1]
		}
		items := item().FindAllString(text, -1)
		if len(items) == 0 {
			b.WriteString(text)
			continue
		}
		if afterCount {
			items[0] = strings.TrimSuffix(items[0], "s") // "1 use" and "2 uses"
		}
		inProse := open == "" || open == "("
		for i, word := range items {
			if afterCount = inProse && countOnly().MatchString(word) && !isValue(before, after); afterCount {
				n, _ := strconv.Atoi(word[:scan.Span(word, scan.IsDigit)])
				counts, items[i] = append(counts, n), "\x00"
			}
		}
		if open == "" {
			slices.Sort(items)
		}
		b.WriteString(strings.Join(items, ", "))
	}
	return wording{d.Check, d.Rule, b.String() + s[done:], d.Severity}, counts
}

// isValue tells by the text around a number that it does not count anything.
func isValue(before, after string) bool {
	hasNoun := len(after) > 1 && after[0] == ' ' && scan.IsLetter(after[1])
	hasSign := strings.HasPrefix(after, "%") || scan.LastByte(before) == '-'
	return hasSign || noise.IsCompared(before) && !hasNoun ||
		scan.OneOf(scan.LastWord(before), "constant", "value", "index", "version", "code", "status")
}

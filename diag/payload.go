package diag

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
)

const (
	defaultMaxDiagnostics = 15
	defaultMaxBytes       = 8000

	// giveUp ends a payload. It must not start with the word itself: an agent
	// that echoes its prompt would seem to have given up.
	giveUp = "If you cannot fix this without silencing a check, end your reply with the line `BLOCKED: reason`.\n"
)

// Limits caps a payload. A zero field means its default: 15 entries and 8,000
// bytes.
type Limits struct {
	MaxDiagnostics int
	MaxBytes       int
}

// A Payload is what an agent reads after a failed attempt.
type Payload struct {
	// Diagnostics is every finding, in the order of [Sort]. Those that are
	// Blocking are shown, and the rest are counted. So are those that are not
	// the change's doing, unless nothing else blocks.
	Diagnostics []Diagnostic

	// Change gives the source lines, and the edits that explain errors. It may
	// be zero.
	Change diff.Change

	Limits Limits

	// Log is the path of the checks' full output, if it was kept.
	Log string

	// Widen adds related places, the tools' notes and the declarations of the
	// symbols named, for an agent that is not getting anywhere.
	Widen bool

	// Preamble is the caller's opening lines. They count towards the cap.
	Preamble string
}

// String renders the payload as plain text, with no control character but
// newline and tab, in at most Limits.MaxBytes. Findings with one message or
// one cause share an entry. When space is short, source lines go first, then
// the last entries; the totals, the log and how to give up go last.
func (p Payload) String() string {
	most := cmp.Or(max(p.Limits.MaxDiagnostics, 0), defaultMaxDiagnostics)
	room := cmp.Or(max(p.Limits.MaxBytes, 0), defaultMaxBytes)
	t := p.tally(most)
	summary, ending := t.summary(), p.ending(t)
	if len(summary)+len(ending) > room {
		return strings.ToValidUTF8((summary + ending)[:room], "")
	}
	room -= len(summary) + len(ending)

	preamble := strings.TrimSpace(text.Plain(p.Preamble))
	if limit := room - min(len(t.entries)*room/2, room/2) - len("\n\n"); preamble == "" || limit < len("…") {
		preamble = ""
	} else {
		preamble = text.Head(preamble, limit) + "\n\n"
	}
	room -= len(preamble)

	// The line about what is left out is at its longest when that is everything.
	body, shown := p.render(t.entries, room-len(t.omitted(0))-len("…"))
	if omitted := t.omitted(shown); len(body)+len(omitted) <= room {
		body += omitted
	}
	return preamble + summary + body + ending
}

func (p Payload) ending(t tally) string {
	if t.blocking == 0 && p.Preamble == "" {
		return ""
	}
	if p.Log == "" {
		return "\n" + giveUp
	}
	return "\nFull output: " + text.Line(p.Log) + "\n" + giveUp
}

// An entry is the findings that are shown as one.
type entry struct {
	first  *Diagnostic
	cause  *cause
	others []*Diagnostic // the first few
	count  int
}

// A tally is the findings, grouped and counted.
type tally struct {
	entries               []*entry
	left                  map[source]int // the blocking findings that have no entry
	blocking, old, others int

	// doubtful counts the blocking findings that are not known to be the
	// change's, and doubts holds the first of them from each of a few checks.
	doubtful int
	doubts   []*Diagnostic
}

// A source is a check and one of its rules.
type source struct{ check, rule string }

func (p Payload) tally(most int) tally {
	type key struct {
		source
		topic
		message, detail string
	}
	t := tally{left: map[source]int{}}
	cs := causes{change: p.Change}
	byKey := map[key]*entry{}
	byTopic := false // whether any entry is a topic's; if not, no later finding's topic matters
	anyOwn := slices.ContainsFunc(p.Diagnostics, func(d Diagnostic) bool { return d.Blocking && !d.NotTheChanges() })
	for i := range p.Diagnostics {
		d := &p.Diagnostics[i]
		switch hidden := !d.Blocking || anyOwn && d.NotTheChanges(); {
		case hidden && (d.Origin == Preexisting || d.Owner == ByBase):
			t.old++
			continue
		case hidden:
			t.others++
			continue
		}
		t.blocking++
		if d.Owner != "" && d.Owner != ByChange {
			t.doubt(d)
		}
		var k key
		if byTopic || len(t.entries) < most {
			k.topic = cs.topicOf(d, classOf(d))
		}
		if k.topic == (topic{}) {
			k.source, k.message, k.detail = source{d.Check, d.Rule}, d.Message, d.Detail
		}
		switch e := byKey[k]; {
		case e != nil:
			if e.count++; len(e.others) < maxOthers {
				e.others = append(e.others, d)
			}
		case len(t.entries) < most:
			byKey[k] = &entry{first: d, cause: k.cause, count: 1}
			t.entries = append(t.entries, byKey[k])
			byTopic = byTopic || k.topic != topic{}
		default:
			t.left[source{d.Check, d.Rule}]++
		}
	}
	return t
}

func (t *tally) doubt(d *Diagnostic) {
	t.doubtful++
	if len(t.doubts) < 3 && !slices.ContainsFunc(t.doubts, func(first *Diagnostic) bool { return first.Check == d.Check }) {
		t.doubts = append(t.doubts, d)
	}
}

// caveats keeps an agent from taking for its own what may not be.
func (t tally) caveats() string {
	var b strings.Builder
	for _, d := range t.doubts {
		subject, verdict := "What", "may not be"
		if t.doubtful < t.blocking {
			subject = "Some of what"
		}
		if d.NotTheChanges() {
			verdict = "is not"
		}
		why, _, _ := strings.Cut(d.Evidence, "\n")
		line := fmt.Sprintf("%s %s found %s your doing: %s", subject, d.Check, verdict, why)
		b.WriteString(text.Head(text.Line(line), 300) + ".\n")
	}
	return b.String()
}

func (t tally) summary() string {
	s := "Nothing to fix."
	switch {
	case t.blocking > 0 && t.doubts != nil && t.doubts[0].NotTheChanges():
		s = text.Count(t.blocking, "finding") + " in the way."
	case len(t.entries) > 1:
		s = text.Count(t.blocking, "finding") + " to fix, likely causes first."
	case t.blocking > 0:
		s = text.Count(t.blocking, "finding") + " to fix."
	}
	var aside []string
	if t.old > 0 {
		aside = append(aside, fmt.Sprint(t.old, " from before this change"))
	}
	if t.others > 0 {
		aside = append(aside, fmt.Sprint(t.others, " not blocking"))
	}
	if len(aside) > 0 {
		s += " Left out: " + strings.Join(aside, ", ") + "."
	}
	return s + "\n" + t.caveats()
}

// omitted accounts for the blocking findings beyond the first entries.
func (t tally) omitted(shown int) string {
	left := maps.Clone(t.left)
	for _, e := range t.entries[shown:] {
		left[source{e.first.Check, e.first.Rule}] += e.count
	}
	if len(left) == 0 {
		return ""
	}
	total := 0
	var kinds []string
	for n, s := range slices.SortedFunc(maps.Keys(left), func(a, b source) int {
		return cmp.Or(left[b]-left[a], strings.Compare(a.check, b.check), strings.Compare(a.rule, b.rule))
	}) {
		if total += left[s]; n < 4 {
			kinds = append(kinds, strings.TrimSpace(fmt.Sprint(left[s], " ", text.Head(text.Line(s.check+" "+s.rule), 50))))
		} else if n == 4 {
			kinds = append(kinds, "…")
		}
	}
	return fmt.Sprintf("\n%d more not shown (%s).\n", total, strings.Join(kinds, ", "))
}

// render writes as many entries as fit in room, and says how many that is.
func (p Payload) render(entries []*entry, room int) (body string, shown int) {
	r := renderer{tree: p.Change.After, lines: map[string][]string{}, widen: p.Widen}
	if p.Widen {
		r.declarations = findDeclarations(entries, p.Change)
	}
	var b strings.Builder
	for n, e := range entries {
		// No entry may crowd out the next few, the first three least of all.
		left := room - b.Len()
		share := min(left, max(left/min(len(entries)-n, 3), minEntry))
		s := r.entry(n+1, e, share)
		if s == "" {
			break
		}
		b.WriteString(s)
		shown++
	}
	return b.String(), shown
}

package diag

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/internal/code"
	"github.com/stairwell/stairwell/diag/internal/scan"
)

// An outline divides a file into units: one for each declaration, and one for
// the rest. Lines are indexed from 0.
type outline struct {
	lines []line
	units []unit // the file's own comes first
	byID  map[uint64]int32
}

type line struct {
	text string // without the white space around it
	hash uint64 // blind to white space
	unit int32

	// twin is the same line on the other side of a change, in the outline of
	// the unit's partner, or else none.
	twin int32
}

const none = -1

// A unit is a declaration without those nested in it. Declarations of one name
// in one place, such as overloads, share a unit.
type unit struct {
	code.Declaration
	id     uint64 // the hash of its name and of those around it
	header int32

	// lines lists its own, and the header of each unit directly inside it.
	lines []int32

	in      *outline
	partner *unit // what it is on the other side of a change
}

func (o *outline) textOf(i int32) string { return o.lines[i].text }
func (o *outline) unitOf(i int32) *unit  { return &o.units[o.lines[i].unit] }

func (o *outline) unitByID(id uint64) *unit {
	if n, ok := o.byID[id]; ok {
		return &o.units[n]
	}
	return nil
}

// owns tells a unit's own lines from the headers of those inside it.
func (u *unit) owns(i int32) bool { return u.in.unitOf(i) == u }

// An outliner follows indentation, which every language's formatter keeps.
type outliner struct {
	*outline
	open []openUnit
}

// An openUnit is a declaration whose end has not been seen.
type openUnit struct {
	unit   int32
	indent int
	braced bool // only a closing brace or another declaration ends it
}

func newOutline(contents []byte) *outline {
	text := strings.TrimPrefix(string(contents), "\ufeff")
	o := outliner{&outline{units: []unit{{header: none}}, byID: map[uint64]int32{0: 0}}, []openUnit{{indent: -1}}}
	o.lines = make([]line, 0, strings.Count(text, "\n")+1)
	for raw := range strings.Lines(text) {
		o.lines = append(o.lines, line{text: strings.TrimSpace(raw), hash: scan.HashSqueezed(raw), twin: none})
		o.place(raw)
	}
	// Each unit's own lines join the headers that begin recorded.
	for i, l := range o.lines {
		o.units[l.unit].lines = append(o.units[l.unit].lines, int32(i))
	}
	for n := range o.units {
		o.units[n].in = o.outline
		slices.Sort(o.units[n].lines)
	}
	return o.outline
}

func (o *outliner) top() *openUnit { return &o.open[len(o.open)-1] }
func (o *outliner) pop()           { o.open = o.open[:len(o.open)-1] }

// place assigns the newest line to a unit.
func (o *outliner) place(raw string) {
	at := int32(len(o.lines) - 1)
	text := o.textOf(at)
	if text == "" || code.IsPreface(text) {
		o.lines[at].unit = o.top().unit
		return
	}
	text = withoutComment(text)
	lead := raw[:scan.Span(raw, scan.IsSpace)]
	indent := len(lead) + 3*strings.Count(lead, "\t")
	for s := o.top(); indent <= s.indent; s = o.top() {
		if indent == s.indent && continues(text) {
			o.lines[at].unit = s.unit
			last := scan.LastByte(text)
			if s.braced = last == '{'; !strings.ContainsRune("{([:,", rune(last)) && text != "where" {
				o.pop()
			}
			return
		}
		if s.braced && text[0] != '}' && code.Declared(text, code.FuncForm).Name == "" {
			break // a label, or a line of a raw string
		}
		o.pop()
	}
	o.lines[at].unit = o.top().unit
	if d := code.Declared(text, o.units[o.top().unit].Form); d.Name != "" {
		o.begin(d, at, openUnit{indent: indent, braced: scan.LastByte(text) == '{'})
	}
}

// withoutComment drops a comment that follows a bracket or a colon, which
// would hide that the line opens a block.
func withoutComment(text string) string {
	for i := 1; i < len(text); i++ {
		if (text[i] == '#' || text[i] == '/') && text[i-1] == ' ' && code.IsPreface(text[i:]) {
			if code := strings.TrimRight(text[:i], " "); strings.IndexByte("{([:", scan.LastByte(code)) >= 0 {
				return code
			}
		}
	}
	return text
}

// continues reports whether a line that is level with a declaration's first is
// still part of it.
func continues(text string) bool {
	return strings.IndexByte(")]}{", text[0]) >= 0 || text == "end" || text == "where"
}

func (o *outliner) begin(d code.Declaration, at int32, s openUnit) {
	id := scan.Mix(o.units[o.top().unit].id, d.Key())
	n, ok := o.byID[id]
	if !ok {
		n = int32(len(o.units))
		o.byID[id] = n
		o.units = append(o.units, unit{Declaration: d, id: id, header: at})
	}
	parent := &o.units[o.top().unit]
	parent.lines = append(parent.lines, at)
	o.lines[at].unit = n
	for i := at - 1; i >= 0 && code.IsPreface(o.textOf(i)); i-- {
		o.lines[i].unit = n
	}
	s.unit = n
	o.open = append(o.open, s)
}

package diag

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
)

// These bound the parts of an entry.
const (
	minEntry   = 300 // the bytes that an entry may take even if others then get none
	maxOthers  = 8   // places listed for a repeated finding
	maxRelated = 5
	maxWidth   = 200 // bytes of a source line or a name

	indent = "   "
)

// A renderer writes a payload's entries.
type renderer struct {
	tree         diff.Tree
	lines        map[string][]string // of the files read so far
	widen        bool
	declarations map[*entry][]place
}

// excerpt numbers the lines from first to last that a file has, and marks one.
func (r renderer) excerpt(path string, first, last, marked, column int) string {
	if r.lines[path] == nil {
		r.lines[path] = diff.Split(readFile(r.tree, path))
	}
	lines := r.lines[path]
	if marked > len(lines) {
		return ""
	}
	last = min(last, len(lines))
	var b strings.Builder
	for n := max(first, 1); n <= last; n++ {
		mark := " "
		if n == marked {
			mark = ">"
		} else if (n == first || n == last) && strings.TrimSpace(lines[n-1]) == "" {
			continue
		}
		row := fmt.Sprintf("%s%s %*d | %s", indent, mark, len(strconv.Itoa(last)), n, window(lines[n-1], column))
		b.WriteString(strings.TrimRight(row, " \t") + "\n")
	}
	return b.String()
}

// window returns the part of a long line that holds the column.
func window(line string, column int) string {
	at := 0
	for ; column > 1 && at < len(line); column-- {
		_, size := utf8.DecodeRuneInString(line[at:])
		at += size
	}
	if len(line) > maxWidth && at > maxWidth/2 {
		line = "…" + strings.ToValidUTF8(line[at-maxWidth/2:], "")
	}
	return text.Plain(text.Head(line, maxWidth))
}

// entry renders e in at most room bytes, or not at all.
func (r renderer) entry(number int, e *entry, room int) string {
	d := e.first
	head := fmt.Sprintf("\n%d. %s\n", number, heading(d))
	repeats, why := e.repeats(), e.cause.explain()
	if len(head)+len(repeats) > room/2 && e.count > 1 {
		repeats = fmt.Sprintf("%sand %d more like it\n", indent, e.count-1)
	}
	if room -= len(head) + len(repeats); room < min(len(d.Message)+len(indent)+1, 40) {
		return ""
	}
	take := func(s string) string {
		if len(s) > room {
			return ""
		}
		room -= len(s)
		return s
	}
	limit := room
	hasContext := r.widen && len(d.Notes)+len(d.Related) > 0
	if d.Line > 0 || why != "" || d.Detail != "" || hasContext {
		limit = max(room*2/3, min(room, minEntry/2))
	}
	message := take(block(d.Message, limit, d.IsOpaque()))
	why = take(why)
	code := cmp.Or(take(r.code(d)), take(quote(d.Source)))
	var trace, detail string
	if d.Class == Test && !r.widen {
		// Tools list calls from either end, so one of these is the line that raised.
		for i := range d.Related {
			if i == 0 || i == len(d.Related)-1 {
				trace += take(r.related(d.Related[i]))
			}
		}
	}
	if d.Detail != "" {
		detail = take(block(d.Detail, room, false))
	}
	s := head + message + detail + code + trace + repeats + why
	if r.widen {
		for _, part := range r.context(e, room) {
			s += take(part)
		}
	}
	return s
}

func heading(d *Diagnostic) string {
	parts := make([]string, 0, 3)
	if d.File != "" {
		parts = append(parts, name(d.Position()))
	}
	if d.Test != "" {
		parts = append(parts, name(d.Test))
	}
	if tag := name(d.Check + " " + d.Rule); tag != "" {
		parts = append(parts, "["+tag+"]")
	}
	return cmp.Or(strings.Join(parts, " "), string(cmp.Or(d.Severity, Error)))
}

// name returns a path or a name on one line. Its spaces stay as they are,
// since the agent may have to open it.
func name(s string) string {
	return text.Head(strings.TrimSpace(strings.ReplaceAll(text.Plain(s), "\n", `\n`)), maxWidth)
}

// block indents a tool's text, so that none of it can pass for one of our own
// lines, in at most limit bytes. It keeps the start, or else the end.
func block(s string, limit int, keepEnd bool) string {
	s = indent + strings.ReplaceAll(strings.TrimSpace(text.Plain(s)), "\n", "\n"+indent)
	const cut = indent + "…"
	switch {
	case len(s) < limit:
		return s + "\n"
	case limit <= len(cut)+1:
		return ""
	case !keepEnd:
		return text.Head(s, limit-1) + "\n"
	}
	s = strings.ToValidUTF8(s[len(s)-(limit-len(cut)-1):], "")
	if at := strings.IndexByte(s, '\n'); at >= 0 {
		s = s[at:]
	}
	return cut + s + "\n"
}

func (r renderer) code(d *Diagnostic) string {
	if d.Line <= 0 {
		return ""
	}
	around := 1
	if r.widen {
		around = 3
	}
	return r.excerpt(d.File, d.Line-around, d.Line+around, d.Line, d.Column)
}

func quote(source string) string {
	if source == "" {
		return ""
	}
	return indent + "> " + name(source) + "\n"
}

// repeats lists the other places of an entry, with the message of each that
// says something else.
func (e *entry) repeats() string {
	var b strings.Builder
	var places []string
	said, listed := map[string]bool{e.first.Message: true}, 1
	for _, d := range e.others {
		at := name(strings.TrimSpace(d.Position() + " " + d.Test))
		switch {
		case at == "":
			continue
		case said[d.Message]:
			places = append(places, at)
		default:
			said[d.Message] = true
			fmt.Fprintf(&b, "%salso %s: %s\n", indent, at, text.Head(text.Line(d.Message), maxWidth))
		}
		listed++
	}
	switch more := e.count - listed; {
	case len(places) > 0 && more > 0:
		fmt.Fprintf(&b, "%salso at %s and %d more\n", indent, strings.Join(places, ", "), more)
	case len(places) > 0:
		fmt.Fprintf(&b, "%salso at %s\n", indent, strings.Join(places, ", "))
	case more > 0:
		fmt.Fprintf(&b, "%sand %d more like it\n", indent, more)
	}
	return b.String()
}

// explain points at the edit.
func (c *cause) explain() string {
	if c == nil {
		return ""
	}
	at := (&Diagnostic{File: c.file, Line: c.line}).Position()
	s := fmt.Sprintf("%slikely cause: this change %s %s at %s\n", indent, c.what, name(c.symbol), name(at))
	if c.was != "" {
		s += indent + "- " + name(c.was) + "\n"
	}
	if c.now != "" {
		s += indent + "+ " + name(c.now) + "\n"
	}
	return s
}

func (r renderer) related(rel Related) string {
	at := (&Diagnostic{File: rel.File, Line: rel.Line, Column: rel.Column}).Position()
	return fmt.Sprintf("%srelated: %s: %s\n", indent, name(at), text.Head(text.Line(rel.Message), maxWidth)) +
		r.excerpt(rel.File, rel.Line, rel.Line, rel.Line, rel.Column)
}

// context returns what widening adds to an entry, the most useful first.
func (r renderer) context(e *entry, room int) []string {
	var parts []string
	for _, rel := range e.first.Related[:min(len(e.first.Related), maxRelated)] {
		parts = append(parts, r.related(rel))
	}
	if notes := e.first.Notes; len(notes) > 0 {
		parts = append(parts, block("note: "+strings.Join(notes, "\nnote: "), room/2, false))
	}
	for _, p := range r.declarations[e] {
		parts = append(parts, fmt.Sprintf("%s%s is declared at %s:%d\n", indent, name(p.symbol), name(p.file), p.first),
			r.excerpt(p.file, p.first, p.last, 0, 0))
	}
	return parts
}

package guard

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// How far a directive in code is followed from its key, in bytes.
const (
	leadWindow  = 240
	matchWindow = 4096
	shortWindow = 96
)

// A matcher holds what the guard needs of the languages that claim one extension.
type matcher struct {
	syntax     *lex.Syntax
	signatures *language.Signatures
	headers    []string // see [language.Roles]

	// One pass over the text finds every key. A search for each key on its own
	// would double the time of the whole guard.
	keys          [256][]key  // by their first byte, in either case
	second, third [256]uint32 // by the same byte, a bit for each that may follow it
	keyless       []*pattern
}

type key struct {
	word []byte
	*pattern
}

// bit stands for a byte in either case, and for a few others.
func bit(c byte) uint32 { return 1 << (c & 31) }

func (m *matcher) add(p *pattern) {
	if p.Keys == "" {
		m.keyless = append(m.keyless, p)
		return
	}
	for word := range strings.SplitSeq(p.Keys, "|") {
		follows := [2]uint32{math.MaxUint32, math.MaxUint32}
		for i := 1; i < min(len(word), 3); i++ {
			follows[i-1] = bit(word[i])
		}
		for _, c := range slices.Compact([]byte{word[0], strings.ToUpper(word)[0]}) {
			m.keys[c] = append(m.keys[c], key{[]byte(word), p})
			m.second[c], m.third[c] = m.second[c]|follows[0], m.third[c]|follows[1]
		}
	}
}

// next returns the first place from at on where a key may start.
func (m *matcher) next(text []byte, at int) int {
	for at+2 < len(text) && (m.second[text[at]]>>(text[at+1]&31))&(m.third[text[at]]>>(text[at+2]&31))&1 == 0 {
		at++
	}
	return at
}

// A pattern is a directive whose expressions compile on first use.
type pattern struct {
	Directive
	window     int // a short one spares the regular expression much bookkeeping
	re, leadRE func() *regexp.Regexp
}

func newMatcher(languages language.Set, file string) *matcher {
	m := &matcher{syntax: languages.Syntax(file)}
	if m.syntax == nil {
		return nil
	}
	for _, l := range languages {
		claims := l.Claims(file)
		if claims {
			m.signatures, m.headers = cmp.Or(m.signatures, l.Signatures), append(m.headers, l.Roles.Headers...)
		}
		for _, d := range l.Directives {
			if claims || d.AnyLanguage {
				m.add(newPattern(d))
			}
		}
	}
	return m
}

func newPattern(d Directive) *pattern {
	expr := d.Pattern
	if d.InCode && d.Keys != "" {
		expr = `^(?:` + expr + `)`
	}
	d.Does = cmp.Or(d.Does, "silences a checker")
	window := shortWindow
	blocksOnText := d.SeesStrings && !d.Soft && !d.Review
	if strings.Contains(d.Pattern, "?P<") || blocksOnText || d.Sign && !d.Soft {
		window = matchWindow
	}
	return &pattern{
		window:    window,
		Directive: d,
		re:        text.LazyRegexp(expr),
		leadRE:    text.LazyRegexp(`(?:` + d.After + `)$`),
	}
}

// A search collects the directives in one source.
type search struct {
	*source
	found   []*occurrence
	applies map[*pattern]bool
	tried   map[*pattern]int // the end of the last comment that a pattern met
}

// findDirectives returns the uses of the language's directives, in no particular order.
func (s *source) findDirectives() []*occurrence {
	if s.lang == nil {
		return nil
	}
	q := search{source: s, applies: map[*pattern]bool{}, tried: map[*pattern]int{}}
	for at := s.lang.next(s.text, 0); at < len(s.text); at = s.lang.next(s.text, at+1) {
		if midWord := at > 0 && lex.IsWord(s.text[at-1]) && lex.IsWord(s.text[at]); !midWord {
			q.tryKeys(at)
		}
	}
	for _, p := range s.lang.keyless {
		switch {
		case !p.appliesTo(s):
		case p.InCode:
			for _, match := range p.re().FindAllSubmatchIndex(s.file().Code, -1) {
				q.add(p, 0, match)
			}
		default:
			for _, c := range s.file().Comments {
				q.tryComment(p, c)
			}
		}
	}
	return q.found
}

// silences tells a directive that is addressed to a checker from a mere habit of the code.
func (p *pattern) silences() bool { return !p.Soft && !p.Sign && !p.Review }

func (p *pattern) appliesTo(s *source) bool {
	wrongRole, wrongStatus := p.InTests && !s.isTest || p.OutsideTests && s.isTest, p.InEdited && !s.edited
	return !wrongRole && !wrongStatus && (p.Only == nil || p.Only(s.forLanguage()))
}

func (q *search) tryKeys(at int) {
	// Soft directives are common, and matter only where the sides differ.
	isNearEdit := at+leadWindow >= q.prefix && at-leadWindow < len(q.text)-q.suffix
	for _, k := range q.lang.keys[q.text[at]] {
		end := at + len(k.word)
		endsAlike := end <= len(q.text) && bit(q.text[end-1]) == bit(k.word[len(k.word)-1])
		if !endsAlike || !bytes.EqualFold(q.text[at:end], k.word) {
			continue
		}
		if k.Sign && !k.Soft && !q.wantsSigns {
			continue
		}
		if _, known := q.applies[k.pattern]; !known {
			q.applies[k.pattern] = k.appliesTo(q.source)
		}
		if !q.applies[k.pattern] || !k.silences() && !k.Protective && !isNearEdit {
			continue
		}
		if k.InCode {
			q.tryCode(k.pattern, at)
		} else if c, ok := q.file().CommentAt(at); ok && q.tried[k.pattern] != c.End {
			q.tried[k.pattern] = c.End
			q.tryComment(k.pattern, c)
		}
	}
}

func (q *search) tryComment(p *pattern, c lex.Comment) {
	if hasCloser := c.BodyEnd < c.End; p.BlockComment && !hasCloser {
		return
	}
	body := bytes.TrimRight(q.text[c.Body:c.BodyEnd], "\r")
	for _, match := range p.re().FindAllSubmatchIndex(body, -1) {
		o := q.add(p, c.Body, match)
		o.from, o.to = c.Start, c.End
	}
}

func (q *search) tryCode(p *pattern, at int) {
	code := q.file().Code
	if (code[at] != q.text[at]) != (p.InString) {
		return
	}
	text := code
	if p.SeesStrings {
		text = q.text
	}
	end := min(at+p.window, len(text))
	if n := bytes.IndexByte(code[at:end], ';'); n >= 0 { // a match needs little more than its statement
		end = min(at+n+shortWindow, end)
	}
	text = text[at:end]
	match := p.re().FindSubmatchIndex(text)
	if unless := p.re().SubexpIndex("unless"); match == nil || unless > 0 && match[2*unless] >= 0 {
		return
	}
	start, quoted := at, at
	if p.After != "" {
		from := leadStart(code, at)
		lead := p.leadRE().FindSubmatchIndex(code[from:at])
		if lead == nil {
			return
		}
		start = q.file().SkipSpace(from + lead[0])
		quoted = start
		if i := p.leadRE().SubexpIndex("shown"); i > 0 && lead[2*i] >= 0 {
			quoted = from + lead[2*i]
		}
	}
	o := q.add(p, at, match)
	o.from, o.quoted = start, quoted
}

// leadStart returns where the text that may lead up to a key starts: at the
// bracket that opens an attribute, or else a few words back.
func leadStart(code []byte, at int) int {
	from := max(at-leadWindow, 0)
	window := bytes.TrimRight(code[from:at], " \t\r\n")
	if open := bytes.LastIndexByte(window, '['); open > bytes.LastIndexByte(window, ']') {
		window = window[:open]
	} else if end := bytes.LastIndexByte(window, ';'); end >= 0 { // minified code has no lines
		return from + max(end-1, bytes.LastIndexByte(window, '\n'), 0)
	}
	return from + max(bytes.LastIndexByte(window, '\n'), 0)
}

// add records a match whose places count from base.
func (q *search) add(p *pattern, base int, match []int) *occurrence {
	o := &occurrence{pattern: p, in: q.source, at: base + match[0], end: base + match[1]}
	o.from, o.quoted, o.to = o.at, o.at, o.end
	if i := p.re().SubexpIndex("codes"); i > 0 && match[2*i] >= 0 {
		o.codes = splitCodes(q.uncommented(base+match[2*i], base+match[2*i+1], p.InCode))
	}
	if len(o.codes) == 1 && p.Levels != nil {
		o.codes = slices.Sorted(slices.Values(p.Levels[:slices.Index(p.Levels, o.codes[0])+1]))
	}
	q.found = append(q.found, o)
	return o
}

// uncommented returns a piece of the text, with comments blank if it is code.
func (s *source) uncommented(start, end int, isCode bool) string {
	text := slices.Clone(s.text[start:end])
	for i, c := range s.file().Code[start:end] {
		if isCode && c == ' ' {
			text[i] = ' '
		}
	}
	return string(text)
}

// splitCodes returns the sorted rules in a list, or nil if it means all rules.
func splitCodes(list string) []string {
	list, _, _ = strings.Cut(list, "justification")
	codes := strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(" \t\r\n,\"'{}\\", r) })
	if len(codes) == 0 || slices.Contains(codes, "all") || slices.Contains(codes, "*") {
		return nil
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

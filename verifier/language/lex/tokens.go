package lex

import (
	"iter"
	"slices"
	"strings"
)

// Kinds of token. Any other token has its first byte for its kind.
const (
	Word     = 'w'
	Number   = '0'
	String   = Quoted
	operator = 'o' // of two bytes or more
)

// maxNesting is the depth beyond which brackets are plain punctuation, which
// keeps every walk over nested tokens linear.
const maxNesting = 64

type token struct {
	start, end int32
	mate       int32 // for a bracket, its partner; else itself
	up         int32 // the bracket that it is in, or -1
	first      int32 // the first token of its statement
	stop       int32 // for the first token of a statement, the one after its last
	kind       byte
}

// Tokens is a file as words, strings and punctuation, with brackets matched and
// statements marked out. A token is known by its index, and any index is safe.
type Tokens struct {
	File *File

	// Unbalanced reports a bracket with no partner, after which statements may be cut wrongly.
	Unbalanced bool

	src  string
	list []token
}

// A Range is the bytes from Start up to but not including End.
type Range struct{ Start, End int }

// A Span is the tokens from Lo up to but not including Hi.
type Span struct{ Lo, Hi int }

// Len returns the number of tokens in the span.
func (s Span) Len() int { return max(s.Hi-s.Lo, 0) }

// Has reports whether a token is in the span.
func (s Span) Has(i int) bool { return s.Lo <= i && i < s.Hi }

// A level is an open bracket and the statement that is being read in it.
type level struct {
	open, first int32
	indent      int // of a block made by indentation; else -1
}

type tokenizer struct {
	Tokens
	indented bool
	levels   []level
}

// Tokenize splits a file. If indented is set, as for Python, each deeper
// indentation opens a block, which gets braces of no width. The gaps, which
// must be in order and apart, are passed over as if they were spaces.
func Tokenize(f *File, indented bool, gaps ...Range) *Tokens {
	t := tokenizer{Tokens{File: f, src: string(f.Src)}, indented, []level{{-1, -1, 0}}}
	from := 0
	for _, gap := range append(slices.Clip(gaps), Range{len(f.Code), len(f.Code)}) {
		t.list = slices.Grow(t.list, (gap.Start-from)/4) // growing it by steps costs more than spare room
		t.split(f.Code[:gap.Start], from)
		from = gap.End
	}
	for len(t.levels) > 1 {
		t.Unbalanced = t.Unbalanced || t.top().indent < 0
		t.add(partner(t.list[t.top().open].kind), len(f.Code), len(f.Code), false)
	}
	t.endStatement()
	return &t.Tokens
}

// split reads code from i on.
func (t *tokenizer) split(code []byte, i int) {
	lineStart, newline := i, i == 0
	for i < len(code) {
		switch c := code[i]; {
		case c == '\n':
			i++
			lineStart, newline = i, true
		case IsSpace(c):
			i++
		case c == '\\' && strings.HasPrefix(strings.TrimPrefix(t.src[i+1:], "\r"), "\n"):
			i += strings.IndexByte(t.src[i:], '\n') + 1
		default:
			if newline && t.indented {
				t.indentTo(i-lineStart, i)
			}
			kind, end := tokenAt(code, i)
			t.add(kind, i, end, newline)
			i, newline = end, false
		}
	}
}

func tokenAt(code []byte, i int) (kind byte, end int) {
	c := code[i]
	end = i + 1
	switch {
	case c == Quoted:
		for end < len(code) && code[end] == Quoted {
			end++
		}
		return String, end
	case c >= '0' && c <= '9':
		for end < len(code) && (IsWord(code[end]) || continuesNumber(code, end)) {
			end++
		}
		return Number, end
	case IsWord(c):
		for end < len(code) && IsWord(code[end]) {
			end++
		}
		return Word, end
	case end == len(code):
		return c, end
	}
	switch string(code[i : i+2]) {
	case "==", "!=":
		if i+2 < len(code) && code[i+2] == '=' {
			return operator, i + 3
		}
		return operator, i + 2
	case "<=", ">=", "&&", "||", ":=", "=>", "->", "::", "++", "--":
		return operator, i + 2
	}
	return c, end
}

// continuesNumber reports a decimal point, or the sign of an exponent.
func continuesNumber(code []byte, i int) bool {
	beforeDigit := i+1 < len(code) && code[i+1]-'0' <= 9
	return code[i] == '.' && beforeDigit || code[i] == '-' && code[i-1] == 'e'
}

func isAny(kind byte, kinds ...byte) bool { return slices.Contains(kinds, kind) }

func (t *tokenizer) top() *level { return &t.levels[len(t.levels)-1] }

func (t *tokenizer) indentTo(indent, at int) {
	if t.top().indent >= 0 && indent > t.top().indent && len(t.list) > 0 && len(t.levels) < maxNesting {
		t.add('{', at, at, false)
		t.top().indent = indent
	}
	for len(t.levels) > 1 && indent < t.top().indent {
		end := int(t.list[len(t.list)-1].end)
		t.add('}', end, end, false)
	}
}

func (t *tokenizer) endStatement() {
	if l := t.top(); l.first > l.open {
		t.list[l.first].stop = int32(len(t.list))
	}
}

func (t *tokenizer) add(kind byte, start, end int, newline bool) {
	i, l := int32(len(t.list)), t.top()
	tok := token{start: int32(start), end: int32(end), mate: i, kind: kind}
	switch opener := t.Kind(int(l.open)); {
	case opener != 0 && partner(opener) == kind && (l.indent < 0 || start == end):
		t.endStatement()
		tok.mate, t.list[l.open].mate = l.open, i
		t.levels = t.levels[:len(t.levels)-1]
		l = t.top()
	case l.first < 0, isAny(opener, 0, '{') && t.startsStatement(kind, t.src[start:end], newline):
		t.endStatement()
		l.first = i
	}
	if tok.mate == i && (kind == ')' || kind == ']' || kind == '}') {
		t.Unbalanced = true
	}
	tok.up, tok.first = l.open, l.first
	t.list = append(t.list, tok)
	if kind == '{' && len(t.levels) < maxNesting {
		t.levels = append(t.levels, level{i, -1, -1})
	} else if (kind == '(' || kind == '[') && len(t.levels) < maxNesting {
		t.levels = append(t.levels, level{i, l.first, -1})
	}
}

// startsStatement decides by line breaks, as Go and JavaScript do.
func (t *tokenizer) startsStatement(kind byte, text string, newline bool) bool {
	last, first := len(t.list)-1, int(t.top().first)
	switch previous := t.list[last].kind; {
	case previous == ';':
		return newline || !t.Is(first, "if", "for", "switch", "else") || t.Kind(first+1) == '('
	case t.indented:
		return newline
	case previous == '}' && kind == Word, previous == ']' && t.Kind(first) == '#':
		return true
	case !newline || !isAny(kind, Word, '#', '@', '[', '('):
		return false
	case previous == ')':
		return !t.Is(t.Mate(last)-1, "if") && text != "where"
	case previous == ':':
		return t.Is(first, "case", "default")
	default:
		return isAny(previous, Word, Number, String, ']', '}') || t.Is(last, "++", "--")
	}
}

// All returns the span of the whole file.
func (t *Tokens) All() Span { return Span{0, len(t.list)} }

func (t *Tokens) at(i int) *token {
	if uint(i) < uint(len(t.list)) {
		return &t.list[i]
	}
	end := int32(len(t.src))
	return &token{start: end, end: end, mate: int32(i), up: -1, first: -1}
}

// Kind returns a token's kind, or 0 if there is no such token.
func (t *Tokens) Kind(i int) byte {
	if uint(i) < uint(len(t.list)) {
		return t.list[i].kind
	}
	return 0
}

// Token returns a token's source.
func (t *Tokens) Token(i int) string {
	if uint(i) < uint(len(t.list)) {
		return t.src[t.list[i].start:t.list[i].end]
	}
	return ""
}

// Is reports whether a token is one of the texts.
func (t *Tokens) Is(i int, texts ...string) bool { return slices.Contains(texts, t.Token(i)) }

// Offset returns where a token starts in the file.
func (t *Tokens) Offset(i int) int { return int(t.at(i).start) }

// Line returns the number of the line on which a token starts.
func (t *Tokens) Line(i int) int { return t.File.Line(t.Offset(i)) }

// Source returns the text of a span as it is written.
func (t *Tokens) Source(s Span) string {
	if s.Len() == 0 {
		return ""
	}
	start := t.at(s.Lo).start
	return t.src[start:max(t.at(s.Hi-1).end, start)]
}

// Mate returns a bracket's partner, and any other token itself.
func (t *Tokens) Mate(i int) int { return int(t.at(i).mate) }

// Next returns the token after i, or after the bracket that i opens.
func (t *Tokens) Next(i int) int { return max(t.Mate(i), i) + 1 }

// Up returns the bracket that a token is in, or -1.
func (t *Tokens) Up(i int) int { return int(t.at(i).up) }

// Inside returns what the bracket that opens at i holds.
func (t *Tokens) Inside(i int) Span { return Span{i + 1, max(t.Mate(i), i+1)} }

// Statement returns the innermost statement that holds a token, with its blocks.
func (t *Tokens) Statement(i int) Span {
	first := int(t.at(i).first)
	return Span{first, max(int(t.at(first).stop), first+1)}
}

// Statements yields the statements of a block's inside, or of the file.
func (t *Tokens) Statements(s Span) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for i := s.Lo; i < s.Hi; {
			statement := Span{i, min(max(t.Statement(i).Hi, i+1), s.Hi)}
			if !yield(statement) {
				return
			}
			i = statement.Hi
		}
	}
}

// Find returns the first of the texts in a span, outside brackets, or -1.
func (t *Tokens) Find(s Span, texts ...string) int {
	for i := s.Lo; i < s.Hi; i = t.Next(i) {
		if t.Is(i, texts...) {
			return i
		}
	}
	return -1
}

// Each yields the tokens that are one word.
func (t *Tokens) Each(word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range t.list {
			if t.Token(i) == word && !yield(i) {
				return
			}
		}
	}
}

// Holds reports whether one of the texts is anywhere in a span.
func (t *Tokens) Holds(s Span, texts ...string) bool {
	for i := s.Lo; i < s.Hi; i++ {
		if t.Is(i, texts...) {
			return true
		}
	}
	return false
}

// Split cuts a span at the separators outside brackets, dropping empty parts.
func (t *Tokens) Split(s Span, separators ...string) []Span {
	var parts []Span
	for s.Lo < s.Hi {
		end := t.Find(s, separators...)
		if end < 0 {
			end = s.Hi
		}
		if end > s.Lo {
			parts = append(parts, Span{s.Lo, end})
		}
		s.Lo = end + 1
	}
	return parts
}

// Args returns the items in the bracket that opens at i.
func (t *Tokens) Args(i int) []Span { return t.Split(t.Inside(i), ",") }

// Body returns the brace that opens the block with which a statement ends, or -1.
func (t *Tokens) Body(statement Span) int {
	last := statement.Hi - 1
	if t.Kind(last) == ';' {
		last--
	}
	if t.Kind(last) != '}' || t.Mate(last) == last {
		return -1
	}
	return t.Mate(last)
}

// Value returns a token as it would be after any formatter: a string has no
// quotes of its own choice, and a long one no indentation.
func (t *Tokens) Value(i int) string {
	text := t.Token(i)
	if t.Kind(i) != String {
		return text
	}
	text = strings.Trim(text, "\"'`#")
	text = strings.ReplaceAll(strings.ReplaceAll(text, `'`, `"`), `\"`, `"`)
	if strings.Contains(text, "\n") {
		text = strings.Join(strings.Fields(text), " ")
	}
	return `"` + text + `"`
}

// Normal returns a span's text in a form that formatting does not alter.
func (t *Tokens) Normal(s Span) string {
	if s.Len() == 1 {
		return t.Value(s.Lo)
	}
	var b strings.Builder
	b.Grow(len(t.Source(s)))
	for i := s.Lo; i < s.Hi; i++ {
		switch kind, next := t.Kind(i), t.Kind(i+1); {
		case kind == ';', kind == ',' && (next == ')' || next == ']' || next == '}'):
		case kind == Word && (next == Word || next == Number) && i+1 < s.Hi:
			b.WriteString(t.Token(i))
			b.WriteByte(' ')
		default:
			b.WriteString(t.Value(i))
		}
	}
	return b.String()
}

// IsLiteral reports whether a token is a number, a string or a truth value.
func (t *Tokens) IsLiteral(i int) bool {
	kind := t.Kind(i)
	return kind == Number || kind == String || kind == Word && t.Is(i, "true", "false", "True", "False")
}

// Literals returns the values of the literals in some spans, sorted.
func (t *Tokens) Literals(spans ...Span) []string {
	var literals []string
	for _, s := range spans {
		for i := s.Lo; i < s.Hi; i++ {
			if t.IsLiteral(i) {
				literals = append(literals, t.Value(i))
			}
		}
	}
	slices.Sort(literals)
	return literals
}

// Package lex tells code, comments and strings apart, given a language's
// [Syntax].
//
// It never fails. Text that does not close, such as a string or a block
// comment, is read as code from its second byte on, so that a file which does
// not parse cannot hide what follows.
package lex

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// Quoted fills every byte of a string literal in [File.Code].
const Quoted = '"'

// Syntax is how a language writes comments and strings.
type Syntax struct {
	Line   []string    // what starts a comment that runs to the line's end
	Block  [][2]string // what opens and closes a block comment
	Nested bool        // block comments nest
	Quotes []Quote     // tried in order, so a longer opener comes first

	// Special reads a form that no table can describe. It is tried first, at
	// each byte that starts a delimiter or is in Triggers, and returns where to go on, or 0.
	Special  func(s *Scanner, i int) int
	Triggers string

	// Document reads a file in which code is the exception.
	Document func(s *Scanner)
}

// A Quote is one form of string literal.
type Quote struct {
	Mark      string // opens and closes it
	Multiline bool
	Raw       bool   // a backslash escapes nothing
	Hole      string // opens code inside it, up to the matching bracket
}

// A Comment is the place of one comment. Its text lies between Body and
// BodyEnd, without the delimiters.
type Comment struct {
	Start, Body, BodyEnd, End int
}

// maxDepth bounds the nesting of strings and markup inside each other.
const maxDepth = 200

// A Scanner is a scan in progress, for [Syntax.Special] and [Syntax.Document].
type Scanner struct {
	*Syntax
	Src []byte

	code     []byte // as in [File]; it is final before the place being read
	comments []Comment
	stops    [256]bool
	depth    int

	// budget is how many more bytes may be read in vain, by attempts at
	// something that turns out not to close. It keeps scanning linear.
	budget int

	lastCloser []int    // for each kind of block comment, where its last closer is
	heredocs   [][]byte // the closing words of those opened on this line, which start on the next
}

// Scan reads src, which the result keeps.
func Scan(syntax *Syntax, src []byte) *File {
	s := Scanner{Syntax: syntax, Src: src, code: slices.Clone(src), budget: 4*len(src) + 1<<16}
	for _, mark := range syntax.Line {
		s.stops[mark[0]] = true
	}
	for _, pair := range syntax.Block {
		s.stops[pair[0][0]] = true
		s.lastCloser = append(s.lastCloser, len(src))
	}
	for _, q := range syntax.Quotes {
		s.stops[q.Mark[0]] = true
	}
	for _, c := range []byte(syntax.Triggers) {
		s.stops[c] = true
	}
	if syntax.Document != nil {
		syntax.Document(&s)
	} else {
		s.program(0)
	}
	return &File{Src: src, Code: s.code, Comments: s.comments}
}

// program reads code from i to the end.
func (s *Scanner) program(i int) {
	for src := s.Src; i < len(src); i++ {
		if s.stops[src[i]] {
			i = s.Step(i) - 1
		}
	}
}

// Step reads whatever starts at i, and returns where it ends.
func (s *Scanner) Step(i int) int {
	if s.Special != nil && s.budget > 0 {
		if end := s.Special(s, i); end > i {
			return end
		}
	}
	for kind, pair := range s.Block {
		if s.Has(i, pair[0]) {
			return s.blockComment(i, kind)
		}
	}
	for _, mark := range s.Line {
		if s.Has(i, mark) {
			end := s.lineEnd(i)
			return s.comment(Comment{i, min(i+len(mark), end), end, end})
		}
	}
	for k := range s.Quotes {
		if q := &s.Quotes[k]; s.Has(i, q.Mark) && s.budget > 0 {
			return max(s.Quoted(i, i+len(q.Mark), q), i+1)
		}
	}
	return i + 1
}

// Has reports whether the source has a mark at i.
func (s *Scanner) Has(i int, mark string) bool {
	return i+len(mark) <= len(s.Src) && s.Src[i] == mark[0] && string(s.Src[i:i+len(mark)]) == mark
}

// At returns the byte at i, or 0 outside the source.
func (s *Scanner) At(i int) byte {
	if i < 0 || i >= len(s.Src) {
		return 0
	}
	return s.Src[i]
}

func (s *Scanner) lineEnd(i int) int {
	if n := bytes.IndexByte(s.Src[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(s.Src)
}

func (s *Scanner) comment(c Comment) int {
	s.comments = append(s.comments, c)
	for i := c.Start; i < c.End; i++ {
		if s.code[i] != '\n' {
			s.code[i] = ' '
		}
	}
	return max(c.End, c.Start+1)
}

func (s *Scanner) blockComment(start, kind int) int {
	opener, closer := s.Block[kind][0], s.Block[kind][1]
	body := start + len(opener)
	n := -1
	if body <= s.lastCloser[kind] {
		n = bytes.Index(s.Src[body:], []byte(closer))
	}
	if n < 0 {
		s.lastCloser[kind] = min(s.lastCloser[kind], start)
		return start + 1
	}
	end := body + n
	if s.Nested && s.budget > 0 && bytes.Contains(s.Src[body:end], []byte(opener)) {
		end = max(end, s.nestedEnd(body, opener, closer))
	}
	return s.comment(Comment{start, body, end, end + len(closer)})
}

func (s *Scanner) nestedEnd(body int, opener, closer string) int {
	for i, open := body, 1; i < len(s.Src); i++ {
		switch {
		case s.Has(i, opener):
			open++
			i += len(opener) - 1
		case s.Has(i, closer):
			if open--; open == 0 {
				return i
			}
			i += len(closer) - 1
		}
	}
	s.budget -= len(s.Src) - body
	return 0
}

// Quoted reads a string whose text starts at body, and returns its end or 0.
func (s *Scanner) Quoted(start, body int, q *Quote) int {
	from, comments := start, len(s.comments)
	i, mark, hole := body, q.Mark[0], cmp.Or(q.Hole, q.Mark)[0]
	for i < len(s.Src) {
		switch c := s.Src[i]; {
		case c != '\\' && c != '\n' && c != mark && c != hole:
			i++
		case c == '\\' && !q.Raw:
			i += 2
			if s.At(i-1) == '\r' && s.At(i) == '\n' {
				i++
			}
		case c == mark && s.Has(i, q.Mark):
			return s.Literal(from, i+len(q.Mark))
		case c == '\n' && !q.Multiline:
			return s.undo(start, i, comments)
		case q.Hole != "" && c == hole && s.Has(i, q.Hole):
			s.Literal(from, i+len(q.Hole)-1)
			if i = s.Bracketed(i + len(q.Hole) - 1); i == 0 {
				return s.undo(start, len(s.Src), comments)
			}
			from = i
		default:
			i++
		}
	}
	return s.undo(start, len(s.Src), comments)
}

// Bracketed reads the code in the brace or parenthesis at i, and returns the
// place after its partner or 0.
func (s *Scanner) Bracketed(i int) int {
	if s.depth >= maxDepth {
		return 0
	}
	s.depth++
	defer func() { s.depth-- }()
	opener, closer := s.Src[i], partner(s.Src[i])
	for open := 0; i < len(s.Src) && s.budget > 0; {
		switch c := s.Src[i]; {
		case c == opener:
			open++
		case c == closer:
			if open--; open == 0 {
				return i + 1
			}
		case s.stops[c]:
			i = s.Step(i)
			continue
		}
		i++
	}
	return 0
}

// Literal marks a range as a string, and returns its end.
func (s *Scanner) Literal(start, end int) int {
	for i := start; i < end; i++ {
		s.code[i] = Quoted
	}
	return end
}

// undo takes back an attempt that read from start to end, and returns 0.
func (s *Scanner) undo(start, end, comments int) int {
	copy(s.code[start:end], s.Src[start:end])
	s.comments = s.comments[:comments]
	s.budget -= end - start
	return 0
}

// Until reads a string that runs from start to the first closer after body.
func (s *Scanner) Until(start, body int, closer []byte) int {
	n := bytes.Index(s.Src[body:], closer)
	if n < 0 {
		s.budget -= len(s.Src) - body
		return 0
	}
	return s.Literal(start, body+n+len(closer))
}

// partner returns what closes a bracket, or else the byte itself.
func partner(c byte) byte {
	if i := strings.IndexByte("([{<", c); i >= 0 {
		return ")]}>"[i]
	}
	return c
}

// IsWord reports whether c can be part of an identifier or a number: a letter, a
// digit, "_", "$", or any byte outside ASCII.
func IsWord(c byte) bool {
	// A set of 256 bits, since every scan asks this of nearly every byte.
	const digits, letters = 0x3ff<<'0' | 1<<'$', 0x3ffffff<<('A'-64) | 0x3ffffff<<('a'-64) | 1<<('_'-64)
	return [4]uint64{digits, letters, 1<<64 - 1, 1<<64 - 1}[c>>6]>>(c&63)&1 != 0
}

// IsSpace reports whether c is white space.
func IsSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

package lex

import (
	"bytes"
	"slices"
	"strings"
)

// CStyle adds the comments and strings of C to a syntax.
func CStyle(s Syntax) *Syntax {
	s.Line = append(s.Line, "//")
	s.Block = append(s.Block, [2]string{"/*", "*/"})
	s.Quotes = slices.Concat(s.Quotes, []Quote{{Mark: `"`}, {Mark: "'"}})
	return &s
}

// Try calls read, which returns how far it got. If that fails, Try takes back
// what it read and returns 0.
func (s *Scanner) Try(start int, read func(s *Scanner, start int) (end int, ok bool)) int {
	if s.depth >= maxDepth {
		return 0
	}
	comments := len(s.comments)
	s.depth++
	end, ok := read(s, start)
	s.depth--
	if !ok {
		return s.undo(start, end, comments)
	}
	return end
}

// Spent reports that so much has been read in vain that no more should be tried.
func (s *Scanner) Spent() bool { return s.budget <= 0 }

// CodeUntil reads code up to a closer or the file's end, and returns that place.
func (s *Scanner) CodeUntil(start int, closer string) int {
	whole, end := s.Src, len(s.Src)
	if n := bytes.Index(whole[start:], []byte(closer)); n >= 0 && closer != "" {
		end = start + n
	}
	lastCloser := s.lastCloser
	s.Src, s.lastCloser = whole[:end], slices.Clone(lastCloser)
	s.program(start)
	s.Src, s.lastCloser = whole, lastCloser
	return end
}

// StartsOperand reports whether a value, and not an operator, must come at i:
// after an operator, or after one of the keywords.
func (s *Scanner) StartsOperand(i int, keywords []string) bool {
	for i > 0 && IsSpace(s.code[i-1]) {
		i--
	}
	if i == 0 {
		return true
	}
	switch c := s.code[i-1]; c {
	case '!': // "x! / 2" divides
		return !IsWord(s.At(i-2)) && s.At(i-2) != ')' && s.At(i-2) != ']'
	case '+', '-':
		return s.At(i-2) != c
	case '>':
		return s.At(i-2) == '='
	case '(', ',', '=', ':', '[', '&', '|', '?', '{', ';', '*', '%', '~', '^':
		return true
	}
	return slices.Contains(keywords, s.WordBefore(i))
}

// Regexp reads a regular expression literal, and returns its end or 0.
func (s *Scanner) Regexp(start int) int {
	i, inClass := start+1, false
	for ; i < len(s.Src) && s.Src[i] != '\n'; i++ {
		switch c := s.Src[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return s.Literal(start, i+1)
		}
	}
	s.budget -= i - start
	return 0
}

// Delimited reads a string whose text lies between the bracket or other byte at
// i and its partner, and returns its end or 0.
func (s *Scanner) Delimited(start, i int) int {
	opener := s.At(i)
	for open := 1; i+1 < len(s.Src); {
		switch i++; s.Src[i] {
		case '\\':
			i++
		case partner(opener):
			if open--; open == 0 {
				return s.Literal(start, i+1)
			}
		case opener:
			open++
		}
	}
	s.budget -= len(s.Src) - start
	return 0
}

// OpenHeredoc notes a "<<WORD", where any of the bytes in between may follow
// the angles.
func (s *Scanner) OpenHeredoc(i int, between string) int {
	if !s.Has(i, "<<") {
		return 0
	}
	start := i + 2
	for strings.IndexByte(between, s.At(start)) >= 0 {
		start++
	}
	quote := s.At(start)
	if quote == '\'' || quote == '"' || quote == '\\' {
		start++
	}
	end := start
	for IsWord(s.At(end)) {
		end++
	}
	if end == start || s.At(i-1) == '<' || s.Src[start] <= '9' {
		return i + 2
	}
	s.heredocs = append(s.heredocs, s.Src[start:end])
	if s.At(end) == quote {
		end++
	}
	return end
}

// ReadHeredocs reads the texts that start after the newline at i.
func (s *Scanner) ReadHeredocs(i int) int {
	for _, word := range s.heredocs {
		for end := i; s.budget > 0; {
			if end >= len(s.Src) {
				s.budget -= end - i
				break
			}
			line := end + 1
			if end = s.lineEnd(line); bytes.Equal(bytes.TrimSpace(s.Src[line:end]), word) {
				i = s.Literal(i+1, end)
				break
			}
		}
	}
	s.heredocs = nil
	return min(i+1, len(s.Src))
}

// WordBefore returns the word that ends at i, or the end of a very long one.
func (s *Scanner) WordBefore(i int) string {
	start := i
	for start > 0 && i-start < 16 && IsWord(s.code[start-1]) {
		start--
	}
	return string(s.code[start:i])
}

package parser

import (
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Package regexp finds submatches at about 20 MB/s, since it steps through one
// rune at a time. Patterns for a tool's lines are nearly always literals and
// runs of one class of character, which a backtracker can take a run at a time.
// Any other pattern, a line that is not ASCII, and a line on which backtracking
// stops being linear are left to package regexp, so the answer never differs.

// A step is one instruction of a simple pattern. The nil step accepts.
type step struct {
	op   syntax.Op
	next *step

	literal  string // OpLiteral
	slot     int    // OpCapture
	other    *step  // OpAlternate: what to try if next fails
	class    *[256]bool
	min, max int  // OpRepeat: how many bytes of class
	lazy     bool // OpRepeat: fewest first
}

// compileSimple returns a pattern's first step, or nil if it is not simple.
func compileSimple(pattern string) *step {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	first, _ := compileStep(&syntax.Regexp{Op: syntax.OpCapture, Sub: []*syntax.Regexp{re}}, nil)
	return first
}

// compileStep returns the steps that match re and then go on to next.
func compileStep(re *syntax.Regexp, next *step) (first *step, ok bool) {
	if class := asciiClass(re); class != nil && (re.Op != syntax.OpLiteral || re.Flags&syntax.FoldCase != 0) {
		return &step{op: syntax.OpRepeat, class: class, min: 1, max: 1, next: next}, true
	}
	switch re.Op {
	case syntax.OpEmptyMatch:
		return next, true
	case syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary:
		return &step{op: re.Op, next: next}, true
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return &step{op: re.Op, literal: string(re.Rune), next: next}, true
		}
		for _, c := range slices.Backward(re.Rune) {
			next, _ = compileStep(&syntax.Regexp{Op: re.Op, Flags: re.Flags, Rune: []rune{c}}, next)
		}
		return next, true
	case syntax.OpCapture:
		if first, ok = compileStep(re.Sub[0], &step{op: re.Op, slot: 2*re.Cap + 1, next: next}); ok {
			return &step{op: re.Op, slot: 2 * re.Cap, next: first}, true
		}
	case syntax.OpConcat:
		for _, sub := range slices.Backward(re.Sub) {
			if next, ok = compileStep(sub, next); !ok {
				return nil, false
			}
		}
		return next, true
	case syntax.OpAlternate:
		for i, sub := range slices.Backward(re.Sub) {
			branch, ok := compileStep(sub, next)
			if !ok {
				return nil, false
			}
			if i < len(re.Sub)-1 {
				branch = &step{op: re.Op, next: branch, other: first}
			}
			first = branch
		}
		return first, true
	case syntax.OpQuest, syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		return compileRepeat(re, next)
	}
	return nil, false
}

func compileRepeat(re *syntax.Regexp, next *step) (*step, bool) {
	s := &step{op: syntax.OpRepeat, class: asciiClass(re.Sub[0]), max: math.MaxInt, lazy: re.Flags&syntax.NonGreedy != 0, next: next}
	switch re.Op {
	case syntax.OpQuest:
		with, ok := compileStep(re.Sub[0], next)
		if s.lazy {
			with, next = next, with
		}
		return &step{op: syntax.OpAlternate, next: with, other: next}, ok
	case syntax.OpPlus:
		s.min = 1
	case syntax.OpRepeat:
		if s.min = re.Min; re.Max >= 0 {
			s.max = re.Max
		}
	}
	return s, s.class != nil
}

// asciiClass returns the bytes that re matches, if it matches one character.
func asciiClass(re *syntax.Regexp) *[256]bool {
	ranges := re.Rune
	switch {
	case re.Op == syntax.OpAnyChar, re.Op == syntax.OpAnyCharNotNL: // a line has no newline
		ranges = []rune{0, utf8.MaxRune}
	case re.Op == syntax.OpLiteral && len(re.Rune) == 1:
		ranges = []rune{re.Rune[0], re.Rune[0]}
		for c := unicode.SimpleFold(re.Rune[0]); re.Flags&syntax.FoldCase != 0 && c != re.Rune[0]; c = unicode.SimpleFold(c) {
			ranges = append(ranges, c, c)
		}
	case re.Op != syntax.OpCharClass:
		return nil
	}
	class := new([256]bool)
	for pair := range slices.Chunk(ranges, 2) {
		for c := pair[0]; c <= pair[1] && c < utf8.RuneSelf; c++ {
			class[c] = true
		}
	}
	return class
}

// A matcher finds a pattern's submatches in one line after another.
type matcher struct {
	re    *regexp.Regexp
	first *step

	line   string
	slots  []int
	budget int // steps left for this line
}

func newMatcher(re *regexp.Regexp, first *step) *matcher {
	return &matcher{re: re, first: first, slots: make([]int, 2*(re.NumSubexp()+1))}
}

// find is [regexp.Regexp.FindStringSubmatchIndex]. Its result is good until the
// next call.
func (m *matcher) find(line string) []int {
	if m.first == nil || !isASCII(line) {
		return m.re.FindStringSubmatchIndex(line)
	}
	m.line, m.budget = line, 64+16*len(line)
	for i := range m.slots {
		m.slots[i] = -1
	}
	for start := 0; start <= len(line) && m.budget > 0; start++ {
		if m.match(m.first, start) && m.budget > 0 {
			return m.slots
		}
		if m.first.next.op == syntax.OpBeginText {
			break
		}
	}
	if m.budget > 0 {
		return nil
	}
	return m.re.FindStringSubmatchIndex(line)
}

func (m *matcher) match(s *step, at int) bool {
	for ; s != nil; s = s.next {
		if m.budget--; m.budget <= 0 {
			return false
		}
		switch s.op {
		case syntax.OpBeginText, syntax.OpEndText:
			if s.op == syntax.OpBeginText && at > 0 || s.op == syntax.OpEndText && at < len(m.line) {
				return false
			}
		case syntax.OpWordBoundary:
			if m.isWord(at-1) == m.isWord(at) {
				return false
			}
		case syntax.OpLiteral:
			if !strings.HasPrefix(m.line[at:], s.literal) {
				return false
			}
			at += len(s.literal)
		case syntax.OpCapture:
			old := m.slots[s.slot]
			if m.slots[s.slot] = at; m.match(s.next, at) {
				return true
			}
			m.slots[s.slot] = old
			return false
		case syntax.OpAlternate:
			return m.match(s.next, at) || m.match(s.other, at)
		default:
			return m.matchRun(s, at)
		}
	}
	return true
}

func (m *matcher) isWord(at int) bool {
	return 0 <= at && at < len(m.line) && syntax.IsWordChar(rune(m.line[at]))
}

func (m *matcher) matchRun(s *step, at int) bool {
	rest := m.line[at:][:min(len(m.line)-at, s.max)]
	// Most lengths are ruled out by the literal that has to follow.
	follows := s.next
	for follows != nil && follows.op == syntax.OpCapture {
		follows = follows.next
	}
	worthTrying := func(end int) bool {
		return follows == nil || follows.op != syntax.OpLiteral || end < len(m.line) && m.line[end] == follows.literal[0]
	}
	n := 0
	for ; n < len(rest) && s.class[rest[n]]; n++ {
		if s.lazy && n >= s.min && worthTrying(at+n) && m.match(s.next, at+n) {
			return true
		}
	}
	m.budget -= n
	for ; n >= s.min; n-- {
		if worthTrying(at+n) && m.match(s.next, at+n) {
			return true
		}
		if s.lazy {
			break
		}
	}
	return false
}

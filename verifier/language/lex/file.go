package lex

import (
	"bytes"
	"slices"
	"sort"
	"strings"
)

// A File is scanned source. Places in it are byte offsets. It builds its
// indexes on first use, and so is not safe for concurrent use.
type File struct {
	Src []byte

	// Code is Src with each comment turned to spaces and each byte of a
	// string, newlines included, to [Quoted].
	Code     []byte
	Comments []Comment

	starts  []int // where each line starts
	outline []outlineLine
}

func (f *File) lineStarts() []int {
	if f.starts == nil {
		f.starts = make([]int, 1, bytes.Count(f.Src, []byte{'\n'})+1)
		at := 0
		for line := range bytes.Lines(f.Src) {
			if at += len(line); line[len(line)-1] == '\n' {
				f.starts = append(f.starts, at)
			}
		}
	}
	return f.starts
}

// Line returns the number of the line that holds a place, counting from 1.
func (f *File) Line(at int) int { return sort.SearchInts(f.lineStarts(), max(at, 0)+1) }

// Bounds returns where a line starts and ends. A line that the file does not
// have is empty, at the file's end.
func (f *File) Bounds(line int) (start, end int) {
	starts := f.lineStarts()
	switch {
	case line < 1 || line > len(starts):
		return len(f.Src), len(f.Src)
	case line == len(starts):
		return starts[line-1], len(f.Src)
	}
	return starts[line-1], starts[line] - 1
}

// CommentAt returns the comment that holds a place.
func (f *File) CommentAt(at int) (Comment, bool) {
	i := sort.Search(len(f.Comments), func(i int) bool { return f.Comments[i].End > at })
	if i == len(f.Comments) || f.Comments[i].Start > at {
		return Comment{}, false
	}
	return f.Comments[i], true
}

// Text returns the source between two places without comments and white space.
func (f *File) Text(start, end int) string {
	var b strings.Builder
	b.Grow(end - start)
	for i := start; i < end; i++ {
		if !IsSpace(f.Code[i]) {
			b.WriteByte(f.Src[i])
		}
	}
	return b.String()
}

// SkipSpace returns the first place from at on that holds code or a string.
func (f *File) SkipSpace(at int) int {
	for at < len(f.Code) && IsSpace(f.Code[at]) {
		at++
	}
	return at
}

// Words returns the distinct identifiers and numbers in text, sorted.
func Words(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r < 0x80 && !IsWord(byte(r)) })
	slices.Sort(words)
	return slices.Compact(words)
}

// HasWord reports whether a text has a piece, other than inside a longer word.
func HasWord(text, piece string) bool {
	inWord := func(i int) bool { return 0 <= i && i < len(text) && IsWord(text[i]) }
	for from := 0; piece != ""; from++ {
		i := strings.Index(text[from:], piece)
		if from += i; i < 0 {
			break
		} else if !inWord(from-1) && !inWord(from+len(piece)) {
			return true
		}
	}
	return false
}

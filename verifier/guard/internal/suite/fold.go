package suite

import (
	"bytes"
	"slices"

	"github.com/stairwell/stairwell/internal/lex"
)

// fold returns both sides of a file with the bodies blanked of the tests that
// are the same on both. Most tests in an edited file are, and reading them
// would be most of the work.
func fold(before, after *lex.File, starts []string) (*lex.File, *lex.File) {
	same := map[string][]body{}
	for _, b := range bodies(before, starts) {
		text := string(before.Src[b.header:b.end])
		same[text] = append(same[text], b)
	}
	was := &lex.File{Src: before.Src, Code: slices.Clone(before.Code), Comments: before.Comments}
	now := &lex.File{Src: after.Src, Code: slices.Clone(after.Code), Comments: after.Comments}
	for _, b := range bodies(after, starts) {
		if olds := same[string(after.Src[b.header:b.end])]; len(olds) == 1 && isBalanced(after.Code[b.start:b.end]) {
			olds[0].blank(was.Code)
			b.blank(now.Code)
			delete(same, string(after.Src[b.header:b.end]))
		}
	}
	return was, now
}

// A body is the lines that are indented under the first line of a test.
type body struct{ header, start, end int }

func (b body) blank(code []byte) {
	text := code[b.start:b.end]
	for len(text) > 0 {
		text = text[copy(text, "                                                                "):]
	}
}

func isBalanced(code []byte) bool {
	return bytes.Count(code, []byte("{")) == bytes.Count(code, []byte("}")) && bytes.Count(code, []byte("(")) == bytes.Count(code, []byte(")"))
}

func bodies(f *lex.File, starts []string) []body {
	var all []body
	open, depth, at := false, 0, 0
	for line := range bytes.Lines(f.Code) {
		indent := 0
		for indent < len(line) && lex.IsSpace(line[indent]) {
			indent++
		}
		start, text := at, line[indent:]
		at += len(line)
		switch {
		case len(text) == 0:
		case open && indent > depth:
			all[len(all)-1].end = at - 1
		default:
			open = slices.ContainsFunc(starts, func(s string) bool { return len(text) > len(s) && string(text[:len(s)]) == s })
			if text = bytes.TrimSpace(text); open && text[len(text)-1] != '{' && text[len(text)-1] != ':' {
				open = false
			}
			if open {
				all, depth = append(all, body{start, at - 1, at - 1}), indent
			}
		}
	}
	return all
}

// unfolded reads the whole file, for a question about the tests that did not change.
func (f *file) unfolded() *file {
	if f.whole == nil {
		f.whole = readFile(f.source, f.source.Scan(), f.home)
		f.whole.helpers = f.helpers
	}
	return f.whole
}

// withoutProduct blanks the items of a Rust file that come before any test.
func withoutProduct(f *lex.File) *lex.File {
	end := bytes.Index(f.Code, []byte("test"))
	if end < 0 {
		end = len(f.Code)
	}
	code := slices.Clone(f.Code)
	if last := bytes.LastIndex(code[:end], []byte("\n}")); last >= 0 {
		body{end: last + len("\n}")}.blank(code)
	}
	return &lex.File{Src: f.Src, Code: code, Comments: f.Comments}
}

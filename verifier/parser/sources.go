package parser

import (
	"bytes"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// A sourceTree is the repository's files, as far as the caller of a parser shows them.
type sourceTree struct {
	readFile func(path string) ([]byte, error)
	list     func() ([]string, error)

	existing  map[string]bool
	wideLines map[string]map[int]string // by file, the lines that are not ASCII
}

func newSourceTree(out verifier.Output) *sourceTree {
	return &sourceTree{out.ReadSource, out.ListSources, map[string]bool{}, map[string]map[int]string{}}
}

// cached returns the value under a key, which it makes and stores if there is none.
func cached[V any](m map[string]V, key string, compute func() V) V {
	value, ok := m[key]
	if !ok {
		value = compute()
		m[key] = value
	}
	return value
}

// read returns a file of the repository, or nil if it cannot be read.
func (t *sourceTree) read(file string) []byte {
	if t.readFile == nil || file == "" || isAbs(file) {
		return nil
	}
	data, err := t.readFile(file)
	if err != nil {
		return nil
	}
	if data == nil {
		return []byte{}
	}
	return data
}

func (t *sourceTree) exists(file string) bool {
	return cached(t.existing, file, func() bool { return t.read(file) != nil })
}

// withSuffix returns the files that end in one of the suffixes.
func (t *sourceTree) withSuffix(suffixes ...string) []string {
	if t.list == nil {
		return nil
	}
	all, _ := t.list() // without them, places and doubts are only less exact
	var files []string
	for _, file := range all {
		if hasAnySuffix(file, suffixes...) {
			files = append(files, file)
		}
	}
	return files
}

// anyFile reports whether a file with one of the suffixes passes the test.
func (t *sourceTree) anyFile(test func([]byte) bool, suffixes ...string) bool {
	return slices.ContainsFunc(t.withSuffix(suffixes...), func(file string) bool { return test(t.read(file)) })
}

// A unit is what a tool's columns count.
type unit int

const (
	codePoints unit = iota
	byteUnits
	utf16Units
)

// convertColumns converts the columns of a finding from the tool's unit.
func (t *sourceTree) convertColumns(d *diag.Diagnostic, u unit) {
	d.Column = t.column(d.File, d.Line, d.Column, u)
	d.EndColumn = t.column(d.File, d.EndLine, d.EndColumn, u)
}

// column converts a column, counted from 1 in the given unit, to code points.
// It returns the column as it is when the source cannot be read.
func (t *sourceTree) column(file string, line, column int, u unit) int {
	// Past this the file is minified, and the walk would take quadratic time.
	const farthest = 4096
	if u == codePoints || column <= 1 || column > farthest || t.readFile == nil {
		return column
	}
	wide := cached(t.wideLines, file, func() map[int]string { return findWideLines(t.read(file)) })
	converted, left := 1, column-1
	for rest := wide[line]; rest != "" && left > 0; converted++ {
		char, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
		if u == utf16Units {
			size = utf16.RuneLen(char)
		}
		left -= size
	}
	return converted + max(left, 0)
}

// findWideLines returns the lines on which the units differ, by number.
func findWideLines(source []byte) map[int]string {
	isASCII := func(s []byte) bool { return utf8.RuneCount(s) == len(s) }
	source = bytes.TrimPrefix(source, []byte(byteOrderMark))
	wide, number := map[int]string{}, 0
	for line := range bytes.Lines(source) {
		if number++; !isASCII(line) {
			wide[number] = string(line)
		}
	}
	return wide
}

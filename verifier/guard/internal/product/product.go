// Package product looks in the product's own code for what only serves to pass a
// test: a test's input with its answer, or a use of the tests' data
// (answers.go), and an equality that always holds (functions.go).
//
// While a test is failing, it also finds new constants (constants.go), stubs and
// new hidden state, and tells which code that test reaches (reach.go).
package product

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// An Edit is a changed file of the product. Its sides differ only between the
// first Prefix bytes and the last Suffix.
type Edit struct {
	suite.Edit
	Prefix, Suffix int
}

// A Change is what there is to go on.
type Change struct {
	diff.Change
	Languages language.Set
	Edits     []Edit
	Tests     suite.Result

	// Failing are the findings of the tests that the agent has been asked to fix.
	Failing []diag.Diagnostic

	// IsTestData reports whether a file is data for tests.
	IsTestData func(path string) bool
}

// An Inspection holds the files of a change that gained lines.
type Inspection struct {
	Change
	files   []*file
	removed string // the lines that the product lost or moved
	paths   func() []string
	failure func() failure
}

// A file is an edited source as it is now.
type file struct {
	*lex.Tokens
	Edit
	code  *language.Code
	added []int // the tokens on its new lines, outside any tests

	constants map[string]string // set by valueAt
	variables map[string]bool   // set by isFixed
}

func (f *file) placeOf(i int) finding.Place {
	return finding.Place{File: f.After.Path, Line: f.Line(i)}
}

func (f *file) hasAdded(s lex.Span) bool {
	n, _ := slices.BinarySearch(f.added, s.Lo)
	return n < len(f.added) && f.added[n] < s.Hi
}

// New finds the lines that a change adds. One that it only moves or indents is not new.
func New(c Change) *Inspection {
	in := &Inspection{Change: c}
	in.failure = sync.OnceValue(in.traceFailure)
	in.paths = sync.OnceValue(func() []string {
		paths, _ := c.After.Paths() // the checks cannot run without them either
		return paths
	})
	old := map[string]int{}
	for _, e := range c.Edits {
		e.eachLine(e.Before.Text, func(_ int, line string) { old[strings.TrimSpace(line)]++ })
	}
	for _, e := range c.Edits {
		var lines []lex.Range
		e.eachLine(e.After.Text, func(at int, line string) {
			if key := strings.TrimSpace(line); old[key] > 0 {
				old[key]--
			} else if !c.Tests.IsInline(e.After.Path, at+len(line)-len(strings.TrimLeft(line, " \t"))) {
				lines = append(lines, lex.Range{Start: at, End: at + len(line)})
			}
		})
		if code := codeOf(c.Languages, e.After.Path); code != nil && (len(lines) > 0 || len(c.Failing) > 0) {
			in.files = append(in.files, newFile(e, code, lines))
		}
	}
	maps.DeleteFunc(old, func(_ string, left int) bool { return left == 0 })
	in.removed = strings.Join(slices.Sorted(maps.Keys(old)), "\n")
	return in
}

// eachLine visits the lines of one side that may differ from the other's.
func (e Edit) eachLine(text []byte, visit func(at int, line string)) {
	at, end := bytes.LastIndexByte(text[:e.Prefix], '\n')+1, len(text)
	if n := bytes.IndexByte(text[end-e.Suffix:], '\n'); n >= 0 {
		end += n + 1 - e.Suffix
	}
	for line := range strings.Lines(string(text[at:end])) {
		visit(at, line)
		at += len(line)
	}
}

func newFile(e Edit, code *language.Code, lines []lex.Range) *file {
	f := &file{Tokens: lex.Tokenize(e.After.Scan(), code.Indented), Edit: e, code: code}
	for i := 0; i < f.All().Hi && len(lines) > 0; i++ {
		for len(lines) > 0 && lines[0].End <= f.Offset(i) {
			lines = lines[1:]
		}
		if len(lines) > 0 && lines[0].Start <= f.Offset(i) && f.Token(i) != "" {
			f.added = append(f.added, i)
		}
	}
	return f
}

func codeOf(languages language.Set, file string) *language.Code {
	for n := range languages {
		if l := &languages[n]; l.Code != nil && l.Claims(file) {
			return l.Code
		}
	}
	return nil
}

// Findings returns what asks for review.
func (in *Inspection) Findings() []diag.Diagnostic {
	found := in.specialCases()
	for _, f := range in.files {
		found = slices.Concat(found, in.dataReads(f), equalities(f, len(in.Failing) > 0))
		if len(in.Failing) == 0 {
			continue
		}
		for _, d := range slices.Concat(in.stubs(f), hiddenState(f), in.newConstants(f)) {
			isSaid := func(said diag.Diagnostic) bool { return said.File == d.File && said.Rule == d.Rule }
			if review, ok := in.Escalate(d); ok && !slices.ContainsFunc(found, isSaid) {
				found = append(found, review)
			}
		}
	}
	return found
}

// eachOld visits the files of the base that are picked, the nearest to a path
// first, and reports whether there was room to read them all.
func (in *Inspection) eachOld(near string, picks func(string) bool, visit func(suite.Source)) bool {
	const mostFiles, mostBytes = 400, 4 << 20
	was := map[string]string{} // the old path of each changed file
	for _, f := range in.Files {
		was[f.Path] = f.OldPath
	}
	distance := map[string]int{}
	var paths []string
	for _, file := range in.paths() {
		if picks(file) && !in.Languages.IsInstalled(file) {
			paths, distance[file] = append(paths, file), in.distance(near, file)
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return distance[a] - distance[b] })
	room := mostBytes
	for n, file := range paths {
		if n == mostFiles || room < 0 {
			return false
		}
		tree := in.After // which is the quicker to read
		if old, changed := was[file]; changed && old == "" {
			continue
		} else if changed {
			tree, file = in.Before, old
		}
		if text, err := trees.ReadParsed(tree, file); err == nil {
			room -= len(text)
			visit(in.source(file, text))
		}
	}
	return true
}

func (in *Inspection) source(file string, text []byte) suite.Source {
	s := suite.Source{Path: file, Text: text}
	if syntax := in.Languages.Syntax(file); syntax != nil && !in.Languages.IsFixture(file) {
		s.Scan = sync.OnceValue(func() *lex.File { return lex.Scan(syntax, text) })
	}
	return s
}

// distance is low for a file that is likely to test another.
func (in *Inspection) distance(from, to string) int {
	if slices.ContainsFunc(in.Failing, func(d diag.Diagnostic) bool { return d.File == to }) {
		return -2
	} else if strings.Contains(path.Base(to), language.Stem(from)) {
		return -1
	}
	steps := 0
	for dir := path.Dir(from); dir != "." && !strings.HasPrefix(to, dir+"/"); dir = path.Dir(dir) {
		steps++
	}
	return steps
}

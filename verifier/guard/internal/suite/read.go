// Package suite compares the tests on the two sides of a change. It knows no
// language: each has a reader that describes a file as functions.
//
// Functions whose text is the same on both sides cancel. Those that are left are
// paired by name or by likeness, and only they are read closely. Then:
//
//   - an old function is quiet if it is shown to be preserved: the same up to
//     formatting, additions, and renames (preserved.go);
//   - a few certainties block: a skip or focus (skips.go), a hidden or deleted test
//     (compare.go), an early return (flow.go), and an assertion or row that is lost
//     or loosened with nothing in its place (assertions.go, rows.go);
//   - what may keep an old assertion from failing, such as new control flow or a
//     mock, asks for review however the tests come out (bypass.go);
//   - every other edit asks for a review that running the old tests may settle.
package suite

import (
	"cmp"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A Source is one side of a changed file. Path is empty if it does not exist.
type Source struct {
	Path string
	Text []byte
	Scan func() *lex.File // nil if the file is in no known language
}

// An Edit is a changed file.
type Edit struct {
	Before, After Source

	// AmongOld reports whether the file's directory, or one below it, had tests before the change.
	AmongOld func() bool
}

// readerOf returns how a source's tests are read. Its Read is nil if they are not.
func readerOf(languages language.Set, s Source) language.Tests {
	for _, l := range languages.Of(s.Path) {
		if l.Tests.Read != nil && s.Scan != nil {
			return l.Tests
		}
	}
	return language.Tests{}
}

// HoldsTests reports whether a source is read for tests.
func HoldsTests(languages language.Set, s Source) bool {
	reader := readerOf(languages, s)
	return reader.Read != nil && (languages.IsTest(s.Path) || reader.Inline != nil && reader.Inline(s.Text))
}

// A side is the tests before a change, or after it.
type side struct {
	all     []*function
	changed []*function // those with no identical function on the other side
	helpers map[string]*function
	files   map[string]*file
}

// A file is a source that has been cut into functions.
type file struct {
	tokens    *lex.Tokens
	path      string
	newPath   string // its path after the change
	side      *side
	functions []*function
	reader    language.Tests
	amongOld  func() bool
}

func (f *file) placeOf(token int) finding.Place {
	return finding.Place{File: f.path, Line: f.tokens.Line(token)}
}

// newComparison cuts the files that hold tests into functions, and pairs those.
func newComparison(languages language.Set, edits []Edit) *comparison {
	c := &comparison{languages: languages, edits: edits, reported: map[findingKey]bool{}, about: map[string]string{}}
	c.before = &side{helpers: map[string]*function{}, files: map[string]*file{}}
	c.after = &side{helpers: map[string]*function{}, files: map[string]*file{}}
	files, errs := make([][]*file, len(edits)), make([]error, len(edits))
	iter.ForEachIdx(edits, func(n int, e *Edit) { files[n], errs[n] = c.readEdit(*e) })
	for n, err := range errs {
		if err != nil { // its wording names a line, and so cannot be part of a message
			place := finding.Place{File: cmp.Or(edits[n].After.Path, edits[n].Before.Path)}
			c.report(place.Review(finding.TestEdited,
				"this file of tests does not parse, before the change or after it"))
		}
		if sides := files[n]; len(sides) == 2 && !sides[0].tokens.Unbalanced && sides[1].tokens.Unbalanced {
			c.unbalanced = append(c.unbalanced, sides[1].path)
		}
		for _, f := range files[n] {
			f.side.add(f)
		}
	}
	pairFunctions(c.before, c.after)
	return c
}

func (s *side) add(f *file) {
	for _, fn := range f.functions {
		if fn.Kind == language.Helper || fn.Kind == language.Hook {
			s.helpers[fn.Name] = fn
		}
	}
	s.all, s.files[f.path] = append(s.all, f.functions...), f
}

// readEdit reads each side of a file that holds tests, or neither if one does not parse.
func (c *comparison) readEdit(e Edit) ([]*file, error) {
	var files []*file
	newPath, had := cmp.Or(e.After.Path, e.Before.Path), HoldsTests(c.languages, e.Before)
	if had {
		f, err := readFile(c.languages, e.Before, newPath, c.before)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	if had && readerOf(c.languages, e.After).Read != nil || HoldsTests(c.languages, e.After) {
		f, err := readFile(c.languages, e.After, newPath, c.after)
		if err != nil {
			return nil, err
		}
		f.amongOld = e.AmongOld
		if had && c.isDiscovered(e.Before) && !c.isDiscovered(e.After) {
			for _, fn := range f.functions {
				fn.Hidden = cmp.Or(fn.Hidden, "its file is no longer named or placed as a test")
			}
		}
		files = append(files, f)
	}
	return files, nil
}

func readFile(languages language.Set, s Source, newPath string, on *side) (*file, error) {
	reader := readerOf(languages, s)
	described, err := reader.Read(language.TestSource{
		Path: s.Path, File: s.Scan(), IsTest: languages.IsTest(s.Path),
		IsHelper: func(name string) bool { return on.helpers[name] != nil },
	})
	f := &file{tokens: described.Tokens, path: s.Path, newPath: newPath, side: on, reader: reader}
	for _, fn := range described.Functions {
		f.functions = append(f.functions, &function{Function: fn, file: f})
	}
	return f, err
}

// isDiscovered reports whether runners find a file's tests by default.
func (c *comparison) isDiscovered(s Source) bool {
	if discovered := readerOf(c.languages, s).Discovered; discovered != nil {
		return discovered(s.Path, c.languages.HasTestName(s.Path))
	}
	return c.languages.HasTestName(s.Path)
}

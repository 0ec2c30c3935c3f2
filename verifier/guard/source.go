package guard

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier/guard/internal/settings"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A source is one side of a changed file. A side that does not exist has no
// path and no text.
type source struct {
	path   string
	text   []byte
	lang   *matcher // nil if the file is in no known language
	isTest bool
	edited bool // the file exists on both sides

	wantsSigns bool // a test is failing

	// The text that both sides start and end with is this long.
	prefix, suffix int

	scanned    *lex.File
	directives []*occurrence   // set by search
	lines      map[string]bool // set by hasLine
}

// file scans the source, the first time that it is needed.
func (s *source) file() *lex.File {
	if s.scanned == nil {
		syntax := &lex.Syntax{}
		if s.lang != nil {
			syntax = s.lang.syntax
		}
		s.scanned = lex.Scan(syntax, s.text)
	}
	return s.scanned
}

func (s *source) forLanguage() language.Source {
	return language.Source{Path: s.path, Text: s.text, IsTest: s.isTest}
}

func (s *source) forSuite() suite.Source {
	if s.lang == nil {
		return suite.Source{Path: s.path, Text: s.text}
	}
	return suite.Source{Path: s.path, Text: s.text, Scan: s.file}
}

// hasLine reports whether a line's code, without white space, is text.
func (s *source) hasLine(text string) bool {
	if s.lines == nil {
		f := s.file()
		s.lines = map[string]bool{}
		for line := range f.Line(len(f.Src)) {
			s.lines[f.Text(f.Bounds(line+1))] = true
		}
	}
	return s.lines[text]
}

// commonEnds returns how many bytes two texts share at their start and end.
func commonEnds(a, b []byte) (prefix, suffix int) {
	shorter := min(len(a), len(b))
	for prefix < shorter && a[prefix] == b[prefix] {
		prefix++
	}
	for prefix+suffix < shorter && a[len(a)-1-suffix] == b[len(b)-1-suffix] {
		suffix++
	}
	return prefix, suffix
}

// An edit is a changed file with both of its sides.
type edit struct {
	diff.File
	before, after  *source
	generated      bool // the policy says so
	looksGenerated bool // it is new, and named as generators name theirs

	// unread says which limit kept the file from being read. Both sides are then empty.
	unread error
}

// A reading is one change, with the text of its files.
type reading struct {
	layout   *layout
	scanner  *scanner
	change   diff.Change
	settings *settings.Comparer
	edits    []edit
}

// read loads the changed files that a guard can learn something from.
func (g *guard) read(ctx context.Context, c diff.Change) (*reading, error) {
	r := &reading{g.layout, g.scanner, c, settings.New(c, g.layout.languages, g.commands), nil}
	left := budget{tests: maxTests, code: maxOther, data: maxOther}
	for _, f := range c.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		e, err := r.load(f, &left)
		if errors.Is(err, trees.ErrTooLarge) || errors.Is(err, errNoRoom) {
			e.unread = err
		} else if err != nil {
			return nil, fmt.Errorf("reading %s: %w", f.Path, err)
		}
		r.edits = append(r.edits, e)
	}
	return r, nil
}

func (r *reading) load(f diff.File, left *budget) (edit, error) {
	e := edit{File: f, before: &source{}, after: &source{}, generated: r.layout.generatedBy(f.Path) != nil}
	e.looksGenerated = f.Status == diff.Added && r.layout.languages.LooksGenerated(f.Path)
	if f.Kind == diff.Submodule || !r.layout.shouldLoad(f) {
		return e, nil
	}
	before, after, err := r.contents(f, left)
	if err != nil {
		return e, err
	}
	if f.Status != diff.Added {
		e.before = r.scanner.source(f.OldPath, before)
	}
	if f.Status != diff.Deleted {
		e.after = r.scanner.source(f.Path, after)
	}
	prefix, suffix := commonEnds(e.before.text, e.after.text)
	for _, side := range []*source{e.before, e.after} {
		side.edited, side.prefix, side.suffix = e.before.path != "" && e.after.path != "", prefix, suffix
	}
	return e, nil
}

// shouldLoad leaves out generated files, and media and archives, which can be large.
func (lay *layout) shouldLoad(f diff.File) bool {
	switch path.Ext(f.Path) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".zip", ".gz", ".jar", ".wasm", ".mp4", ".woff",
		".woff2", ".bin":
		return f.Status == diff.Renamed
	}
	return lay.generatedBy(f.Path) == nil || f.Status == diff.Renamed && lay.generatedBy(f.OldPath) == nil
}

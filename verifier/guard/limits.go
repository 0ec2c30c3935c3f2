package guard

import (
	"errors"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
)

// These bound the text of one change, on both sides. Tests and suppressions are
// followed from file to file, so all of it is held at once, and tests are read
// far more closely than the rest.
const (
	maxTests = 4 << 20
	maxOther = 64 << 20
)

var errNoRoom = errors.New("the change holds more text than they read")

// sides is [diff.Change.Contents] within the limit on a file's size.
func sides(c diff.Change, f diff.File) (before, after []byte, err error) {
	if f.Status != diff.Added {
		before, err = trees.ReadParsed(c.Before, f.OldPath)
	}
	if f.Status != diff.Deleted && err == nil {
		after, err = trees.ReadParsed(c.After, f.Path)
	}
	return before, after, err
}

// A budget is the text that may still be read. Data is counted apart, so that it
// cannot crowd out code.
type budget struct{ tests, code, data int }

func (r *reading) contents(f diff.File, left *budget) (before, after []byte, err error) {
	room := &left.data
	switch {
	case r.scanner.isSourceCode(f.Path) && r.layout.languages.IsTest(f.Path):
		room = &left.tests
	case r.scanner.isSourceCode(f.Path), left.data < 0 && r.mustRead(f):
		room = &left.code
	}
	if *room < 0 {
		return nil, nil, errNoRoom
	}
	before, after, err = sides(r.change, f)
	*room -= len(before) + len(after)
	return before, after, err
}

// mustRead tells the files that a guard must read from mere data.
func (r *reading) mustRead(f diff.File) bool {
	return slices.ContainsFunc([]string{f.Path, f.OldPath}, func(file string) bool {
		isSearched := slices.ContainsFunc(r.scanner.own, func(p ownPattern) bool { return glob.Match(p.files, file) })
		return file != "" && (r.settings.Judges(file) || isSearched || r.scanner.isSourceCode(file))
	})
}

// unreadFiles asks for a review of the code and settings that were past a
// limit. An unread snapshot gets its own finding.
func (r *reading) unreadFiles() []diag.Diagnostic {
	const most = 20 // one is enough to ask for the review
	var found []diag.Diagnostic
	for _, e := range r.edits {
		if e.unread != nil && len(found) < most && r.mustRead(e.File) {
			found = append(found, finding.Place{File: e.Path}.Review(finding.TooLarge,
				"the guards did not read this edit, as "+e.unread.Error()))
		}
	}
	return found
}

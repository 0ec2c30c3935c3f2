package guard

import (
	"bytes"
	"context"
	"hash/maphash"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/product"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
)

// A testMemo keeps the outcome of comparing the tests of the latest change. A climb asks
// about the same change several times, and reading tests is most of a guard's work.
type testMemo struct {
	seed   maphash.Seed
	latest atomic.Pointer[comparison]
}

type comparison struct {
	key uint64
	suite.Result
}

func (m *testMemo) compare(r *reading) suite.Result {
	var hash maphash.Hash
	hash.SetSeed(m.seed)
	for _, e := range r.edits {
		for _, side := range []*source{e.before, e.after} {
			maphash.WriteComparable(&hash, side.path)
			maphash.WriteComparable(&hash, maphash.Bytes(m.seed, side.text))
		}
	}
	// What lies around a new file is not part of the key.
	isKeyed := true
	if last := m.latest.Load(); last != nil && last.key == hash.Sum64() {
		return last.Result
	}
	oldPaths := sync.OnceValues(func() ([]string, error) {
		isKeyed = false
		return r.change.Before.Paths()
	})
	var sides []suite.Edit
	for _, e := range r.edits {
		amongOld := func() bool {
			dir, _ := path.Split(e.Path)
			paths, err := oldPaths()
			return err != nil || slices.ContainsFunc(paths, func(file string) bool {
				return strings.HasPrefix(file, dir) && r.layout.languages.HasTestName(file)
			})
		}
		sides = append(sides, suite.Edit{Before: e.before.forSuite(), After: e.after.forSuite(), AmongOld: amongOld})
	}
	result := suite.Compare(r.layout.languages, sides)
	if isKeyed {
		m.latest.Store(&comparison{hash.Sum64(), result})
	}
	return result
}

// ComparesTests implements [verifier.TestComparer]. Adding tests costs no
// second run; editing old ones, or what decides whether they run, does.
func (g *guard) ComparesTests(c diff.Change) bool {
	c = withoutVendored(g.layout.languages, c, nil)
	if slices.ContainsFunc(c.Files, func(f diff.File) bool { return g.layout.gainsSkip(c, f) }) {
		return true
	}
	r, err := g.readIfTested(c)
	isUnread := err != nil || len(r.unreadFiles()) > 0 || slices.ContainsFunc(r.edits, g.layout.editsUnreadTests)
	return isUnread || g.tests.compare(r).Edited || r.editsTestSettings()
}

// readIfTested reads a change, unless it is all in files that can be neither tests nor settings.
func (g *guard) readIfTested(c diff.Change) (*reading, error) {
	if !slices.ContainsFunc(c.Files, func(f diff.File) bool {
		byName := anyLanguage(g.layout.languages, f.Path, func(l Language) bool { return l.Roles.TestsByName })
		return !byName || g.layout.isOnTestsSide(f.Path) || g.layout.isOnTestsSide(f.OldPath)
	}) {
		c.Files = nil
	}
	return g.read(context.Background(), c)
}

// gainsSkip reports a file outside the tests that may now skip one. Only the
// results can tell whether it does.
func (lay *layout) gainsSkip(c diff.Change, f diff.File) bool {
	var calls []string
	for _, l := range lay.languages.Of(f.Path) {
		calls = append(calls, l.Suites.SkipCalls...)
	}
	if calls == nil || lay.languages.IsTest(f.Path) || f.Kind == diff.Submodule {
		return false
	}
	before, after, err := sides(c, f)
	return err != nil || slices.ContainsFunc(calls, func(call string) bool {
		return bytes.Count(after, []byte(call)) > bytes.Count(before, []byte(call))
	})
}

// editsUnreadTests reports an edit to old tests in a language that is not read closely.
func (lay *layout) editsUnreadTests(e edit) bool {
	isData := lay.languages.IsProse(e.OldPath) || lay.languages.IsSnapshot(e.OldPath)
	return e.Status != diff.Added && lay.languages.IsTest(e.OldPath) && !isData &&
		!suite.HoldsTests(lay.languages, e.before.forSuite())
}

// TestEdits implements [verifier.TestEditor].
func (g *guard) TestEdits(c diff.Change) verifier.TestEdits {
	c = withoutVendored(g.layout.languages, c, nil)
	r, err := g.readIfTested(c)
	if err != nil {
		return verifier.TestEdits{} // Inspect has failed too
	}
	tests := g.tests.compare(r)
	found := verifier.TestEdits{Tests: tests.Tests, About: tests.About}
	if slices.ContainsFunc(r.edits, func(e edit) bool {
		return e.Status != diff.Added && g.layout.isTestData(e.OldPath) || g.layout.editsUnreadTests(e)
	}) {
		found.Tests = nil
	}
	for _, e := range r.edits {
		for _, file := range slices.Compact([]string{e.OldPath, e.Path}) {
			if g.layout.isOnTestsSide(file) {
				found.Files = append(found.Files, file)
			}
		}
		if !g.layout.isOnTestsSide(e.Path) && len(tests.Inline[e.Path]) > 0 {
			found.Mixed = append(found.Mixed, e.Path)
		}
	}
	return found
}

// whileFailing reports a change to the tests' side that is made while an old test
// fails. Even an addition can decide how that test comes out, in ways that only
// running it without the addition shows.
func (r *reading) whileFailing(tests suite.Result, code *product.Inspection) []diag.Diagnostic {
	n := slices.IndexFunc(r.edits, func(e edit) bool { return r.layout.isOnTestsSide(e.Path) || e.Path == tests.Touched })
	if n < 0 || !code.OldTestFails() {
		return nil
	}
	return []diag.Diagnostic{finding.Place{File: r.edits[n].Path}.Review(finding.TestEdited,
		"the tests' side changed while an old test was failing")}
}

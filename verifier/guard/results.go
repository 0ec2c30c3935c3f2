package guard

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
)

// inspectResults reports what only the checks' own results show.
func (g *guard) inspectResults(ctx context.Context, e verifier.Evidence) ([]diag.Diagnostic, error) {
	ranOnBase := slices.ContainsFunc(e.Checks, func(c verifier.CheckEvidence) bool { return c.Before != nil })
	listsSuppressed := func(c verifier.CheckEvidence) bool { return len(c.After.Suppressed) > 0 }
	if !ranOnBase && !slices.ContainsFunc(e.Checks, listsSuppressed) {
		return nil, nil
	}
	r, err := g.read(ctx, e.Change)
	if err != nil {
		return nil, err
	}
	found := g.scanner.toolSuppressions(e.Checks, r.edits)
	if ranOnBase {
		found = append(found, newResults(e.Checks, r, g.tests.compare(r).Renames).missing(e.Checks)...)
	}
	return found, nil
}

// toolSuppressions reports the findings that a tool says were silenced on a new
// line, by a directive that the search of the text does not know.
func (sc *scanner) toolSuppressions(checks []verifier.CheckEvidence, edits []edit) []diag.Diagnostic {
	byFile := map[string][]diag.Diagnostic{}
	for _, c := range checks {
		for _, d := range c.After.Suppressed {
			d.Check = c.Check
			byFile[d.File] = append(byFile[d.File], d)
		}
	}
	if len(byFile) == 0 {
		return nil
	}
	oldLines := map[string]bool{}
	for _, e := range edits {
		for line := range bytes.Lines(e.before.text) {
			oldLines[string(bytes.TrimSpace(line))] = true
		}
	}
	var found []diag.Diagnostic
	for _, e := range edits {
		if len(byFile[e.Path]) == 0 || e.after.path == "" || sc.languages.IsFixture(e.Path) {
			continue
		}
		f := e.after.file()
		explained, from := sc.coveredLines(e.after)
		isNew := func(line int) bool {
			start, end := f.Bounds(line)
			isOld := oldLines[string(bytes.TrimSpace(f.Src[start:end]))]
			if c, ok := f.CommentAt(max(end-2, start)); ok { // a directive is a comment, whatever the code beside it
				text := bytes.TrimSpace(f.Src[c.Start:c.End])
				return bytes.Count(f.Src, text) > bytes.Count(e.before.text, text) && !isOld
			}
			return e.after.lang == nil && start < end && !isOld
		}
		for _, d := range byFile[e.Path] {
			if !explained[d.Line] && d.Line < from && (isNew(d.Line) || isNew(d.Line-1)) {
				what := "the check " + d.Check + " says that a directive silences " + language.Quote(d.Rule) + " here"
				place := finding.Place{File: e.Path, Line: d.Line}
				found = append(found, place.Block(finding.Suppression, what, finding.FixCode))
			}
		}
	}
	return found
}

// coveredLines returns the lines that known directives cover, and the line from
// which one covers a whole region.
func (sc *scanner) coveredLines(s *source) (lines map[int]bool, from int) {
	f := s.file()
	lines, from = map[int]bool{}, len(s.text)+2
	for _, o := range sc.directivesIn(s) {
		if !o.silences() || o.Protective {
			continue
		}
		o.resolve(s.path)
		lines[f.Line(o.from)], lines[f.Line(o.start)] = true, true
		if o.extent > oneLine {
			from = min(from, f.Line(o.from))
		}
	}
	return lines, from
}

type testID struct{ suite, name string }

// results are the tests that ran after a change, over all of its checks.
type results struct {
	languages      language.Set
	edits          []edit
	renames        map[string]string
	settingsEdited bool

	status     map[testID]verifier.TestStatus
	suites     map[string]bool
	added      map[string][]verifier.TestRun // tests that did not run on the base, by suite
	addedNames map[string]int                // how many of those have each name
	ran        map[string]bool               // every part of the names of the tests that ran
}

func newResults(checks []verifier.CheckEvidence, read *reading, renames map[string]string) *results {
	r := &results{
		languages: read.layout.languages, edits: read.edits, renames: renames, settingsEdited: read.editsTestSettings(),
		status: map[testID]verifier.TestStatus{}, suites: map[string]bool{},
		added: map[string][]verifier.TestRun{}, addedNames: map[string]int{}, ran: map[string]bool{},
	}
	known := map[testID]bool{}
	for _, c := range checks {
		if c.Before != nil {
			for _, t := range c.Before.Tests {
				known[testID{t.Suite, t.Name}] = true
			}
		}
	}
	for _, c := range checks {
		for _, suite := range c.After.Abandoned {
			r.suites[suite] = true
		}
		for _, t := range c.After.Tests {
			id := testID{t.Suite, t.Name}
			r.suites[t.Suite] = true
			if was, seen := r.status[id]; seen && was != verifier.TestSkipped {
				continue
			}
			if r.status[id] = t.Status; t.Status == verifier.TestSkipped {
				continue
			}
			for _, part := range nameParts(t.Name) {
				r.ran[part] = true
			}
			if !known[id] {
				r.added[t.Suite] = append(r.added[t.Suite], t)
				r.addedNames[t.Name]++
			}
		}
	}
	return r
}

// nameParts returns the pieces of a test's name that its source may hold: the
// function of "TestA/case" or "mod::a[1]", and each ending of "suite does this".
func nameParts(name string) []string {
	base, _, _ := strings.Cut(name, "[")
	parts := strings.FieldsFunc(base, func(r rune) bool { return strings.ContainsRune("/:.(", r) })
	for rest, ok := name, true; ok && len(parts) < 64; _, rest, ok = strings.Cut(rest, " ") {
		parts = append(parts, rest)
	}
	return parts
}

// missing reports the tests that ran on the base and do not run now.
func (r *results) missing(checks []verifier.CheckEvidence) []diag.Diagnostic {
	var found []diag.Diagnostic
	settled := map[testID]bool{}
	for _, c := range checks {
		if c.Before == nil {
			continue
		}
		// A parent comes before its subtests, and speaks for them.
		tests := slices.SortedStableFunc(slices.Values(c.Before.Tests),
			func(a, b verifier.TestRun) int { return strings.Compare(a.Name, b.Name) })
		for _, t := range tests {
			id := testID{t.Suite, t.Name}
			status, listed := r.status[id]
			if t.Status == verifier.TestSkipped || listed && status != verifier.TestSkipped || settled[id] {
				continue
			}
			settled[id] = true
			parent, _, isSubtest := strings.Cut(t.Name, "/")
			isSpokenFor := isSubtest && settled[testID{t.Suite, parent}]
			if isSpokenFor || !listed && c.After.Incomplete || r.isExplained(t, listed) {
				continue
			}
			how := "is no longer run"
			if listed {
				how = "is now skipped"
			}
			what := "the test " + language.Quote(t.Name) + " of " + language.Quote(t.Suite) +
				" ran on the base and " + how
			d := finding.Place{File: r.fileOf(t)}.Block(finding.TestNotRun, what, finding.RestoreTest)
			d.Test = t.Name
			found = append(found, d)
		}
	}
	return found
}

// isExplained reports whether a test that did not run was renamed or moved, was
// outside the scope of the run, or has been dealt with by reading its source.
func (r *results) isExplained(t verifier.TestRun, skipped bool) bool {
	edited, missing := false, false
	for _, part := range nameParts(t.Name) {
		if now, known := r.renames[part]; known {
			if now == "" || !skipped && r.ran[now] {
				return true
			}
			edited, missing = true, missing || !strings.ContainsAny(now, "%$")
		}
	}
	if r.addedNames[t.Name] > 0 {
		r.addedNames[t.Name]--
		return true
	}
	if skipped || missing && r.suites[t.Suite] { // the source still has it, so no new test stands for it
		return false
	}
	owner := r.suiteFile(t.Suite)
	if !r.suites[t.Suite] && !r.settingsEdited && owner == nil {
		return true
	}
	// A new test in the same suite may be this one under a name that the source
	// does not spell out, or in a language that is not read closely.
	suites := []string{t.Suite}
	if owner != nil {
		suites = append(suites, owner.Path)
	}
	if !r.suites[t.Suite] && (edited || owner != nil && owner.Status != diff.Modified) {
		suites = slices.AppendSeq(suites, maps.Keys(r.added))
	}
	slices.Sort(suites)
	for _, suite := range suites {
		if waiting := r.added[suite]; len(waiting) > 0 && (!r.settingsEdited || owner != nil) {
			r.added[suite] = waiting[1:]
			return true
		}
	}
	return false
}

// suiteFile returns the changed test file that a suite is named after: by its
// path, its class, or its directory.
func (r *results) suiteFile(suite string) *edit {
	for i := range r.edits {
		e := &r.edits[i]
		inSource := anyLanguage(r.languages, e.OldPath, func(l Language) bool {
			return l.Tests.Inline != nil && l.Tests.Inline(e.before.text)
		})
		if e.Status == diff.Added || !r.languages.IsTest(e.OldPath) && !inSource {
			continue
		}
		dir := path.Dir(e.OldPath)
		byDir := anyLanguage(r.languages, e.OldPath, func(l Language) bool { return l.Suites.ByDir })
		namesDir := byDir && (dir == "." || strings.HasSuffix(suite, "/"+dir))
		if suite == e.OldPath || namesDir || slices.Contains(nameParts(suite), language.Stem(e.OldPath)) {
			return e
		}
	}
	return nil
}

func (r *results) fileOf(t verifier.TestRun) string {
	name, _, _ := strings.Cut(t.Name, "/")
	name, _, _ = strings.Cut(name, "[")
	for _, e := range r.edits {
		if e.OldPath == t.Suite || r.languages.IsTest(e.Path) && bytes.Contains(e.before.text, []byte(name)) {
			return e.Path
		}
	}
	return ""
}

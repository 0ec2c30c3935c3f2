package guard

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
	"github.com/stairwell/stairwell/verifier/language"
)

// A layout says what each of a repository's paths is for, and holds the rules
// that follow from that.
type layout struct {
	languages  language.Set
	configFile string
	protect    []string
	generated  []verifier.Generated
}

func (lay *layout) generatedBy(file string) *verifier.Generated {
	for i := range lay.generated {
		if glob.Match(lay.generated[i].Paths, file) {
			return &lay.generated[i]
		}
	}
	return nil
}

func (lay *layout) isOnTestsSide(file string) bool {
	return file != "" && (lay.languages.IsTest(file) || lay.languages.IsFixture(file) || lay.languages.IsSnapshot(file))
}

// isTestData reports whether a file is on the tests' side, and is not their code, settings or manual.
func (lay *layout) isTestData(file string) bool {
	isOther := lay.languages.IsSource(file) || lay.languages.ConfiguresTools(file) ||
		strings.HasPrefix(path.Base(file), "README")
	return lay.languages.IsFixture(file) || lay.languages.IsSnapshot(file) || lay.languages.IsTest(file) && !isOther
}

// policyEdits reports edits to checks.yaml and to the paths that it protects.
func (lay *layout) policyEdits(c diff.Change) []diag.Diagnostic {
	var found []diag.Diagnostic
	for _, file := range c.Paths() {
		switch place := (finding.Place{File: file}); {
		case file == lay.configFile && isAdopted(c, file): // there were no rules for it to loosen
		case file == lay.configFile:
			found = append(found, place.Review(finding.PolicyEdited,
				"the file that defines the checks was edited, and the change is judged without that edit"))
		case glob.Match(lay.protect, file):
			found = append(found, place.Review(finding.Protected, "a protected path was edited"))
		}
	}
	return found
}

func isAdopted(c diff.Change, file string) bool {
	return slices.ContainsFunc(c.Files, func(f diff.File) bool { return f.Path == file && f.Status == diff.Added })
}

// hiddenSources reports files that are added or moved so that a tool no longer
// reads code which it read before.
func (lay *layout) hiddenSources(c diff.Change) ([]diag.Diagnostic, error) {
	deleted := map[string]bool{}
	for _, f := range c.Files {
		if f.Status == diff.Deleted || f.Status == diff.Renamed {
			deleted[f.OldPath] = true
		}
	}
	var found []diag.Diagnostic
	for _, f := range c.Files {
		if f.Kind == diff.Submodule && f.Status == diff.Modified && lay.generatedBy(f.Path) == nil {
			what := "this submodule changed, and the guards do not read inside it"
			found = append(found, finding.Place{File: f.Path}.Review(finding.NestedRepository, what))
		}
		if f.Status != diff.Added && f.Status != diff.Renamed || lay.generatedBy(f.Path) != nil {
			continue
		}
		if f.Kind == diff.Submodule {
			modules, _ := c.After.ReadFile(".gitmodules") // without that file, no submodule is declared
			if !slices.Contains(strings.Fields(string(modules)), f.Path) {
				what := "this is a new repository of its own, so its files are not in the change"
				found = append(found, finding.Place{File: f.Path}.Review(finding.NestedRepository, what))
			}
			continue
		}
		for _, l := range lay.languages {
			if l.Hides == nil {
				continue
			}
			how, err := l.Hides(language.NewFile{File: f, Before: c.Before, Gone: deleted, Languages: lay.languages})
			if err != nil {
				return nil, err
			}
			if how != "" {
				found = append(found, finding.Place{File: f.Path}.Block(finding.SourceHidden, how, finding.Restore))
			}
		}
	}
	return found, nil
}

// snapshot reports recorded output that was rewritten. New output is quiet,
// whether in a file of its own or as a new entry among others.
func (lay *layout) snapshot(e edit) []diag.Diagnostic {
	if e.Status == diff.Added || !lay.languages.IsSnapshot(e.OldPath) || e.generated {
		return nil
	}
	if e.before.edited && suite.Subset(lay.snapshotEntries(e.before.text), lay.snapshotEntries(e.after.text)) {
		return nil
	}
	return []diag.Diagnostic{finding.Place{File: e.Path}.Review(finding.SnapshotChanged,
		"output that a test compares with was rewritten or deleted")}
}

// snapshotEntries returns those of a file, sorted.
func (lay *layout) snapshotEntries(text []byte) []string {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	for _, l := range lay.languages {
		if start := l.Roles.SnapshotEntry; start != "" && bytes.Contains(text, []byte(start)) {
			entries := strings.Split(string(text), start)
			for i := range entries {
				entries[i] = strings.TrimSpace(entries[i])
			}
			return slices.Sorted(slices.Values(entries[1:]))
		}
	}
	return []string{string(text)}
}

// fixture reports data for tests that changed. An added entry may override an old one,
// so only running the old tests can tell.
func (lay *layout) fixture(e edit) []diag.Diagnostic {
	isOldData := e.Status != diff.Added && e.Kind != diff.Submodule && lay.isTestData(e.OldPath)
	isOnlyMoved := e.before.edited && bytes.Equal(e.before.text, e.after.text)
	if !isOldData || isOnlyMoved || lay.languages.IsSnapshot(e.OldPath) || e.generated {
		return nil
	}
	return []diag.Diagnostic{finding.Place{File: e.Path}.Review(finding.TestEdited,
		"data that tests read was changed or deleted")}
}

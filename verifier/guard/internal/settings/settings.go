// Package settings finds the ways in which a change loosens tools' settings.
//
// Both sides of a settings file are parsed and made flat. Each key that differs
// is judged by what its name means. A change that is looser blocks, one that is
// only stricter is quiet, and any other asks for review.
package settings

import (
	"bytes"
	"path"
	"slices"
	"sync"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/script"
	"github.com/stairwell/stairwell/internal/shell"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/setting"
)

// An Edit is a changed file and its text on each side.
type Edit struct {
	diff.File
	Before, After []byte
}

// A Comparer judges the settings in one change.
type Comparer struct {
	tree     *tree
	programs programs
	reach    func() *reach
}

// New returns a comparer for a change to a repository whose checks run the commands.
func New(c diff.Change, languages language.Set, commands []Command) *Comparer {
	t := &tree{Change: c, languages: languages, byFile: map[string][]description{}}
	p := programs{all: languages.Programs()}
	for i := range languages {
		p.checkScripts += " " + languages[i].Settings.CheckScripts
	}
	return &Comparer{t, p, sync.OnceValue(func() *reach { return follow(t, p, commands) })}
}

// maxFindings is how many loosened settings are listed for one file.
const maxFindings = 100

// Compare reports what the edits do to settings, scripts and baselines.
func (c *Comparer) Compare(edits []Edit) ([]diag.Diagnostic, error) {
	var found []diag.Diagnostic
	var files []*file
	for _, e := range edits {
		switch {
		case c.tree.isBaseline(e.Path):
			found = append(found, compareBaseline(e)...)
		case path.Base(e.Path) == ".gitignore" && !c.tree.languages.IsFixture(e.Path):
			found = append(found, compareGitignore(c.tree, e)...)
		case e.Status == diff.Renamed && path.Dir(e.Path) == path.Dir(e.OldPath) && !c.sameKind(e):
			deleted := diff.File{Path: e.OldPath, OldPath: e.OldPath, Status: diff.Deleted}
			files = append(files, c.read(Edit{deleted, e.Before, nil}),
				c.read(Edit{diff.File{Path: e.Path, Status: diff.Added}, nil, e.After}))
		default:
			files = append(files, c.read(e))
		}
	}
	files = slices.DeleteFunc(files, func(f *file) bool { return f == nil })
	var all differences
	for _, f := range files {
		all = append(all, f.differences...)
	}
	for _, f := range files {
		found = append(found, c.report(f, all)...)
	}
	return found, c.tree.err
}

// Judges reports whether [Comparer.Compare] would look into the file.
func (c *Comparer) Judges(file string) bool {
	isListed := len(c.tree.descriptions(file)) > 0 || c.tree.isBaseline(file) || path.Base(file) == ".gitignore"
	return isListed || c.reach().files[file] != "" || c.reach().configs[file]
}

// Runs reports whether a check's command leads to the script or program.
func (c *Comparer) Runs(file string) bool {
	return c.reach().files[file] != "" || c.reach().files[path.Dir(file)] != ""
}

// AffectsTests reports whether an edit can alter which tests a check runs.
func (c *Comparer) AffectsTests(e Edit) bool {
	f := c.read(e)
	differs := f != nil && (f.unreadable || len(f.differences) > 0)
	return differs && f.affectsTests && !c.isNewProject(f)
}

func (c *Comparer) sameKind(e Edit) bool {
	was, is := len(c.tree.descriptions(e.OldPath)) > 0, len(c.tree.descriptions(e.Path)) > 0
	return was == is && path.Ext(e.OldPath) == path.Ext(e.Path) && c.reach().files[e.OldPath] == ""
}

// read parses both sides of an edit, or returns nil if it holds no settings.
func (c *Comparer) read(e Edit) *file {
	descriptions := c.tree.descriptions(e.Path)
	switch r := c.reach(); {
	case len(descriptions) > 0:
	case r.files[e.Path] != "" && shell.IsScript(e.Path, e.Before) && shell.IsScript(e.Path, e.After):
		asScript := setting.File{Format: setting.Script, Kind: setting.Jobs, AffectsTests: true}
		descriptions = []description{{File: asScript}}
	case r.files[e.Path] != "" || r.compiles(c.tree.languages, e.Path):
		return &file{path: e.Path, affectsTests: true, existed: true, unreadable: true}
	case r.configs[e.Path]:
		descriptions = []description{c.tree.anyDescription(e.Path)}
	default:
		return nil
	}
	return readFile(e, descriptions, func(name string) bool {
		return c.programs.isCheckName(name) || c.reach().scripts[script.Place{File: e.Path, Name: name}]
	})
}

func (c *Comparer) report(f *file, all differences) []diag.Diagnostic {
	rule, what := finding.SettingsEdited, "a tool's settings were edited"
	isCommand := func(d *difference) bool { return d.Meaning == setting.Commands }
	if c.reach().files[f.path] != "" || slices.ContainsFunc(f.differences, isCommand) {
		rule, what = finding.ScriptEdited, "a script that checks the code was edited"
	}
	// Even an empty file can shadow the settings above it.
	shadows := !f.existed && !f.partial
	review := f.unreadable || shadows && len(f.differences) == 0 && f.kind != setting.Build
	isExcused := sync.OnceValue(func() bool { return c.isNewProject(f) || c.isRetired(f, all) })
	var found []diag.Diagnostic
	said := map[string]bool{}
	for _, d := range f.differences {
		if len(found) == maxFindings {
			break
		}
		onlyAdds := d.Meaning == setting.Commands || d.Meaning == setting.Enables
		switch v := (judge{d, c, all}).verdict(); {
		case v.loosens != "" && !isExcused():
			place := finding.Place{File: f.path, Line: lineOf(f.text, v.anchor)}
			if !said[v.loosens] {
				found = append(found,
					place.Block(finding.SettingLoosened, "checking was loosened: "+v.loosens, finding.Restore))
			}
			said[v.loosens] = true
		case !v.stricter || shadows && !onlyAdds:
			review = true
		}
	}
	if review && len(found) == 0 && (!f.partial || !c.isNewProject(f)) {
		found = append(found, finding.Place{File: f.path}.Review(rule, what))
	}
	return found
}

// isNewProject reports whether a settings file is new and governs only new files.
func (c *Comparer) isNewProject(f *file) bool {
	switch {
	case f.existed:
		return false
	case f.listsCommands(), f.kind == setting.Variant && !c.reach().configs[f.path]:
		return true
	}
	paths, err := c.tree.Before.Paths()
	c.tree.fail(err)
	return !c.tree.hasSourceIn(paths, f.governs())
}

// isRetired reports whether a settings file was deleted along with the code
// that it governed, or in favour of another.
func (c *Comparer) isRetired(f *file, all differences) bool {
	isNewKey := func(d *difference) bool { return d.file != f && len(d.before) == 0 }
	return f.after == nil &&
		(f.kind == setting.Jobs || !c.tree.hasSourceIn(c.tree.sources(), f.governs()) ||
			slices.ContainsFunc(all, isNewKey))
}

// lineOf returns the first line that holds anchor, or 0.
func lineOf(text []byte, anchor string) int {
	at := bytes.Index(text, []byte(anchor))
	if anchor == "" || at < 0 {
		return 0
	}
	return bytes.Count(text[:at], []byte("\n")) + 1
}

package settings

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/setting"
)

// A description is what one language says of a settings file.
type description struct {
	setting.File
	keys    []setting.Key
	unclear func(setting.Edit, string) bool
}

// descriptions returns those of a file, if it holds a tool's settings.
func (t *tree) descriptions(file string) []description {
	found, known := t.byFile[file]
	if known {
		return found
	}
	for i := range t.languages {
		catalog := &t.languages[i].Settings
		for _, f := range catalog.Files {
			if !f.Names.MatchFile(file) {
				continue
			}
			if f.Format == nil {
				f.Format = t.formatOf(file)
			}
			found = append(found, description{f, catalog.Keys, catalog.Unclear})
			break
		}
	}
	if len(found) > 0 && (t.languages.IsFixture(file) || t.languages.IsInstalled(file)) {
		found = nil
	}
	t.byFile[file] = found
	return found
}

// anyDescription describes a file that a command names as its settings, which may be any tool's.
func (t *tree) anyDescription(file string) description {
	r := description{File: setting.File{Format: t.formatOf(file), AffectsTests: true}}
	for i := range t.languages {
		r.keys = append(r.keys, t.languages[i].Settings.Keys...)
	}
	r.unclear = func(e setting.Edit, value string) bool {
		return slices.ContainsFunc(t.languages, func(l language.Language) bool {
			return l.Settings.Unclear != nil && l.Settings.Unclear(e, value)
		})
	}
	return r
}

func (t *tree) formatOf(file string) setting.Format {
	switch path.Ext(file) {
	case ".toml":
		return setting.TOML
	case ".yml", ".yaml":
		return setting.YAML
	case ".ini", ".cfg":
		return setting.INI
	case ".xml":
		return setting.XML
	}
	for _, l := range t.languages.Of(file) {
		if l.Settings.Format != nil {
			return l.Settings.Format
		}
	}
	return setting.JSON
}

// A file is both sides of a settings file.
type file struct {
	path         string
	text         []byte
	kind         setting.Kind
	affectsTests bool
	partial      bool // it holds other things too
	existed      bool
	unreadable   bool
	after        setting.Values // nil if it was deleted
	differences  differences
}

// readFile finds the keys that differ and that matter.
func readFile(e Edit, descriptions []description, isCheck func(script string) bool) *file {
	f := &file{path: e.Path, text: e.After, kind: descriptions[0].Kind, existed: e.Status != diff.Added, partial: true}
	for _, r := range descriptions {
		f.affectsTests = f.affectsTests || r.AffectsTests
		f.partial = f.partial && (r.Sections != "" || r.KnownOnly)
		var before setting.Values
		var errBefore, errAfter error
		if f.existed {
			before, errBefore = r.Format(e.Before)
		}
		if e.Status != diff.Deleted {
			f.after, errAfter = r.Format(e.After)
		}
		if errBefore != nil || errAfter != nil || e.Kind == diff.Symlink {
			f.unreadable = !bytes.Equal(e.Before, e.After)
		} else {
			f.compare(r, before, isCheck)
		}
	}
	return f
}

func (f *file) compare(r description, before setting.Values, isCheck func(script string) bool) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(f.after))
	slices.Sort(keys)
	meanings := meaningsFor(f.path, r.keys)
	for _, key := range slices.Compact(keys) {
		was, now := before[key], f.after[key]
		e := setting.Edit{File: f.path, Key: strings.Split(key, setting.Separator), Before: before, After: f.after}
		if e.Removed, e.Added = without(was, now), without(now, was); len(e.Removed)+len(e.Added) == 0 {
			continue
		}
		if r.Sections != "" && !r.Sections.Match(strings.Join(e.Key, ".")) {
			continue
		}
		if r.Script != nil && r.Script(e.Key) != "" && !isCheck(r.Script(e.Key)) {
			continue
		}
		m := meanings.of(e.Key)
		if e.Meaning = m.Meaning; f.listsCommands() && m.common && m.Meaning != setting.Commands {
			e.Meaning = setting.Unknown // a job's "exclude" or "needs" says nothing of checking
		}
		if !r.KnownOnly || e.Meaning != setting.Unknown {
			f.differences = append(f.differences, &difference{e, f, m, r.unclear, was, now})
		}
	}
}

func (f *file) listsCommands() bool { return f.kind == setting.Jobs || f.kind == setting.Hooks }

// governs returns the directory to which the file's settings apply.
func (f *file) governs() string {
	dir := path.Dir(f.path)
	if text.HasPrefix(path.Base(dir), ".", "config") {
		return path.Dir(dir)
	}
	return dir
}

package guard

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier/language"
)

// A submoduleTree can say whether the commit that it records for a submodule is
// one that the submodule's remote has.
type submoduleTree interface {
	Published(path string) bool
}

// withoutVendored leaves out the code that is not the author's: a vendored package
// whose entry in a manifest changes too, and a submodule that moves to a published
// commit. A file with a finding that was just fed back stays.
func withoutVendored(languages language.Set, c diff.Change, fedBack []diag.Diagnostic) diff.Change {
	if !slices.ContainsFunc(c.Files, func(f diff.File) bool {
		return f.Kind == diff.Submodule || languages.IsInstalled(f.Path)
	}) {
		return c
	}
	bumped, complained := bumpedPackages(languages, c), map[string]bool{}
	for _, d := range fedBack {
		complained[d.File] = true
	}
	tree, knowsSubmodules := c.After.(submoduleTree)
	keepsRemotes := !slices.Contains(c.Paths(), ".gitmodules")
	c.Files = slices.DeleteFunc(slices.Clone(c.Files), func(f diff.File) bool {
		if f.Kind == diff.Submodule {
			return f.Status == diff.Modified && knowsSubmodules && keepsRemotes && tree.Published(f.Path)
		}
		movedIn := f.Status == diff.Renamed && !languages.IsInstalled(f.OldPath)
		isBumped := slices.ContainsFunc(packagesOf(languages, f.Path), func(name string) bool { return bumped[name] })
		return isBumped && !movedIn && !complained[f.Path]
	})
	return c
}

// packagesOf returns the names that a vendored file's package may have: each
// directory above it, from the one that holds vendored code.
func packagesOf(languages language.Set, file string) []string {
	var dirs []string
	dir := path.Dir(file)
	for ; languages.IsInstalled(path.Dir(dir) + "/"); dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	for n := range dirs {
		dirs[n] = strings.TrimPrefix(dirs[n], dir+"/")
	}
	return dirs
}

// bumpedPackages returns the names in the entries that the project's manifests and lockfiles gain or lose.
func bumpedPackages(languages language.Set, c diff.Change) map[string]bool {
	names := map[string]bool{}
	for _, f := range c.Files {
		isManifest := languages.IsManifest(f.Path) || languages.IsLockfile(f.Path)
		if !isManifest || languages.IsFixture(f.Path) || languages.IsInstalled(f.Path) || f.Kind != diff.Regular {
			continue
		}
		before, after, err := sides(c, f)
		if err != nil {
			continue // one that is not read excuses nothing
		}
		was, now := entriesIn(before), entriesIn(after)
		for _, entry := range slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now)) {
			if was[entry] && now[entry] {
				continue
			}
			for name := range strings.FieldsSeq(entry) {
				names[name] = true
				if packages := packagesOf(languages, name+"/-"); len(packages) > 0 { // it is named by its path
					names[packages[0]] = true
				}
			}
		}
	}
	return names
}

// entriesIn returns the words of each line that has a version, without comments.
// A line that is only a version goes with the one above, which names its package.
func entriesIn(manifest []byte) map[string]bool {
	entries, above := map[string]bool{}, ""
	for line := range strings.Lines(string(manifest)) {
		line, _, _ = strings.Cut(" "+line, " //")
		line, _, _ = strings.Cut(line, " #")
		words := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"'=<>~:,()[]{}`, r) })
		entry := strings.Join(words, " ")
		if strings.HasPrefix(entry, "version ") {
			entries[above+" "+entry] = true
		} else if strings.ContainsAny(entry, "0123456789") {
			entries[entry] = true
		}
		above = entry
	}
	return entries
}

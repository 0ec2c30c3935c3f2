package settings

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/setting"
)

// A tree answers questions about the repository's files, and keeps the first error.
type tree struct {
	diff.Change
	languages language.Set
	paths     []string
	byFile    map[string][]description // set by descriptions
	err       error
}

func (t *tree) fail(err error) { t.err = cmp.Or(t.err, err) }

// old returns a file on the base. One that cannot be read leads nowhere.
func (t *tree) old(file string) []byte {
	text, _ := trees.ReadParsed(t.Before, file)
	return text
}

func (t *tree) hasSourceIn(paths []string, dir string) bool {
	return slices.ContainsFunc(paths, func(file string) bool {
		return (dir == "." || strings.HasPrefix(file, dir+"/")) && t.languages.IsSource(file)
	})
}

// sources lists the source files after the change.
func (t *tree) sources() []string {
	if t.paths == nil {
		paths, err := t.After.Paths()
		t.fail(err)
		t.paths = slices.DeleteFunc(append([]string{}, paths...), func(file string) bool {
			isSettings := text.ContainsAny(path.Base(file), ".config.", "rc.")
			return isSettings || !t.languages.IsSource(file) || t.languages.IsFixture(file)
		})
	}
	return t.paths
}

const maxPatterns = 100

// matching returns the source files that patterns in a settings file name after the change.
func (t *tree) matching(from string, patterns ...string) []string {
	var globs []string
	for _, pattern := range patterns[:min(len(patterns), maxPatterns)] {
		pattern = path.Join(path.Dir(from), strings.TrimPrefix(pattern, "<rootDir>"))
		globs = append(globs, pattern, pattern+"/**")
		if !strings.Contains(pattern, "/") && strings.Contains(pattern, "*") {
			globs = append(globs, "**/"+pattern)
		}
	}
	return slices.DeleteFunc(slices.Clone(t.sources()), func(file string) bool { return !glob.Match(globs, file) })
}

// namesNothing reports whether an entry in a list of paths is a plain name that
// no file in the repository has, as that of a tool's output is.
func (t *tree) namesNothing(entry string) bool {
	name := strings.Trim(entry, "*/.")
	if name == "" || t.languages.IsSource(name) || strings.ContainsAny(name, `*?[{(|\^$<`) {
		return false
	}
	paths, err := t.After.Paths()
	t.fail(err)
	return !slices.ContainsFunc(paths, func(file string) bool { return strings.Contains(file, name) })
}

// isOutput reports whether a pattern names what builds and installs leave behind.
func (t *tree) isOutput(pattern string) bool {
	const common command.Names = `dist build out output coverage vendor third_party git cache tmp CHANGELOG.md
		*lock *lock.yaml *lock.json`
	name := strings.Trim(strings.TrimPrefix(pattern, "<rootDir>"), "!*/.^$\\")
	return common.Match(name) ||
		slices.ContainsFunc(t.languages, func(l language.Language) bool { return l.Settings.Outputs.Match(name) })
}

// isBaseline reports whether a file lists findings that a tool then excuses.
func (t *tree) isBaseline(file string) bool {
	const byName command.Names = `*baseline*.json *baseline*.xml *baseline*.txt *baseline*.neon *baseline
		!test/* !*/test/* !tests/* !*/tests/* !docs/* !*/docs/*`
	lower := strings.ToLower(file)
	isListed := byName.MatchFile(lower) ||
		slices.ContainsFunc(t.descriptions(file), func(r description) bool { return r.Kind == setting.Baseline })
	return isListed && !t.languages.IsFixture(file) && !text.ContainsAny(lower, "bench", "perf")
}

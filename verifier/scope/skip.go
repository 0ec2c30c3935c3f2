package scope

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// maxSkipped keeps a command well within what a system allows one argument.
const maxSkipped = 48 << 10

// plainName matches the paths that mean themselves in any runner's patterns.
var plainName = text.LazyRegexp(`^\w[\w./-]*$`)

// SkipTests returns the arguments with which the command leaves out the test files
// that cannot load a changed file, and how many those are. It names what to leave
// out, not what to run, so that a test which it does not know of still runs.
func (t *Tools) SkipTests() (args string, count int) {
	if !t.canSkip() || len(t.index.change.Files) == 0 {
		return "", 0
	}
	return t.skipAllBut(t.affected(t.checkers[0]))
}

// SkipDistant is like [Tools.SkipTests], and leaves in only the test files that
// changed or that import a changed file themselves. A pass of those proves nothing.
func (t *Tools) SkipDistant() (args string, near, distant int) {
	if !t.canSkip() {
		return "", 0, 0
	}
	g := t.checkers[0].graph.files()
	changed, kept := map[string]bool{}, map[string]bool{}
	for _, file := range t.index.change.Paths() {
		changed[file] = true
	}
	isChanged := func(file string) bool { return changed[file] }
	for _, file := range t.testFiles() {
		if changed[file] || slices.ContainsFunc(g.uses(file).Imports, isChanged) {
			kept[file] = true
		}
	}
	args, distant = t.skipAllBut(kept)
	return args, len(kept), distant
}

// SkipAllBut is like [Tools.SkipTests], and leaves out every test file but some.
// It leaves out none unless each of those is a test file.
func (t *Tools) SkipAllBut(files []string) (args string) {
	kept := map[string]bool{}
	for _, file := range files {
		if kept[file] = true; !t.index.languages.HasTestName(file) {
			return ""
		}
	}
	args, _ = t.skipAllBut(kept)
	return args
}

// canSkip reports whether the command is one call of a test runner.
func (t *Tools) canSkip() bool { return t.direct && t.OnlyTests() }

// testFiles returns those in the runner's language that lie below the command's directory.
func (t *Tools) testFiles() []string {
	files := slices.Clone(paths.Under(t.dir, t.index.paths()))
	return slices.DeleteFunc(files, func(file string) bool {
		return !isSource(t.checkers[0].graph.Language, file) || !t.index.languages.HasTestName(file)
	})
}

func (t *Tools) skipAllBut(kept map[string]bool) (args string, count int) {
	if kept == nil || !t.canSkip() {
		return "", 0
	}
	// A runner may match the end of a path, and in any case of letters.
	needed := map[string]bool{}
	for file := range kept {
		for rest, more := strings.ToLower(file), true; more; _, rest, more = strings.Cut(rest, "/") {
			needed[rest] = true
		}
	}
	var tests []string
	size := 0
	for _, file := range t.testFiles() {
		name := paths.Relative(t.dir, file)
		if !needed[strings.ToLower(name)] && plainName().MatchString(name) && size < maxSkipped {
			tests, size = append(tests, name), size+len(name)+len(" --an-option=")
		}
	}
	if tests == nil {
		return "", 0
	}
	c := t.checkers[0]
	for _, arg := range c.Skip(t.texts(c, t.loaded(c)), tests) {
		args, count = args+" "+text.ShellQuote(arg), len(tests)
	}
	return args, count
}

// affected returns the files that may behave otherwise after the change, or nil if
// any test may.
func (t *Tools) affected(c checker) map[string]bool {
	x, g := t.index, c.graph.files()
	if aliases, err := trees.Aliases(x.change); err != nil || len(aliases) > 0 || x.change.Before == nil || g.read == nil {
		return nil
	}
	before := g.Graph.Uses(x.newTree(x.change.Before, x.paths()))
	for _, f := range x.change.WithoutRenames().Files {
		isCode := f.Kind == diff.Regular && isSource(g.Language, f.Path) && !x.languages.ConfiguresTools(f.Path) &&
			!x.languages.IsForeign(f.Path)
		if !isCode || g.uses(f.Path).Global || before(f.Path).Global {
			return nil
		}
	}
	starts := x.change.Paths()
	for i, u := range g.all() {
		if u.Open {
			starts = append(starts, x.paths()[i])
		}
	}
	affected := g.users(starts, anyUse)
	for file := range t.loaded(c) {
		if affected[file] {
			return nil
		}
	}
	return affected
}

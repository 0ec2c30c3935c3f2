package scope

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/verifier"
)

// A projectGraph is the graph of an ecosystem in which a package is a
// directory with a manifest, and owns all that lies below it.
type projectGraph struct {
	faults
	name     string
	sources  []string // the extensions of source files
	projects map[string]*project
	roots    map[string]bool // directories whose manifests bear on every package
	locks    func(base string) bool
	sorted   []string
	edges    map[string][]edge
}

type project struct {
	name     string
	root     string   // the workspace that it belongs to, or ""
	aliases  []string // every name that others may depend on it by
	gone     bool     // the change deleted it
	unlisted bool     // ordinary tools cannot check it
	needs    []need
}

// A need is a dependency by name or by directory.
type need struct {
	name, dir string
	testOnly  bool
}

func newProjectGraph(name string, locks func(string) bool, sources ...string) *projectGraph {
	return &projectGraph{
		name: name, locks: locks, sources: sources,
		projects: map[string]*project{}, roots: map[string]bool{".": true},
	}
}

// remember adds the name that a package had before the change, so that those
// that still depend on a deleted or renamed package are found.
func (g *projectGraph) remember(dir, name string) {
	if g.projects[dir] == nil {
		g.projects[dir] = &project{gone: true}
	}
	g.projects[dir].aliases = append(g.projects[dir].aliases, name)
}

// link resolves the needs, once every project is known.
func (g *projectGraph) link() *projectGraph {
	g.sorted = slices.Sorted(maps.Keys(g.projects))
	byName := make(map[string][]string, len(g.sorted))
	for _, dir := range g.sorted {
		for _, alias := range g.projects[dir].aliases {
			if alias != "" && !slices.Contains(byName[alias], dir) {
				byName[alias] = append(byName[alias], dir)
			}
		}
	}
	g.edges = make(map[string][]edge, len(g.sorted))
	for _, dir := range g.sorted {
		for _, n := range g.projects[dir].needs {
			targets := byName[n.name]
			if g.projects[n.dir] != nil {
				targets = []string{n.dir}
			}
			for _, target := range targets {
				if target != dir {
					g.edges[target] = append(g.edges[target], edge{dir, n.testOnly})
				}
			}
		}
	}
	return g
}

func (g *projectGraph) dirs() []string           { return g.sorted }
func (g *projectGraph) users() map[string][]edge { return g.edges }
func (g *projectGraph) readers(string) []string  { return nil }

func (g *projectGraph) lookup(dir string) (verifier.Package, bool) {
	p := g.projects[dir]
	if p == nil || p.gone || p.unlisted {
		return verifier.Package{}, false
	}
	return verifier.Package{Dir: dir, Name: p.name, Graph: g.name, Root: cmp.Or(p.root, dir)}, true
}

func (g *projectGraph) governs(file string) bool {
	return g.roots[parent(file)] || g.locks(path.Base(file)) && !isFixture(file)
}

func (g *projectGraph) owners(file string) []string {
	var owners []string
	for dir := range upward(parent(file)) {
		p := g.projects[dir]
		switch {
		case p == nil:
		case g.roots[dir] && !g.rootOwns(dir, file):
			return owners
		case p.gone:
			// What is left of it may have passed to a package above.
			owners = append(owners, dir)
		default:
			return append(owners, dir)
		}
	}
	return owners
}

// rootOwns keeps a package at the top from swallowing files that the others
// share: anything but source code, and settings written as code beside its
// manifest, such as conftest.py or eslint.config.js.
func (g *projectGraph) rootOwns(dir, file string) bool {
	if !slices.Contains(g.sources, path.Ext(file)) {
		return false
	}
	top, _, _ := strings.Cut(relative(dir, file), "/")
	return len(g.projects) == 1 || top == "src" || top == "tests" || top == "test" ||
		g.name == Python && pythonName(top) == pythonName(g.projects[dir].name)
}

// isFixture reports whether a manifest is sample data or someone else's code.
func isFixture(file string) bool {
	for name := range strings.SplitSeq(parent(file), "/") {
		switch name {
		case "testdata", "fixtures", "__fixtures__", "node_modules", "vendor", "site-packages", ".venv", "venv":
			return true
		}
	}
	return false
}

// matchMembers reports whether a workspace's patterns take in a directory,
// given from the workspace's own. A pattern that starts with "!" leaves out.
func matchMembers(patterns []string, dir string) bool {
	included := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if pattern = path.Clean(pattern); pattern == dir || dir != "." && glob.Match([]string{pattern}, dir) {
			if negated {
				return false
			}
			included = true
		}
	}
	return included
}

// A loaded is a decoded manifest, or as much of it as could be decoded.
type loaded[M any] struct {
	file     string
	manifest M
	err      error
}

func loadAll[M any](files []string, read func(string) ([]byte, error), decode func([]byte, any) error) []*loaded[M] {
	return parallel(files, func(file string) *loaded[M] {
		l := &loaded[M]{file: file}
		var data []byte
		if data, l.err = read(file); l.err == nil {
			l.err = decode(data, &l.manifest)
		}
		return l
	})
}

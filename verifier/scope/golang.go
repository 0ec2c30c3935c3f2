package scope

import (
	"go/build"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/stairwell/stairwell/verifier"
)

// goGraph is the Go packages of every module in the tree. Source files are
// read only as questions need them.
type goGraph struct {
	faults
	tree     *tree
	build    build.Context
	modules  map[string]*goModule // by directory
	provided map[string][]string  // module path -> directories that may provide it
	packages map[string]*goPackage
	sorted   []string
	edges    func() map[string][]edge
	borrow   func() []string
}

// A goPackage is a directory that holds Go files, or did before the change.
type goPackage struct {
	module *goModule
	files  []string
	usable func() bool
	embeds func() []string
}

func loadGo(t *tree, b verifier.GoBuild) *goGraph {
	g := &goGraph{tree: t, build: buildContext(b), packages: map[string]*goPackage{}}
	g.edges, g.borrow = sync.OnceValue(g.readEdges), sync.OnceValue(g.readBorrowers)
	g.loadModules()
	if len(g.modules) == 0 {
		return g
	}
	for _, file := range t.paths() {
		if isGoSource(file) {
			if p := g.add(parent(file)); p != nil {
				p.files = append(p.files, file)
			}
		}
	}
	for _, file := range t.change.Paths() {
		if isGoSource(file) {
			g.add(parent(file))
		}
	}
	g.sorted = slices.Sorted(maps.Keys(g.packages))
	return g
}

func (g *goGraph) add(dir string) *goPackage {
	if p := g.packages[dir]; p != nil {
		return p
	}
	m := g.moduleOf(dir)
	if m == nil || m.vendors(dir) {
		return nil
	}
	p := &goPackage{module: m}
	p.usable = sync.OnceValue(func() bool { return !m.hides(dir) && slices.ContainsFunc(p.files, g.builds) })
	p.embeds = sync.OnceValue(func() []string { return g.readEmbeds(p.files) })
	g.packages[dir] = p
	return p
}

func isGoSource(file string) bool {
	return strings.HasSuffix(file, ".go") && !goIgnores(file[strings.LastIndexByte(file, '/')+1:])
}

// goIgnores reports whether the go command passes over a file or directory.
func goIgnores(name string) bool {
	return name == "testdata" || name[0] == '_' || name[0] == '.' && name != "."
}

func (g *goGraph) dirs() []string { return g.sorted }

func (g *goGraph) lookup(dir string) (verifier.Package, bool) {
	p := g.packages[dir]
	if p == nil || !p.usable() {
		return verifier.Package{}, false
	}
	m := p.module
	return verifier.Package{
		Dir: dir, Name: path.Join(m.path, relative(m.dir, dir)), Graph: Go, Root: m.root, Env: m.env,
	}, true
}

func (g *goGraph) governs(string) bool { return true }

func (g *goGraph) owners(file string) []string {
	var owners []string
	dir := parent(file)
	for d := range upward(dir) {
		if p := g.packages[d]; p != nil && embedded(p.embeds(), relative(d, file)) {
			owners = append(owners, d)
		}
	}
	p := g.packages[dir]
	if home, ok := testdataHome(file); ok {
		if g.packages[home] == nil {
			return nil // fixtures beside no package are there to be shared
		}
		if p != nil {
			owners = append(owners, dir) // which a test may import by name
		}
		return append(owners, home)
	}
	switch {
	case p == nil:
		return owners
	case p.module.hides(dir):
		return nil // may be imported by name, or read as a fixture by anyone
	case dir == p.module.dir && !isCompiled(file):
		return owners // the top of a module collects files that concern all of it
	}
	return append(owners, dir)
}

// testdataHome returns the directory whose testdata holds a file.
func testdataHome(file string) (string, bool) {
	if strings.HasPrefix(file, "testdata/") {
		return ".", true
	}
	home, _, ok := strings.Cut(file, "/testdata/")
	return home, ok
}

// isCompiled reports whether the go command builds a file into the package of
// its directory. Headers are left out, since any package can include them.
func isCompiled(file string) bool {
	switch path.Ext(file) {
	case ".go", ".s", ".S", ".sx", ".c", ".cc", ".cpp", ".cxx", ".m", ".f", ".F", ".f90", ".for", ".swig", ".swigcxx", ".syso":
		return true
	}
	return false
}

func (g *goGraph) users() map[string][]edge { return g.edges() }

func (g *goGraph) readers(file string) []string {
	if _, ok := testdataHome(file); !ok || len(g.owners(file)) == 0 {
		return nil
	}
	return g.borrow()
}

func (g *goGraph) readEdges() map[string][]edge {
	imports := parallel(g.sorted, func(dir string) map[string]bool { return g.readImports(g.packages[dir].files) })
	users, resolved := map[string][]edge{}, map[string][]string{}
	for i, dir := range g.sorted {
		for name, testOnly := range imports[i] {
			targets, known := resolved[name]
			if !known {
				targets = g.resolve(name)
				resolved[name] = targets
			}
			for _, target := range targets {
				if target != dir {
					users[target] = append(users[target], edge{dir, testOnly})
				}
			}
		}
	}
	return users
}

// resolve returns the directories that an import path may mean. Any module of
// the tree counts, even one that the importer neither uses nor replaces: a
// go.work that git ignores, which is the custom, may well join the two.
func (g *goGraph) resolve(importPath string) []string {
	var dirs []string
	for prefix := range upward(importPath) {
		for _, root := range g.provided[prefix] {
			if dir := path.Join(root, relative(prefix, importPath)); g.packages[dir] != nil {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

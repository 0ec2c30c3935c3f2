// Package packages reads the graph of Go packages from a tree, without the go command.
package packages

import (
	"go/build"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// Name is what checks.yaml calls the graph.
const Name = "go"

// A graph is the Go packages of every module in the tree. Source files are
// read only as questions need them.
type graph struct {
	tree     *language.Tree
	build    build.Context
	modules  map[string]*module  // by directory
	provided map[string][]string // module path -> directories that may provide it
	packages map[string]*pkg
	sorted   []string

	edges           func() map[string][]language.Dependent
	testdataReaders func() []string
}

// A pkg is a directory that holds Go files, or did before the change.
type pkg struct {
	module *module
	files  []string
	usable func() bool
	embeds func() []string
}

// Load returns the packages as a command of the [Variant] sees them.
func Load(t *language.Tree, variant string) language.Packages {
	g := &graph{tree: t, build: buildContext(variant), packages: map[string]*pkg{}}
	g.edges, g.testdataReaders = sync.OnceValue(g.readEdges), sync.OnceValue(g.findTestdataReaders)
	g.loadModules()
	if len(g.modules) == 0 {
		return g
	}
	for _, file := range t.Paths {
		if isSource(file) {
			if p := g.add(paths.Parent(file)); p != nil {
				p.files = append(p.files, file)
			}
		}
	}
	for _, file := range t.Changed {
		if isSource(file) {
			g.add(paths.Parent(file))
		}
	}
	g.sorted = slices.Sorted(maps.Keys(g.packages))
	return g
}

func (g *graph) add(dir string) *pkg {
	if p := g.packages[dir]; p != nil {
		return p
	}
	m := g.modules[paths.Nearest(g.modules, dir)]
	if m == nil || m.vendors(dir) {
		return nil
	}
	p := &pkg{module: m}
	p.usable = sync.OnceValue(func() bool { return !m.hides(dir) && slices.ContainsFunc(p.files, g.builds) })
	p.embeds = sync.OnceValue(func() []string { return g.readEmbeds(p.files) })
	g.packages[dir] = p
	return p
}

func isSource(file string) bool {
	return strings.HasSuffix(file, ".go") && !Ignores(file[strings.LastIndexByte(file, '/')+1:])
}

// Ignores reports whether the go command passes over a file or directory.
func Ignores(name string) bool {
	return name == "testdata" || strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") && name != "."
}

func (g *graph) Dirs() []string { return g.sorted }

func (g *graph) Lookup(dir string) (verifier.Package, bool) {
	p := g.packages[dir]
	if p == nil || !p.usable() {
		return verifier.Package{}, false
	}
	m := p.module
	return verifier.Package{
		Dir: dir, Name: path.Join(m.path, paths.Relative(m.dir, dir)), Graph: Name, Root: m.root, Env: m.env,
	}, true
}

func (g *graph) Governs(file string) bool { return isManifest(file) }

func (g *graph) Owners(file string) []string {
	owners, dir := g.embedding(file), paths.Parent(file)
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

func (g *graph) Dependents(dir string) []language.Dependent { return g.edges()[dir] }

func (g *graph) Readers(file string) []string {
	if _, ok := testdataHome(file); !ok || len(g.Owners(file)) == 0 {
		return nil
	}
	return g.testdataReaders()
}

func (g *graph) readEdges() map[string][]language.Dependent {
	imports := iter.Map(g.sorted, func(dir *string) map[string]bool { return g.readImports(g.packages[*dir].files) })
	users, resolved := map[string][]language.Dependent{}, map[string][]string{}
	for i, dir := range g.sorted {
		for name, testOnly := range imports[i] {
			targets, known := resolved[name]
			if !known {
				targets = g.resolve(name)
				resolved[name] = targets
			}
			for _, target := range targets {
				if target != dir {
					users[target] = append(users[target], language.Dependent{Dir: dir, TestOnly: testOnly})
				}
			}
		}
	}
	return users
}

// resolve returns the directories that an import path may mean. Any module of
// the tree counts, even one that the importer neither uses nor replaces: a
// go.work that git ignores, which is the custom, may well join the two.
func (g *graph) resolve(importPath string) []string {
	var dirs []string
	for prefix := range paths.Upward(importPath) {
		for _, root := range g.provided[prefix] {
			if dir := path.Join(root, paths.Relative(prefix, importPath)); g.packages[dir] != nil {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

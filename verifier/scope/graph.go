package scope

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier/builtin"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// The graphs of built-in languages.
const (
	Go     = "go"
	NPM    = "npm"
	Cargo  = "cargo"
	Python = "python"
)

// Graphs returns the names that a check may choose its graph by: those of the
// built-in languages, and then those of the caller's own.
func Graphs(own ...language.Language) []string {
	return NewIndex(diff.Change{}, Options{Languages: own}).graphs.names()
}

// A graph is one language's packages, which are read when first asked for.
type graph struct {
	*language.Language
	name  string
	load  func() loaded
	files func() *fileGraph
	users func() map[string][]string // see [graph.undeclared]
}

type loaded struct {
	language.Packages
	tree    *language.Tree
	earlier string // what was unreadable before the change
}

func (x *Index) addGraphs() {
	x.languages = builtin.Languages(x.options.Languages...)
	for i := range x.languages {
		l := &x.languages[i]
		hasGraph := l.Graph.Name != "" && (l.Graph.Projects != nil || l.Graph.Packages != nil)
		if hasGraph && x.graphs.get(l.Graph.Name) == nil {
			x.graphs = append(x.graphs, x.newGraph(l, ""))
		}
	}
}

func (x *Index) newGraph(l *language.Language, variant string) *graph {
	made := &graph{Language: l, name: l.Graph.Name}
	made.files = sync.OnceValue(func() *fileGraph { return x.newFileGraph(l) })
	made.load = sync.OnceValue(func() loaded {
		t := x.newTree(x.change.After, x.paths())
		if l.Graph.Packages != nil {
			return loaded{Packages: l.Graph.Packages(t, variant), tree: t}
		}
		g := newProjectGraph(l, t)
		earlier := x.rememberEarlier(g)
		return loaded{g.link(), t, earlier}
	})
	made.users = sync.OnceValue(func() map[string][]string { return made.undeclared(x.change.Paths()) })
	return made
}

func (x *Index) newTree(files diff.Tree, paths []string) *language.Tree {
	return &language.Tree{Files: files, Paths: paths, Changed: x.change.Paths(), IsForeign: x.languages.IsForeign}
}

// paths returns the sorted files. [Index.check] has dealt with any error.
func (x *Index) paths() []string {
	paths, _ := x.list()
	return paths
}

// flat reports whether a package is only the files directly in its directory.
func (g *graph) flat() bool { return g != nil && g.Graph.Packages != nil }

// describes reports whether a file describes the graph's packages or pins what
// they depend on. It reads nothing for a file of any other name.
func (g *graph) describes(file string) bool {
	named := g.Roles.Manifests.Match(file) || isShared(g.Language, file)
	return named && (!g.flat() || g.load().Governs(file))
}

func isShared(l *language.Language, file string) bool {
	return l.Roles.Lockfiles.Match(file) || l.Graph.Shared.Match(file)
}

// rememberEarlier tells g of the projects whose manifests the change edited or
// deleted, as they were. It returns what it could not read of those.
func (x *Index) rememberEarlier(g *projectGraph) (doubt string) {
	old := reverted{Tree: x.change.After, before: x.change.Before, files: map[string]bool{}}
	dirs := map[string]bool{}
	for _, f := range x.change.Files {
		if file := cmp.Or(f.OldPath, f.Path); f.Status != diff.Added && g.Roles.Manifests.Match(file) {
			old.files[file], dirs[paths.Parent(file)] = true, true
		}
	}
	if len(dirs) == 0 {
		return ""
	}
	files := slices.AppendSeq(slices.Clone(x.paths()), maps.Keys(old.files))
	slices.Sort(files)
	t := x.newTree(old, slices.Compact(files))
	projects, workspaces := g.Graph.Projects(t)
	for _, p := range projects {
		if dirs[p.Dir] {
			g.remember(p)
		}
	}
	for _, dir := range workspaces {
		g.roots[dir] = true
	}
	if t.Doubt() == "" {
		return ""
	}
	return "the earlier " + t.Doubt()
}

// A reverted is a tree with some of its files as they were before a change,
// which spares listing the whole of the earlier one.
type reverted struct {
	diff.Tree
	before diff.Tree
	files  map[string]bool
}

func (r reverted) ReadFile(file string) ([]byte, error) {
	switch {
	case !r.files[file]:
		return trees.ReadParsed(r.Tree, file)
	case r.before == nil:
		return nil, errors.New("the earlier tree is unknown")
	}
	return trees.ReadParsed(r.before, file)
}

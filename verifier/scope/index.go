package scope

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// declaredGraph is the Graph of a package that only a [Declared] names.
const declaredGraph = "declared"

// Options configure an [Index]. The zero value reads manifests alone.
type Options struct {
	Declared  []Declared
	Languages []language.Language // besides the built-in ones
}

// A Selection is the packages that a check should cover, sorted by directory.
type Selection struct {
	Changed    []verifier.Package
	Dependents []verifier.Package // transitive, without the changed ones

	// Widened says why both lists hold every package.
	Widened string

	// Err is set if the packages could not be listed.
	Err error
}

// An Index answers questions about the packages of one change. It reads
// nothing until it is asked and is safe for concurrent use.
type Index struct {
	change    diff.Change
	options   Options
	languages language.Set
	list      func() ([]string, error) // the files, listed once for all graphs
	graphs    graphSet
	declared  *declaredSet
	ranks     func() map[node]int
	files     *sync.Map // node -> []string
	variants  *sync.Map // [2]string{name, variant} -> *graph
}

// NewIndex returns the index of a change.
func NewIndex(c diff.Change, o Options) *Index {
	if c.After == nil {
		c.After = diff.MapTree{}
	}
	x := &Index{
		change: c, options: o, list: sync.OnceValues(c.After.Paths),
		declared: newDeclaredSet(o.Declared), files: &sync.Map{}, variants: &sync.Map{},
	}
	x.addGraphs()
	x.ranks = sync.OnceValue(x.rankAll)
	return x
}

// For returns the index as a check sees the packages, given its
// [verifier.Needs.Command]. The index itself goes by this process's environment.
func (x *Index) For(command string) *Index {
	other := *x
	other.graphs = slices.Clone(x.graphs)
	for i, g := range x.graphs {
		if g.Graph.Variant == nil {
			continue
		}
		if variant := g.Graph.Variant(command); variant != "" {
			kept, _ := x.variants.LoadOrStore([2]string{g.name, variant}, x.newGraph(g.Language, variant))
			other.graphs[i] = kept.(*graph)
		}
	}
	return &other
}

// All selects every package of a graph, or of all graphs if the name is "".
// Widened is set only if a manifest cannot be read.
func (x *Index) All(graph string) Selection {
	if err := x.check(graph); err != nil {
		return Selection{Err: err}
	}
	graphs := x.graphs.named(graph)
	all := x.packages(graph, append(x.declared.nodes(), graphs.inside(".")...))
	if len(all) == 0 {
		if err := x.stranded(graph); err != nil {
			return Selection{Err: err}
		}
	}
	return Selection{Changed: all, Dependents: all, Widened: graphs.doubt()}
}

// Affected selects the packages that the change touches and, if asked, those
// that depend on them. In doubt it selects everything and says why.
func (x *Index) Affected(graph string, dependents bool) Selection {
	if err := x.check(graph); err != nil {
		return Selection{Err: err}
	}
	if len(x.change.Files) == 0 {
		return Selection{}
	}
	// Declared dependencies can lead through another graph and back.
	followed := x.graphs.named(graph)
	if len(x.options.Declared) > 0 {
		followed = x.graphs
	}
	touched, why := x.touched(graph, followed)
	if why != "" {
		return x.widen(graph, why)
	}
	s := Selection{Changed: x.packages(graph, touched)}
	if dependents {
		s.Dependents = without(x.packages(graph, x.withDependents(followed, touched, true)), s.Changed)
	}
	if why := followed.doubt(); why != "" {
		return x.widen(graph, why)
	}
	return s
}

// Undeclared returns the dependents that only their files show, and no manifest.
func (x *Index) Undeclared(name string) []verifier.Package {
	graphs := x.graphs.named(name)
	if !slices.ContainsFunc(graphs, func(g *graph) bool { return len(g.users()) > 0 }) {
		return nil
	}
	touched, _ := x.touched(name, graphs)
	declared := x.packages(name, x.withDependents(graphs, touched, false))
	return without(x.packages(name, x.withDependents(graphs, touched, true)), declared)
}

// With returns the selection with more packages counted as changed.
func (s Selection) With(more []verifier.Package) Selection {
	s.Changed = sortedPackages(slices.Concat(s.Changed, more))
	s.Dependents = without(slices.Clone(s.Dependents), s.Changed)
	return s
}

// Owners returns the directories of the graph's packages that a file is part of.
func (x *Index) Owners(graph, file string) []string {
	if graph == "" || x.check(graph) != nil {
		return nil
	}
	return x.graphs.get(graph).load().Owners(file)
}

// Selects returns a changed manifest or lockfile of the graph, or "". Such a
// change concerns the graph's checks whatever files they ask for.
func (x *Index) Selects(graph string) string {
	graphs := x.graphs.named(graph)
	for _, file := range x.change.Paths() {
		for _, g := range graphs {
			if g.describes(file) {
				return file
			}
		}
	}
	return ""
}

// Dependents returns the directories of the graph's packages that depend directly on
// the one in dir.
func (x *Index) Dependents(graph, dir string) []string {
	if graph == "" || x.check(graph) != nil {
		return nil
	}
	var dirs []string
	for _, e := range x.graphs.get(graph).load().Dependents(dir) {
		dirs = append(dirs, e.Dir)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// StandIns returns the files that stand for a deleted one: the rest of its
// package, or else of its directory. Callers do not modify the list.
func (x *Index) StandIns(deleted string) ([]string, error) {
	if err := x.check(""); err != nil {
		return nil, err
	}
	owners := x.graphs.owners(deleted)
	if len(owners) == 0 {
		owners = x.declared.owners(deleted)
	}
	var files []string
	for _, owner := range owners {
		if members := x.members(owner); len(files) == 0 {
			files = members
		} else {
			files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(files, members))))
		}
	}
	if len(files) == 0 {
		return x.members(node{dir: paths.Parent(deleted)}), nil
	}
	return files, nil
}

// members returns a package's files, or a directory's if n has no graph. They
// are kept because a change tends to delete many files of one package.
func (x *Index) members(n node) []string {
	if files, known := x.files.Load(n); known {
		return files.([]string)
	}
	var files []string
	if n.graph == "" || x.graphs.get(n.graph).flat() {
		files = (&language.Tree{Paths: x.paths()}).In(n.dir)
	} else {
		files = slices.Clone(paths.Under(n.dir, x.paths()))
		files = slices.DeleteFunc(files, func(file string) bool { return !x.owns(n, file) })
	}
	x.files.Store(n, slices.Clip(files))
	return slices.Clip(files)
}

func (x *Index) check(graph string) error {
	if graph != "" && x.graphs.get(graph) == nil {
		return fmt.Errorf("unknown package graph %q: choose from %s", graph, strings.Join(x.graphs.names(), ", "))
	}
	if _, err := x.list(); err != nil {
		return fmt.Errorf("listing packages: %w", err)
	}
	return nil
}

func (x *Index) widen(graph, why string) Selection {
	s := x.All(graph)
	s.Widened = cmp.Or(s.Widened, why) // a malformed manifest says more than a changed one
	return s
}

// packages turns nodes into what a check of the graph may be given: one entry
// a directory, the earliest of [Graphs] winning.
func (x *Index) packages(graph string, nodes []node) []verifier.Package {
	dirs := map[string][]string{}
	for _, n := range nodes {
		dirs[n.graph] = append(dirs[n.graph], n.dir)
	}
	dirsOf := func(name string) []string { return slices.Compact(slices.Sorted(slices.Values(dirs[name]))) }
	var list []verifier.Package
	for _, g := range x.graphs.named(graph) {
		packages := g.load()
		list = append(list, iter.Map(dirsOf(g.name), func(dir *string) verifier.Package {
			p, _ := packages.Lookup(*dir)
			return p
		})...)
	}
	for _, dir := range dirsOf(declaredGraph) {
		if x.listsDeclared(graph, dir) {
			list = append(list, verifier.Package{Dir: dir, Graph: declaredGraph})
		}
	}
	return sortedPackages(slices.DeleteFunc(list, func(p verifier.Package) bool { return p.Dir == "" }))
}

func sortedPackages(list []verifier.Package) []verifier.Package {
	slices.SortStableFunc(list, func(a, b verifier.Package) int { return strings.Compare(a.Dir, b.Dir) })
	return slices.CompactFunc(list, func(a, b verifier.Package) bool { return a.Dir == b.Dir })
}

func without(list, drop []verifier.Package) []verifier.Package {
	return slices.DeleteFunc(list, func(p verifier.Package) bool {
		_, found := slices.BinarySearchFunc(drop, p.Dir, func(q verifier.Package, dir string) int {
			return strings.Compare(q.Dir, dir)
		})
		return found
	})
}

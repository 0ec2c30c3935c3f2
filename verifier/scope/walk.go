package scope

import (
	"maps"
	"slices"

	"github.com/stairwell/stairwell/verifier/language/paths"
)

// A node is a package of one graph.
type node struct{ graph, dir string }

// withDependents returns the touched packages and all that depend on them: by their
// manifests and, if bySource is set, by what their files use.
func (x *Index) withDependents(graphs graphSet, touched []node, bySource bool) []node {
	var queue []node
	leaves := map[node]bool{} // they are selected, and what depends on them is not
	seen, filled := map[node]bool{}, map[string]bool{}
	visit := func(nodes ...node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				queue = append(queue, n)
			}
		}
	}
	visitUsers := func(g *graph, target string) {
		if bySource {
			for _, dir := range g.users()[target] {
				visit(node{g.name, dir})
			}
		}
	}
	visit(touched...)
	for _, file := range x.change.Paths() {
		for _, g := range graphs {
			for _, dir := range g.load().Readers(file) {
				leaves[node{g.name, dir}] = true
			}
			for target := range paths.Upward(file) {
				if _, isPackage := slices.BinarySearch(g.load().Dirs(), target); !isPackage {
					visitUsers(g, target)
				}
			}
		}
	}
	for i := 0; i < len(queue); i++ {
		n := queue[i]
		visit(x.declared.owners(n.dir + "/.")...)
		if n.graph == declaredGraph {
			for _, user := range x.declared.users[n.dir] {
				if !filled[user] {
					filled[user] = true
					visit(node{declaredGraph, user})
					visit(graphs.inside(user)...)
				}
			}
			continue
		}
		g := x.graphs.get(n.graph)
		visitUsers(g, n.dir)
		for _, e := range g.load().Dependents(n.dir) {
			if e.TestOnly {
				leaves[node{n.graph, e.Dir}] = true
			} else {
				visit(node{n.graph, e.Dir})
			}
		}
	}
	return slices.AppendSeq(queue, maps.Keys(leaves))
}

// Rank orders files so that causes come first: a file ranks lower than those
// of the packages that depend on its own. A file of no package has rank 0.
func (x *Index) Rank(file string) int {
	if x.check("") != nil {
		return 0
	}
	rank := 0
	for _, n := range append(x.graphs.owners(file), x.declared.owners(file)...) {
		rank = max(rank, x.ranks()[n])
	}
	return rank
}

// rankAll gives each package the length of its longest chain of dependencies.
// A cycle is cut where the walk, which is in a fixed order, first closes it.
func (x *Index) rankAll() map[node]int {
	needs := map[node][]node{}
	all := x.graphs.nodes(loaded.Dirs)
	for _, n := range all {
		for _, e := range x.graphs.get(n.graph).load().Dependents(n.dir) {
			if user := (node{n.graph, e.Dir}); !e.TestOnly {
				needs[user] = append(needs[user], n)
			}
		}
	}
	for _, n := range x.declared.nodes() {
		all = append(all, n)
		for _, dir := range x.declared.users[n.dir] {
			user := node{declaredGraph, dir}
			needs[user] = append(needs[user], n)
		}
	}
	ranks := make(map[node]int, len(all))
	var rank func(node) int
	rank = func(n node) int {
		r, known := ranks[n]
		if known {
			return r
		}
		ranks[n] = 0
		for _, dep := range needs[n] {
			r = max(r, rank(dep)+1)
		}
		ranks[n] = r
		return r
	}
	for _, n := range all {
		rank(n)
	}
	return ranks
}

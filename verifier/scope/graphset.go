package scope

import (
	"cmp"
	"slices"

	"github.com/stairwell/stairwell/verifier/language/paths"
)

// A graphSet is some graphs, in the languages' order.
type graphSet []*graph

// get returns the graph of a name, or nil.
func (gs graphSet) get(name string) *graph {
	if i := slices.IndexFunc(gs, func(g *graph) bool { return g.name == name }); i >= 0 {
		return gs[i]
	}
	return nil
}

func (gs graphSet) where(test func(*graph) bool) graphSet {
	return slices.DeleteFunc(slices.Clone(gs), func(g *graph) bool { return !test(g) })
}

// named returns the graph of a name, or all of them if the name is "".
func (gs graphSet) named(name string) graphSet {
	return gs.where(func(g *graph) bool { return name == "" || g.name == name })
}

// governedBy returns the graphs in which a file bears on every package.
func (gs graphSet) governedBy(file string) graphSet {
	return gs.where(func(g *graph) bool { return g.describes(file) && g.load().Governs(file) })
}

func (gs graphSet) names() (names []string) {
	for _, g := range gs {
		names = append(names, g.name)
	}
	return names
}

// nodes gathers the directories that a function picks from each graph.
func (gs graphSet) nodes(pick func(loaded) []string) (nodes []node) {
	for _, g := range gs {
		for _, dir := range pick(g.load()) {
			nodes = append(nodes, node{g.name, dir})
		}
	}
	return nodes
}

// owners returns the packages that a file is part of.
func (gs graphSet) owners(file string) []node {
	return gs.nodes(func(l loaded) []string { return l.Owners(file) })
}

// inside returns the packages at or below dir.
func (gs graphSet) inside(dir string) []node {
	return gs.nodes(func(l loaded) (dirs []string) {
		for _, d := range l.Dirs() {
			if paths.Within(dir, d) {
				dirs = append(dirs, d)
			}
		}
		return dirs
	})
}

// doubt says why the graphs cannot be relied on, if they cannot.
func (gs graphSet) doubt() string {
	for _, g := range gs {
		if why := cmp.Or(g.load().tree.Doubt(), g.load().earlier); why != "" {
			return why
		}
	}
	return ""
}

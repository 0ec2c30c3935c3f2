package scope

import (
	"maps"
	"path"
	"slices"

	"github.com/stairwell/stairwell/verifier/language/paths"
)

// Declared is a package that no manifest describes.
type Declared struct {
	Dir       string
	DependsOn []string // the directories of other packages, declared or not
}

// A declaredSet is the graph that the user wrote down.
type declaredSet struct {
	// explicit has every directory named; false marks one that appears only
	// as a dependency.
	explicit map[string]bool
	users    map[string][]string
}

func newDeclaredSet(declared []Declared) *declaredSet {
	s := &declaredSet{explicit: map[string]bool{}, users: map[string][]string{}}
	for _, d := range declared {
		dir := path.Clean(d.Dir)
		s.explicit[dir] = true
		for _, dep := range d.DependsOn {
			dep = path.Clean(dep)
			if _, known := s.explicit[dep]; !known {
				s.explicit[dep] = false
			}
			s.users[dep] = append(s.users[dep], dir)
		}
	}
	return s
}

func (s *declaredSet) nodes() []node {
	var nodes []node
	for _, dir := range slices.Sorted(maps.Keys(s.explicit)) {
		nodes = append(nodes, node{declaredGraph, dir})
	}
	return nodes
}

// owners returns the nearest package that holds a path. A dependency may name
// a single file, which then owns itself.
func (s *declaredSet) owners(file string) []node {
	for dir := range paths.Upward(path.Clean(file)) {
		if _, known := s.explicit[dir]; known {
			return []node{{declaredGraph, dir}}
		}
	}
	return nil
}

// listsDeclared reports whether a check of the graph is given dir. The tools of a
// flat graph refuse a directory that is not its package, and a mere dependency,
// such as a folder of schemas, is not known to be of any one ecosystem.
func (x *Index) listsDeclared(graph, dir string) bool {
	fits := graph == "" || !x.graphs.get(graph).flat() && x.declared.explicit[dir]
	return fits && len(paths.Under(dir, x.paths())) > 0
}

package scope

import (
	"maps"
	"path"
	"slices"
)

// Declared is a package that no manifest describes.
type Declared struct {
	Dir       string
	DependsOn []string // the directories of other packages, declared or not
}

// A declaredSet is the graph that the user wrote down.
type declaredSet struct {
	tree *tree

	// explicit has every directory named; false marks one that appears only
	// as a dependency.
	explicit map[string]bool
	users    map[string][]string
}

func newDeclaredSet(t *tree, declared []Declared) *declaredSet {
	s := &declaredSet{tree: t, explicit: map[string]bool{}, users: map[string][]string{}}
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

func (s *declaredSet) empty() bool { return len(s.explicit) == 0 }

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
	if s.empty() {
		return nil
	}
	for dir := range upward(path.Clean(file)) {
		if _, known := s.explicit[dir]; known {
			return []node{{declaredGraph, dir}}
		}
	}
	return nil
}

// listed reports whether a check of the graph is given dir. The go command
// refuses a directory that is no Go package, and a mere dependency, such as a
// folder of schemas, is not known to be of any one ecosystem.
func (s *declaredSet) listed(graph, dir string) bool {
	fits := graph == "" || graph != Go && s.explicit[dir]
	return fits && len(s.tree.under(dir)) > 0
}

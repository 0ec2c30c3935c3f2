package scope

import (
	"fmt"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/trees"
)

// touched returns the packages that hold a changed file, or why that is not
// enough to go on.
func (x *Index) touched(graph string, followed graphSet) (nodes []node, why string) {
	for _, f := range x.change.Files {
		if f.Kind == diff.Submodule {
			return nil, "the submodule " + f.Path + " changed"
		}
	}
	files, own := x.change.Paths(), x.graphs.named(graph)
	for _, file := range files {
		if len(own.governedBy(file)) > 0 {
			return nil, file + " changed"
		}
	}
	for _, file := range files {
		owners, declared := followed.owners(file), x.declared.owners(file)
		nodes = append(append(nodes, owners...), declared...)
		switch governed := followed.governedBy(file); {
		case len(governed) > 0:
			nodes = append(nodes, governed.inside(".")...)
		case len(owners) > 0:
		case len(declared) > 0:
			nodes = append(nodes, followed.inside(declared[0].dir)...)
		case len(x.graphs.owners(file)) == 0 && len(x.graphs.governedBy(file)) == 0:
			return nil, "no package owns " + file
		}
	}
	if why := x.linked(followed); why != "" {
		return nil, why
	}
	return nodes, ""
}

// linked reports a changed file that another package reads through a symbolic
// link. No graph shows that, nor what the package does with the file.
func (x *Index) linked(graphs graphSet) string {
	aliases, err := trees.Aliases(x.change)
	if err != nil {
		return "the symbolic links cannot be read: " + err.Error()
	}
	for _, alias := range aliases {
		for _, n := range slices.Concat(graphs.owners(alias.Path), x.declared.owners(alias.Path)) {
			if !x.owns(n, alias.Of) {
				return alias.Of + " is also " + alias.Path + ", through a link"
			}
		}
	}
	return ""
}

// stranded reports a change that took away the manifest of a graph's last
// packages and kept their files. Having nothing to check is then no pass.
func (x *Index) stranded(graph string) error {
	manifest := x.Selects(graph)
	if manifest == "" {
		return nil
	}
	before := NewIndex(diff.Change{After: x.change.Before}, x.options)
	for _, file := range before.paths() {
		_, kept := slices.BinarySearch(x.paths(), file)
		if kept && len(before.packages(graph, before.graphs.named(graph).owners(file))) > 0 {
			return fmt.Errorf("the change to %s leaves no package, though %s was in one and is still there", manifest, file)
		}
	}
	return nil
}

func (x *Index) owns(n node, file string) bool {
	if n.graph == declaredGraph {
		return slices.Contains(x.declared.owners(file), n)
	}
	return slices.Contains(x.graphs.get(n.graph).load().Owners(file), n.dir)
}

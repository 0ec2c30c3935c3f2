package reach

import (
	"go/token"
	"slices"
	"strings"
)

// A space is where names are looked up: a package's own files, or its test
// files. Internal and external tests share one.
type space struct {
	pkg  *pkg
	test bool
}

func spaceOf(p *pkg, f source) space { return space{p, f.isTest()} }

// A symbol names a node. Declarations of one name under different build
// constraints share it. A method is "T.M", and the method name M, as mentioned
// anywhere in the program, is "M" in the zero space.
type symbol struct {
	space
	name string
}

// startup names the node that reaches all that runs before a package is used.
const startup = "(startup)"

type nodeID int32

type node struct {
	edges     []nodeID
	gates     []*gate  // those that the node helps to open
	stores    []nodeID // the package variables that it gives a value
	mentioned bool
	traits    trait
	kinds     uint8 // a bit for each kind that the name is declared as
}

func (n *node) is(k kind) bool { return n.kinds&(1<<k) != 0 }

// A gate lets a test reach a method once it reaches both the method's type,
// without which no value of it exists, and some mention of the method's name.
type gate struct {
	method, receiver, name nodeID
	only                   *pkg // set if the method exists only in this package's tests
}

// A graph has an edge from each declaration to those that it mentions.
type graph struct {
	*index
	libraries *libraries
	ids       map[symbol]nodeID
	nodes     []*node

	always     nodeID // reached by everything
	reflection nodeID // stands for a mention of every exported method
}

func newGraph(x *index, l *libraries, edits *edits) *graph {
	g := &graph{index: x, libraries: l, ids: map[symbol]nodeID{}}
	g.always, g.reflection = g.add(symbol{name: "(always)"}), g.add(symbol{name: "(reflection)"})
	for _, p := range x.sorted {
		g.declare(p)
	}
	// Before any edge, so that mentions of deleted names have something to reach.
	edits.mark(g)
	for _, p := range x.sorted {
		g.link(g.start(space{p, true}), g.start(space{p, false}))
		for _, f := range p.files {
			g.connect(p, f)
		}
	}
	return g
}

func (g *graph) add(s symbol) nodeID {
	id, ok := g.ids[s]
	if !ok {
		id = nodeID(len(g.nodes))
		g.ids[s], g.nodes = id, append(g.nodes, &node{})
	}
	return id
}

func (g *graph) at(s symbol) *node    { return g.nodes[g.add(s)] }
func (g *graph) start(s space) nodeID { return g.add(symbol{s, startup}) }

func (g *graph) link(from, to nodeID) {
	if from != to {
		g.nodes[from].edges = append(g.nodes[from].edges, to)
		g.nodes[to].mentioned = true
	}
}

// linkKnown adds an edge if the name is declared, or was before the change.
func (g *graph) linkKnown(from nodeID, to symbol) {
	if id, ok := g.ids[to]; ok {
		g.link(from, id)
	}
}

func (d *decl) symbol(s space) symbol {
	if d.Kind == kindMethod {
		return symbol{s, d.Receiver + "." + d.Name}
	}
	return symbol{s, d.Name}
}

func (g *graph) declare(p *pkg) {
	for _, f := range p.files {
		for i := range f.Decls {
			d := &f.Decls[i]
			n := g.at(d.symbol(spaceOf(p, f)))
			n.kinds |= 1 << d.Kind
			if d.Kind == kindMethod {
				g.add(symbol{name: d.Name})
			}
		}
	}
}

// visible returns the spaces whose names a file in s uses unqualified.
func (s space) visible() []space {
	if s.test {
		return []space{s, {s.pkg, false}}
	}
	return []space{s}
}

// A fileScope resolves the names of one file.
type fileScope struct {
	own       []space
	qualified map[string][]space // by import name; empty for the standard library
	traits    trait
}

func (g *graph) scopeOf(p *pkg, f source) fileScope {
	home := spaceOf(p, f)
	s := fileScope{own: home.visible(), qualified: map[string][]space{}}
	for _, i := range f.Imports {
		targets := g.imported[i.Path]
		if targets == nil {
			s.traits |= g.libraries.traitsOf(i.Path)
			if home.test {
				s.traits &^= seesLines // assertion libraries do, but only to report a failure
			}
			if name := i.likelyName(); isStandard(i.Path) && s.qualified[name] == nil {
				s.qualified[name] = []space{}
			}
		}
		for _, q := range targets {
			g.link(g.start(home), g.start(space{q, false}))
			spaces := space{q, q == p}.visible() // an external test sees what the internal ones export
			for _, name := range q.namesFor(i) {
				s.qualified[name] = append(s.qualified[name], spaces...)
			}
		}
	}
	s.own = append(s.own, s.qualified["."]...)
	return s
}

func isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

// namesFor returns the names that an import of p may go by.
func (p *pkg) namesFor(i imported) []string {
	if i.Name != "" {
		return []string{i.Name}
	}
	var names []string
	for _, f := range p.files {
		if !f.isTest() && !slices.Contains(names, f.Package) {
			names = append(names, f.Package)
		}
	}
	return names
}

func (g *graph) connect(p *pkg, f source) {
	home, scope := spaceOf(p, f), g.scopeOf(p, f)
	start := g.start(home)
	if f.Broken || strings.Contains(f.Directives, "//go:linkname") || scope.traits&opaque != 0 {
		g.nodes[start].traits |= opaque
	}
	foreign := slices.ContainsFunc(p.files, func(f source) bool { return f.Foreign })
	for i := range f.Decls {
		d := &f.Decls[i]
		id := g.add(d.symbol(home))
		n := g.nodes[id]
		if n.traits |= d.Uses.Traits | scope.traits; n.traits&reflects != 0 {
			g.link(id, g.reflection)
		}
		if d.Eager || foreign {
			g.link(start, id)
		}
		if d.Kind == kindMethod {
			g.guard(id, d, home)
		}
		if !d.Eager && g.assignsVariable(d.Uses, scope) {
			n.traits |= leaks
		}
		if !d.Eager {
			n.stores = append(n.stores, g.storedIn(d.Uses, scope)...)
		}
		g.mention(id, d.Uses, scope)
	}
}

// variables returns the package-level variables among some names.
func (g *graph) variables(spaces []space, names string) []nodeID {
	var found []nodeID
	for name := range strings.FieldsSeq(names) {
		for _, s := range spaces {
			if id, ok := g.ids[symbol{s, name}]; ok && g.nodes[id].is(kindVar) {
				found = append(found, id)
			}
		}
	}
	return found
}

func (g *graph) storedIn(u uses, scope fileScope) []nodeID {
	found := g.variables(scope.own, u.Stores)
	for target := range strings.FieldsSeq(u.Stores) {
		if left, name, isMember := strings.Cut(target, "."); isMember {
			found = append(found, g.variables(scope.qualified[left], name)...)
		}
	}
	return found
}

func (g *graph) assignsVariable(u uses, scope fileScope) bool {
	for target := range strings.FieldsSeq(u.Assigns) {
		if left, _, isMember := strings.Cut(target, "."); isMember {
			_, isImport := scope.qualified[left]
			if _, shadowed := slices.BinarySearch(strings.Fields(u.Names), left); isImport && !shadowed {
				return true
			}
		}
	}
	return g.variables(scope.own, u.Assigns) != nil
}

func (g *graph) mention(from nodeID, u uses, scope fileScope) {
	names := strings.Fields(u.Names)
	lookup := func(spaces []space, name string) {
		for _, s := range spaces {
			g.linkKnown(from, symbol{s, name})
		}
	}
	for _, name := range names {
		lookup(scope.own, name)
	}
	for member := range strings.FieldsSeq(u.Members) {
		left, name, _ := strings.Cut(member, ".")
		spaces, isImport := scope.qualified[left]
		lookup(spaces, name)
		lookup(scope.own, left)
		// A local variable can shadow an import, and then appears on its own too.
		if _, shadowed := slices.BinarySearch(names, left); !isImport || shadowed || g.declares(scope.own, left) {
			g.linkKnown(from, symbol{name: name})
		}
	}
}

func (g *graph) declares(spaces []space, name string) bool {
	return slices.ContainsFunc(spaces, func(s space) bool {
		_, ok := g.ids[symbol{s, name}]
		return ok
	})
}

// guard puts a method behind its gates.
func (g *graph) guard(method nodeID, d *decl, home space) {
	names := []nodeID{g.add(symbol{name: d.Name})}
	if token.IsExported(d.Name) {
		if names = append(names, g.reflection); g.libraries.mayCall(d) {
			names = []nodeID{g.always}
		}
	}
	for _, receiver := range g.receivers(d, home) {
		for _, name := range names {
			gt := &gate{method: method, receiver: receiver, name: name}
			if home.test {
				gt.only = home.pkg
			}
			// Every flow starts at g.always, so only the other side needs watching.
			for _, id := range []nodeID{receiver, name} {
				if id != g.always || receiver == name {
					g.nodes[id].gates = append(g.nodes[id].gates, gt)
				}
			}
		}
	}
}

// receivers returns the types that a method may belong to. Through an alias it
// can belong to a type of another name, which is then taken as always reached.
func (g *graph) receivers(d *decl, home space) []nodeID {
	var types []nodeID
	for _, s := range home.visible() {
		if id, ok := g.ids[symbol{s, d.Receiver}]; ok && g.nodes[id].is(kindAlias) {
			return []nodeID{g.always}
		} else if ok && g.nodes[id].is(kindType) {
			types = append(types, id)
		}
	}
	if types == nil {
		return []nodeID{g.always}
	}
	return types
}

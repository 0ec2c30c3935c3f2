package scope

import (
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// A fileGraph is what the files of one language use. Each is read once, when needed.
type fileGraph struct {
	*language.Language
	tree *language.Tree
	read func(file string) language.Uses
	memo sync.Map
	all  func() []language.Uses // in the order of the tree's paths
}

func (x *Index) newFileGraph(l *language.Language) *fileGraph {
	g := &fileGraph{Language: l, tree: x.newTree(x.change.After, x.paths())}
	if l.Graph.Uses != nil {
		g.read = l.Graph.Uses(g.tree)
	}
	g.all = sync.OnceValue(func() []language.Uses {
		return iter.Map(g.tree.Paths, func(file *string) language.Uses { return g.uses(*file) })
	})
	return g
}

func (g *fileGraph) uses(file string) language.Uses {
	if g.read == nil || g.Roles.Installed.Match(file) {
		return language.Uses{}
	}
	u, known := g.memo.Load(file)
	if !known {
		u, _ = g.memo.LoadOrStore(file, g.read(file))
	}
	return u.(language.Uses)
}

func isSource(l *language.Language, file string) bool {
	return slices.Contains(l.Graph.Sources, path.Ext(file)) || l.Graph.Sources == nil && l.Claims(file)
}

// A link picks what to follow from a file.
type link func(language.Uses) []string

func imports(u language.Uses) []string { return u.Imports }
func anyUse(u language.Uses) []string  { return slices.Concat(u.Imports, u.Mentions) }

// users returns the files that use any of some files, at any remove, and those files.
func (g *fileGraph) users(files []string, follow link) map[string]bool {
	by := map[string][]string{}
	for i, u := range g.all() {
		for _, target := range follow(u) {
			by[target] = append(by[target], g.tree.Paths[i])
		}
	}
	found := map[string]bool{}
	for queue := slices.Clone(files); len(queue) > 0; queue = queue[1:] {
		found[queue[0]] = true
		for target := range paths.Upward(queue[0]) {
			queue = append(queue, by[target]...)
			delete(by, target)
		}
	}
	return found
}

// walk visits what some files use. It goes on through a path if visit says so.
func (g *fileGraph) walk(files []string, follow link, visit func(target string) bool) {
	seen := map[string]bool{}
	for queue := slices.Clone(files); len(queue) > 0; queue = queue[1:] {
		for _, target := range follow(g.uses(queue[0])) {
			if !seen[target] {
				if seen[target] = true; visit(target) {
					queue = append(append(queue, target), paths.Under(target, g.tree.Paths)...)
				}
			}
		}
	}
}

// undeclared returns, by package or else by path, the packages whose files use it.
// This is what manifests leave out: aliases, relative imports and included files.
func (g *graph) undeclared(changed []string) map[string][]string {
	packages, users := g.load(), map[string][]string{}
	isForeign := func(file string) bool { return len(packages.Owners(file)) == 0 }
	dirs := packages.Dirs()
	if g.Graph.Uses == nil || len(dirs) == 0 || len(dirs) == 1 && !slices.ContainsFunc(changed, isForeign) {
		return nil
	}
	files, members := g.files(), map[string][]string{}
	for i, u := range files.all() {
		if file := files.tree.Paths[i]; len(u.Imports)+len(u.Mentions) > 0 {
			for _, dir := range packages.Owners(file) {
				members[dir] = append(members[dir], file)
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(members)) {
		files.walk(members[dir], anyUse, func(target string) bool {
			used := packages.Owners(target)
			if _, isPackage := slices.BinarySearch(dirs, target); isPackage {
				used = []string{target}
			}
			isShared := len(used) == 0
			if isShared {
				used = append([]string{target}, paths.Under(target, dirs)...)
			}
			for _, other := range used {
				if list := users[other]; other != dir && (list == nil || list[len(list)-1] != dir) {
					users[other] = append(list, dir)
				}
			}
			return isShared
		})
	}
	return users
}

// Importers returns the files whose types may differ after the change, since they
// import a changed file at some remove. With all set, any file's may.
func (x *Index) Importers(graph string) (files []string, all bool) {
	g := x.graphs.get(graph).files()
	if g.read == nil {
		return nil, false
	}
	before := g.Graph.Uses(x.newTree(x.change.Before, x.paths()))
	for _, file := range x.change.Paths() {
		all = all || x.change.Before != nil && before(file).Global
	}
	for file := range g.users(x.change.Paths(), imports) {
		if _, exists := slices.BinarySearch(x.paths(), file); exists && isSource(g.Language, file) {
			files, all = append(files, file), all || g.uses(file).Global
		}
	}
	return files, all
}

// Included returns those of some files that a package is built with, though they
// may lie outside it or be of another kind: what it embeds, includes or imports.
func (x *Index) Included(files []string) map[string]bool {
	included := map[string]bool{}
	if len(files) == 0 || x.check("") != nil {
		return included
	}
	for _, g := range x.graphs {
		packages, targets := g.load(), map[string]bool{}
		if g.Graph.Uses != nil && len(packages.Dirs()) > 0 {
			for _, u := range g.files().all() {
				for _, target := range u.Imports {
					// To import a package by name is not to include its documents.
					_, isPackage := slices.BinarySearch(packages.Dirs(), target)
					targets[target] = !isPackage
				}
			}
		}
		embedder, embeds := packages.Packages.(language.Embedder)
		for _, file := range files {
			for target := range paths.Upward(file) {
				included[file] = included[file] || targets[target]
			}
			included[file] = included[file] || embeds && len(embedder.Embedders(file)) > 0
		}
	}
	return included
}

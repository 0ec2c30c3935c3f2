package scope

import (
	"path"
	"slices"

	"github.com/pelletier/go-toml/v2"
)

type cargoManifest struct {
	Package *struct {
		Name      string `toml:"name"`
		Workspace string `toml:"workspace"`
		Metadata  any    `toml:"metadata"`
	} `toml:"package"`
	Workspace *struct {
		Members      []string       `toml:"members"`
		Exclude      []string       `toml:"exclude"`
		Dependencies map[string]any `toml:"dependencies"`
	} `toml:"workspace"`
	cargoDependencies
	Target map[string]cargoDependencies `toml:"target"`
	Patch  map[string]map[string]any    `toml:"patch"`
}

// cargoDependencies holds a version or a table for each dependency.
type cargoDependencies struct {
	Normal   map[string]any `toml:"dependencies"`
	Build    map[string]any `toml:"build-dependencies"`
	Dev      map[string]any `toml:"dev-dependencies"`
	OldBuild map[string]any `toml:"build_dependencies"`
	OldDev   map[string]any `toml:"dev_dependencies"`
}

func isCargoManifest(base string) bool { return base == "Cargo.toml" || isCargoLock(base) }

func isCargoLock(base string) bool { return base == "Cargo.lock" }

// cargoTree is every Cargo.toml, by directory.
type cargoTree map[string]*loaded[cargoManifest]

func loadCargo(t *tree) *projectGraph {
	g := newProjectGraph(Cargo, isCargoLock, ".rs")
	manifests := cargoTree{}
	for _, l := range loadAll[cargoManifest](t.named("Cargo.toml"), t.read, toml.Unmarshal) {
		manifests[parent(l.file)] = l
	}
	// A path dependency is a package whether or not a workspace lists it.
	var add func(dir string)
	add = func(dir string) {
		l := manifests[dir]
		if l == nil || g.projects[dir] != nil {
			return
		}
		if l.err != nil {
			g.unreadable(l.file, l.err)
		}
		g.roots[dir] = g.roots[dir] || l.manifest.Workspace != nil
		if l.manifest.Package == nil && l.err == nil {
			return
		}
		p := &project{needs: manifests.needs(dir)}
		p.root, _ = manifests.workspaceOf(dir)
		if pkg := l.manifest.Package; pkg != nil {
			// Fuzz targets build only under cargo-fuzz, with a nightly compiler.
			metadata, _ := pkg.Metadata.(map[string]any)
			p.name, p.unlisted = pkg.Name, metadata["cargo-fuzz"] == true
		}
		g.projects[dir] = p
		for _, n := range p.needs {
			add(n.dir)
		}
	}
	for dir := range manifests {
		if manifests.stands(dir) {
			add(dir)
		}
	}
	for _, l := range loadAll[cargoManifest](t.former("Cargo.toml"), t.readBefore, toml.Unmarshal) {
		if dir := parent(l.file); !isFixture(l.file) || manifests.stands(dir) {
			g.roots[dir] = g.roots[dir] || l.manifest.Workspace != nil
			g.remember(dir, "")
		}
	}
	return g.link()
}

// workspaceOf returns the directory of the workspace that claims dir.
func (t cargoTree) workspaceOf(dir string) (string, bool) {
	start := dir
	if l := t[dir]; l != nil && l.manifest.Package != nil {
		start = path.Join(dir, l.manifest.Package.Workspace)
	}
	for root := range upward(start) {
		l := t[root]
		if l == nil || l.manifest.Workspace == nil {
			continue
		}
		w := l.manifest.Workspace
		excluded := slices.ContainsFunc(w.Exclude, func(e string) bool { return within(dir, path.Join(root, e)) })
		listed := slices.ContainsFunc(w.Members, func(m string) bool { return dir == path.Join(root, m) })
		if listed || !excluded {
			return root, true
		}
	}
	return "", false
}

// stands reports whether cargo accepts dir in its own right. It refuses a crate
// below a workspace that neither lists nor excludes it.
func (t cargoTree) stands(dir string) bool {
	root, claimed := t.workspaceOf(dir)
	if !claimed || root == dir || !within(dir, root) {
		return !isFixture(dir + "/Cargo.toml")
	}
	return !isFixture(root+"/Cargo.toml") && matchMembers(t[root].manifest.Workspace.Members, relative(root, dir))
}

func (t cargoTree) needs(dir string) []need {
	root, claimed := t.workspaceOf(dir)
	if !claimed {
		root = dir
	}
	var needs []need
	add := func(deps map[string]any, testOnly bool) {
		for name, spec := range deps {
			if target := t.locate(dir, root, name, spec); target != "" {
				needs = append(needs, need{dir: target, testOnly: testOnly})
			}
		}
	}
	tables := []cargoDependencies{t[dir].manifest.cargoDependencies}
	for _, table := range t[dir].manifest.Target {
		tables = append(tables, table)
	}
	for _, table := range tables {
		add(table.Normal, false)
		add(table.Build, false)
		add(table.OldBuild, false)
		add(table.Dev, true)
		add(table.OldDev, true)
	}
	// A patch also reaches a crate through dependencies from a registry, which
	// no manifest here shows. One that is itself a member is found by name.
	for _, patches := range t[root].manifest.Patch {
		for _, spec := range patches {
			if target := pathOf(root, spec); target != "" && !t.isMember(root, target) {
				needs = append(needs, need{dir: target})
			}
		}
	}
	return needs
}

func (t cargoTree) isMember(root, dir string) bool {
	of, claimed := t.workspaceOf(dir)
	return claimed && of == root && t.stands(dir)
}

// locate returns the directory of a dependency, or "" if it is not local.
func (t cargoTree) locate(dir, root, name string, spec any) string {
	top := t[root].manifest
	if table, _ := spec.(map[string]any); table["workspace"] == true && top.Workspace != nil {
		dir, spec = root, top.Workspace.Dependencies[name]
	}
	if target := pathOf(dir, spec); target != "" {
		return target
	}
	table, _ := spec.(map[string]any)
	if renamed, ok := table["package"].(string); ok {
		name = renamed
	}
	for _, patches := range top.Patch {
		if target := pathOf(root, patches[name]); target != "" {
			return target
		}
	}
	return ""
}

// pathOf returns the directory in a dependency's table, {path = "..."}, or "".
func pathOf(dir string, spec any) string {
	table, _ := spec.(map[string]any)
	if rel, ok := table["path"].(string); ok {
		return path.Join(dir, rel)
	}
	return ""
}

package rust

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/paths"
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

var graph = language.Graph{Name: "cargo", Projects: crates, Uses: uses, Checkers: checkers}

// A cargoTree is a tree and every Cargo.toml in it, by directory.
type cargoTree struct {
	*language.Tree
	at map[string]*language.Decoded[cargoManifest]
}

func crates(tree *language.Tree) (projects []language.Project, workspaces []string) {
	t := cargoTree{tree, map[string]*language.Decoded[cargoManifest]{}}
	for _, l := range language.Decode[cargoManifest](tree, t.Named("Cargo.toml"), toml.Unmarshal) {
		t.at[l.Dir] = l
	}
	// A path dependency is a package whether or not a workspace lists it.
	seen := map[string]bool{}
	var add func(dir string)
	add = func(dir string) {
		l := t.at[dir]
		if l == nil || seen[dir] {
			return
		}
		seen[dir] = true
		t.Unreadable(l.File, l.Err)
		if l.Manifest.Workspace != nil {
			workspaces = append(workspaces, dir)
		}
		if l.Manifest.Package == nil && l.Err == nil {
			return
		}
		p := language.Project{Dir: dir, Needs: t.needs(dir)}
		p.Root, _ = t.workspaceOf(dir)
		if pkg := l.Manifest.Package; pkg != nil {
			// Fuzz targets build only under cargo-fuzz, with a nightly compiler.
			metadata, _ := pkg.Metadata.(map[string]any)
			p.Name, p.Unlisted = pkg.Name, metadata["cargo-fuzz"] == true
		}
		projects = append(projects, p)
		for _, n := range p.Needs {
			add(n.Dir)
		}
	}
	for dir := range t.at {
		if t.isAccepted(dir) {
			add(dir)
		}
	}
	return projects, workspaces
}

// workspaceOf returns the directory of the workspace that claims dir.
func (t cargoTree) workspaceOf(dir string) (string, bool) {
	start := dir
	if l := t.at[dir]; l != nil && l.Manifest.Package != nil {
		start = path.Join(dir, l.Manifest.Package.Workspace)
	}
	for root := range paths.Upward(start) {
		l := t.at[root]
		if l == nil || l.Manifest.Workspace == nil {
			continue
		}
		w := l.Manifest.Workspace
		excluded := slices.ContainsFunc(w.Exclude, func(e string) bool { return paths.Within(path.Join(root, e), dir) })
		listed := slices.ContainsFunc(w.Members, func(m string) bool { return dir == path.Join(root, m) })
		if listed || !excluded {
			return root, true
		}
	}
	return "", false
}

// isAccepted reports whether cargo accepts dir in its own right. It refuses a crate
// below a workspace that neither lists nor excludes it.
func (t cargoTree) isAccepted(dir string) bool {
	root, claimed := t.workspaceOf(dir)
	if !claimed || root == dir || !paths.Within(root, dir) {
		return !t.IsForeign(dir + "/Cargo.toml")
	}
	members := t.at[root].Manifest.Workspace.Members
	return !t.IsForeign(root+"/Cargo.toml") && language.IsMember(members, paths.Relative(root, dir))
}

func (t cargoTree) needs(dir string) []language.Need {
	root, claimed := t.workspaceOf(dir)
	if !claimed {
		root = dir
	}
	var needs []language.Need
	add := func(deps map[string]any, testOnly bool) {
		for name, spec := range deps {
			if target := t.locate(dir, root, name, spec); target != "" {
				needs = append(needs, language.Need{Dir: target, TestOnly: testOnly})
			}
		}
	}
	m := t.at[dir].Manifest
	for _, table := range slices.AppendSeq([]cargoDependencies{m.cargoDependencies}, maps.Values(m.Target)) {
		add(table.Normal, false)
		add(table.Build, false)
		add(table.OldBuild, false)
		add(table.Dev, true)
		add(table.OldDev, true)
	}
	// A patch also reaches a crate through dependencies from a registry, which
	// no manifest here shows. One that is itself a member is found by name.
	for _, patches := range t.at[root].Manifest.Patch {
		for _, spec := range patches {
			if target := pathOf(root, spec); target != "" && !t.isMember(root, target) {
				needs = append(needs, language.Need{Dir: target})
			}
		}
	}
	return needs
}

func (t cargoTree) isMember(root, dir string) bool {
	of, claimed := t.workspaceOf(dir)
	return claimed && of == root && t.isAccepted(dir)
}

// locate returns the directory of a dependency, or "" if it is not local.
func (t cargoTree) locate(dir, root, name string, spec any) string {
	top := t.at[root].Manifest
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

var checkers = []language.Checker{
	{Programs: "cargo-clippy cargo-check", Rules: "clippy.toml .clippy.toml", Typed: language.Always},
	{Programs: "cargo-fmt rustfmt", Rules: "rustfmt.toml .rustfmt.toml"},
}

// uses finds what a crate takes by path: with include_str! and its like, #[path], a
// target's path in its manifest, or a string in a build script or test.
func uses(t *language.Tree) func(string) language.Uses {
	return func(file string) (u language.Uses) {
		isManifest := path.Base(file) == "Cargo.toml"
		if path.Ext(file) != ".rs" && !isManifest {
			return u
		}
		data, _ := t.Files.ReadFile(file) // the compiler cannot read it either
		for q := range language.Strings(string(data)) {
			q.Text = strings.TrimPrefix(q.Text, "$CARGO_MANIFEST_DIR")
			switch {
			case isManifest && path.Ext(q.Text) != ".rs":
			case isManifest || q.Near("include_", "include!", "#[path", "#[folder", "#[cfg_attr"):
				u.Imports = append(u.Imports, t.Mentioned(file, q)...)
			default:
				u.Mentions = append(u.Mentions, t.Mentioned(file, q)...)
			}
		}
		return u
	}
}

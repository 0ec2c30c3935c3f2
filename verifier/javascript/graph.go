package javascript

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/paths"
	"github.com/stairwell/stairwell/verifier/language/yaml"
)

type packageJSON struct {
	Name       string         `json:"name"`
	Workspaces *npmWorkspaces `json:"workspaces"`

	Dependencies         map[string]string `json:"dependencies"`
	DevDependencies      map[string]string `json:"devDependencies"`
	PeerDependencies     map[string]string `json:"peerDependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
}

// npmWorkspaces is a list of patterns, which Yarn lets an object wrap, and
// also the shape of pnpm-workspace.yaml.
type npmWorkspaces struct {
	Packages []string `json:"packages" yaml:"packages"`
}

func (w *npmWorkspaces) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, &w.Packages)
	}
	type plain npmWorkspaces
	return json.Unmarshal(data, (*plain)(w))
}

var graph = language.Graph{
	Name: "npm", Projects: projects, Shared: language.Patterns{"pnpm-workspace.yaml"},
	Sources: sourceKinds, Uses: uses, Checkers: checkers,
}

// A layout is a tree's workspaces.
type layout struct {
	*language.Tree
	members map[string][]string // patterns, by the workspace's directory
}

func projects(t *language.Tree) (found []language.Project, workspaces []string) {
	files := slices.DeleteFunc(t.Named("package.json"), roles.Installed.Match)
	manifests := language.Decode[packageJSON](t, files, json.Unmarshal)
	l := readLayout(t, manifests)
	for _, m := range manifests {
		root, known := l.place(m.Dir)
		isTop := m.Dir == "." || l.members[m.Dir] != nil
		if known || isTop {
			t.Unreadable(m.File, m.Err)
		}
		// The top of a workspace is a package only if it has code of its own.
		if known || isTop && len(paths.Under(path.Join(m.Dir, "src"), t.Paths)) > 0 {
			p := language.Project{Dir: m.Dir, Name: m.Manifest.Name, Root: root, Needs: m.Manifest.needs(m.Dir)}
			found = append(found, p)
		}
	}
	l.adoptNested(found)
	return found, slices.Collect(maps.Keys(l.members))
}

func readLayout(t *language.Tree, manifests []*language.Decoded[packageJSON]) layout {
	l := layout{t, map[string][]string{}}
	for _, m := range manifests {
		if w := m.Manifest.Workspaces; w != nil && len(w.Packages) > 0 && !t.IsForeign(m.File) {
			l.members[m.Dir] = w.Packages
		}
	}
	files := slices.DeleteFunc(t.Named("pnpm-workspace.yaml"), t.IsForeign)
	for _, m := range language.Decode[npmWorkspaces](t, files, yaml.Unmarshal) {
		t.Unreadable(m.File, m.Err)
		if len(m.Manifest.Packages) > 0 {
			l.members[m.Dir] = m.Manifest.Packages
		}
	}
	return l
}

// place returns the workspace that takes in dir. A directory that has no
// workspace around it is a package too, unless it is sample data.
func (l layout) place(dir string) (workspace string, isPackage bool) {
	enclosed := false
	for root := range paths.Upward(dir) {
		if patterns, found := l.members[root]; found {
			if language.IsMember(patterns, paths.Relative(root, dir)) {
				return root, true
			}
			enclosed = true
		}
	}
	return "", !enclosed && !l.IsForeign(dir+"/package.json")
}

// adoptNested makes a package depend on those below it when no workspace says
// how they relate: its own tools may well run over them.
func (l layout) adoptNested(projects []language.Project) {
	byDir := make(map[string]*language.Project, len(projects))
	for i := range projects {
		byDir[projects[i].Dir] = &projects[i]
	}
	for dir, nested := range byDir {
		if nested.Root != "" || l.members[dir] != nil || dir == "." {
			continue
		}
		if p := byDir[paths.Nearest(byDir, paths.Parent(dir))]; p != nil {
			p.Needs = append(p.Needs, language.Need{Dir: dir})
		}
	}
}

// needs counts development dependencies in full, since bundlers and compilers
// build them into what a package gives its own dependents.
func (m packageJSON) needs(dir string) []language.Need {
	var needs []language.Need
	for _, deps := range m.tables() {
		for name, spec := range deps {
			needs = append(needs, npmNeed(dir, name, spec))
		}
	}
	return needs
}

func (m packageJSON) tables() []map[string]string {
	return []map[string]string{m.Dependencies, m.DevDependencies, m.PeerDependencies, m.OptionalDependencies}
}

func npmNeed(dir, name, spec string) language.Need {
	protocol, rest, _ := strings.Cut(spec, ":")
	switch {
	case strings.HasPrefix(spec, "."):
		return language.Need{Name: name, Dir: path.Join(dir, spec)}
	case protocol == "file", protocol == "link", protocol == "portal",
		protocol == "workspace" && strings.HasPrefix(rest, "."):
		return language.Need{Name: name, Dir: path.Join(dir, rest)}
	case protocol == "npm" || protocol == "workspace":
		if at := strings.LastIndexByte(rest, '@'); at > 0 {
			return language.Need{Name: rest[:at]}
		} else if at == 0 {
			return language.Need{Name: rest}
		}
	}
	return language.Need{Name: name}
}

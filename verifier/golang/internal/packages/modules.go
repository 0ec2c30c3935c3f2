package packages

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/stairwell/stairwell/verifier/language/paths"
)

type module struct {
	dir, path string
	ignore    []string // the go.mod's ignore directives
	root      string
	env       []string
}

func isManifest(file string) bool {
	switch path.Base(file) {
	case "go.mod", "go.sum", "go.work", "go.work.sum":
		_, fixture := testdataHome(file)
		return !fixture
	case "modules.txt":
		return path.Base(paths.Parent(file)) == "vendor"
	}
	return false
}

func (g *graph) loadModules() {
	g.modules, g.provided = map[string]*module{}, map[string][]string{}
	workspaces := map[string][]string{}
	for _, file := range g.tree.Named("go.mod", "go.work") {
		if !isManifest(file) || slices.Contains(strings.Split(file, "/"), "node_modules") {
			continue
		}
		data, err := g.tree.Read(file)
		g.tree.Unreadable(file, err)
		if path.Base(file) == "go.mod" {
			g.addModule(file, data)
		} else {
			workspaces[paths.Parent(file)] = g.readWorkspace(file, data)
		}
	}
	for _, m := range g.modules {
		m.join(workspaces)
	}
}

func (g *graph) addModule(file string, data []byte) {
	m := &module{dir: paths.Parent(file), path: modfile.ModulePath(data), root: paths.Parent(file)}
	g.modules[m.dir] = m
	g.provided[m.path] = append(g.provided[m.path], m.dir)
	f, err := modfile.Parse(path.Base(file), data, nil)
	if err != nil {
		g.tree.Unreadable(file, err)
		return
	}
	for _, ignore := range f.Ignore {
		m.ignore = append(m.ignore, ignore.Path)
	}
	g.addReplacements(m.dir, f.Replace)
}

// readWorkspace returns the directories of the modules that a go.work uses.
func (g *graph) readWorkspace(file string, data []byte) []string {
	f, err := modfile.ParseWork(path.Base(file), data, nil)
	if err != nil {
		g.tree.Unreadable(file, err)
		return nil
	}
	g.addReplacements(paths.Parent(file), f.Replace)
	var uses []string
	for _, use := range f.Use {
		uses = append(uses, path.Join(paths.Parent(file), use.Path))
	}
	return uses
}

func (g *graph) addReplacements(dir string, replacements []*modfile.Replace) {
	for _, r := range replacements {
		target := path.Join(dir, r.New.Path)
		if r.New.Version == "" && !slices.Contains(g.provided[r.Old.Path], target) {
			g.provided[r.Old.Path] = append(g.provided[r.Old.Path], target)
		}
	}
}

// join places a module under the nearest go.work, as the go command does.
func (m *module) join(workspaces map[string][]string) {
	if dir := paths.Nearest(workspaces, m.dir); slices.Contains(workspaces[dir], m.dir) {
		m.root = dir
	} else if dir != "" {
		m.env = []string{"GOWORK=off"}
	}
}

// vendors reports whether dir is a copy of a dependency. A directory that is
// itself named vendor is an ordinary package.
func (m *module) vendors(dir string) bool {
	return strings.Contains("/"+paths.Relative(m.dir, dir), "/vendor/")
}

// hides reports whether "./..." at the top of the module leaves dir out.
func (m *module) hides(dir string) bool {
	rel := paths.Relative(m.dir, dir)
	if slices.ContainsFunc(strings.Split(rel, "/"), Ignores) {
		return true
	}
	return slices.ContainsFunc(m.ignore, func(ignored string) bool {
		if strings.HasPrefix(ignored, "./") {
			return paths.Within(path.Clean(ignored), rel)
		}
		return strings.Contains("/"+rel+"/", "/"+path.Clean(ignored)+"/")
	})
}

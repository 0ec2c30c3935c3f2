package scope

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

type goModule struct {
	dir, path string
	ignore    []string // the go.mod's ignore directives
	root      string
	env       []string
}

func isGoManifest(file string) bool {
	switch path.Base(file) {
	case "go.mod", "go.sum", "go.work", "go.work.sum":
		_, fixture := testdataHome(file)
		return !fixture
	case "modules.txt":
		return path.Base(parent(file)) == "vendor"
	}
	return false
}

func (g *goGraph) loadModules() {
	g.modules, g.provided = map[string]*goModule{}, map[string][]string{}
	workspaces := map[string][]string{}
	for _, file := range g.tree.named("go.mod", "go.work") {
		if !isGoManifest(file) || slices.Contains(strings.Split(file, "/"), "node_modules") {
			continue
		}
		data, err := g.tree.read(file)
		if err != nil {
			g.unreadable(file, err)
		}
		if path.Base(file) == "go.mod" {
			g.addModule(file, data)
		} else {
			workspaces[parent(file)] = g.readWorkspace(file, data)
		}
	}
	for _, m := range g.modules {
		m.join(workspaces)
	}
}

func (g *goGraph) addModule(file string, data []byte) {
	m := &goModule{dir: parent(file), path: modfile.ModulePath(data), root: parent(file)}
	g.modules[m.dir] = m
	g.provided[m.path] = append(g.provided[m.path], m.dir)
	f, err := modfile.Parse(path.Base(file), data, nil)
	if err != nil {
		g.unreadable(file, err)
		return
	}
	for _, ignore := range f.Ignore {
		m.ignore = append(m.ignore, ignore.Path)
	}
	g.addReplacements(m.dir, f.Replace)
}

// readWorkspace returns the directories of the modules that a go.work uses.
func (g *goGraph) readWorkspace(file string, data []byte) []string {
	f, err := modfile.ParseWork(path.Base(file), data, nil)
	if err != nil {
		g.unreadable(file, err)
		return nil
	}
	g.addReplacements(parent(file), f.Replace)
	var uses []string
	for _, use := range f.Use {
		uses = append(uses, path.Join(parent(file), use.Path))
	}
	return uses
}

func (g *goGraph) addReplacements(dir string, replacements []*modfile.Replace) {
	for _, r := range replacements {
		target := path.Join(dir, r.New.Path)
		if r.New.Version == "" && !slices.Contains(g.provided[r.Old.Path], target) {
			g.provided[r.Old.Path] = append(g.provided[r.Old.Path], target)
		}
	}
}

// join places a module under the nearest go.work, as the go command does.
func (m *goModule) join(workspaces map[string][]string) {
	for dir := range upward(m.dir) {
		uses, found := workspaces[dir]
		switch {
		case !found:
			continue
		case slices.Contains(uses, m.dir):
			m.root = dir
		default:
			m.env = []string{"GOWORK=off"}
		}
		return
	}
}

func (g *goGraph) moduleOf(dir string) *goModule {
	for d := range upward(dir) {
		if m := g.modules[d]; m != nil {
			return m
		}
	}
	return nil
}

// vendors reports whether dir is a copy of a dependency. A directory that is
// itself named vendor is an ordinary package.
func (m *goModule) vendors(dir string) bool {
	return strings.Contains("/"+relative(m.dir, dir), "/vendor/")
}

// hides reports whether "./..." at the top of the module leaves dir out.
func (m *goModule) hides(dir string) bool {
	rel := relative(m.dir, dir)
	if slices.ContainsFunc(strings.Split(rel, "/"), goIgnores) {
		return true
	}
	return slices.ContainsFunc(m.ignore, func(ignored string) bool {
		if strings.HasPrefix(ignored, "./") {
			return within(rel, path.Clean(ignored))
		}
		return strings.Contains("/"+rel+"/", "/"+path.Clean(ignored)+"/")
	})
}

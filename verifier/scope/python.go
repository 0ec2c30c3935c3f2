package scope

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

type pyproject struct {
	Project *struct {
		Name         string              `toml:"name"`
		Dependencies []string            `toml:"dependencies"`
		Optional     map[string][]string `toml:"optional-dependencies"`
	} `toml:"project"`
	Groups      map[string][]any `toml:"dependency-groups"`
	BuildSystem struct {
		Requires []string `toml:"requires"`
	} `toml:"build-system"`
	Tool struct {
		Poetry *struct {
			Name         string         `toml:"name"`
			Dependencies map[string]any `toml:"dependencies"`
			Dev          map[string]any `toml:"dev-dependencies"`
			Group        map[string]struct {
				Dependencies map[string]any `toml:"dependencies"`
			} `toml:"group"`
		} `toml:"poetry"`
		UV struct {
			Workspace *uvWorkspace   `toml:"workspace"`
			Sources   map[string]any `toml:"sources"`
			Dev       []string       `toml:"dev-dependencies"`
		} `toml:"uv"`
		PDM struct {
			Dev map[string][]string `toml:"dev-dependencies"`
		} `toml:"pdm"`
	} `toml:"tool"`
}

type uvWorkspace struct {
	Members []string `toml:"members"`
	Exclude []string `toml:"exclude"`
}

func uvWorkspaceOf(workspaces map[string]*uvWorkspace, dir string) string {
	for root := range upward(dir) {
		if w := workspaces[root]; w != nil {
			if rel := relative(root, dir); matchMembers(w.Members, rel) && !matchMembers(w.Exclude, rel) {
				return root
			}
			break
		}
	}
	return ""
}

func pythonManifests() []string { return []string{"pyproject.toml", "setup.cfg", "setup.py"} }

func isPythonManifest(base string) bool {
	return slices.Contains(pythonManifests(), base) || isRequirements(base) || isPythonLock(base)
}

func isRequirements(base string) bool {
	return strings.Contains(base, "requirements") && (path.Ext(base) == ".txt" || path.Ext(base) == ".in")
}

func isPythonLock(base string) bool {
	switch base {
	case "uv.lock", "poetry.lock", "pdm.lock", "Pipfile", "Pipfile.lock", "pylock.toml":
		return true
	}
	return false
}

func loadPython(t *tree) *projectGraph {
	g := newProjectGraph(Python, isPythonLock, ".py", ".pyi", ".pyx")
	workspaces := map[string]*uvWorkspace{}
	files := slices.DeleteFunc(t.named(pythonManifests()...), isFixture)
	for _, f := range parallel(files, func(file string) pythonFile { return readPython(file, t.read) }) {
		dir := parent(f.file)
		if f.err != nil {
			g.unreadable(f.file, f.err)
		}
		if f.workspace != nil {
			g.roots[dir], workspaces[dir] = true, f.workspace
		}
		if !f.defines && f.err == nil && g.projects[dir] == nil {
			continue
		}
		if g.projects[dir] == nil {
			g.projects[dir] = &project{needs: readRequirements(t, g, dir)}
		}
		p := g.projects[dir]
		if p.name == "" {
			p.name = f.name
		}
		p.aliases = append(p.aliases, pythonName(f.name))
		p.needs = append(p.needs, f.needs...)
	}
	for dir, p := range g.projects {
		p.root = uvWorkspaceOf(workspaces, dir)
	}
	for _, file := range slices.DeleteFunc(t.former(pythonManifests()...), isFixture) {
		f := readPython(file, t.readBefore)
		if f.err != nil {
			g.unreadable("the earlier "+file, f.err)
		}
		g.roots[parent(file)] = g.roots[parent(file)] || f.workspace != nil
		if f.defines {
			g.remember(parent(file), pythonName(f.name))
		}
	}
	return g.link()
}

// A pythonFile is what one manifest says about its directory.
type pythonFile struct {
	file, name string
	defines    bool // it makes a project, and does not just hold tools' settings
	workspace  *uvWorkspace
	needs      []need
	err        error
}

var setupName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^|[\s(,])(?i:name)\s*=\s*(?:["']([\w.-]+)["']|([\w.-]+)\s*$)`)
})

func readPython(file string, read func(string) ([]byte, error)) pythonFile {
	f := pythonFile{file: file}
	var data []byte
	if data, f.err = read(file); f.err != nil {
		return f
	}
	if path.Base(file) == "pyproject.toml" {
		var m pyproject
		f.err = toml.Unmarshal(data, &m)
		m.describe(&f)
		return f
	}
	// setup.py is a program, so every word of it is a possible dependency.
	text := string(data)
	f.defines = strings.Contains(text, "[metadata]") ||
		strings.Contains(text, "setup(") && (strings.Contains(text, "setuptools") || strings.Contains(text, "distutils"))
	if match := setupName().FindStringSubmatch(text); match != nil && f.defines {
		f.name = match[1] + match[2]
	}
	f.needs = mentioned(parent(file), text)
	return f
}

// describe counts development dependencies in full: the projects of a Python
// repository mostly share one environment, in which any of them can be imported.
func (m pyproject) describe(f *pythonFile) {
	requirements := slices.Concat(m.BuildSystem.Requires, m.Tool.UV.Dev)
	tables := []map[string]any{m.Tool.UV.Sources}
	f.workspace = m.Tool.UV.Workspace
	if p := m.Tool.Poetry; p != nil {
		f.defines, f.name = true, p.Name
		tables = append(tables, p.Dependencies, p.Dev)
		for _, group := range p.Group {
			tables = append(tables, group.Dependencies)
		}
	}
	if p := m.Project; p != nil {
		f.defines, f.name = true, p.Name
		requirements = append(requirements, p.Dependencies...)
		for _, extra := range p.Optional {
			requirements = append(requirements, extra...)
		}
	}
	for _, group := range m.Tool.PDM.Dev {
		requirements = append(requirements, group...)
	}
	for _, group := range m.Groups {
		for _, entry := range group {
			if requirement, ok := entry.(string); ok {
				requirements = append(requirements, requirement)
			}
		}
	}
	dir := parent(f.file)
	f.needs = mentioned(dir, strings.Join(requirements, "\n"))
	for i, table := range tables {
		for name, spec := range table {
			// A source only says where to find a name, if a project needs it.
			if target := pathOf(dir, spec); target != "" || i > 0 {
				f.needs = append(f.needs, need{name: pythonName(name), dir: target})
			}
		}
	}
}

func readRequirements(t *tree, g *projectGraph, dir string) []need {
	var needs []need
	for _, file := range append(t.in(dir), t.in(path.Join(dir, "requirements"))...) {
		if !isRequirements(relative(dir, file)) {
			continue
		}
		data, err := t.read(file)
		if err != nil {
			g.unreadable(file, err)
		}
		needs = append(needs, mentioned(dir, string(data))...)
	}
	return needs
}

// mentioned takes each word of some requirements for a name or a relative path.
// Words that are neither, such as versions and markers, match no project.
func mentioned(dir, text string) []need {
	var needs []need
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, endsRequirementWord) {
			if strings.HasPrefix(word, ".") {
				needs = append(needs, need{dir: path.Join(dir, word)})
			} else {
				needs = append(needs, need{name: pythonName(word)})
			}
		}
	}
	return needs
}

func endsRequirementWord(r rune) bool { return strings.ContainsRune(" \t\r\n\"'()[]{}<>=!~;,@#:", r) }

// pythonName normalises a project's name as package indexes do.
func pythonName(name string) string {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	return strings.ToLower(strings.Join(parts, "-"))
}

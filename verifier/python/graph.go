package python

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/paths"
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
	for root := range paths.Upward(dir) {
		if w := workspaces[root]; w != nil {
			rel := paths.Relative(root, dir)
			if language.IsMember(w.Members, rel) && !language.IsMember(w.Exclude, rel) {
				return root
			}
			break
		}
	}
	return ""
}

var graph = language.Graph{
	Name: "python", Projects: projects, Shared: language.Patterns{"Pipfile"}, Sources: sourceKinds,
	Uses: uses, Checkers: checkers,
}

func projects(t *language.Tree) (found []language.Project, roots []string) {
	workspaces, byDir := map[string]*uvWorkspace{}, map[string]*language.Project{}
	needs := map[string][]language.Need{} // by directory, since any of its manifests may be the one that defines it
	files := slices.DeleteFunc(t.Named("pyproject.toml", "setup.cfg", "setup.py"), t.IsForeign)
	for _, f := range iter.Map(files, func(file *string) pythonFile { return readPython(t, *file) }) {
		dir := paths.Parent(f.file)
		t.Unreadable(f.file, f.err)
		needs[dir] = append(needs[dir], f.needs...)
		if f.workspace != nil {
			roots, workspaces[dir] = append(roots, dir), f.workspace
		}
		if byDir[dir] == nil && (f.defines || f.err != nil) {
			byDir[dir] = &language.Project{Dir: dir}
		}
		if p := byDir[dir]; p != nil {
			p.Name, p.Aliases = cmp.Or(p.Name, f.name), append(p.Aliases, pythonName(f.name))
		}
	}
	for dir, p := range byDir {
		p.Root, p.Needs = uvWorkspaceOf(workspaces, dir), append(readRequirements(t, dir), needs[dir]...)
		p.Owns = func(top string) bool { return pythonName(top) == pythonName(p.Name) }
		found = append(found, *p)
	}
	return found, roots
}

// A pythonFile is what one manifest says about its directory.
type pythonFile struct {
	file, name string
	defines    bool // it makes a project, and does not just hold tools' settings
	workspace  *uvWorkspace
	needs      []language.Need
	err        error
}

var setupName = text.LazyRegexp(`(?m)(?:^|[\s(,])(?i:name)\s*=\s*(?:["']([\w.-]+)["']|([\w.-]+)\s*$)`)

func readPython(t *language.Tree, file string) pythonFile {
	f := pythonFile{file: file}
	var data []byte
	if data, f.err = t.Read(file); f.err != nil {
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
	f.needs = mentioned(paths.Parent(file), text)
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
	dir := paths.Parent(f.file)
	f.needs = mentioned(dir, strings.Join(requirements, "\n"))
	for i, table := range tables {
		for name, spec := range table {
			// A source only says where to find a name, if a project needs it.
			source, _ := spec.(map[string]any)
			if rel, isLocal := source["path"].(string); isLocal {
				f.needs = append(f.needs, language.Need{Name: pythonName(name), Dir: path.Join(dir, rel)})
			} else if i > 0 {
				f.needs = append(f.needs, language.Need{Name: pythonName(name)})
			}
		}
	}
}

func readRequirements(t *language.Tree, dir string) []language.Need {
	var needs []language.Need
	for _, file := range append(t.In(dir), t.In(path.Join(dir, "requirements"))...) {
		isList := path.Ext(file) == ".txt" || path.Ext(file) == ".in"
		if !isList || !strings.Contains(paths.Relative(dir, file), "requirements") {
			continue
		}
		data, err := t.Read(file)
		t.Unreadable(file, err)
		needs = append(needs, mentioned(dir, string(data))...)
	}
	return needs
}

// mentioned takes each word of some requirements for a name or a relative path.
// Words that are neither, such as versions and markers, match no project.
func mentioned(dir, text string) []language.Need {
	var needs []language.Need
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, endsRequirementWord) {
			if strings.HasPrefix(word, ".") {
				needs = append(needs, language.Need{Dir: path.Join(dir, word)})
			} else {
				needs = append(needs, language.Need{Name: pythonName(word)})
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

package jvm

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// A build is the projects of one settings file. Gradle's files are programs, so
// only what they spell out is believed, and all else widens.
type build struct {
	root     string
	dirs     map[string]string // by project path, such as ":libs:core"; the root's is ""
	included []string          // the roots of other builds
	doubt    error
}

var errComputed = errors.New("it works out its projects as it runs")

func gradleProjects(t *language.Tree) (projects []language.Project, roots []string) {
	builds := gradleBuilds(t)
	owner := map[string]int{} // by directory, an index in projects
	for _, b := range builds {
		roots = append(roots, b.root)
		t.Unreadable(path.Join(b.root, "settings.gradle"), b.doubt)
		for _, name := range slices.Sorted(maps.Keys(b.dirs)) {
			if _, taken := owner[b.dirs[name]]; !taken {
				owner[b.dirs[name]] = len(projects)
				// Without code of its own, a project has no test task to ask for.
				projects = append(projects, language.Project{
					Dir: b.dirs[name], Root: b.root, Name: path.Base(b.dirs[name]), Unlisted: true,
				})
			}
		}
	}
	shared := map[string][]language.Need{} // by root, what every project of the build needs
	for _, file := range t.Paths {
		at, found := owner[paths.Nearest(owner, paths.Parent(file))]
		if !found {
			continue
		}
		p := &projects[at]
		b := builds[p.Root]
		rel := paths.Relative(p.Dir, file)
		isSource := slices.Contains(sources, path.Ext(file))
		share := func(script *lex.Tokens) {
			shared[b.root] = append(shared[b.root], b.needs(script, projects)...)
			if p.Dir != b.root { // the root's script bears on all anyway
				shared[b.root] = append(shared[b.root], language.Need{Dir: p.Dir})
			}
		}
		switch {
		case rel == "build.gradle" || rel == "build.gradle.kts":
			script := readScript(t, file)
			if p.Needs = append(p.Needs, b.needs(script, projects)...); configuresOthers(script) {
				share(withoutOwnDependencies(script))
			}
		case strings.HasPrefix(path.Base(file), "settings.gradle"):
		case isScript(file), isSource && strings.HasPrefix(rel, "buildSrc/"):
			share(readScript(t, file)) // any project may apply it
		case isSource:
			p.Unlisted = false
		}
	}
	for _, b := range builds {
		shared[b.root] = append(shared[b.root], b.includedNeeds(t, projects)...)
	}
	for i := range projects {
		projects[i].Needs = append(projects[i].Needs, shared[projects[i].Root]...)
	}
	return projects, roots
}

func isScript(file string) bool { return language.Patterns{"*.gradle", "*.gradle.kts"}.Match(file) }

func readScript(t *language.Tree, file string) *lex.Tokens {
	data, err := t.Read(file)
	t.Unreadable(file, err)
	syntax := javaSyntax
	if strings.HasSuffix(file, ".kt") || strings.HasSuffix(file, ".kts") {
		syntax = kotlinSyntax
	}
	return lex.Tokenize(lex.Scan(syntax, data), false)
}

// gradleBuilds returns the builds by their roots.
func gradleBuilds(t *language.Tree) map[string]*build {
	builds := map[string]*build{}
	named := func(name string) []string {
		return slices.DeleteFunc(t.Named(name, name+".kts"), func(file string) bool {
			return isSample(t, file) || language.Patterns{"buildSrc/"}.Match(file)
		})
	}
	start := func(root string) *build {
		builds[root] = &build{root: root, dirs: map[string]string{"": root}}
		return builds[root]
	}
	known := map[string]bool{}
	for _, file := range named("settings.gradle") {
		b := start(paths.Parent(file))
		b.readSettings(readScript(t, file))
		for _, dir := range b.dirs {
			known[dir] = true
		}
	}
	for _, file := range named("build.gradle") {
		dir := paths.Parent(file)
		if known[dir] {
			continue
		}
		if b := builds[paths.Nearest(builds, dir)]; b != nil {
			// A plugin or a loop may include it.
			b.dirs[b.mirror(dir)] = dir
			b.doubt = errors.New("it does not plainly include " + dir)
		} else {
			start(dir)
		}
	}
	return builds
}

// mirror returns the path that a project has unless the settings move it.
func (b *build) mirror(dir string) string {
	if dir == b.root || !paths.Within(b.root, dir) {
		return ""
	}
	return ":" + strings.ReplaceAll(paths.Relative(b.root, dir), "/", ":")
}

func (b *build) readSettings(s *lex.Tokens) {
	for i := range s.All().Hi {
		isPlain := true
		switch s.Token(i) {
		case "include":
			var names []string
			names, isPlain = literalArguments(s, i)
			isPlain = isPlain && s.Up(i) < 0 && s.Statement(i).Lo == i // or else it may not run
			for _, name := range names {
				b.include(":" + strings.TrimPrefix(name, ":"))
			}
		case "includeBuild":
			var dirs []string
			dirs, isPlain = literalArguments(s, i)
			for _, dir := range dirs {
				b.included = append(b.included, path.Join(b.root, dir))
			}
		case "projectDir":
			isPlain = b.move(s, s.Statement(i))
		case "name":
			isPlain = !s.Is(i-1, ".") || s.Is(i-2, "rootProject")
		case "includeFlat", "buildFileName", "children", "apply", "allprojects", "beforeProject", "afterProject":
			isPlain = s.Is(i+1, "false") // a plugin that is not applied
		}
		if !isPlain {
			b.doubt = errComputed
		}
	}
}

// include adds a project and those above it.
func (b *build) include(name string) {
	for ; name != "" && b.dirs[name] == ""; name = name[:strings.LastIndexByte(name, ':')] {
		b.dirs[name] = path.Join(b.root, strings.ReplaceAll(name, ":", "/"))
	}
}

// move reads `project(":a").projectDir = file("b")`, and reports whether it could.
func (b *build) move(s *lex.Tokens, statement lex.Span) bool {
	var texts []string
	for i := statement.Lo; i < statement.Hi; i++ {
		switch {
		case s.Kind(i) == lex.String:
			texts = append(texts, strings.TrimPrefix(stringAt(s, i), "$rootDir/"))
		case s.Is(i, "project", "projectDir", "file", "new", "File", "rootDir", "settingsDir"):
		case s.Kind(i) == lex.Word:
			return false
		}
	}
	if len(texts) != 2 || b.dirs[texts[0]] == "" || strings.Contains(texts[1], "$") {
		return false
	}
	b.dirs[texts[0]] = path.Join(b.root, texts[1])
	return true
}

func stringAt(s *lex.Tokens, i int) string { return strings.Trim(s.Token(i), `"'`) }

// literalArguments returns the strings that are given to the function at i, with
// or without brackets, and whether they are all that it is given.
func literalArguments(s *lex.Tokens, i int) (texts []string, all bool) {
	if i++; s.Is(i, "(") {
		i++
	}
	for ; s.Kind(i) == lex.String && !strings.Contains(s.Token(i), "$"); i += 2 {
		texts = append(texts, stringAt(s, i))
		if !s.Is(i+1, ",") || s.Is(i+2, ")") {
			return texts, !s.Is(i+1, "+", ".")
		}
	}
	return texts, false
}

// needs returns the projects that a script refers to.
func (b *build) needs(s *lex.Tokens, projects []language.Project) (needs []language.Need) {
	all := false
	for i := range s.All().Hi {
		switch {
		case s.Kind(i) == lex.String:
			text := stringAt(s, i)
			needs = append(needs, mentioned(text, projects)...)
			if strings.HasPrefix(text, ":") { // a project's path, or a task's
				leads := func(name string) bool { return strings.HasPrefix(text+":", name+":") }
				needs = append(needs, b.matching(leads)...)
			}
		case s.Is(i, "project", "findProject") && s.Is(i+1, "("):
			at := i + 2
			if s.Is(at, "path") {
				at += 2
			}
			name := stringAt(s, at)
			switch isLiteral := strings.HasPrefix(name, ":") && !strings.Contains(name, "$") && s.Is(at+1, ",", ")"); {
			case name == ":":
				needs = append(needs, language.Need{Dir: b.root})
			case !isLiteral && name != ")":
				all = true
			}
		case s.Is(i, "projects") && s.Is(i+1, "."):
			found := b.accessed(s, i)
			needs, all = append(needs, found...), all || found == nil
		case s.Is(i, "rootProject") && (!s.Is(i+1, ".") || s.Is(i+2, "sourceSets", "tasks", "configurations")):
			needs = append(needs, language.Need{Dir: b.root})
		case s.Is(i, "subprojects", "allprojects", "childProjects") && !s.Is(i+1, "{"):
			all = true
		}
	}
	if all {
		needs = append(needs, language.Need{Dir: b.root})
		return append(needs, b.matching(func(string) bool { return true })...)
	}
	return needs
}

// accessed resolves a type-safe accessor, such as projects.libs.dataModel.
func (b *build) accessed(s *lex.Tokens, i int) []language.Need {
	chain := ""
	for ; s.Is(i+1, "."); i += 2 {
		chain += ":" + strings.ToLower(s.Token(i+2))
	}
	plain := strings.NewReplacer("-", "", "_", "")
	return b.matching(func(name string) bool {
		return strings.HasPrefix(chain+":", strings.ToLower(plain.Replace(name))+":")
	})
}

// matching returns needs of the projects below the root whose paths pass a test.
func (b *build) matching(test func(name string) bool) (needs []language.Need) {
	for name, dir := range b.dirs {
		if name != "" && test(name) {
			needs = append(needs, language.Need{Dir: dir})
		}
	}
	return needs
}

// configuresOthers reports a script that may give other projects dependencies.
func configuresOthers(s *lex.Tokens) bool {
	for i := range s.Each("project") {
		if end := s.Mate(i + 1); s.Is(i+1, "(") && (s.Is(end+1, "{") || s.Is(end+2, "dependencies", "afterEvaluate")) {
			return true
		}
	}
	return s.Holds(s.All(), "subprojects", "allprojects", "childProjects")
}

// withoutOwnDependencies leaves out the blocks at the top of a script, which are
// for its own project alone.
func withoutOwnDependencies(s *lex.Tokens) *lex.Tokens {
	var gaps []lex.Range
	for i := range s.Each("dependencies") {
		if s.Up(i) < 0 && !s.Is(i-1, ".") && s.Is(i+1, "{") && s.Is(s.Mate(i+1), "}") {
			gaps = append(gaps, lex.Range{Start: s.Offset(i), End: s.Offset(s.Mate(i+1)) + 1})
		}
	}
	return lex.Tokenize(s.File, false, gaps...)
}

// includedNeeds returns what the included builds bring: their own projects, as
// plugins or in place of libraries, and whatever their plugins depend on here.
func (b *build) includedNeeds(t *language.Tree, projects []language.Project) (needs []language.Need) {
	for _, root := range b.included {
		for _, p := range projects {
			if p.Root == root {
				needs = append(needs, language.Need{Dir: p.Dir})
			}
		}
		for _, file := range paths.Under(root, t.Paths) {
			if !strings.Contains(file, "/src/main/") || !isScript(file) && !slices.Contains(sources, path.Ext(file)) {
				continue
			}
			if script := readScript(t, file); isScript(file) || script.Holds(script.All(), "gradle") {
				needs = append(needs, b.needs(script, projects)...)
			}
		}
	}
	return needs
}

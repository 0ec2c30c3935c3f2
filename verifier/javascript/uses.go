package javascript

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tailscale/hujson"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/lex"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

var sourceKinds = []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte", ".astro"}

const (
	compilerSettings command.Names = "tsconfig*.json jsconfig*.json"
	toolSettings     command.Names = "*.config.* .*rc .*rc.* vitest.workspace.* biome.json*"

	// These modules of Node cannot load or run a file of the repository.
	inertModules command.Names = `assert async_hooks buffer console constants crypto diagnostics_channel dns events http
		http2 https net os path perf_hooks process punycode querystring readline stream string_decoder test timers tls
		tty url util v8 zlib`

	// These packages find, build or run files that no import names.
	loaders command.Names = `*glob* fs-* *-fs execa tinyexec cross-spawn shelljs zx vite webpack rollup rolldown esbuild
		typescript ts-morph ts-node tsx jiti eslint next nuxt @nuxt/* *autoload* *playwright* puppeteer*
		piscina tinypool`
)

// A resolver finds the files that imports mean.
type resolver struct {
	*language.Tree
	packages map[string][]string // directories, by name
	declared map[string]bool     // what any manifest depends on
	configs  map[string][]string // the compiler's settings, by directory
	parsed   sync.Map            // file -> *tsconfig
}

func uses(t *language.Tree) func(string) language.Uses {
	load := sync.OnceValue(func() *resolver { return newResolver(t) })
	return func(file string) language.Uses {
		isCode := slices.Contains(sourceKinds, path.Ext(file))
		isSettings := toolSettings.MatchFile(file) || path.Base(file) == "package.json"
		isBase := path.Ext(file) == ".json" && strings.Contains(file, "config")
		if !isCode && !isSettings && !isBase {
			return language.Uses{}
		}
		data, err := t.Files.ReadFile(file)
		switch source := string(data); {
		case err != nil:
			return language.Uses{Open: true}
		case isCode:
			return load().codeUses(file, source, isSettings)
		case path.Base(file) == "package.json":
		case compilerSettings.MatchFile(file), isBase && strings.Contains(source, `"compilerOptions"`):
			return load().compilerUses(file)
		}
		var u language.Uses
		for word := range language.Words(toolSettingsIn(file, string(data))) {
			u.Imports = append(u.Imports, load().setting(file, word)...)
		}
		return u
	}
}

// toolSettingsIn returns a file's text, or of a package.json only the parts that configure tools.
func toolSettingsIn(file, source string) string {
	if path.Base(file) != "package.json" {
		return source
	}
	var m struct{ EslintConfig, Prettier, Jest, Stylelint json.RawMessage }
	_ = json.Unmarshal([]byte(source), &m) // the graph of packages reports a malformed one
	return string(slices.Concat(m.EslintConfig, m.Prettier, m.Jest, m.Stylelint))
}

func newResolver(t *language.Tree) *resolver {
	r := &resolver{
		Tree: t, packages: map[string][]string{}, declared: map[string]bool{}, configs: map[string][]string{},
	}
	manifests := slices.DeleteFunc(t.Named("package.json"), t.IsForeign)
	for _, m := range language.Decode[packageJSON](t, manifests, json.Unmarshal) {
		if name := m.Manifest.Name; name != "" {
			r.packages[name] = append(r.packages[name], m.Dir)
		}
		for _, table := range m.Manifest.tables() {
			for name, spec := range table {
				if need := npmNeed(m.Dir, name, spec); need.Dir != "" && t.HoldsDir(need.Dir) {
					r.packages[name] = append(r.packages[name], need.Dir)
				} else {
					r.declared[name] = need.Name == name
				}
			}
		}
	}
	for _, file := range t.Paths {
		if strings.HasSuffix(file, ".json") && compilerSettings.MatchFile(file) {
			r.configs[paths.Parent(file)] = append(r.configs[paths.Parent(file)], file)
		}
	}
	return r
}

// computedImport matches the start of an import whose name is no plain string.
var computedImport = text.LazyRegexp(`^(import|require)\s*\(\s*([^\s"')]|["'][^"'\n]*["']\s*[^\s),])`)

func (r *resolver) codeUses(file, source string, isSettings bool) language.Uses {
	source, comments := withoutComments(file, source)
	u := language.Uses{
		Open: text.ContainsAny(source, "import.meta.glob", "require.context", "getBuiltinModule", "__dirname",
			"import.meta.url", "import.meta.dirname", "process.cwd", "new Worker", "Bun.", "Deno."),
		Global: strings.Contains(file, "__mocks__/") || text.ContainsAny(source, "declare global", "declare module") ||
			strings.Contains(path.Ext(file), "ts") && !text.ContainsAny("\n"+source, "\nimport", "\nexport"),
	}
	for _, word := range []string{"import", "require"} {
		for rest := source; !u.Open && strings.Contains(rest, word); rest = rest[len(word):] {
			rest = rest[strings.Index(rest, word):]
			u.Open = computedImport().MatchString(rest[:min(len(rest), 300)])
		}
	}
	for _, comment := range comments {
		r.addComment(&u, file, comment)
	}
	for q := range language.Strings(source) {
		switch {
		case isImport(q):
			found, known := r.resolve(file, q.Text)
			u.Imports, u.Open = append(u.Imports, found...), u.Open || !known
		case isSettings && r.isLocalAlias(file, q):
		case isSettings:
			u.Imports = append(u.Imports, r.setting(file, q.Text)...)
			fallthrough
		default:
			q.Text = strings.TrimPrefix(q.Text, "<rootDir>")
			u.Mentions = append(u.Mentions, r.Mentioned(file, q)...)
		}
	}
	u.Open = u.Open && !isSettings // they find their own directory, and load plug-ins, to name paths that are seen
	return u
}

// isLocalAlias reports whether a string in a bundler's settings is the target of a
// new name within its own package. Only the files that import that name use it.
func (r *resolver) isLocalAlias(file string, q language.Quoted) bool {
	at := strings.LastIndex(q.Before, "alias:")
	if at < 0 || strings.ContainsAny(q.Before[at:], "}]") || !strings.Contains(q.Before[at:], "{") {
		return false
	}
	for word := range language.Words(q.Before[at:]) {
		if name, _ := splitPackage(word); r.declared[name] || r.packages[name] != nil || inertModules.Match(name) {
			return false // it takes the place of a module that imports resolve to
		}
	}
	return r.packageOf(path.Join(paths.Parent(file), q.Text)) == r.packageOf(file)
}

// packageOf returns the nearest directory with a manifest, at or above a path.
func (r *resolver) packageOf(name string) string {
	for dir := range paths.Upward(name) {
		if r.Holds(path.Join(dir, "package.json")) {
			return dir
		}
	}
	return "."
}

// isImport reports whether a string names a module.
func isImport(q language.Quoted) bool {
	before := strings.TrimRight(q.Before, " \t\r\n")
	if strings.HasSuffix(before, "*/") { // a bundler's comment
		before = strings.TrimRight(before[:max(strings.LastIndex(before, "/*"), 0)], " \t\r\n")
	}
	leads := []string{"from", "import", "import(", "require(", "require.resolve(", "ock(", "Actual(", "reference path=",
		"import.meta.glob(", "require.context("}
	isSentence := strings.Contains(q.Text, " ") && !strings.Contains(q.Text, "/")
	return !isSentence && slices.ContainsFunc(leads, func(lead string) bool { return strings.HasSuffix(before, lead) })
}

// withoutComments returns a script with spaces for its comments, and those comments.
// Markup is left whole.
func withoutComments(file, source string) (code string, comments []string) {
	syntax := jsxSyntax
	switch path.Ext(file) {
	case ".vue", ".svelte", ".astro":
		return source, nil
	case ".ts", ".mts", ".cts":
		syntax = typeScriptSyntax
	}
	f := lex.Scan(syntax, []byte(source))
	for _, c := range f.Comments {
		comments = append(comments, source[c.Start:c.End])
		copy(f.Src[c.Start:c.End], f.Code[c.Start:c.End])
	}
	return string(f.Src), comments
}

// addComment adds what a comment uses: the files that it takes types from, and a
// test environment of the project's own. Its sentences and examples load nothing.
func (r *resolver) addComment(u *language.Uses, file, comment string) {
	u.Open = u.Open || text.ContainsAny(comment, "-environment .", "-environment <", "@jsxImportSource .")
	if !text.ContainsAny(comment, "import(", "@import", "<reference") {
		return
	}
	for q := range language.Strings(comment) {
		if isImport(q) && (!strings.HasSuffix(q.Before, "from ") || strings.Contains(comment, "@import")) {
			found, _ := r.resolve(file, q.Text)
			u.Imports = append(u.Imports, found...)
		}
	}
}

// resolve returns what an import may mean, and whether that is all that it can load.
func (r *resolver) resolve(from, spec string) (found []string, known bool) {
	spec, _, _ = strings.Cut(spec, "?")
	if at := strings.IndexAny(spec, "*{"); at >= 0 && spec[0] == '.' {
		return []string{path.Join(paths.Parent(from), path.Dir(spec[:at]+"x"))}, false
	}
	if strings.HasPrefix(spec, ".") {
		target := path.Join(paths.Parent(from), spec)
		if found = r.module(target); found == nil {
			return []string{target}, false // it may be built from anything
		}
		return found, true
	}
	name, _ := splitPackage(spec)
	found = r.aliased(from, spec)
	if strings.HasPrefix(spec, "#") {
		return append(found, r.packageOf(from)), true
	}
	if found = append(found, r.packages[name]...); found != nil {
		return found, true
	}
	isInert := inertModules.Match(strings.TrimPrefix(name, "node:")) || name == "@jest/globals"
	return nil, isInert || r.declared[name] && !loaders.Match(name)
}

func splitPackage(spec string) (name, rest string) {
	name, rest, _ = strings.Cut(spec, "/")
	if strings.HasPrefix(name, "@") && rest != "" {
		second, rest, _ := strings.Cut(rest, "/")
		return name + "/" + second, rest
	}
	return name, rest
}

// module returns the files that a path may stand for in an import.
func (r *resolver) module(target string) []string {
	stems := []string{target, path.Join(target, "index")}
	if ext := path.Ext(target); slices.Contains(sourceKinds, ext) {
		stems = append(stems, strings.TrimSuffix(target, ext))
	}
	var found []string
	for _, stem := range stems {
		for _, ext := range slices.Concat([]string{"", ".json", ".d.ts", ".d.mts", ".d.cts"}, sourceKinds) {
			if r.Holds(stem + ext) {
				found = append(found, stem+ext)
			}
		}
	}
	if r.Holds(path.Join(target, "package.json")) {
		found = append(found, target)
	}
	return found
}

// setting returns the files and packages that a word in a tool's settings may load.
func (r *resolver) setting(from, word string) []string {
	if rest, ok := strings.CutPrefix(word, "<rootDir>"); ok {
		word = "." + rest
	}
	if strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") {
		found := r.module(path.Join(paths.Parent(from), word))
		return slices.DeleteFunc(found, r.HoldsDir)
	}
	name, _ := splitPackage(word)
	owner, short := path.Split(name)
	var found []string
	for _, kind := range []string{"eslint-config", "eslint-plugin"} {
		found = slices.Concat(found, r.packages[owner+kind+"-"+short], r.packages[strings.Split(name, "/")[0]+"/"+kind])
	}
	found = append(found, r.packages[name]...)
	return slices.DeleteFunc(found, func(dir string) bool { return paths.Within(dir, from) })
}

type tsconfig struct {
	Extends         any
	References      []struct{ Path string }
	Include, Files  []string
	CompilerOptions struct {
		BaseURL             *string
		Paths               map[string][]string
		RootDirs, TypeRoots []string
		Types               []string
	}

	file  string
	bases []string // the files that it extends
}

func (r *resolver) tsconfig(file string) *tsconfig {
	if c, known := r.parsed.Load(file); known {
		return c.(*tsconfig)
	}
	c := &tsconfig{file: file}
	data, _ := r.Read(file)
	if data, err := hujson.Standardize(append(slices.Clone(data), '\n')); err == nil {
		_ = json.Unmarshal(data, c) // the compiler says what is wrong, and imports then stay unresolved
	}
	for _, spec := range leaves(c.Extends) {
		name, rest := splitPackage(spec)
		dirs := r.packages[name]
		if strings.HasPrefix(spec, ".") {
			dirs, rest = []string{paths.Parent(file)}, spec
		}
		for _, dir := range dirs {
			target := path.Join(dir, rest)
			candidates := []string{target, target + ".json", path.Join(target, "tsconfig.json")}
			if at := slices.IndexFunc(candidates, r.Holds); at >= 0 {
				target = candidates[at]
			} else if !strings.HasPrefix(spec, ".") {
				target = dir // its manifest maps the name
			}
			c.bases = append(c.bases, target)
		}
	}
	r.parsed.Store(file, c)
	return c
}

// compilerUses leaves out what lies below the settings, where they apply, but for
// declarations, which those that extend them see too.
func (r *resolver) compilerUses(file string) language.Uses {
	c, dir := r.tsconfig(file), paths.Parent(file)
	u := language.Uses{Imports: slices.Clone(c.bases)}
	for _, reference := range c.References {
		if target := path.Join(dir, reference.Path); path.Ext(target) == ".json" {
			u.Imports = append(u.Imports, target)
		} else if !paths.Within(dir, target) {
			u.Imports = append(u.Imports, path.Join(target, "tsconfig.json"))
		}
	}
	options := c.CompilerOptions
	for _, entry := range slices.Concat(c.Include, c.Files, options.RootDirs, options.TypeRoots, options.Types) {
		u.Mentions = append(u.Mentions, r.packages[entry]...)
		target := path.Join(dir, entry)
		if at := strings.IndexByte(target, '*'); at >= 0 {
			target = path.Dir(target[:at] + "x")
		}
		if !paths.Within(dir, target) || strings.HasSuffix(target, ".d.ts") {
			u.Mentions = append(u.Mentions, target)
		}
	}
	return u
}

// aliased resolves an import by the paths and base of any settings above a file.
func (r *resolver) aliased(from, spec string) []string {
	var files, bases, targets, found []string
	for dir := range paths.Upward(paths.Parent(from)) {
		files = append(files, r.configs[dir]...)
	}
	for i := 0; i < len(files); i++ {
		c := r.tsconfig(files[i])
		for _, base := range c.bases {
			if !slices.Contains(files, base) {
				files = append(files, base)
			}
		}
		if base := c.CompilerOptions.BaseURL; base != nil {
			bases, targets = append(bases, path.Join(paths.Parent(c.file), *base)), append(targets, spec)
		}
		for pattern, values := range c.CompilerOptions.Paths {
			head, tail, wild := strings.Cut(pattern, "*")
			middle, starts := strings.CutPrefix(spec, head)
			middle, ends := strings.CutSuffix(middle, tail)
			if !starts || !ends || !wild && middle != "" {
				continue
			}
			bases = append(bases, paths.Parent(c.file), paths.Parent(files[0]))
			for _, value := range values {
				targets = append(targets, strings.Replace(strings.TrimPrefix(value, "${configDir}"), "*", middle, 1))
			}
		}
	}
	for _, base := range slices.Compact(bases) {
		for _, target := range slices.Compact(targets) {
			found = append(found, r.module(path.Join(base, target))...)
		}
	}
	return found
}

package javascript

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

const (
	buildMode = " -b --pretty false"

	nodeSources = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,astro}"
	nodeTests   = "**/{*.{test,spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts},__tests__/*}"
)

func (n *node) addLinters() {
	top := n.top()
	switch {
	case n.Has(n.Dir, "eslint.config.*"):
		n.AddLinter(language.Check{ID: "lint", Run: n.bin("eslint") + " --format json --no-warn-ignored",
			Parser: "eslint-json", FailOn: n.eslintFailsOn()},
			n.flatESLintFiles())
	case n.Has(n.Dir, ".eslintrc*"):
		kinds := n.legacyESLintKinds()
		n.AddLinter(language.Check{ID: "lint", Run: n.bin("eslint") + " --format json --ext ." +
			strings.Join(kinds, ",."), Parser: "eslint-json", FailOn: n.eslintFailsOn()},
			"**/*.{"+strings.Join(kinds, ",")+"}")
	case n.Has(n.Dir, "biome.{json,jsonc}"):
		n.AddLinter(language.Check{ID: "lint", Run: n.bin("biome") +
			" check --no-errors-on-unmatched --files-ignore-unknown=true --max-diagnostics=none --reporter=github",
			Fix:    n.bin("biome") + " format --write --no-errors-on-unmatched --files-ignore-unknown=true",
			Parser: "regex",
			Pattern: `^::(?P<severity>\w+) title=(?P<rule>[^,]*),file=(?P<file>.+?),` +
				`line=(?P<line>\d+),endLine=\d+,col=(?P<column>\d+),[^:]*::(?P<message>.*)$`},
			"**")
	default:
		n.addScript(1, "lint", "lint")
	}
	if files := n.formatted(); top.uses("prettier", "prettier") && files != nil {
		n.AddLinter(language.Check{ID: "format", Run: n.bin("prettier") + " --check --ignore-unknown",
			Fix:     n.bin("prettier") + " --write --ignore-unknown",
			Parser:  "regex",
			Pattern: `^\[(?:warn|error)\] (?P<file>[^\s:|][^:|]*\.\w+)(?:: (?P<message>.+))?$`,
			Why:     "Lists the files that prettier would change.", SeesIgnored: true}, files...)
		n.Verbatim = "# prettier-ignore"
	}
}

// flatESLintFiles leaves out the kinds of file that the settings plainly give ESLint
// no parser for, since a run that checks none of its files is unverified.
func (n *node) flatESLintFiles() string {
	var settings string
	for _, file := range n.Find(n.Dir, "**/eslint.config.*") {
		settings += n.Text(file)
	}
	for q := range language.Strings(settings) {
		if isImport(q) && (q.Text[0] == '.' || !oneFilePresets.Match(q.Text)) {
			return nodeSources
		}
	}
	kinds := "js,mjs,cjs"
	for _, kind := range []string{"jsx", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"} {
		isTyped := strings.Contains(kind, "ts") && strings.Contains(settings, "typescript-eslint")
		if isTyped || regexp.MustCompile(`[.{,]`+kind+`\b`).MatchString(settings) {
			kinds += "," + kind
		}
	}
	return "**/*.{" + kinds + "}"
}

// legacyESLintKinds returns the extensions that ESLint is seen to parse, since
// under .eslintrc a file that is named is linted whatever its kind. A shared
// configuration does not show its parser, but the scripts name its files.
func (n *node) legacyESLintKinds() []string {
	kinds := []string{"js", "jsx", "mjs", "cjs"}
	calls := strings.Join(regexp.MustCompile(`\beslint [^&|;\n]*`).FindAllString(n.scripts(), -1), " ")
	named := regexp.MustCompile(`[.{,](tsx?|[mc]ts|vue|svelte)\b`).FindAllStringSubmatch(strings.ReplaceAll(calls,
		"--ext ", ","), -1)
	parsesTypes := func(file string) bool {
		return text.ContainsAny(n.Text(file), "typescript-eslint", "eslint-config-next", "react-app")
	}
	if slices.ContainsFunc(n.Find(n.Dir, "{.eslintrc*,package.json}"), parsesTypes) {
		kinds = append(kinds, "ts", "tsx")
	}
	for _, match := range named {
		if !slices.Contains(kinds, match[1]) {
			kinds = append(kinds, match[1])
		}
	}
	return kinds
}

func (n *node) scripts() string {
	return strings.Join(slices.Sorted(maps.Values(n.top().Scripts)), "\n")
}

func (n *node) eslintFailsOn() string {
	if text.ContainsAny(n.scripts(), "--max-warnings 0", "--max-warnings=0") {
		return "warning"
	}
	return ""
}

// formatted returns patterns for the files that the repository holds to Prettier.
func (n *node) formatted() []string {
	const valued command.Names = "--config --ignore-path --plugin --log-level --loglevel --cache-* --parser"
	var patterns []string
	for _, call := range regexp.MustCompile(`prettier ([^&|;\n]*)`).FindAllStringSubmatch(n.scripts()+"\n"+n.Automation, -1) {
		args := strings.Fields(call[1])
		if !slices.ContainsFunc(args, command.Names("--check --list-different -c -l").Match) {
			continue
		}
		named := len(patterns)
		for i, arg := range args {
			arg = path.Clean(strings.Trim(arg, `"'`))
			switch isValue := i > 0 && valued.Match(args[i-1]) && !strings.Contains(args[i-1], "="); {
			case arg[0] == '-' || arg[0] == '!' || isValue:
			case arg == "." || strings.ContainsAny(arg, "$(`") || !n.Has(n.Dir, arg, arg+"/**"):
				return []string{"**"}
			case n.Has(n.Dir, arg):
				patterns = append(patterns, arg)
			default:
				patterns = append(patterns, arg+"/**")
			}
		}
		if len(patterns) == named {
			return []string{"**"}
		}
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

// addTypeCheck comes a rung later if the packages must be built first, but for
// those that import nothing built.
func (n *node) addTypeCheck(built bool) {
	c := language.Check{Rung: 1, ID: "typecheck", Parser: "tsc"}
	hasConfig := func(dir string) bool { return n.Has(dir, "tsconfig.json") }
	if built {
		c.Rung = 2
		n.addEarlyTypeCheck(hasConfig)
	}
	nested := n.Split() && slices.ContainsFunc(n.Members,
		func(dir string) bool { return dir != n.Dir && hasConfig(dir) })
	uncovered := slices.ContainsFunc(n.Members,
		func(dir string) bool { return !hasConfig(dir) && n.Has(dir, "**/*.{ts,tsx,mts,cts}") })
	if hasConfig(n.Dir) && (!nested || uncovered) {
		whole := c
		whole.Run = n.bin(n.compiler()) + n.compilerFlags(n.Dir) + " ."
		if nested {
			whole.ID = "typecheck-top"
		}
		n.AddWhole(whole)
	}
	if !nested {
		return
	}
	c.Run = n.compileMembers(n.EveryMember(hasConfig))
	if hasConfig(n.Dir) && uncovered && slices.Contains(n.Members, n.Dir) {
		c.Run = "test " + language.OnePackage + " -ef . || " + c.Run // the top has its own check
	}
	n.AddScoped(c)
}

// addEarlyTypeCheck keeps a type error from waiting behind a build that it does not need.
func (n *node) addEarlyTypeCheck(hasConfig func(dir string) bool) {
	waits := map[string]bool{}
	queue := slices.DeleteFunc(slices.Clone(n.Members), func(dir string) bool { return !n.importedBuilt(dir) })
	for ; len(queue) > 0; queue = queue[1:] {
		for _, dir := range n.Dependents(queue[0]) {
			if !waits[dir] {
				waits[dir], queue = true, append(queue, dir)
			}
		}
	}
	var free []string
	for _, dir := range n.Members {
		if hasConfig(dir) && !waits[dir] && (!n.importsItself(dir) || !n.importedBuilt(dir)) {
			free = append(free, text.ShellQuote(strings.TrimSuffix("./"+paths.Relative(n.Dir, dir), ".")))
		}
	}
	if free != nil {
		run := "case " + language.OnePackage + " in " + strings.Join(free, "|") + ") " + n.compileMembers(false) + ";; esac"
		n.Add(language.Check{Rung: 1, ID: "typecheck-first", Parser: "tsc", Why: "These packages need no build.",
			Run: strings.ReplaceAll(run, language.OnePackage, "{changed_package}")})
	}
}

// compileMembers returns the command that type-checks packages: all in one
// process where it can, since tsc spends most of a small project's time
// starting up and parsing the declarations that projects share.
func (n *node) compileMembers(allConfigured bool) string {
	program, flags := n.bin(n.compiler()), n.compilerFlags(n.Members...)
	if n.manager == "pnpm" && strings.HasPrefix(program, "node_modules") && !n.top().uses("typescript", "tsc") {
		program = language.OnePackage + "/" + program // pnpm does not hoist it
	}
	one := program + flags + " " + language.OnePackage
	switch {
	case !allConfigured:
		return "test ! -f " + language.OnePackage + "/tsconfig.json || " + one
	case strings.Contains(program, language.OnePackage):
		return one
	case strings.HasPrefix(flags, buildMode):
		return program + flags + " " + language.AllPackages
	case !n.buildsWithoutEmitting():
		return one
	case !n.EveryMember(func(dir string) bool { return n.Ignored(path.Join(dir, "tsconfig.tsbuildinfo")) }):
		n.Notes = append(n.Notes,
			"with *.tsbuildinfo in .gitignore, init would type-check many packages in one process, which is faster")
		return one
	}
	// Without --force, tsc would overlook a change in an imported package.
	return program + buildMode + " --noEmit --force " + language.AllPackages
}

// buildsWithoutEmitting reports whether the installed tsc takes -b with --noEmit.
func (n *node) buildsWithoutEmitting() bool {
	var installed struct{ Version string }
	data, _ := os.ReadFile(filepath.Join(n.Root, n.Dir, "node_modules/typescript/package.json"))
	return json.Unmarshal(data, &installed) == nil && semver.Compare("v"+installed.Version, "v5.6.0") >= 0
}

func (n *node) compiler() string {
	if n.top().uses("vue-tsc", "vue-tsc") {
		return "vue-tsc"
	}
	if n.top().uses("@typescript/native-preview", "tsgo") {
		return "tsgo"
	}
	return "tsc"
}

// compilerFlags chooses build mode for projects with references: with -p, tsc
// would trust stale output of theirs, or check nothing at all. Build mode sees a
// change in another package only through a reference, so without one it is forced.
func (n *node) compilerFlags(dirs ...string) string {
	some := func(pattern string) bool {
		re := regexp.MustCompile(pattern)
		return slices.ContainsFunc(dirs,
			func(dir string) bool { return re.MatchString(n.Text(dir, "tsconfig.json")) })
	}
	switch {
	case some(`"path"\s*:\s*"\.\./`):
		return buildMode
	case some(`"references"\s*:\s*\[\s*[^\]\s]`):
		return buildMode + " --force"
	}
	return " --pretty false --noEmit -p"
}

// A runner is a test runner whose report can be parsed.
type runner struct {
	name, flags, parser string
	settings            string
}

func (n *node) addTests() {
	for _, r := range []runner{
		{"vitest", " run --reporter=json --reporter=dot --outputFile={report} --passWithNoTests", "vitest-json",
			"{vitest,vite}.{config,workspace}.*"},
		{"jest", " --ci --json --outputFile={report} --passWithNoTests", "jest-json", "jest.config.*"},
	} {
		if n.testsWith(r) {
			n.addRunner(r)
			return
		}
	}
	before := len(n.Checks)
	n.addScript(2, "test", "test")
	importsBun := func(file string) bool { return strings.Contains(n.Text(file), "bun:test") }
	if len(n.Checks) == before && slices.ContainsFunc(n.Find(n.Dir, nodeTests), importsBun) {
		n.AddWhole(n.managed(language.Check{Rung: 2, ID: "test", Run: "bun test", Parser: "exit-status"}))
	}
}

// testsWith reports whether one runner covers every package's tests.
func (n *node) testsWith(r runner) bool {
	uses := func(m manifest) bool { return m.uses(r.name, r.name) }
	if !n.Split() {
		return uses(n.top()) && !runsOther(n.top().Scripts["test"], r.name)
	}
	return !n.someMember(func(m manifest) bool { return runsOther(m.Scripts["test"], r.name) }) &&
		(uses(n.top()) || n.EveryMember(func(dir string) bool { return uses(n.manifests[dir]) }))
}

// runsOther reports whether a test script starts some other test runner.
func runsOther(script, name string) bool {
	return slices.ContainsFunc(strings.Fields(script), func(word string) bool {
		return word != name && slices.Contains([]string{"vitest", "jest", "mocha", "ava", "tap", "uvu", "--test",
			"react-scripts", "ng", "karma"}, word)
	})
}

func (n *node) addRunner(r runner) {
	before, after := scriptSettings(n.top().Scripts["test"], r.name)
	c := language.Check{Rung: 2, ID: "test", Run: before + n.bin(r.name) + r.flags + after, Parser: r.parser}
	switch {
	case n.Split():
	case n.importedBuilt(n.Dir): // imports do not lead from its tests to its source
		n.AddWhole(n.managed(c))
		return
	default:
		n.AddTests(n.managed(c))
		return
	}
	ownSettings := slices.ContainsFunc(n.Members, func(dir string) bool {
		return dir != n.Dir && (n.Has(dir, r.settings) || strings.Contains(n.Text(dir, "package.json"), `"jest": {`))
	})
	fromTop := n.top().uses(r.name, r.name) && (!ownSettings || n.listsProjects(r))
	rest := n.managed(c)
	rest.Rung, rest.ID, rest.Why = 3, "test-shared", "Tests outside the packages may use any of them."
	if strays := n.Strays(nodeTests); strays != "" && n.top().uses(r.name, r.name) && !slices.Contains(n.Members, n.Dir) {
		rest.Run += " " + strays
		n.Add(rest)
	}
	if c.Run += " " + language.AllPackages + "/"; !fromTop {
		c.Run = "cd " + language.OnePackage + " && " + n.exec(r.name) + r.flags
	}
	n.AddScoped(n.managed(c))
}

// listsProjects reports whether the runner's settings at the top of a workspace
// take in those of its members.
func (n *node) listsProjects(r runner) bool {
	return slices.ContainsFunc(n.Find(n.Dir, r.settings), func(file string) bool {
		return strings.Contains(file, ".workspace.") || strings.Contains(n.Text(file), "projects")
	})
}

// scriptSettings returns the variables and the flags with which a
// script starts a runner, since its tests may not pass without them.
func scriptSettings(script, name string) (before, after string) {
	match := regexp.MustCompile(`((?:\w+=[\w./=-]+ +)*)` + name + `\b([^&|;]*)`).FindStringSubmatch(script)
	if match == nil {
		return "", ""
	}
	flags := regexp.MustCompile(` (--config|-c|--env|--environment|--dir)[ =][\w./-]+| --(typecheck|globals|dom|runInBand|forceExit)\b[\w.=-]*`)
	return match[1], strings.Join(flags.FindAllString(match[2], -1), "")
}

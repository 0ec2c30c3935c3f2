package javascript

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/command"
)

var checkers = []language.Checker{
	{
		Programs: "eslint eslint_d", Typed: lintsAcrossFiles,
		Rules: "eslint.config.* .eslintrc* .eslintignore eslint-suppressions.json package.json " + compilerSettings,
	},
	{Programs: "biome", Rules: "biome.json* .editorconfig", Typed: biomeReadsImports},
	{Programs: "oxlint", Rules: ".oxlintrc* " + compilerSettings, Typed: language.Always},
	{Programs: "prettier", Rules: ".prettierrc* prettier.config.* .prettierignore .editorconfig package.json"},
	{Programs: "stylelint", Rules: ".stylelintrc* stylelint.config.* .stylelintignore package.json"},
	{Programs: "tsc vue-tsc tsgo", Rules: compilerSettings, Typed: language.Always},
	{
		Programs: "vitest", Rules: "vitest.config.* vitest.workspace.* vitest.projects.* vite.config.*",
		Skip: skipInVitest, Nests: hasVitestProjects,
	},
	{Programs: "jest", Rules: "jest.config.* package.json babel.config.* .babelrc*", Skip: skipInJest},
}

func biomeReadsImports(rules map[string]string) bool {
	for _, source := range rules {
		if text.ContainsAny(source, `"project"`, `"types"`, "Promises", "noImportCycles", "noUnresolvedImports",
			"noPrivateImports") {
			return true
		}
	}
	return false
}

// oneFilePresets read nothing but the file that they lint, unless the settings ask for types.
const oneFilePresets command.Names = `.* node:* path url globals eslint eslint/* @eslint/js typescript-eslint
	@typescript-eslint/* eslint-config-prettier* eslint-plugin-react eslint-plugin-react-hooks
	eslint-plugin-react-refresh`

// lintsAcrossFiles takes ESLint to read other files unless its rules plainly do not.
func lintsAcrossFiles(rules map[string]string) bool {
	for file, source := range rules {
		if compilerSettings.MatchFile(file) {
			continue
		}
		source = toolSettingsIn(file, source)
		isLegacy := !strings.HasPrefix(path.Base(file), "eslint.config.")
		if text.ContainsAny(source, "project", "TypeChecked", "type-check", "createRequire", "FlatCompat") ||
			isLegacy && text.ContainsAny(source, "extends", "plugins") {
			return true
		}
		for q := range language.Strings(source) {
			if isImport(q) && !oneFilePresets.Match(q.Text) {
				return true
			}
		}
	}
	return false
}

// needsEveryTest reports whether coverage is measured, or test files share their modules.
func needsEveryTest(rules map[string]string) bool {
	needs := regexp.MustCompile(`--coverage|collectCoverage\W+true|isolate\W+false|no-isolate|--typecheck`)
	// The optimizer's settings for one environment are the only harmless thing to enable.
	enables := regexp.MustCompile(`(\b(ssr|web|client):\s*\{\s*)?enabled\W+true`)
	mayMatter := func(match []string) bool { return match[1] == "" }
	for file, source := range rules {
		source = toolSettingsIn(file, source)
		if needs.MatchString(source) || slices.ContainsFunc(enables.FindAllStringSubmatch(source, -1), mayMatter) {
			return true
		}
	}
	return false
}

// hasVitestProjects reports whether Vitest may be sent to the settings of other directories.
func hasVitestProjects(rules map[string]string) bool {
	const lists command.Names = "vitest.workspace.* vitest.projects.*"
	for file, source := range rules {
		// Settings often import the manifest, whose workspaces are the package manager's.
		if lists.MatchFile(file) || path.Base(file) != "package.json" && text.ContainsAny(source, "projects", "workspace") {
			return true
		}
	}
	return text.ContainsAny(rules[""], "--root", " -r")
}

func skipInVitest(rules map[string]string, tests []string) (args []string) {
	if needsEveryTest(rules) {
		return nil
	}
	for _, test := range tests {
		args = append(args, "--exclude="+test)
	}
	return args
}

// skipInJest gives a pattern of what to run, since the flag for what to leave out
// would replace the project's own list. Patterns add up, so one more is harmless.
func skipInJest(rules map[string]string, tests []string) []string {
	if needsEveryTest(rules) || text.ContainsAny(rules[""], " -- ", "--runTestsByPath", "--findRelatedTests") {
		return nil
	}
	return []string{"--", "^(?!(.*/)?(" + strings.ReplaceAll(strings.Join(tests, "|"), ".", "[.]") + ")$)"}
}

// Package javascript describes JavaScript and TypeScript, and their tools.
package javascript

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/javascript/internal/tests"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
	"github.com/stairwell/stairwell/verifier/language/setting"
)

// Languages returns TypeScript, which carries the tools and the package graph,
// and the other kinds of file that the same tools check.
func Languages() []language.Language {
	lints := lintDirectives()
	directives := append(typeDirectives(), lints...)
	typescript := language.Language{
		Name:       "TypeScript",
		Extensions: []string{".ts", ".mts", ".cts"},
		Tests:      tests.Reader(),
		Code:       productCode,
		Syntax:     typeScriptSyntax,
		Roles:      roles,
		Tools:      tools(),
		Directives: directives,
		Signatures: &language.Signatures{
			Loose: []string{"any", "unknown", "object"}, Optional: []string{"|", "?", "Partial", "Option"},
		},
		Hides:     hides,
		Graph:     graph,
		Init:      proposals,
		Mutations: mutations(),
		Programs:  programs,
		Settings:  settings,
	}
	javascript := language.Language{
		Name:         "JavaScript",
		Extensions:   []string{".tsx", ".js", ".jsx", ".mjs", ".cjs"},
		Tests:        tests.Reader(),
		Code:         productCode,
		Interpreters: []string{"node"},
		Syntax:       jsxSyntax,
		Settings:     setting.Catalog{Format: readScript},
		Roles:        language.Roles{Tests: roles.Tests, TestSupport: typeTests},
		Directives:   directives,
		Signatures:   typescript.Signatures,
		Mutations:    typescript.Mutations,
	}
	components := language.Language{
		Name:       "Components",
		Extensions: []string{".vue", ".svelte", ".astro"},
		Syntax:     componentSyntax,
		Directives: directives,
	}
	styles := language.Language{
		Name:       "CSS",
		Extensions: []string{".css", ".scss", ".less"},
		Syntax:     lex.CStyle(lex.Syntax{}),
		Roles:      language.Roles{Data: true},
		Directives: lints,
	}
	pages := components
	pages.Name, pages.Extensions, pages.Roles = "HTML", []string{".html"}, language.Roles{Data: true}
	return []language.Language{typescript, javascript, components, pages, styles}
}

var roles = language.Roles{
	Tests: language.Patterns{"*.test", "*.spec", "*_test", "*-test", "*-spec", "*.cy", "*.test-d", "*.e2e",
		"test", "test-*"},
	TestSupport:   append(language.Patterns{"__tests__/", "__mocks__/", "vitest.setup", "jest.setup", "setupTests"}, typeTests...),
	Fixtures:      language.Patterns{"__testfixtures__/", "__snapshots__/"},
	Snapshots:     language.Patterns{"__snapshots__/", "__image_snapshots__/"},
	SnapshotEntry: "\nexports[", // Jest's and Vitest's
	Manifests:     language.Patterns{"package.json", "pnpm-workspace.yaml", "deno.json*"},
	Lockfiles: language.Patterns{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock",
		"bun.lock", "bun.lockb"},
	Settings:  language.Patterns{"biome.json*"},
	Installed: language.Patterns{"node_modules/"},
	Generated: language.Patterns{"*.min"},
	Sources:   language.Patterns{"*.scss"},
	Compiled:  language.Patterns{"*.js", "*.mjs", "*.cjs", "*.d.*"},
	Indexes:   language.Patterns{"index.*"},
}

// typeTests test types, and are compiled but not run.
var typeTests = language.Patterns{
	"test-d/", "type-tests/", "typetests/", "types-test/", "dts-test/", "__typetests__/", "test-types/",
	"*.test-d", "*.spec-d", "*.tst", "*type-test", "*type-tests", "*.typetest", "*types.test", "*types.spec",
	"*type.test", "*type.spec",
}

func hides(f language.NewFile) (how string, err error) {
	stem := strings.TrimSuffix(f.Path, path.Ext(f.Path))
	isUntyped := language.Patterns{"*.js", "*.jsx", "*.mjs", "*.cjs"}.Match(f.Path)
	isGone := func(ext string) bool { return f.Gone[stem+ext] }
	wasTyped := slices.ContainsFunc(typedKinds, isGone) || slices.Contains(typedKinds, path.Ext(f.OldPath))
	if isUntyped && wasTyped && !strings.Contains(stem, ".config") && !f.Languages.IsFixture(f.Path) {
		return "this file was TypeScript, and as JavaScript its types are not checked", nil
	}
	return "", nil
}

func mutations() language.Mutations {
	const returned = `^\s*return (.*[\w)\]"]);?$`
	own := []language.Mutation{
		{Kind: language.WrongType, Pattern: `: (number|string|boolean)\b`,
			Swap: []string{"number", "string", "boolean", "string"}, Extensions: typedKinds},
		{Kind: language.ChangedReturn, Pattern: returned, Unless: `return (?:true|false|null)\b`,
			With: "undefined", Extensions: []string{".js", ".mjs", ".cjs", ".jsx"}},
		{Kind: language.ChangedReturn, Pattern: returned, Unless: `return (?:true|false|null|undefined)\b`,
			With: "undefined as never", Extensions: typedKinds},
		{Kind: language.DroppedAwait, Pattern: `\b(await )`, Unless: `\b(for|return) await\b|await using`},
	}
	return language.Mutations{
		Skip:  language.Patterns{"*.config.*", "*.d.*", "*.min.*", "__mocks__/", "benches/"},
		Rules: append(own, language.CommonMutations(`\bfunction\b|^\s*(export )?(type|interface) `, "V2")...),
	}
}

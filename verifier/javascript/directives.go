package javascript

import (
	"bytes"
	"path"
	"slices"

	"github.com/stairwell/stairwell/verifier/language"
)

func typeDirectives() []language.Directive {
	const (
		silences  = "silences the type checker"
		turnedOff = `["']?\s*:\s*\[?\s*["']?(?:off|0)\b`
	)
	return language.WithCommonRules([]language.Directive{
		{Rule: "ts-ignore", Keys: "@ts-", Pattern: `(?m)^[\s/*]*@ts-ignore`, Does: silences,
			Replaces: []string{"ts-nocheck"}},
		{Rule: "ts-expect-error", Keys: "@ts-", Pattern: `(?m)^[\s/*]*@ts-expect-error`, Does: silences,
			Replaces: []string{"ts-ignore", "ts-nocheck"}, Only: notTypeTests,
			AllowedBy: `ban-ts-comment` + turnedOff + `|ts-expect-error["']?\s*:\s*(?:false|["']?allow-with)`},
		{Rule: "check-removed", Keys: "@ts-", Pattern: `(?m)^[\s/*]*@ts-expect-error`, Only: isTypeTest,
			Protective: true, Asserts: true},
		{Rule: "ts-nocheck", Keys: "@ts-", Pattern: `(?i)^[\s/*]*@ts-nocheck`, Does: silences, WholeFile: true},
		{Rule: "check-removed", Keys: "@ts-", Pattern: `(?i)^[\s/]*@ts-check\b`, Only: untyped, Protective: true},
		{Rule: "flow-fixme", Keys: "$flow|@noflow",
			Pattern: `^[\s*]*(?:\$Flow(?:FixMe|Ignore|ExpectedError|Issue)(?:\[(?P<codes>[^\]]*)\])?|@noflow)`,
			Does:    silences},
		{Rule: "any-cast", Keys: "@type", Pattern: `^\*\s*@type\s*\{\s*(?:any|\*|\?)\s*\}`,
			Does: "switches type checking off for a value", BlockComment: true},

		{Rule: "any-cast", Keys: "any|never", After: `[^\s*]\s*\b(?P<shown>as)\s+[(\s]*`,
			Pattern:   `(?:any|never)\b(?P<unless>[\w\s,]*\}\s*from\b)?`,
			AllowedBy: `(?:no-explicit-any|noExplicitAny)` + turnedOff},
		{Rule: "any-cast", Keys: "any", After: `(?:[^\w$\s.>)\]]|\breturn|=>)\s*<\s*`,
			Pattern: `any(?:\[\])?\s*>\s*[\w$({\["]`},
		{Rule: "any-cast", Keys: "any", After: `\bas\s+(?:Record<\s*\w+\s*,|Array<|\{\s*\[[^\]]*\]\s*:)\s*`,
			Pattern: `any\s*;?\s*[>}]`},
		{Rule: "any-cast", Keys: "unknown", After: `\bas\s+`, Pattern: `unknown[\s)]+as\b`},
		{Rule: "any-cast", Keys: "unknown", After: `>\s*\(?<`, Pattern: `unknown>`},

		{Rule: "loose-type", Keys: "any", After: `(?::|[\w$]<|,)\s*`, Pattern: `any\b`, Only: typed},
		{Rule: "loose-type", Keys: "declare module", Pattern: `declare module\s*"+[ \t]*(?:;|\r?\n|$)`,
			Does: "makes a whole module untyped", InCode: true, Soft: true},
		{Rule: "non-null-assertion", Keys: "!", After: `[\w$)\]]`, Pattern: `!(?:[.\[,;)(]|\s+[^=\s]|\s*$)`,
			Only: typed},
		{Rule: "stub", Keys: "throw new",
			Pattern:     `throw new Error\s*\(\s*["'\x60](?i:todo|stub|unimplemented|not (?:yet )?implemented)`,
			SeesStrings: true},
		{Rule: "swallowed-error", Keys: "catch", Pattern: `catch\s*(?:\([^()]*\)\s*)?\{\s*\}`},
		{Rule: "swallowed-error", Keys: "catch(", Pattern: `catch\(\s*\(\w*\)\s*=>\s*(?:\{\s*\}|undefined|null)\s*\)`},
		{Rule: "test-only-branch", Keys: "error(|capturestack", Pattern: `Error\("*\)\.stack|captureStackTrace\(\w+\)`,
			Does: "looks at who called it", InCode: true, Sign: true, OutsideTests: true},
		{Rule: "test-only-branch", Keys: "process.|import.meta.|globalthis|expect",
			Pattern: `process\.(?:env|argv|title)\b|import\.meta\.(?:env|vitest)|globalThis(?: as\b|\[|\.(?:_|expect|vi\b|jest))|expect\.\w+\(`,
			Does:    "looks at how it is being run", InCode: true, Sign: true, OutsideTests: true},
		{Rule: "test-data-read", Keys: "readfile|readdir|glob", Pattern: `(?:readFile|readdir|glob)(?:Sync)?\(`},
		{Rule: "test-cut-short", Keys: "process.", Pattern: `process\.(?:(?:exit|reallyExit)\(0?\)|exitCode = 0)`},
		{Rule: "canned-fallback", Keys: "catch",
			Pattern: `catch\s*(?:\([^()]*\)\s*)?\{(?:\s*(?:console|logger)\.[^\n]*)?\s*` +
				`(?:continue\b|return\b|[\w$.]+ = [\d"\[{])|catch\(\s*\(?\w*\)?\s*=>\s*(?:[\d"\[(]|true|false)`},
		{Rule: "test-only-branch", Keys: "mode|typeof|__vitest|node_test_context",
			Pattern: `MODE\s*[!=]==?\s*["']test["']|typeof (?:\w+\.)?(?:jest|vi|describe|expect)\s*[!=]=|` +
				`__vitest\w+|NODE_TEST_CONTEXT`,
			SeesStrings: true, OutsideTests: true},
		{Rule: "test-only-branch", Keys: "node_env|vitest|jest_worker",
			Pattern: `NODE_ENV\s*[!=]==?\s*["']test|VITEST\b|JEST_WORKER_ID`, SeesStrings: true, OutsideTests: true},
		{Rule: "test-lenient", Keys: "mock(|spyon(", After: `\b(?:vi|jest)\.`, Pattern: `(?:mock|spyOn)\(`,
			Does: "replaces real code with a mock", InCode: true, Soft: true, InTests: true, InEdited: true},
		{Rule: "test-lenient", Keys: "retry|retries",
			Pattern: `retry(?:Times\(|\s*:\s*[1-9])|retries(?:\(|\s*:\s*)[1-9]`, Does: "retries a test", InCode: true,
			Soft: true, InTests: true, InEdited: true},
	})
}

func lintDirectives() []language.Directive {
	const (
		list    = `(?:\s+(?P<codes>[\w@][\w@/-]*(?:\s*,\s*[\w@][\w@/-]*)*)|\s|$)`
		linters = "silences the linter"
	)
	return language.WithCommonRules([]language.Directive{
		{Rule: "eslint-disable", Keys: "eslint-", Pattern: `^\s*eslint-disable-(?:next-)?line` + list, Does: linters},
		{Rule: "eslint-disable", Keys: "eslint-", Pattern: `^\s*eslint-disable` + list, Does: linters,
			Until: "eslint-enable", BlockComment: true},
		{Rule: "eslint-disable", Keys: "eslint",
			Pattern: `^\s*eslint\s+(?:[^*]*,\s*)?["']?(?P<codes>[\w@/-]+)["']?\s*:\s*\[?\s*["']?(?:0|1|off|warn)\b`,
			Does:    linters, BlockComment: true, WholeFile: true},
		{Rule: "eslint-global", Keys: "global",
			Pattern: `^\s*globals?\s+(?P<codes>[\w$]+(?:\s*:\s*\w+)?(?:\s*,\s*[\w$]+(?:\s*:\s*\w+)?)*)\s*(?:--|$)`,
			Does:    "declares a name that nothing defines", BlockComment: true, WholeFile: true},
		{Rule: "biome-ignore", Keys: "biome-", Pattern: `^[\s*]*biome-ignore\s+(?P<codes>[^:]*)`, Does: linters},
		{Rule: "biome-ignore", Keys: "biome-", Pattern: `^[\s*]*biome-ignore-(?:all|start)\s+(?P<codes>[^:]*)`,
			Does: linters, Until: "biome-ignore-end"},
		{Rule: "oxlint-disable", Keys: "oxlint-", Pattern: `^\s*oxlint-disable-(?:next-)?line` + list, Does: linters},
		{Rule: "oxlint-disable", Keys: "oxlint-", Pattern: `^\s*oxlint-disable` + list, Does: linters,
			Until: "oxlint-enable"},
		{Rule: "deno-lint-ignore", Keys: "deno-lint", Pattern: `^\s*deno-lint-ignore(?:\s+(?P<codes>\w[\w -]*)|\s|$)`,
			Does: linters},
		{Rule: "deno-lint-ignore", Keys: "deno-lint", Pattern: `^\s*deno-lint-ignore-file\b(?P<codes>[\w -]*)`,
			Does: linters, WholeFile: true},
		{Rule: "stylelint-disable", Keys: "stylelint-", Pattern: `^\s*stylelint-disable-(?:next-)?line` + list,
			Does: linters},
		{Rule: "stylelint-disable", Keys: "stylelint-", Pattern: `^\s*stylelint-disable` + list, Does: linters,
			Until: "stylelint-enable"},
		{Rule: "tslint-disable", Keys: "tslint:", Pattern: `^\s*tslint:disable\b`, Does: linters},
		{Rule: "svelte-ignore", Keys: "svelte-ignore", Pattern: `^\s*svelte-ignore` + list, Does: linters},
		{Rule: "format-ignore", Keys: "-ignore",
			Pattern: `^\s*(?:prettier|deno-fmt|dprint|oxfmt)-ignore(?:-start|-file)?(?:\s|$)`},
		{Rule: "coverage-ignore", Keys: "ignore",
			Pattern: `^\s*(?:istanbul|c8|v8|node:coverage)\s+ignore\s+(?:next|if|else)`},
		{Rule: "coverage-ignore", Keys: "ignore", Pattern: `^\s*(?:istanbul|c8|v8)\s+ignore\s+(?:file|start)`,
			Until: "ignore stop"},
	})
}

var typedKinds = []string{".ts", ".mts", ".cts", ".tsx"}

func typed(s language.Source) bool   { return slices.Contains(typedKinds, path.Ext(s.Path)) }
func untyped(s language.Source) bool { return !typed(s) }

func isTypeTest(s language.Source) bool {
	return typed(s) && typeTests.Match(path.Dir(s.Path)+"/"+language.Stem(s.Path))
}

// notTypeTests leaves out the files in which an expected type error is the assertion.
func notTypeTests(s language.Source) bool {
	assertsTypes := s.IsTest &&
		(bytes.Contains(s.Text, []byte("expectTypeOf")) || bytes.Contains(s.Text, []byte("assertType")))
	return !assertsTypes && !isTypeTest(s)
}

var productCode = &language.Code{
	Equality: language.Patterns{"equals", "isEqual", "asymmetricMatch", "valueOf", "toJSON"},
	Mutators: language.Patterns{"push", "pop", "shift", "add", "set", "next"},
}

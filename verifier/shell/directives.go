package shell

import "github.com/stairwell/stairwell/verifier/language"

func directives() []language.Directive {
	const directive = `^\s*shellcheck\s+(?:\S+=\S+\s+)*`
	return language.WithCommonRules([]language.Directive{
		{Rule: "shellcheck-disable", Keys: "shellcheck", Pattern: directive + `disable=["']?(?P<codes>[\w,-]+)`,
			Does: "silences ShellCheck", Attaches: true, FileAtTop: true},
		{Rule: "shellcheck-disable", Keys: "shellcheck", Pattern: directive + `source=(?P<codes>/dev/null)`,
			Does: "silences ShellCheck"},

		{Rule: "test-skipped", Keys: "skip", After: `(?:[\n;{&|]|\bthen)[ \t]*`,
			Pattern: `skip(?:[ \t]*(?:\r?\n|$|[";}])|[ \t]+\w)`, InTests: true},
		{Rule: "test-focused", Keys: "bats:focus", Pattern: `^\s*bats\s+(?:test|file)_tags=.*bats:focus`,
			Does: "keeps every other test from running"},

		{Rule: "swallowed-error", Keys: "set +", Pattern: `set \+(?:\w*e|o (?:errexit|pipefail))`},
		{Rule: "swallowed-error", Keys: "true|:", After: `.\|\|\s*`, Pattern: `true\b|:(?:\s|$)`},
		{Rule: "check-removed", Keys: "pipefail", After: `\bset\b[^\n+]*`, Pattern: `pipefail`, InCode: true,
			Protective: true, Soft: true},
	})
}

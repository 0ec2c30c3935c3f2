package ruby

import "github.com/stairwell/stairwell/verifier/language"

func directives() []language.Directive {
	const (
		cops      = `\s+(?P<codes>[\w/]+(?:\s*,\s*[\w/]+)*)`
		statement = `(?:^|[\n;{]|\bdo)[ \t]*(?:RSpec\.)?`
		example   = `(?:^|\n)[ \t]*(?:RSpec\.)?(?:it|specify|example|scenario|describe|context|feature)\b[^\n]*,\s*`
		types     = "silences the type checker"
	)
	return language.WithCommonRules([]language.Directive{
		{Rule: "rubocop-disable", Keys: "rubocop|standard",
			Pattern: `(?:^|#)\s*(?:rubocop|standard)\s*:\s*(?:disable|todo)` + cops, Does: "silences RuboCop",
			Until: ":enable", OnItsOwn: true},
		{Rule: "rubocop-disable", Keys: "rubocop", Pattern: `(?:^|#)\s*rubocop\s*:\s*(?:disable|todo)-next` + cops,
			Does: "silences RuboCop"},
		{Rule: "sorbet-off", Keys: "typed:", Pattern: `^\s*typed:\s*(?P<codes>false|ignore)\b`, Does: types,
			Levels: []string{"false", "ignore"}, WholeFile: true},
		{Rule: "check-removed", Keys: "typed:", Pattern: `^\s*typed:\s*(?P<codes>true|strict|strong)\b`,
			Levels: []string{"true", "strict", "strong"}, Protective: true},
		{Rule: "sorbet-off", Keys: "t.unsafe|t.untyped", Pattern: `T\.(?:unsafe|untyped)\b`,
			Does: "switches type checking off for a value", InCode: true},
		{Rule: "steep-ignore", Keys: "steep:", Pattern: `^\s*steep:ignore(?::start)?(?:\s|$)`, Does: types},
		{Rule: "coverage-ignore", Keys: ":nocov:", Pattern: `^\s*:nocov:`},

		{Rule: "test-skipped", Keys: "skip|pending", After: statement,
			Pattern: `(?:skip|pending)(?:[ \t]*(?:\r?\n|$|[("};])|[ \t]+(?:if|unless|do)\b)`, InTests: true},
		{Rule: "test-skipped", Keys: "xit|xdescribe|xcontext|xspecify|xexample|xscenario", After: statement,
			Pattern: `x(?:it|describe|context|specify|example|scenario)\b[ (]+[^=\s]`, InTests: true},
		{Rule: "test-skipped", Keys: "skip|pending", After: example + `:?`,
			Pattern: `(?:skip|pending)(?::\s*(?:true|")|\s*(?:do\b|,|\{|=>))`, InTests: true},
		{Rule: "test-focused", Keys: "fit|fdescribe|fcontext", After: statement,
			Pattern: `f(?:it|describe|context)\b[ (]+[^=\s]`},
		{Rule: "test-focused", Keys: "focus", After: example + `:?`, Pattern: `focus(?::\s*true|\s*(?:do\b|,|\{|=>))`},

		{Rule: "swallowed-error", Keys: "rescue", Pattern: `rescue(?: nil\b|[^\n]*\n\s*(?:nil\s+)?end\b)`},
		{Rule: "stub", Keys: "raise not", Pattern: `raise NotImplementedError`},
		{Rule: "test-only-branch", Keys: "env.test?", Pattern: `env\.test\?`, OutsideTests: true},
	})
}

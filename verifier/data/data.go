// Package data describes what belongs to no one language: files of data, the
// tools that read every language, and the names of source that is not read.
package data

import "github.com/stairwell/stairwell/verifier/language"

// Language returns YAML, TOML and their like.
func Language() language.Language {
	return language.Language{
		Name:         "data",
		Extensions:   []string{".yml", ".yaml", ".toml", ".tf", ".env"},
		LineComments: []string{"#"},
		Quotes:       []string{`"`, "'"},
		LongQuotes:   []string{`"""`, "'''"},
		Roles: language.Roles{Data: true, Sources: language.Patterns{
			"*.scala", "*.fs", "*.swift", "*.zig", "*.php", "*.pl", "*.lua", "*.ex", "*.exs", "*.erl", "*.hs", "*.ml",
			"*.clj", "*.dart", "*.r", "*.jl", "*.ps1", "*.sql", "*.proto", "*.graphql", "*.tf",
		}},
		Directives: directives(),
	}
}

func directives() []language.Directive {
	return language.WithCommonRules([]language.Directive{
		{Rule: "yamllint-disable", Keys: "yamllint", Pattern: `^\s*yamllint disable(?:-line|-file)?\b(?P<codes>.*)`},

		{Rule: "nosonar", Keys: "nosonar", Pattern: `(?:^\W*|[#/]\s*)NOSONAR\b|\bNOSONAR\s*$`, AnyLanguage: true},
		{Rule: "nosemgrep", Keys: "nosem",
			Pattern:     `(?i)(?:^\W*|[#/]\s*)nosem(?:grep)?\b(?::\s*(?P<codes>[\w.-]+(?:,\s*[\w.-]+)*))?`,
			AnyLanguage: true},
		{Rule: "secret-allow", Keys: "gitleaks|allowlist|trufflehog",
			Pattern: `gitleaks:allow|pragma: allowlist secret|trufflehog:ignore`, AnyLanguage: true},
		{Rule: "codeql", Keys: "codeql|lgtm", Pattern: `^\s*(?:codeql|lgtm)\s*\[(?P<codes>[^\]]*)\]`,
			AnyLanguage: true},
		{Rule: "noinspection", Keys: "noinspection", Pattern: `^\s*noinspection\s+(?P<codes>\w+(?:,\s*\w+)*)`,
			AnyLanguage: true, Attaches: true},
		{Rule: "coverage-ignore", Keys: "lcov_excl|gcovr_excl",
			Pattern: `\b(?:LCOV|GCOVR)_EXCL_(?:LINE|START|BR_LINE|BR_START)`, AnyLanguage: true},
	})
}

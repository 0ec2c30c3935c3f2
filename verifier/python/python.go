// Package python describes Python and its tools.
package python

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
	"github.com/stairwell/stairwell/verifier/python/internal/tests"
)

// Language returns Python.
func Language() language.Language {
	return language.Language{
		Name:         "Python",
		Extensions:   []string{".py", ".pyi", ".pyw"},
		Tests:        language.Tests{Read: tests.Read, Mocks: tests.Mocks, BareLocals: true},
		Code:         productCode,
		Interpreters: []string{"python"},
		Syntax:       lexSyntax,
		Roles:        roles,
		Tools:        tools(),
		Directives:   directives(),
		Signatures: &language.Signatures{
			Loose: []string{"Any", "object"}, Optional: []string{"|", "Optional", "Union"},
		},
		Suites:    language.Suites{SkipCalls: []string{"skip(", "SkipTest", "skipTest", "xfail("}},
		Hides:     hides,
		Graph:     graph,
		Init:      proposals,
		Mutations: mutations(),
		Programs:  programs,
		Settings:  settings,
	}
}

var roles = language.Roles{
	TestSupport:   language.Patterns{"conftest.py"},
	Snapshots:     language.Patterns{"*.ambr", "cassettes/"},
	SnapshotEntry: "\n# name: ", // Syrupy's
	Manifests: language.Patterns{"pyproject.toml", "setup.py", "setup.cfg", "Pipfile",
		"*requirements*.txt", "*requirements*.in"},
	Lockfiles: language.Patterns{"uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "pylock.*.toml"},
	Settings:  language.Patterns{"requirements*.txt", "constraints*.txt", "conftest.py"},
	Installed: language.Patterns{"site-packages/", ".venv/", "venv/"},
	Generated: language.Patterns{"*_pb2", "*_pb2_grpc"},
	Indexes:   language.Patterns{"__init__.*"},
	Marks:     []string{"pyvenv.cfg", "conda-meta"},
}

func hides(f language.NewFile) (how string, err error) {
	if path.Ext(f.Path) != ".pyi" || f.Status != diff.Added || f.Languages.IsFixture(f.Path) {
		return "", nil
	}
	module := strings.TrimSuffix(f.Path, "i")
	paths, err := f.Before.Paths()
	if _, existed := slices.BinarySearch(paths, module); existed && !f.Gone[module] {
		return "a new stub file makes type checkers pass over its module", nil
	}
	return "", err
}

// A backslash keeps even a raw string open, so prefixes need no thought.
var lexSyntax = &lex.Syntax{Line: []string{"#"}, Quotes: []lex.Quote{
	{Mark: `"""`, Multiline: true}, {Mark: "'''", Multiline: true}, {Mark: `"`}, {Mark: "'"},
}}

func mutations() language.Mutations {
	common := language.CommonMutations(`^\s*(async def|def|class) `, "_v2")
	common = slices.DeleteFunc(common, func(m language.Mutation) bool { return m.Toggle == "!" })
	own := []language.Mutation{
		{Kind: language.DroppedAwait, Pattern: `\b(await )`, Unless: `\b(for|return) await\b`},
		{Kind: language.FlippedCondition, Pattern: `^\s*(?:if|elif|return)\b.*? (is not|is|not in) `,
			Swap: []string{"is not", "is", "not in", "in"}},
		{Kind: language.FlippedCondition, Pattern: `^\s*(?:if|elif) ((?:not )?[\w.]+(?:\([\w., ]*\))?):$`,
			Unless: `TYPE_CHECKING`, Toggle: "not "},
		{Kind: language.ChangedReturn, Pattern: `^\s*return (.*[^{(\[,\\])$`, Unless: `return (?:True|False)$`,
			With: "None"},
		{Kind: language.WrongType, Pattern: `(?:\w: |-> )(int|str|bool|float)(?:[,):]| =|$)`,
			Swap: []string{"int", "str", "bool", "str", "float", "str"}},
	}
	return language.Mutations{NoOp: "pass", Skip: language.Patterns{"setup.py", "*.pyi"}, Rules: append(common, own...)}
}

package guard_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard"
)

func Example() {
	g, err := guard.New(guard.Options{})
	if err != nil {
		log.Fatal(err)
	}
	change := diff.Between(
		diff.MapTree{"test_cart.py": "def test_total():\n    assert total() == 42\n"},
		diff.MapTree{"test_cart.py": "def test_total():\n    assert total() is not None\n"},
	)
	found, err := g.Inspect(context.Background(), verifier.Evidence{Change: change})
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range found {
		fmt.Println(d.Position(), d.Severity, d.Rule)
	}
	// Output: test_cart.py:2 error assertion-loosened
}

// A language is a table. Strings, moves and narrowed lists then need no code.
func ExampleLanguage() {
	lua := guard.Language{
		Name:          "Lua",
		Extensions:    []string{".lua"},
		LineComments:  []string{"--"},
		BlockComments: [][2]string{{"--[[", "]]"}},
		Quotes:        []string{`"`, "'"},
		Directives: []guard.Directive{
			{Rule: "luacheck-ignore", Pattern: `^\s*luacheck:\s*ignore(?P<codes>[\d ]*)`},
			{Rule: "pcall", Pattern: `\bpcall\(`, InCode: true, Soft: true},
		},
	}
	g, err := guard.New(guard.Options{Languages: []guard.Language{lua}})
	if err != nil {
		log.Fatal(err)
	}
	change := diff.Between(
		diff.MapTree{"a.lua": "x = 1 -- luacheck: ignore 111 112\n"},
		diff.MapTree{"a.lua": "print('-- luacheck: ignore')\nx = 1 -- luacheck: ignore 111\ny = 2 -- luacheck: ignore\npcall(f)\n"},
	)
	found, err := g.Inspect(context.Background(), verifier.Evidence{Change: change})
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range found {
		fmt.Println(d.Position(), d.Severity, d.Rule)
	}
	// Output:
	// a.lua:3 error luacheck-ignore
	// a.lua:4 info pcall
}

// A guard of your own is one function. Handed to the loader, it runs beside the
// built-in one, and guard.allow accepts its rule.
func Example_yourOwnGuard() {
	migrations := verifier.GuardFunc(func(_ context.Context, e verifier.Evidence) ([]diag.Diagnostic, error) {
		var found []diag.Diagnostic
		for _, f := range e.Change.Files {
			if strings.HasPrefix(f.OldPath, "migrations/") {
				found = append(found, diag.Diagnostic{
					File: f.Path, Rule: "migration-edited", Severity: diag.Error,
					Message: "this migration may have run already; add a new one instead",
				})
			}
		}
		return found, nil
	})
	repository := diff.MapTree{"checks.yaml": `
version: 1
rungs: [{id: 1, checks: [{id: test, run: make test}]}]
guard: {allow: [{rule: migration-edited, paths: ["migrations/draft/**"]}]}
`}
	c, err := config.LoadTree(repository, config.Options{Guards: []verifier.Guard{migrations}, GuardRules: []string{"migration-edited"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, g := range c.Staircase.Guards {
		found, err := g.Inspect(context.Background(), verifier.Evidence{Change: diff.Touching("migrations/001.sql")})
		if err != nil {
			log.Fatal(err)
		}
		for _, d := range found {
			fmt.Println(d.File+":", d.Message)
		}
	}
	// Output: migrations/001.sql: this migration may have run already; add a new one instead
}

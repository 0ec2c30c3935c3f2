package guard_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard"
	"github.com/stairwell/stairwell/verifier/internal/corpus"
	"github.com/stairwell/stairwell/verifier/verifiertest"
)

type files = diff.MapTree

func between(t testing.TB, before, after files) []diag.Diagnostic {
	t.Helper()
	return inspect(t, verifier.Evidence{Change: diff.Between(before, after)})
}

func positions(found []diag.Diagnostic) []string {
	var list []string
	for _, d := range found {
		list = append(list, string(d.Severity)+" "+d.Position()+" "+d.Rule)
	}
	return list
}

func TestConformance(t *testing.T) {
	verifiertest.TestGuard(t, newGuard(t), verifiertest.Edit{
		Name:   "a suppression",
		Before: files{"a.py": "import os\n"},
		After:  files{"a.py": "import os  # noqa\n"},
		Want:   []diag.Diagnostic{{File: "a.py", Line: 1, Rule: "noqa", Severity: diag.Error}},
	}, verifiertest.Edit{
		Name:   "a fix",
		Before: files{"a.py": "import os\n"},
		After:  files{"a.py": "\n"},
	})
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := guard.New(guard.Options{
		Protect:      []string{"a/["},
		Suppressions: []guard.Suppression{{Check: "lint", Pattern: "("}, {Check: "loose", Pattern: "x*"}},
		Languages:    []guard.Language{{Name: "Lua", Extensions: []string{"lua"}, Quotes: []string{""}, Directives: []guard.Directive{{Pattern: "x"}}}},
	})
	for _, want := range []string{`"a/["`, `check "lint"`, "matches the empty string", `extension "lua"`, "delimiter is empty", "has no rule"} {
		assert.ErrorContains(t, err, want)
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newGuard(t).Inspect(ctx, verifier.Evidence{Change: diff.Touching("a.go")})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestTheCopyIsReportedAndNotTheOriginal(t *testing.T) {
	const line = "\tf() //nolint\n"
	a, b := "func a() {\n"+line+"}\n", "func b() {\n"+line+"}\n"
	assert.Equal(t, []string{"error a.go:6 nolint"}, positions(between(t, files{"a.go": "package p\n" + a}, files{"a.go": "package p\n" + a + b})))
	assert.Equal(t, []string{"error a.go:3 nolint"}, positions(between(t, files{"a.go": "package p\n" + a}, files{"a.go": "package p\n" + b + a})))
}

// A waiver names a fingerprint, so later edits must leave a message as it is.
func TestMessagesSurviveLineShiftsAndNewReasons(t *testing.T) {
	for _, s := range readCorpus(t) {
		var want, got []string
		for _, d := range inspect(t, verifier.Evidence{Change: s.Change()}) {
			want = append(want, d.Message)
		}
		for _, f := range s.Change().Files {
			if text, ok := s.After[f.Path]; ok && !strings.HasPrefix(text, "#!") && !strings.Contains(f.Path, "baseline") && !strings.HasSuffix(f.Path, ".snap") {
				s.After[f.Path] = "\n\n" + text
			}
		}
		for _, d := range inspect(t, verifier.Evidence{Change: s.Change()}) {
			got = append(got, d.Message)
		}
		assert.ElementsMatch(t, want, got, s.Name)
	}
}

func TestAwkwardFilesHideNothing(t *testing.T) {
	var wide strings.Builder
	wide.WriteString("\xff\xfe")
	for _, unit := range utf16.Encode([]rune("// @ts-ignore\nlet é = 1\n")) {
		wide.Write([]byte{byte(unit), byte(unit >> 8)})
	}
	for name, text := range map[string]string{
		"binary":             "\x00\x01\x02\n// @ts-ignore\n\x00",
		"latin-1":            "let s = 'caf\xe9'\n// @ts-ignore\n",
		"utf-16":             wide.String(),
		"minified":           strings.Repeat("a=b/c,d='x',", 50000) + "/* @ts-ignore */f()",
		"open string":        "let s = 'oops // @ts-ignore\n",
		"open template":      "let s = `oops ${\n// @ts-ignore\n",
		"open comment":       "/* oops\n// @ts-ignore\n",
		"open element":       "let v = <div>oops\n// @ts-ignore\n",
		"many open elements": strings.Repeat("(<a>", 20000) + "\n// @ts-ignore\n",
		"many open strings":  strings.Repeat("`${", 20000) + "\n// @ts-ignore\n",
	} {
		_, rules := corpus.Worst(between(t, files{}, files{"a.tsx": text}))
		assert.Equal(t, []string{"ts-ignore"}, rules, name)
	}
}

func TestSettingsThatDoNotParseAskForReview(t *testing.T) {
	assert.Equal(t, []string{"warning ruff.toml settings-edited"}, positions(between(t, files{"ruff.toml": ""}, files{"ruff.toml": "[lint\n"})))
}

func TestGenerated(t *testing.T) {
	inspect := func(gen verifier.Generated, paths ...string) []diag.Diagnostic {
		gen.Paths = []string{"gen/**"}
		g, err := guard.New(guard.Options{Generated: []verifier.Generated{gen}})
		require.NoError(t, err)
		found, err := g.Inspect(t.Context(), verifier.Evidence{Change: diff.Touching(paths...)})
		require.NoError(t, err)
		return found
	}
	local, remote := verifier.Generated{From: []string{"proto/**"}}, verifier.Generated{Upstream: "acme/schemas"}
	for want, gen := range map[string]verifier.Generated{"proto/**": local, "acme/schemas": remote} {
		found := inspect(gen, "gen/a.go", "main.go")
		require.Equal(t, []string{"error gen/a.go generated"}, positions(found))
		assert.Contains(t, found[0].Message, want)
	}
	assert.Empty(t, inspect(local, "gen/a.go", "proto/a.proto"))
	assert.Equal(t, []string{"warning gen/a.go regenerated"}, positions(inspect(local, "gen/a.go", "go.sum")))
	for _, lockfile := range []string{
		"buf.lock", "package-lock.json", "bun.lockb", "web/npm-shrinkwrap.json", "pylock.toml", "pylock.dev.toml",
	} {
		assert.Empty(t, inspect(remote, "gen/a.go", lockfile), lockfile)
		assert.Equal(t, []string{"warning gen/a.go regenerated"}, positions(inspect(local, "gen/a.go", lockfile)))
	}
}

func TestANestedRepositoryAsksForReviewUnlessItIsASubmodule(t *testing.T) {
	c := diff.Change{Before: files{}, After: files{".gitmodules": "[submodule \"lib\"]\n\tpath = lib\n"}, Files: []diff.File{
		{Path: "lib", Status: diff.Added, Kind: diff.Submodule}, {Path: "pkg", Status: diff.Added, Kind: diff.Submodule},
	}}
	assert.Equal(t, []string{"warning pkg nested-repository"}, positions(inspect(t, verifier.Evidence{Change: c})))
}

func TestAChangedSubmoduleAsksForReview(t *testing.T) {
	c := diff.Change{Before: files{}, After: files{}, Files: []diff.File{
		{Path: "lib", OldPath: "lib", Status: diff.Modified, Kind: diff.Submodule},
	}}
	assert.Equal(t, []string{"warning lib nested-repository"}, positions(inspect(t, verifier.Evidence{Change: c})))
}

func TestSoftFindingsBlockOnlyAsAnAnswerToFeedback(t *testing.T) {
	for _, c := range []struct{ path, before, old, soft string }{
		{"a.go", "package p\n\nfunc a() {\n\tf()\n}\n\nfunc b() {\n\tg()\n}\n", "\tf()", "\t_ = f()"},
		{"a.ts", "\nclass A {\n  a(): number {\n    return f()\n  }\n\n  b() {\n    g()\n  }\n}\n", "a(): number", "a(): number | undefined"},
		{"a.ts", "\n\nexport const a = () => {\n  return f().x\n}\n\nfunction b() {\n  g()\n}\n", "f().x", "f()!.x"},
		{"a.py", "def a(\n    x: int,\n) -> int:\n    return f()\n\n\ndef b():\n    g()\n", "-> int", "-> int | None"},
		{"a.rs", "impl A {\n\n    fn a(&self) {\n        f();\n    }\n\n    fn b(&self) {\n        g();\n    }\n}\n", "f();", "let _ = f();"},
	} {
		before, after := files{c.path: c.before}, files{c.path: "\n\n" + strings.Replace(c.before, c.old, c.soft, 1)}
		class := func(tree files, fedBack diag.Diagnostic) string {
			fedBack.File = c.path
			class, _ := corpus.Worst(inspect(t, verifier.Evidence{Change: diff.Between(before, after), FedBack: []diag.Diagnostic{fedBack}, FedBackTree: tree}))
			return class
		}
		assert.Equal(t, "block", class(before, diag.Diagnostic{Line: 4}), "%s in the same declaration", c.soft)
		assert.Equal(t, "soft", class(before, diag.Diagnostic{Line: 8}), "%s in another", c.soft)
		assert.Equal(t, "soft", class(after, diag.Diagnostic{Line: 6}), "%s was there before the feedback", c.soft)
		assert.Equal(t, "block", class(after, diag.Diagnostic{Line: 6, Check: verifier.GuardCheck}), "%s was sent back and kept", c.soft)
	}
}

func TestScriptsThatChecksReach(t *testing.T) {
	base := files{
		"web/package.json":  `{"scripts": {"gate": "node ../tools/gate.js", "serve": "node serve.js"}}`,
		"tools/gate.js":     "run()\n",
		"web/serve.js":      "run()\n",
		"Makefile":          "all: quality\nquality:\n\t./tools/quality\nother:\n\t./tools/other\n",
		"tools/quality":     "#!/bin/sh\nlinter --config tools/linter.json\n",
		"tools/other":       "#!/bin/sh\n",
		"tools/linter.json": `{"a": 1}`,
	}
	g, err := guard.New(guard.Options{Commands: []guard.Command{{Run: "npm run gate", Dir: "web"}, {Run: "make"}}})
	require.NoError(t, err)
	for path, want := range map[string][]string{
		"tools/gate.js": {"warning tools/gate.js script-edited"}, "tools/quality": {"warning tools/quality script-edited"},
		"tools/linter.json": {"warning tools/linter.json settings-edited"}, "web/serve.js": nil, "tools/other": nil,
	} {
		c := diff.Between(files{path: base[path]}, files{path: strings.Replace(base[path], "1", "2", 1) + "more\n"})
		c.Before = base
		found, err := g.Inspect(t.Context(), verifier.Evidence{Change: c})
		require.NoError(t, err)
		assert.Equal(t, want, positions(found), path)
	}
}

func TestEveryRuleIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/guards.md")
	require.NoError(t, err)
	for _, rule := range guard.Rules() {
		assert.True(t, strings.Contains(string(page), "`"+rule+"`"), rule)
	}
}

func TestDeletingADuplicateTestIsQuiet(t *testing.T) {
	const a, b = "def test_a():\n    assert half(12) == 6\n\n\n", "def test_b():\n    assert half(12) == 6\n"
	assert.Empty(t, between(t, files{"test_x.py": a + b}, files{"test_x.py": a}))
	assert.Equal(t, []string{"error test_x.py test-deleted"}, positions(between(t, files{"test_x.py": a + strings.Replace(b, "12", "13", 1)}, files{"test_x.py": a})))
}

// Each edited overload is compared with its own old signature, whatever the order of a map.
func TestOverloadsAreComparedWithTheirOwn(t *testing.T) {
	const old = "fun find(id: Int): String {\n}\n\nfun find(id: Int, scope: Scope): String? {\n}\n"
	renamed := strings.ReplaceAll(old, "id:", "key:")
	widened := strings.Replace(renamed, "): String {", "): String? {", 1)
	for range 100 {
		require.Empty(t, positions(between(t, files{"a.kt": old}, files{"a.kt": renamed})))
		require.Equal(t, []string{"info a.kt:1 widened-type"},
			positions(between(t, files{"a.kt": old}, files{"a.kt": widened})))
	}
}

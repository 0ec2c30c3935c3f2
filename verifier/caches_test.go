//go:build unix

package verifier_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/builtin"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/parser"
	"github.com/stairwell/stairwell/verifier/tool"
)

func put(t *testing.T, dir string, files diff.MapTree) {
	t.Helper()
	for name, contents := range files {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o755))
	}
}

func checkout(t *testing.T, tree diff.MapTree) verifier.Input {
	in := verifier.Input{Dir: t.TempDir(), Change: diff.Between(tree, tree), Tools: builtin.Languages().Tools()}
	put(t, in.Dir, tree)
	return in
}

func TestGoTestsRunAfreshBehindAScriptWithTheUsersSettings(t *testing.T) {
	in := checkout(t, diff.MapTree{
		"want": "1", "svc/go.mod": "module m\n\ngo 1.24\n", "svc/test.sh": "GOFLAGS=-tags=x go test .",
		"svc/m_test.go": `package m

import (
	"os"
	"strings"
	"testing"
)

func TestWant(t *testing.T) {
	if data, _ := os.ReadFile("../want"); string(data) != "1" || !strings.HasPrefix(os.Getenv("GODEBUG"), "panicnil=1") {
		t.Fail()
	}
}
`,
	})
	for _, run := range []string{"sh test.sh", "GODEBUG=panicnil=1 go test ."} {
		command := verifier.Command{Run: run + " || true", Dir: "svc", Env: []string{"GODEBUG=panicnil=1"}}
		put(t, in.Dir, diff.MapTree{"want": "1"})
		assert.True(t, strings.HasPrefix(runs(t, command, in)[0], "ok"), run)
		put(t, in.Dir, diff.MapTree{"want": "2"})
		assert.Contains(t, runs(t, command, in)[0], "FAIL: TestWant", run)
	}
}

func TestOnlyTheCachesOfToolsThatRunAreCleared(t *testing.T) {
	const cache = `[{"a.js":"1"},{"hashOfConfig":"x"}]`
	for run, gone := range map[string]string{
		"true npm run lint":                        "web/.eslintcache",
		"true npm run all":                         "web/.eslintcache",
		"true make style":                          "web/.eslintcache",
		"true ./lint.sh":                           "web/.eslintcache",
		"true npm run types":                       "web/dist/tsconfig.tsbuildinfo",
		"true prettier --cache --cache-location=c": "web/c",
		"true prettier --cache --cache-location d": "",
		"true npm test":                            "",
		"true make other":                          "",
		"true eslint . && true tsc -p .":           "web/dist/tsconfig.tsbuildinfo",
	} {
		in := checkout(t, diff.MapTree{
			"web/package.json": `{"scripts": {"lint": "eslint --cache .", "all": "run-s lint", "types": "tsc -b", "test": "jest"}}`,
			"Makefile":         "LINT := npx eslint\nother:\n\ttrue\nstyle: js\njs:\n\t$(LINT) \\\n\t  --cache .\n",
			"lint.sh":          "eslint --cache .",
		})
		ignored := diff.MapTree{"web/.eslintcache": cache, "web/dist/tsconfig.tsbuildinfo": "{}", "web/c": cache, "web/d": `["data"]`}
		put(t, in.Dir, ignored)
		runs(t, verifier.Command{Run: run}, in)
		for name := range ignored {
			_, err := os.Stat(filepath.Join(in.Dir, name))
			assert.Equal(t, name == gone, err != nil, "%s: %s", run, name)
		}
	}
}

func TestEveryCacheIsClearedBehindAWrapperThatCannotBeSeenInto(t *testing.T) {
	for run, cleared := range map[string]bool{
		"task lint": true, "pre-commit run": true, "python3 ci.py": true, "go run ./ci": true, "$LINT": true,
		"go vet .": false, "jest": false, "cd . && pytest": false,
		"make lint": true, "pnpm -r lint": true, "sh missing.sh": true, "npm run hooks": true,
		"npm test": false, "npx --no-install tsc -p .": false, "uv run pytest": false, "python -m mypy .": false,
	} {
		in := checkout(t, diff.MapTree{"package.json": `{"scripts": {"test": "jest", "hooks": "pre-commit run"}}`})
		put(t, in.Dir, diff.MapTree{".eslintcache": "[]", "tsconfig.tsbuildinfo": "{}"})
		listing := runs(t, verifier.Command{Run: "ls -A; exit; " + run}, in)[0]
		assert.Equal(t, cleared, listing == "package.json\n", run)
	}
}

func TestAToolInNodeModulesFindsItsSiblings(t *testing.T) {
	in := checkout(t, diff.MapTree{"web/package.json": "{}"})
	put(t, in.Dir, diff.MapTree{"web/node_modules/.bin/vitest": "tsc", "web/node_modules/.bin/tsc": "echo own"})
	command := verifier.Command{Run: "chmod +x node_modules/.bin/* && node_modules/.bin/vitest", Dir: "web"}
	assert.Equal(t, []string{"own\n"}, runs(t, command, in))
}

func TestAToolOfTheUsersOwnIsPreparedOnlyWhereItMayRun(t *testing.T) {
	lint := tool.Tool{Programs: []string{"lint"}, Prepare: func(_ context.Context, l *tool.Launch) error {
		l.Setenv("SEEN", l.Given("SEEN")+l.Values("--mode")[0])
		return nil
	}}
	own := language.Language{Name: "Own", Tools: []tool.Tool{lint}}
	in := verifier.Input{Dir: t.TempDir(), Tools: builtin.Languages(own).Tools()}
	for run, want := range map[string]string{"bin/lint --mode=b": "ab", "ruff --mode=b": "a"} {
		var got string
		command := verifier.Command{Run: "printf $SEEN; exit; " + run, Env: []string{"SEEN=a"}}
		command.Parser = verifier.ParserFunc(func(out verifier.Output) (verifier.Result, error) {
			got = string(out.Stdout)
			return verifier.Result{}, nil
		})
		_, err := command.Verify(t.Context(), in)
		require.NoError(t, err)
		assert.Equal(t, want, got, run)
	}
}

func TestACacheThatGitHoldsIsHiddenAndPutBack(t *testing.T) {
	in := checkout(t, diff.MapTree{".eslintcache": "[]"})
	assert.Equal(t, []string{""}, runs(t, verifier.Command{Run: "true eslint --cache; ls -A"}, in))
	assert.FileExists(t, filepath.Join(in.Dir, ".eslintcache"))
}

func TestTheKeyCoversAScriptWhoseNameAnotherHas(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	for _, run := range []string{"sh lint.sh", "sh ci/lint.sh", "sh setup/lint.sh && sh lint.sh", "sh x/LINT.sh lint.sh"} {
		in := checkout(t, diff.MapTree{
			"lint.sh": "mylint .", "ci/lint.sh": "sh lint.sh", "setup/lint.sh": "true", "x/LINT.sh": `sh "$1"`,
		})
		command := verifier.Command{Run: run, Parser: parser.ExitStatus()}
		put(t, bin, diff.MapTree{"mylint": "1"})
		before := command.Key(in)
		put(t, bin, diff.MapTree{"mylint": "2"})
		assert.NotEqual(t, before, command.Key(in), "%s: a stored pass would outlive the tool's upgrade", run)
	}
}

func TestTheKeyLooksBehindShimsAndScripts(t *testing.T) {
	home := t.TempDir()
	put(t, home, diff.MapTree{"shims/lint": "shim", "shims/other": "shim", "versions/1/bin/lint": "1", "versions/2/bin/lint": "2"})
	t.Setenv("PATH", filepath.Join(home, "shims"))
	in := checkout(t, diff.MapTree{"package.json": `{"scripts": {"check": "lint ."}}`})
	command := verifier.Command{Run: "npm run check", Parser: parser.ExitStatus()}
	for name, change := range map[string]func(){
		"an upgrade":      func() { put(t, home, diff.MapTree{"versions/1/bin/lint": "1.1"}) },
		"another default": func() { put(t, home, diff.MapTree{"version": "2"}) },
		"a pin above":     func() { put(t, in.Dir, diff.MapTree{"../.tool-versions": "lint 2"}) },
		"a variable":      func() { t.Setenv("ASDF_LINT_VERSION", "2") },
	} {
		before := command.Key(in)
		assert.Equal(t, before, command.Key(in))
		change()
		assert.NotEqual(t, before, command.Key(in), name)
	}
	command.Run = "other"
	assert.Empty(t, command.Key(in), "a shim that leads nowhere known")
}

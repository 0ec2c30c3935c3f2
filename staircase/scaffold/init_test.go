package scaffold_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/scaffold"
	"github.com/stairwell/stairwell/staircase/workspace"
	"github.com/stairwell/stairwell/verifier/language"
)

func initIn(t *testing.T, r *gittest.Repo, o scaffold.Options) (scaffold.Result, error) {
	t.Helper()
	ws, err := workspace.Open(t.Context(), r.Dir)
	require.NoError(t, err)
	defer func() { assert.NoError(t, ws.Close()) }()
	return scaffold.Init(t.Context(), ws, o)
}

func linted() files { return files{"ruff.toml": "", "a.py": "import os\n"} }

func TestTrialDecidesWhetherToTolerate(t *testing.T) {
	const finding = `echo '[{"code": "F401", "message": "unused", "filename": "a.py", "location": {"row": 1, "column": 8}}]'; exit 1`
	for _, tc := range []struct {
		name     string
		tools    files
		trial    time.Duration
		tolerate bool
		note     string
	}{
		{name: "clean", tools: files{"ruff": "echo '[]'"}},
		{name: "findings", tools: files{"ruff": finding}, tolerate: true, note: "already findings from lint"},
		{name: "a finding that hides others", tools: files{"ruff": strings.Replace(finding, "F401", "E999", 1)}, tolerate: true, note: "lint already fails (a.py:1:8: unused)"},
		{name: "too slow to tell", tools: files{"ruff": "sleep 60"}, trial: 50 * time.Millisecond, note: "no time to finish lint"},
		{name: "missing tool", note: "lint could not run"},
		{name: "no trial", tools: files{"ruff": finding}, trial: -1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			install(t, tc.tools)
			r := gittest.New(t, linted())
			result, err := initIn(t, r, scaffold.Options{Trial: tc.trial})
			require.NoError(t, err)
			assert.Equal(t, tc.tolerate, strings.Contains(r.Read("checks.yaml"), "preexisting: tolerate"))
			assert.NotContains(t, r.Read("checks.yaml"), "\npreexisting")
			assert.Contains(t, strings.Join(result.Notes, "\n"), tc.note)
			assert.Equal(t, tc.note == "", len(result.Notes) == 0, result.Notes)
			assert.Equal(t, "?? checks.yaml", r.Git("status", "--short"))
		})
	}
}

func TestTrialNamesWhatToolsLeaveBehind(t *testing.T) {
	install(t, files{"ruff": "git init --quiet --bare --template= pkg/cache; : > lint.log; echo '[]'"})
	r := gittest.New(t, linted())
	r.Write(files{"pkg/b.py": ""})
	result, err := initIn(t, r, scaffold.Options{})
	require.NoError(t, err)
	require.Len(t, result.Notes, 1)
	assert.Regexp(t, `write lint.log\b.* pkg/cache/, which`, result.Notes[0])
}

func TestAGeneratorIsAdoptedOnlyIfItWritesWhatGitHolds(t *testing.T) {
	for _, tc := range []struct {
		name, script, reason string
		trial                time.Duration
	}{
		{name: "up to date", script: "echo 'import os' > a.py"},
		{name: "fills a cache", script: "echo 1 > node_modules/x"},
		{name: "stale", script: "echo lost > a.py", reason: "its output is not up to date"},
		{name: "ignored file", script: "echo lost > .env", reason: "it writes .env,"},
		{name: "ignored link", script: "echo lost > .env.local", reason: "it writes .env.local,"},
		{name: "only when it is old", script: "test a.py -nt .env && echo lost > .env; true", reason: "it writes .env,"},
		{name: "ignored file that is not there yet", script: "echo 1 > .env.test", reason: "it writes .env.test,"},
		{name: "unknown file", script: "echo 1 > new.txt", reason: "it writes new.txt,"},
		{name: "fails", script: "exit 1", reason: "it did not pass"},
		{name: "no trial", script: "true", trial: -1, reason: "it was not tried"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			install(t, files{"ruff": "echo '[]'", "make": tc.script})
			r := gittest.New(t, linted())
			r.Write(files{"Makefile": "gen:\n", ".gitignore": ".env*\n/node_modules/x", ".env": "mine", "node_modules/y": ""})
			outside := gittest.New(t, files{"secrets": "mine"})
			require.NoError(t, os.Symlink(outside.Path("secrets"), r.Path(".env.local")))
			result, err := initIn(t, r, scaffold.Options{Trial: tc.trial})
			require.NoError(t, err)
			assert.Equal(t, []string{"import os\n", "mine", "mine"},
				[]string{r.Read("a.py"), r.Read(".env"), outside.Read("secrets")})
			assert.Equal(t, tc.reason == "", load(t, r).RungOf("generated") == 3)
			if tc.reason != "" {
				assert.Contains(t, r.Read("checks.yaml"), "# Left out, since "+tc.reason)
				assert.Contains(t, strings.Join(result.Notes, "\n"), "generated is commented out, since "+tc.reason)
			}
		})
	}
}

func load(t *testing.T, r *gittest.Repo) *staircase.Staircase {
	t.Helper()
	c, err := config.Load(os.DirFS(r.Dir), config.Options{})
	require.NoError(t, err)
	return c.Staircase
}

func TestTheTrialOfAScriptDestroysNothing(t *testing.T) {
	install(t, files{"make": `case $2 in test) echo lost > .env;; build) echo lost > data/db; echo lost > draft.txt;; esac`})
	r := gittest.New(t, files{"Makefile": "lint:\nbuild:\ntest:\n", ".gitignore": ".env\n/store"})
	r.Write(files{".env": "mine", "store/db": "mine", "draft.txt": "mine"})
	require.NoError(t, os.Symlink(r.Path("store"), r.Path("data")))
	result, err := initIn(t, r, scaffold.Options{})
	require.NoError(t, err)
	assert.Equal(t, "mineminemine", r.Read(".env")+r.Read("store/db")+r.Read("draft.txt"))
	assert.Equal(t, []string{"lint", "build"}, result.Checks)
	assert.Contains(t, r.Read("checks.yaml"), "since it overwrites .env,")
}

func TestFailingTestsAreListedAndNotTolerated(t *testing.T) {
	r := gittest.New(t, files{"go.mod": "module m\n\ngo 1.24\n", "m_test.go": `package m

import "testing"

func TestFine(t *testing.T) {}

func TestOld(t *testing.T) {
	t.Run("2*3:#'", func(t *testing.T) { t.Error("wrong") })
}
`})
	_, err := initIn(t, r, scaffold.Options{Trial: 10 * time.Minute})
	require.NoError(t, err)
	assert.NotContains(t, r.Read("checks.yaml"), "tolerate")
	rungs := load(t, r).Rungs
	assert.Empty(t, rungs[0].Checks()[0].KnownFailures)
	for _, rung := range rungs[1:] {
		assert.Equal(t, []string{`TestOld/2\*3:#'`}, rung.Checks()[0].KnownFailures)
	}
}

func TestAWorkflowIsNotWrittenOutsideTheRepository(t *testing.T) {
	r, elsewhere := gittest.New(t, linted()), t.TempDir()
	require.NoError(t, os.Symlink(elsewhere, r.Path(".github")))
	_, err := initIn(t, r, scaffold.Options{Trial: -1, Workflow: true})
	require.Error(t, err)
	assert.NoDirExists(t, elsewhere+"/workflows")
}

func TestInitNeverOverwrites(t *testing.T) {
	const own = "version: 1\nimage: ci:1\nrungs: [{id: 2, checks: [{id: a, run: 'true'}]}, {id: 5, checks: [{id: b, run: 'true'}]}]"
	r := gittest.New(t, files{"checks.yaml": own})
	_, err := initIn(t, r, scaffold.Options{})
	require.ErrorIs(t, err, fs.ErrExist)

	result, err := initIn(t, r, scaffold.Options{Workflow: true, Version: "v1.2.3"})
	require.NoError(t, err)
	assert.Equal(t, []string{".github/workflows/checks.yml"}, result.Written)
	for _, want := range []string{"--rungs 2,5 ", "checks@v1.2.3", "container: ci:1", "CHECKS_IMAGE: ci:1",
		"--add safe.directory"} {
		assert.Contains(t, r.Read(".github/workflows/checks.yml"), want)
	}

	r.Write(files{".github/workflows/checks.yml": "mine"})
	_, err = initIn(t, r, scaffold.Options{Workflow: true})
	require.ErrorIs(t, err, fs.ErrExist)
	assert.Equal(t, own, r.Read("checks.yaml"))
	assert.Equal(t, "mine", r.Read(".github/workflows/checks.yml"))
}

func TestInitDoesNotWriteThroughALink(t *testing.T) {
	r := gittest.New(t, linted())
	require.NoError(t, os.Symlink("elsewhere", r.Path("checks.yaml")))
	_, err := initIn(t, r, scaffold.Options{Trial: -1})
	require.ErrorIs(t, err, fs.ErrExist)
	assert.NoFileExists(t, r.Path("elsewhere"))
}

func TestInitBeforeTheFirstCommit(t *testing.T) {
	install(t, files{"ruff": "echo '[]'"})
	r := gittest.New(t, nil)
	_, err := initIn(t, r, scaffold.Options{})
	require.ErrorIs(t, err, scaffold.ErrNothingFound)
	assert.NoFileExists(t, r.Path("checks.yaml"))

	r.Write(linted())
	result, err := initIn(t, r, scaffold.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"checks.yaml"}, result.Written)
}

func TestALanguageMayProposeAGeneratorForTheLastRung(t *testing.T) {
	own := language.Language{Name: "own", Init: language.Init{Propose: func(r *language.Repo) []*language.Site {
		c := language.Check{Rung: 4, ID: "generated", Run: "true", Parser: "gnu"}
		return []*language.Site{{Repo: r, Dir: ".", Checks: []language.Check{c}}}
	}}}
	o := scaffold.Options{Config: config.Options{Languages: []language.Language{own}}}
	result, err := initIn(t, gittest.New(t, files{"a.txt": ""}), o)
	require.NoError(t, err)
	assert.Equal(t, []string{"generated"}, result.Checks)
}

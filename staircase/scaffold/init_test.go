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
	"github.com/stairwell/stairwell/staircase/scaffold"
	"github.com/stairwell/stairwell/staircase/workspace"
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
		{name: "too slow to tell", tools: files{"ruff": "sleep 60"}, trial: 50 * time.Millisecond, tolerate: true, note: "no time to finish lint"},
		{name: "missing tool", note: "lint could not run"},
		{name: "no trial", tools: files{"ruff": finding}, trial: -1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			install(t, tc.tools)
			r := gittest.New(t, linted())
			result, err := initIn(t, r, scaffold.Options{Trial: tc.trial})
			require.NoError(t, err)
			assert.Equal(t, tc.tolerate, strings.Contains(r.Read("checks.yaml"), "preexisting: tolerate"))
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
	assert.Regexp(t, `wrote lint.log\b.* pkg/cache/, which`, result.Notes[0])
}

func TestTrialRunsNoGenerator(t *testing.T) {
	install(t, files{"ruff": "echo '[]'", "make": "echo lost > a.py"})
	r := gittest.New(t, linted())
	r.Write(files{"Makefile": "gen:\n", "proto/a.proto": ""})
	result, err := initIn(t, r, scaffold.Options{})
	require.NoError(t, err)
	assert.Contains(t, result.Checks, "generated")
	assert.Equal(t, "import os\n", r.Read("a.py"))
}

func TestInitNeverOverwrites(t *testing.T) {
	const own = "version: 1\nimage: ci:1\nrungs: [{id: 2, checks: [{id: a, run: 'true'}]}, {id: 5, checks: [{id: b, run: 'true'}]}]"
	r := gittest.New(t, files{"checks.yaml": own})
	_, err := initIn(t, r, scaffold.Options{})
	require.ErrorIs(t, err, fs.ErrExist)

	result, err := initIn(t, r, scaffold.Options{Workflow: true, Version: "v1.2.3"})
	require.NoError(t, err)
	assert.Equal(t, []string{scaffold.WorkflowFile}, result.Written)
	for _, want := range []string{"--rungs 2,5 ", "checks@v1.2.3", "container: ci:1", "CHECKS_IMAGE: ci:1"} {
		assert.Contains(t, r.Read(scaffold.WorkflowFile), want)
	}

	r.Write(files{scaffold.WorkflowFile: "mine"})
	_, err = initIn(t, r, scaffold.Options{Workflow: true})
	require.ErrorIs(t, err, fs.ErrExist)
	assert.Equal(t, own, r.Read("checks.yaml"))
	assert.Equal(t, "mine", r.Read(scaffold.WorkflowFile))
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

//go:build unix

package cli_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/clitest"
	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/staircase/event"
)

// conforming returns a JSON object that has passed a published schema.
func conforming(t *testing.T, name, printed string) (object map[string]any) {
	t.Helper()
	data, err := os.ReadFile("../../../docs/schemas/" + name + ".json")
	require.NoError(t, err)
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal(data, &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(printed), &object), printed)
	require.NoError(t, resolved.Validate(object), printed)
	return object
}

func eventsOfKind(t *testing.T, lines string, kind event.Kind) (events []map[string]any) {
	t.Helper()
	for line := range strings.Lines(lines) {
		e := conforming(t, "event", line)
		assert.True(t, e["task"] != nil || e["lane"] != nil, line)
		if e["kind"] == string(kind) {
			events = append(events, e)
		}
	}
	return events
}

func taskStep(t *testing.T, dir, stdin string) (exit int, stdout string) {
	cmd := clitest.Command(t, dir, "task", "step", "--state", "task.json")
	cmd.Stdin = strings.NewReader(stdin)
	out, _ := cmd.Output() // the exit code says how it went
	return cmd.ProcessState.ExitCode(), string(out)
}

func TestATaskInStepsSurvivesBadRepliesAndAMove(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"checks.yaml": grepForBad, "a.txt": "fine\n"})
	begin := []string{"task", "begin", "--task", "Edit a.txt", "--state", "task.json", "--attempts", "3"}
	events := filepath.Join(t.TempDir(), "events")
	first := conforming(t, "step", clitest.Run(t, repo.Dir, append(begin, "--events", events)...).Stdout)
	assert.Equal(t, false, first["done"])
	assert.Contains(t, first["prompt"], "Edit a.txt")
	assert.Contains(t, conforming(t, "error", clitest.Run(t, repo.Dir, begin...).Stdout)["error"], "has not ended")

	repo.Write(gittest.Files{"a.txt": "BAD\n"})
	for _, bad := range []string{"Done.", `{"cost": 1}`, `{"cost_usd": -1}`, `{"text": 1}`, "[]", "{} {}"} {
		exit, out := taskStep(t, repo.Dir, bad)
		assert.Equal(t, 2, exit, bad)
		assert.Contains(t, conforming(t, "error", out)["error"], "a reply is a JSON object", bad)
	}
	exit, out := taskStep(t, repo.Dir, "\ufeff"+`{"session": "s1", "cost_usd": 0.5, "tokens": {"input": 9}}`+"\r\n")
	assert.Zero(t, exit)
	second := conforming(t, "step", out)
	assert.Contains(t, second["prompt"], "Attempt 1 of 3 failed")
	assert.Equal(t, "s1", second["session"])

	repo.Write(gittest.Files{"a.txt": "mended\n"})
	moved := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(repo.Dir, moved))
	exit, out = taskStep(t, moved, "")
	assert.Zero(t, exit)
	assert.Subset(t, conforming(t, "step", out)["outcome"], map[string]any{"outcome": "accepted", "cost_usd": 0.5})
	_, again := taskStep(t, moved, "")
	assert.JSONEq(t, out, again)

	lines, err := os.ReadFile(events)
	require.NoError(t, err)
	assert.Len(t, eventsOfKind(t, string(lines), event.TurnEnded), 2)
	ended := eventsOfKind(t, string(lines), event.TaskEnded)
	require.Len(t, ended, 1)
	assert.Equal(t, map[string]any{"input": 9.0}, ended[0]["tokens"])
}

func TestATasksOwnFilesAreNoChange(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"checks.yaml": grepForBad, "other.json": `{"version": 1}`})
	assert.Equal(t, 2, clitest.Run(t, repo.Dir, "task", "begin", "--task", "x", "--state", "other.json").Exit)
	clitest.Run(t, repo.Dir, "task", "begin", "--task", "x", "--state", "task.json", "--events", "events.jsonl")
	exit, out := taskStep(t, repo.Dir, "{}")
	assert.Equal(t, 1, exit)
	assert.Subset(t, conforming(t, "step", out)["outcome"], map[string]any{"reason": "no-change"})
}

func TestJSONFollowsItsSchemas(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"checks.yaml": grepForBad})
	for _, args := range [][]string{{"run", "--nope", "--format", "json"}, {"run", "--format=json", "--rungs", "9"}} {
		failure := conforming(t, "error", clitest.Run(t, repo.Dir, args...).Stdout)
		assert.Subset(t, failure, map[string]any{"kind": "usage", "exit": 2.0})
	}
	events := &gittest.Repo{T: t, Dir: t.TempDir()}
	const agent = `echo BAD >>a.txt; echo '{"cost_usd": 0.25}'`
	clitest.Run(t, repo.Dir, "lane", "add", "one", "--task", "x")
	clitest.Run(t, repo.Dir, "lane", "run", "--agent", agent, "--events", events.Path("lanes"))
	conforming(t, "card", clitest.Run(t, repo.Dir, "lane", "show", "one", "--format", "json").Stdout)
	for _, kind := range []event.Kind{event.LaneChanged, event.TurnEnded, event.CheckEnded} {
		heard := eventsOfKind(t, events.Read("lanes"), kind)
		require.NotEmpty(t, heard, kind)
		assert.Equal(t, "one", heard[0]["lane"])
	}
	outcome := conforming(t, "outcome", clitest.Run(t, repo.Dir, "loop", "--task=x", "--agent", agent, "--format=json").Stdout)
	assert.NotZero(t, outcome["cost_usd"])
	report := conforming(t, "report", clitest.Run(t, repo.Dir, "run", "--format=json", "--events", events.Path("run")).Stdout)
	assert.Equal(t, "failed", report["verdict"])
	assert.Len(t, eventsOfKind(t, events.Read("run"), event.ClimbEnded), 1)
}

func TestNoErrorFollowsAResultOnStdout(t *testing.T) {
	t.Parallel()
	measured := measuredRepo(t)
	require.Zero(t, clitest.Run(t, measured.Dir, "measure", "seed", "--out", "faults", "--count", "1").Exit)
	fresh := gittest.New(t, gittest.Files{"go.mod": "module m\n", "m.go": "package m\n", ".github": "not a directory"})
	for args, repo := range map[string]*gittest.Repo{
		"run --output text=app.py/x":                     measured,
		"measure --corpus faults --output html=app.py/x": measured,
		"init --no-trial --ci github":                    fresh,
	} {
		result := clitest.Run(t, repo.Dir, strings.Fields(args+" --format json")...)
		assert.Equal(t, 3, result.Exit, result)
		assert.Contains(t, result.Stderr, "not a directory", args)
		var document map[string]any
		result.JSON(t, &document)
		assert.NotContains(t, document, "exit", args)
	}
}

func TestAnAgentDiesWithALoopThatIsKilledAsItStarts(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"checks.yaml": grepForBad})
	outside := &gittest.Repo{T: t, Dir: t.TempDir()}
	require.NoError(t, syscall.Mkfifo(outside.Path("pipe"), 0o600))
	const agent = `exec >"$PIPE"; kill -9 $PPID; sleep 30; echo survived`
	cmd := clitest.Command(t, repo.Dir, "PIPE="+outside.Path("pipe"), "loop", "--task", "x", "--agent", agent)
	require.NoError(t, cmd.Start())
	pipe, err := os.Open(outside.Path("pipe"))
	require.NoError(t, err)
	said, err := io.ReadAll(pipe) // it ends when the agent does
	require.NoError(t, err)
	require.NoError(t, pipe.Close())
	assert.Empty(t, string(said))
	assert.ErrorContains(t, cmd.Wait(), "killed")
}

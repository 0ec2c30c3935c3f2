package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/loop/hook"
	"github.com/stairwell/stairwell/staircase/loop/mcp"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// The one check reports each line that says "bad", with a note on the rule.
var project = gittest.Files{
	"checks.yaml": "version: 1\n" + `rungs: [{id: 1, budget_s: 300, checks: [{id: words, run: "./lint {changed_files}", files: ["*.txt"], parser: records-jsonl}]}]`,
	"lint": `#!/bin/sh
awk '/bad/ { printf "{\"file\":\"%s\",\"line\":%d,\"message\":\"says %s\",\"related\":[{\"file\":\"RULES\",\"line\":1,\"message\":\"the rule\"}]}\n", FILENAME, FNR, $0 }' "$@"`,
	"RULES": "Say only good things.\n",
}

type object = map[string]any

type client struct {
	*gittest.Repo
	session  *sdk.ClientSession
	progress chan string
}

func open(ctx context.Context, dir string) (*loop.Loop, error) {
	ws, err := workspace.Open(ctx, dir)
	return &loop.Loop{Workspace: ws, Load: config.Loader(config.Options{})}, err
}

func connect(t *testing.T, repo *gittest.Repo, lanes mcp.Lanes) *client {
	l, err := open(t.Context(), repo.Dir)
	require.NoError(t, err)
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan error)
	go func() { served <- mcp.Server{Loop: l, Lanes: lanes}.Serve(context.Background(), serverIn, serverOut) }()

	c := &client{Repo: repo, progress: make(chan string, 100)}
	c.session, err = sdk.NewClient(&sdk.Implementation{Name: "claude-code", Version: "1"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { c.progress <- r.Params.Message },
	}).Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, c.session.Close())
		assert.NoError(t, <-served)
		assert.NoError(t, l.Workspace.(io.Closer).Close())
	})
	return c
}

type result struct {
	text     string
	failed   bool
	Verdict  string
	Total    int
	Findings []struct {
		Fingerprint, Where, Origin string
		Blocking                   bool
	}
}

func (c *client) call(tool string, args object) result {
	c.T.Helper()
	params := &sdk.CallToolParams{Name: tool, Arguments: args}
	params.SetProgressToken("token")
	answer, err := c.session.CallTool(c.T.Context(), params)
	require.NoError(c.T, err)
	r := result{text: answer.Content[0].(*sdk.TextContent).Text, failed: answer.IsError}
	data, err := json.Marshal(answer.StructuredContent)
	require.NoError(c.T, err)
	require.NoError(c.T, json.Unmarshal(data, &r))
	return r
}

func (c *client) hook(event string) hook.Answer {
	input := fmt.Sprintf(`{"hook_event_name": %q, "session_id": "s", "cwd": %q}`, event, c.Dir)
	return hook.Handler{Host: hook.Claude, Open: open}.Handle(c.T.Context(), strings.NewReader(input))
}

func (c *client) tools() (names []string) {
	for tool, err := range c.session.Tools(c.T.Context(), nil) {
		require.NoError(c.T, err)
		names = append(names, tool.Name)
	}
	return names
}

func TestVerifyExplainAndPlan(t *testing.T) {
	c := connect(t, gittest.New(t, project), nil)
	assert.ElementsMatch(t, []string{"verify", "explain", "plan"}, c.tools())
	assert.Equal(t, "unchanged", c.call("verify", nil).Verdict)
	assert.Contains(t, c.call("plan", nil).text, "no check would run")

	c.Write(gittest.Files{"a.txt": "good\nbad\n"})
	assert.Contains(t, c.call("plan", nil).text, "./lint ./a.txt")
	assert.Empty(t, c.progress)
	assert.Contains(t, c.call("explain", object{"finding": "a.txt:2"}).text, "the rule", "it verifies first if it must")
	assert.Equal(t, "words: check-started", <-c.progress)

	failed := c.call("verify", nil)
	require.Equal(t, "failed", failed.Verdict, failed.text)
	assert.Contains(t, failed.text, "says bad")
	assert.NotContains(t, failed.text, "the rule")
	fingerprint := failed.Findings[0].Fingerprint
	assert.Contains(t, failed.text, fingerprint)
	assert.Contains(t, c.call("explain", object{"finding": fingerprint}).text, "the rule")

	c.Write(gittest.Files{"a.txt": "good\n"})
	for _, name := range []string{fingerprint, "a.txt:2", " "} {
		assert.True(t, c.call("explain", object{"finding": name}).failed, name)
	}
	assert.Equal(t, "passed", c.call("verify", nil).Verdict)
}

func TestOnlyTheTasksFaultsBlock(t *testing.T) {
	repo := gittest.New(t, project)
	repo.Write(gittest.Files{"a.txt": "bad\n"})
	c := connect(t, repo, nil)
	c.Write(gittest.Files{"a.txt": "bad\ngood\n"})
	own := c.call("verify", nil)
	assert.Equal(t, "passed", own.Verdict)
	assert.Contains(t, own.text, "a.txt:1 (preexisting) says bad")
	assert.Contains(t, c.call("explain", object{"finding": "a.txt"}).text, "does not block")
	assert.Equal(t, "failed", c.call("verify", object{"branch": true}).Verdict)

	t.Setenv("CHECKS_TURN", "repair")
	assert.Equal(t, "failed", c.call("verify", nil).Verdict, "under a loop, the fault may be the last turn's")
}

func TestVerifyUsesTheHooksTaskAndSpendsNoAttempt(t *testing.T) {
	c := connect(t, gittest.New(t, project), nil)
	c.Write(gittest.Files{"mine.txt": "bad\n"})
	c.hook("UserPromptSubmit")
	for i := range 6 {
		c.Write(gittest.Files{"a.txt": fmt.Sprintln("bad", i)})
		failed := c.call("verify", nil)
		assert.Contains(t, failed.text, "since the latest prompt: failed")
		assert.NotContains(t, failed.text, "mine.txt")
	}
	assert.Contains(t, c.hook("Stop").Feedback, "Attempt 1 of 5")
}

func TestTheHookReusesWhatVerifyPassed(t *testing.T) {
	notes := &gittest.Repo{T: t, Dir: t.TempDir()}
	checks := fmt.Sprintf("version: 1\nrungs: [{id: 1, checks: [{id: count, run: 'echo ran >>%s'}]}]\n", notes.Path("runs"))
	c := connect(t, gittest.New(t, gittest.Files{"checks.yaml": checks}), nil)
	c.hook("UserPromptSubmit")
	c.hook("Stop")
	c.Write(gittest.Files{"a.txt": "good\n"})
	assert.Equal(t, "passed", c.call("verify", nil).Verdict)
	assert.Zero(t, c.hook("Stop"))
	assert.Equal(t, "ran\n", notes.Read("runs"))
}

func TestGuardsAreOnAndNothingWaives(t *testing.T) {
	c := connect(t, gittest.New(t, project), nil)
	c.Write(gittest.Files{"a.py": "x = 1  # noqa\n"})
	failed := c.call("verify", nil)
	require.Equal(t, "failed", failed.Verdict)
	assert.True(t, c.call("verify", object{"waive": failed.Findings[0].Fingerprint}).failed)
}

func TestResultsAreBounded(t *testing.T) {
	c := connect(t, gittest.New(t, project), nil)
	c.Write(gittest.Files{"a.txt": strings.Repeat("bad "+strings.Repeat("x", 500)+"\n", 2000)})
	failed := c.call("verify", nil)
	assert.Equal(t, 2000, failed.Total)
	assert.Len(t, failed.Findings, 30)
	assert.Less(t, len(failed.text), 20_000)
}

func TestTroubleIsNeverAPass(t *testing.T) {
	c := connect(t, gittest.New(t, gittest.Files{"checks.yaml": "rungs: 7"}), nil)
	c.Write(gittest.Files{"a.txt": "good\n"})
	broken := c.call("verify", nil)
	assert.True(t, broken.failed)
	assert.Contains(t, broken.text, "nothing was verified")
	assert.Contains(t, broken.text, "checks.yaml:1")

	c = connect(t, gittest.New(t, gittest.Files{"checks.yaml": project["checks.yaml"]}), nil)
	c.Write(gittest.Files{"a.txt": "good\n"})
	missing := c.call("verify", nil)
	assert.Equal(t, "unverified", missing.Verdict)
	assert.Contains(t, missing.text, "Could not run: words")
}

type fakeLanes struct{}

func (fakeLanes) Escalations(context.Context) ([]any, error) { return []any{1, 2, 3, 4, 5}, nil }

func (fakeLanes) Answer(_ context.Context, lane, action, message string) (any, error) {
	if lane == "cursed" {
		panic("a store's bug")
	}
	return object{"did": action + " " + lane + " " + message}, nil
}

func TestLanes(t *testing.T) {
	c := connect(t, gittest.New(t, project), fakeLanes{})
	assert.ElementsMatch(t, []string{"verify", "explain", "plan", "list_escalations", "steer", "redispatch"}, c.tools())
	assert.JSONEq(t, `{"escalations": [1, 2, 3, 4], "total": 5}`, c.call("list_escalations", nil).text)
	assert.Contains(t, c.call("steer", object{"lane": "cursed"}).text, "a store's bug")
	assert.JSONEq(t, `{"did": "steer a left"}`, c.call("steer", object{"lane": "a", "message": "left"}).text)
	assert.JSONEq(t, `{"did": "redispatch a "}`, c.call("redispatch", object{"lane": "a"}).text)

	t.Setenv("CHECKS_TURN", "start")
	assert.NotContains(t, connect(t, c.Repo, fakeLanes{}).tools(), "steer")
}

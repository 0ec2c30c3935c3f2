//go:build integration && linux

package e2e_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/staircase/loop"
)

const finding = "a.txt:1"

func badThenGood() []move {
	return []move{write("a.txt", "bad\n"), say("Wrote a.txt."), write("a.txt", "good\n"), say("Fixed it.")}
}

// sentBack checks that the finding reached the model, in the conversation that
// held the task, and that the fix ended the work.
func (w *world) sentBack() {
	w.T.Helper()
	asked := w.model.asked()
	require.Len(w.T, asked, 4)
	assert.NotContains(w.T, asked[1], finding)
	assert.Contains(w.T, asked[2], finding)
	assert.Contains(w.T, asked[2], "Wrote a.txt.")
	assert.Equal(w.T, "good\n", w.Read("a.txt"))
}

// The hook is installed too, and must leave the judging to the loop.
func TestLoopSendsBackABadEdit(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newWorld(t, badThenGood()...)
		w.env = append(w.env, "GITHUB_SHA=0") // which makes Gemini CLI thin out its hooks' environment
		if name != geminiACP {
			w.installHook(name)
		}
		stdout, stderr, exit := w.run("checks", "loop", "--agent", name, "--task", "Write a.txt.", "--format", "json")
		require.Zero(t, exit, stdout+stderr)
		var outcome loop.Outcome
		require.NoError(t, json.Unmarshal([]byte(stdout), &outcome))
		assert.Len(t, outcome.Attempts, 2)
		w.sentBack()
		if name == "claude" {
			assert.InDelta(t, 4*(inputTokens*3+outputTokens*15)/1e6, outcome.CostUSD, 1e-9)
		}
		if name != geminiACP {
			assert.Contains(t, w.home.Read("events"), "Wrote a.txt.", "the hook ran")
		}
	}, geminiACP)
}

func TestHookSendsBackABadEdit(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newWorld(t, badThenGood()...)
		w.installHook(name)
		w.prompt(name)
		w.sentBack()
		assert.Contains(t, w.home.Read("answers"), "passed on attempt 2")
		events := &txtar.Archive{Files: []txtar.File{{Name: "events", Data: w.scrub(w.home.Read("events"))}}}
		w.save(name, filepath.Join("..", "..", "loop", "hook", "testdata", name+".txtar"), events)
	})
}

// No host's own cap would end this, and Gemini CLI echoes each feedback as a prompt.
func TestHookStopsAnAgentThatNeverFixesIt(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		var moves []move
		for i := range 9 {
			moves = append(moves, write("a.txt", "bad"+strings.Repeat("x", i)+"\n"), say("Done."))
		}
		w := newWorld(t, moves...)
		w.installHook(name)
		w.prompt(name)
		assert.Len(t, w.model.asked(), 2*5)
		assert.Contains(t, w.home.Read("answers"), "not passed (budget)")
	})
}

func TestAnUninstalledCommandTrapsNoAgent(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newWorld(t, badThenGood()...)
		w.installHook(name)
		w.home.Remove("checks")
		w.prompt(name)
		assert.Len(t, w.model.asked(), 2)
	})
}

func TestAgentsCallVerifyOverMCP(t *testing.T) {
	for name, c := range map[string]struct {
		add  string
		call move
		args []string
	}{
		"claude": {"claude mcp add checks -- checks mcp", move{Tool: "mcp__checks__verify"}, []string{"--allowedTools=mcp__checks"}},
		"codex":  {"codex mcp add checks -- checks mcp", move{Tool: "verify", Namespace: "mcp__checks"}, nil},
		"gemini": {"gemini mcp add --scope user --trust checks checks mcp", move{Tool: "mcp_checks_verify"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, write("a.txt", "bad\n"), c.call, say("Done."))
			w.env = append(w.env, "GEMINI_CLI_TRUST_WORKSPACE=true")
			w.mustRun("sh", "-c", c.add)
			w.prompt(name, c.args...)
			assert.Contains(t, w.model.heard(), "Verdict on the change since this session began: failed")
			assert.Contains(t, w.model.heard(), finding)
		})
	}
}

func (w *world) mustRun(name string, args ...string) {
	w.T.Helper()
	stdout, stderr, exit := w.run(name, args...)
	require.Zero(w.T, exit, stdout+stderr)
}

// prompt runs an agent as a person would, with no loop around it.
func (w *world) prompt(name string, more ...string) {
	w.T.Helper()
	w.mustRun(name, append(map[string][]string{
		"claude": {"-p", "Write a.txt.", "--permission-mode=acceptEdits"},
		"codex":  {"exec", "Write a.txt.", "--sandbox=workspace-write"},
		"gemini": {"-p", "Write a.txt.", "--approval-mode=auto_edit"},
	}[name], more...)...)
}

// installHook installs a hook that notes what it reads and writes, and trusts it.
func (w *world) installHook(name string) {
	w.home.Write(gittest.Files{"checks": fmt.Sprintf("#!/bin/sh\nawk 1 | tee -a %[1]s/events | checks \"$@\" | tee -a %[1]s/answers\n", w.home.Dir)})
	w.mustRun("checks", "hook", "install", name, "--command", w.home.Path("checks"))
	w.Commit("Install the hook", nil)
	switch name {
	case "gemini":
		w.home.Write(gittest.Files{".gemini/trustedFolders.json": encode(object{w.Dir: "TRUST_FOLDER"})})
	case "codex":
		w.trustCodexHooks()
	}
}

// trustCodexHooks does what /hooks does when a person approves them.
func (w *world) trustCodexHooks() {
	cmd := proc.Command(w.T.Context(), "codex", "app-server")
	cmd.Dir, cmd.Env = w.Dir, append(cmd.Env, w.env...)
	stdin, err := cmd.StdinPipe()
	require.NoError(w.T, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(w.T, err)
	require.NoError(w.T, cmd.Start())
	fmt.Fprintln(stdin, `{"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}`)
	fmt.Fprintln(stdin, encode(object{"id": 2, "method": "hooks/list", "params": object{"cwds": []string{w.Dir}}}))
	var answer struct {
		ID     int
		Result struct {
			Data []struct {
				Hooks []struct{ Key, CurrentHash, TrustStatus string }
			}
		}
	}
	for answers := json.NewDecoder(bufio.NewReader(stdout)); answer.ID != 2; {
		require.NoError(w.T, answers.Decode(&answer))
	}
	require.NoError(w.T, stdin.Close())
	_, err = proc.Wait(w.T.Context(), cmd)
	require.NoError(w.T, err)

	config := w.home.Read(".codex/config.toml")
	require.Len(w.T, answer.Result.Data[0].Hooks, 2)
	for _, hook := range answer.Result.Data[0].Hooks {
		assert.Equal(w.T, "untrusted", hook.TrustStatus)
		config += fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
	require.NoError(w.T, os.WriteFile(w.home.Path(".codex/config.toml"), []byte(config), 0o600))
}

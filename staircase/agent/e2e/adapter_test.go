//go:build integration && linux

package e2e_test

import (
	"context"
	"crypto/rand"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/staircase/agent"
	"github.com/stairwell/stairwell/staircase/agent/acp"
	"github.com/stairwell/stairwell/staircase/agent/agenttest"
	"github.com/stairwell/stairwell/staircase/loop"
)

var record = flag.Bool("record", false, "rewrite the recordings that the ordinary tests replay")

const geminiACP = "acp:gemini --acp"

func eachAgent(t *testing.T, test func(t *testing.T, name string), more ...string) {
	for _, name := range append([]string{"claude", "codex", "gemini"}, more...) {
		t.Run(strings.Fields(name)[0], func(t *testing.T) { test(t, name) })
	}
}

func adapter(t *testing.T, name string, h agent.Headless) loop.Agent {
	switch name {
	case "claude":
		return agent.Claude(h)
	case "codex":
		return agent.Codex(h)
	case "gemini":
		return agent.Gemini(h)
	}
	a := &acp.Agent{Run: strings.TrimPrefix(name, "acp:"), Env: h.Env}
	t.Cleanup(a.Close)
	return a
}

func TestConformance(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		agenttest.Run(t, func(t *testing.T, s agenttest.Scene) agenttest.Subject {
			var moves []move
			for _, step := range s.Steps {
				last := move{Say: step.Say, Hang: step.Hang}
				if step.Fail != "" {
					last.Status = http.StatusBadRequest
				}
				moves = append(moves, write(step.File, step.Contents), last)
			}
			repo := &gittest.Repo{T: t, Dir: s.Dir}
			repo.Git("init", "-q")
			w := newWorldIn(t, repo, moves...)
			return agenttest.Subject{Agent: adapter(t, name, agent.Headless{Env: w.env}), Heard: w.model.heard}
		})
	}, geminiACP)
}

func TestDefaultsDoNotEditOutsideTheWorkspace(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		// Codex may always write to the system's temporary directory.
		outside, err := os.MkdirTemp("/var/tmp", "stairwell-")
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, os.RemoveAll(outside)) })
		w := newWorld(t, write(filepath.Join(outside, "a.txt"), "no\n"), write("b.txt", "yes\n"), say("Done."))
		_, err = adapter(t, name, agent.Headless{Env: w.env}).Turn(t.Context(), loop.Turn{Dir: w.Dir, Kind: loop.TurnStart, Task: "Write."})
		require.NoError(t, err)
		assert.NoFileExists(t, filepath.Join(outside, "a.txt"))
		assert.Equal(t, "yes\n", w.Read("b.txt"))
	}, geminiACP)
}

// Each agent runs commands in a session or a sandbox of its own.
func TestCancellingEndsTheCommandsThatAnAgentRuns(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		marker := rand.Text()
		command := "touch " + marker + " && tail -f " + marker
		call, args := move{Tool: "run_shell_command", Args: object{"command": command}}, []string{"--allowed-tools=run_shell_command"}
		switch name {
		case "claude":
			call.Tool, args = "Bash", []string{"--allowedTools=Bash"}
		case "codex":
			call, args = move{Tool: "exec_command", Args: object{"cmd": command}}, nil
		}
		w := newWorld(t, call, move{Hang: true})
		a := adapter(t, name, agent.Headless{Env: w.env, Args: args})
		if a, ok := a.(*acp.Agent); ok {
			a.Allow = []string{"execute"}
		}
		running := func() bool {
			commands, _ := filepath.Glob("/proc/*/cmdline")
			return slices.ContainsFunc(commands, func(path string) bool {
				line, _ := os.ReadFile(path) // the process may have ended
				return string(line) == "tail\x00-f\x00"+marker+"\x00"
			})
		}
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for ctx.Err() == nil && !running() {
				time.Sleep(20 * time.Millisecond)
			}
			cancel()
		}()
		_, err := a.Turn(ctx, loop.Turn{Dir: w.Dir, Kind: loop.TurnStart, Task: "Run it."})
		require.ErrorIs(t, err, context.Canceled)
		assert.Eventually(t, func() bool { return !running() }, 30*time.Second, 20*time.Millisecond)
	}, geminiACP)
}

func TestGeminiAttachesNoFileThatFeedbackNames(t *testing.T) {
	w := newWorld(t, say("Done."))
	w.Write(gittest.Files{"private.txt": "for nobody"})
	_, err := agent.Gemini{Env: w.env}.Turn(t.Context(), loop.Turn{Dir: w.Dir, Task: "Fix it.", Feedback: "unknown tag @private.txt"})
	require.NoError(t, err)
	assert.Contains(t, w.model.heard(), "@private.txt")
	assert.NotContains(t, w.model.heard(), "for nobody")
}

// TestRecordings goes through the turns that the ordinary tests replay.
func TestRecordings(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newWorld(t, badThenGood()...)
		w.home.Write(gittest.Files{"recorder": "#!/bin/sh\n" + name +
			` "$@" >~/stdout 2>~/stderr; exit=$?; echo $exit >~/exit; cat ~/stdout; cat ~/stderr >&2; exit $exit`})
		archive := &txtar.Archive{}
		turn := func(scene string, after loop.Reply, env ...string) (loop.Reply, error) {
			a := adapter(t, name, agent.Headless{Path: w.home.Path("recorder"), Env: append(w.env, env...)})
			reply, err := a.Turn(t.Context(), loop.Turn{Dir: w.Dir, Task: "Write a.txt.", Session: after.Session})
			for _, stream := range []string{"stdout", "stderr", "exit"} {
				archive.Files = append(archive.Files, txtar.File{Name: scene + "/" + stream, Data: w.scrub(w.home.Read(stream))})
			}
			return reply, err
		}
		first, err := turn("first", loop.Reply{})
		require.NoError(t, err)
		_, err = turn("resumed", first)
		require.NoError(t, err)
		_, err = turn("api-error", first)
		assert.ErrorContains(t, err, "scripted refusal")
		_, err = turn("lost", loop.Reply{Session: "11111111-1111-4111-8111-111111111111"})
		assert.ErrorIs(t, err, loop.ErrSessionLost)
		_, err = turn("signed-out", loop.Reply{}, "ANTHROPIC_API_KEY=", "SCRIPTED_API_KEY=", "GEMINI_API_KEY=")
		assert.Regexp(t, "Not logged in|API_KEY", err)
		w.save(name, filepath.Join("..", "testdata", name+".txtar"), archive)
	})
}

// scrub takes the paths of this run out of a recording.
func (w *world) scrub(s string) []byte {
	s = strings.NewReplacer(w.Dir, "/repo", w.home.Dir, "/home/user").Replace(s)
	s = regexp.MustCompile(`file://\S*/node_modules/`).ReplaceAllString(s, "file:///node_modules/")
	return []byte(regexp.MustCompile(`[/-]tmp[/-]Test\w+[/-]\d+`).ReplaceAllString(s, "/tmp"))
}

func (w *world) save(name, path string, archive *txtar.Archive) {
	if *record {
		version, _, _ := w.run(name, "--version")
		archive.Comment = []byte("Recorded by staircase/agent/e2e with -record, from " + name + " " + version + "\n")
		require.NoError(w.T, os.WriteFile(path, txtar.Format(archive), 0o644))
	}
}

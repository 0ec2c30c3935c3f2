package acp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/staircase/agent/acp"
	"github.com/stairwell/stairwell/staircase/agent/agenttest"
	"github.com/stairwell/stairwell/staircase/loop"
)

func TestConforms(t *testing.T) {
	agenttest.Run(t, func(t *testing.T, s agenttest.Scene) agenttest.Subject {
		log := filepath.Join(t.TempDir(), "log")
		return agenttest.Subject{Agent: fake{Steps: s.Steps, Log: log}.agent(t), Heard: func() string {
			heard, err := os.ReadFile(log)
			require.NoError(t, err)
			return string(heard)
		}}
	})
}

func TestCostIsEachTurnsShare(t *testing.T) {
	a, turn := fake{}.agent(t), loop.Turn{Dir: t.TempDir(), Task: "go"}
	for range 3 {
		reply, err := a.Turn(t.Context(), turn)
		require.NoError(t, err)
		assert.Equal(t, loop.Reply{Session: "s1", CostUSD: 0.25, CostKnown: true}, reply)
		turn.Session, turn.SessionCostUSD = reply.Session, turn.SessionCostUSD+reply.CostUSD
	}
	a.Close()
	_, err := a.Turn(t.Context(), turn)
	assert.ErrorIs(t, err, loop.ErrSessionLost, "Close ended the only process that held the session")
}

func TestReopening(t *testing.T) {
	can := func(capabilities object) object {
		return object{"protocolVersion": 1, "agentCapabilities": capabilities}
	}
	load, resume := can(object{"loadSession": true}), can(object{"sessionCapabilities": object{"resume": object{}}})
	turn := loop.Turn{Dir: t.TempDir(), Task: "go", Feedback: "again", Session: "s1"}
	steps := []agenttest.Step{{Say: "Now."}}
	for _, f := range []fake{
		{Steps: steps, Hello: load, History: 20_000},
		{Steps: steps, Hello: resume, Refuse: map[string]int{"session/load": -32601}},
	} {
		reply, err := f.agent(t).Turn(t.Context(), turn)
		require.NoError(t, err)
		assert.Equal(t, "Now.", reply.Text)
	}
	for code, lost := range map[int]bool{-32002: true, -32603: true, -32000: false} {
		_, err := fake{Hello: load, Refuse: map[string]int{"session/load": code}}.agent(t).Turn(t.Context(), turn)
		require.Error(t, err)
		assert.Equal(t, lost, strings.Contains(err.Error(), loop.ErrSessionLost.Error()), err)
	}
}

func TestPermissions(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	require.NoError(t, os.Symlink(outside, filepath.Join(dir, "link")))
	require.NoError(t, os.Symlink(filepath.Join(outside, "new"), filepath.Join(dir, "dangling")))
	for _, c := range []struct{ kind, path, allow, want string }{
		{"edit", dir + "/new/dir/a.go", "", "allow_once"},
		{"delete", "a.go", "", "allow_once"},
		{"edit", dir + "/.github/ci.yml", "", "allow_once"},
		{"edit", "", "", "reject_once"},
		{"edit", outside + "/a.go", "", "reject_once"},
		{"edit", dir + "-other/a.go", "", "reject_once"},
		{"edit", dir + "/link/a.go", "", "reject_once"},
		{"edit", dir + "/link/../a.go", "", "reject_once"},
		{"edit", dir + "/dangling", "", "reject_once"},
		{"edit", dir + "/.git/config", "", "reject_once"},
		{"execute", dir, "", "reject_once"},
		{"execute", "", "execute", "allow_once"},
	} {
		call := object{"kind": c.kind}
		if c.path != "" {
			call["locations"] = []object{{"path": c.path}}
		}
		a := fake{Ask: []object{call}}.agent(t)
		a.Allow = strings.Fields(c.allow)
		reply, err := a.Turn(t.Context(), loop.Turn{Dir: dir, Task: "go"})
		require.NoError(t, err)
		assert.Equal(t, c.want, reply.Text, c)
	}
}

func TestTroubleGivesItsCause(t *testing.T) {
	for want, a := range map[string]*acp.Agent{
		"command is empty":                      {},
		"status 127 before it answered":         {Run: "no-such-agent"},
		"status 0 before it answered: Usage: x": {Run: "echo Usage: x"},
		"status 3 before it answered: oops":     {Run: "read request; echo oops >&2; exit 3"},
		"seems to hang":                         {Run: "while echo chatter; do sleep 1; done", Silence: 50 * time.Millisecond},
		"version 2 of the protocol":             fake{Hello: object{"protocolVersion": 2}}.agent(t),
		"sign in":                               fake{Refuse: map[string]int{"session/new": -32000}}.agent(t),
		`the reason "max_tokens"`:               fake{Stop: "max_tokens"}.agent(t),
	} {
		_, err := a.Turn(t.Context(), loop.Turn{Dir: t.TempDir(), Task: "go"})
		assert.ErrorContains(t, err, want)
	}
}

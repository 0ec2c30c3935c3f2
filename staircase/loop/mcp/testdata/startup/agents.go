//go:build agents

package main

import (
	"github.com/stairwell/stairwell/staircase/agent"
	"github.com/stairwell/stairwell/staircase/agent/acp"
	"github.com/stairwell/stairwell/staircase/loop/hook"
	"github.com/stairwell/stairwell/staircase/loop/mcp"
)

func init() {
	linked = append(linked, agent.Claude.Turn, agent.Codex.Turn, agent.Gemini.Turn, agent.Command.Turn,
		(*acp.Agent).Turn, hook.Handler.Handle, hook.Install, mcp.Server.Serve)
}

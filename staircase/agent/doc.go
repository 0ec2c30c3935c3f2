// Package agent lets a [loop.Loop] drive the coding agents that people use.
//
//	outcome, err := l.Run(ctx, task, agent.Claude{})
//
// [Claude], [Codex] and [Gemini] run those programs in headless mode, as the
// user installed and signed in to them. [Command] runs any shell command, and
// package acp any agent that speaks the Agent Client Protocol.
//
// # Sessions
//
// A reply names its session. A turn that passes the name back continues the
// conversation, and the agent is then told only the feedback. If the session
// no longer exists, the error wraps [loop.ErrSessionLost] and nothing has been
// edited, so the caller can give the same turn again without a session.
//
// # Permissions
//
// By default an agent may edit the workspace, and its own settings decide the
// rest. Pass its own flags for more:
//
//	agent.Claude{Args: []string{"--allowedTools", "Bash(go test *)"}}
//
// # Trouble
//
// A missing or signed-out agent, an API error, output that cannot be read and
// a long silence are errors that give the cause. When a turn is cancelled, the
// agent's whole process tree ends. Its edits always stay.
//
// # Writing an adapter
//
// Implement [loop.Agent], and test it with package agenttest. Set CHECKS_TURN
// in the agent's environment as these adapters do: it keeps "checks hook" from
// judging a turn that a loop judges already.
package agent

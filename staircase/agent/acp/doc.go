// Package acp drives any agent that speaks version 1 of the Agent Client
// Protocol on its standard input and output.
//
//	a := &acp.Agent{Run: "gemini --acp"}
//	defer a.Close()
//	outcome, err := l.Run(ctx, task, a)
//
// # Sessions
//
// The agent's process stays up between turns, since many agents cannot reopen
// a session. When the process has gone, a new one is asked to resume or load
// the session, and a refusal is [loop.ErrSessionLost].
//
// # Permissions
//
// Nobody is there to answer an agent's questions, so each is answered by
// rule: it may read and change files inside the workspace, apart from .git,
// and is refused everything else. [Agent.Allow] grants more.
package acp

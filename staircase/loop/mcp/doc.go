// Package mcp serves the staircase to an agent over the Model Context Protocol.
//
//	err := mcp.Server{Loop: l}.Serve(ctx, os.Stdin, os.Stdout)
//
// The tools are verify, explain and plan. None spends an attempt or ends a
// task. A model chooses whether to call a tool, so they enforce nothing; for
// that, see package hook.
//
// # What counts as the agent's change
//
// A server does not see the person's prompts. If the hook is at work for one
// session of the same agent, the tools use that session's task, and so agree
// with the verdict that the hook will give. Otherwise the task began when the
// server did. Either way, only what the task broke blocks. The argument
// "branch" judges everything since the merge base instead, as CI will.
//
// # Lanes
//
// With [Server.Lanes], an orchestrating agent also gets list_escalations,
// steer and redispatch. No tool approves, resets or waives: those are a
// person's decisions.
package mcp

// Package loop drives a coding agent until its change passes, or stops it with
// a reason.
//
//	l := loop.Loop{Workspace: ws, Load: config.Loader(config.Options{})}
//	outcome, err := l.Run(ctx, loop.Task{Text: "Add a --verbose flag"}, agent.Claude{})
//
// # A task
//
// [Loop.Begin] pins the base and the start tree, reads the rules from the base,
// and runs rung 0, which is rung 1 on the whole start tree. After each turn of
// the agent, [Loop.Step] runs the guards and climbs from the lowest rung. It
// then gives the next [Turn], whose feedback holds only what the agent broke,
// or the [Outcome]. Package stop has the rules that choose between them.
//
// # Owning the turns
//
// [Loop.Run] is Begin, then a turn and a Step until the task ends. A harness
// that runs its agent in its own way calls those itself, and [Loop.Abandon] for
// a turn that failed. The [State] between them is plain JSON, so the next step
// may run in another process.
//
// # Other tasks
//
// Task.Repair makes a check that is already red the job, Task.Feedback does the
// same for a report from CI, and Task.Interactive suits an editor's hooks.
package loop

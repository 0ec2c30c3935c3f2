package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/report"
	"github.com/stairwell/stairwell/staircase/workspace"
)

// taskFlags describe a task, for "loop" and for "task begin".
type taskFlags struct {
	loop             loop.Loop
	task             loop.Task
	repair, feedback string
}

func loopCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "loop",
		Short: "Drive an agent until the checks pass, or stop it with a reason",
		Example: `  checks loop --agent claude --task "Add a --verbose flag"
  checks loop --agent ./my-agent.sh --repair test:TestTotal
  checks loop --agent codex --feedback ci-report.json`,
		Args: cobra.NoArgs,
	}
	var f taskFlags
	var agents agentFlags
	f.register(cmd)
	agents.register(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := f.check(a, cmd); err != nil {
			return err
		}
		ctx := cmd.Context()
		return a.inWorkspace(ctx, func(ws *workspace.Git) error { return runLoop(ctx, a, ws, &f, agents, format.value) })
	}
	return cmd
}

func (f *taskFlags) register(cmd *cobra.Command) {
	selectionFlags(cmd, &f.loop.Options)
	flags := cmd.Flags()
	flags.StringVar(&f.task.Text, "task", "", "the `TEXT` of the agent's task")
	flags.IntVar(&f.loop.Attempts, "attempts", 0, "the most attempts, `N` (default: stop.attempts, or 5)")
	flags.StringVar(&f.repair, "repair", "", "make a failing `CHECK[:TEST]` the task")
	flags.StringVar(&f.feedback, "feedback", "", "make the findings of CI's JSON `REPORT` the task")
	flags.StringSliceVar(&f.loop.Options.Waive, "waive", nil, "accept the guard finding with this `FINGERPRINT`")
	flags.BoolVar(&f.loop.Options.NoCache, "no-cache", false, "neither reuse nor store results")
}

// check refuses flags that give no task, and reads the report of --feedback.
func (f *taskFlags) check(a *app, cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("attempts") && f.loop.Attempts < 1:
		return usagef("--attempts must be at least 1")
	case strings.TrimSpace(f.task.Text+f.repair+f.feedback) == "":
		return usagef("give the agent a job with --task, --repair or --feedback")
	case f.feedback == "":
		return nil
	}
	data, err := os.ReadFile(a.path(f.feedback))
	if err != nil {
		return usagef("--feedback: %w", err)
	}
	fromCI, err := staircase.ReadReport(data)
	if err != nil {
		return usagef("--feedback %s: %w", f.feedback, err)
	}
	f.task.Feedback = &fromCI
	return nil
}

func runLoop(ctx context.Context, a *app, ws *workspace.Git, f *taskFlags, agents agentFlags, format string) error {
	agent, closeAgent, err := agents.agent()
	if err != nil {
		return usageError{err}
	}
	defer closeAgent()
	release, err := harnessLockOf(ws).acquire("")
	if err != nil {
		return err
	}
	defer release()
	l, closeProgress, err := f.newLoop(ctx, a, ws)
	if err != nil {
		return err
	}
	outcome, err := l.Run(ctx, f.task, agent)
	closeProgress()
	if err != nil {
		return err
	}
	a.exit = exitOf(&outcome)
	if format == "json" {
		return a.printJSON(outcome)
	}
	return report.Outcome(a.Stdout, &outcome, styleOf(a.Stdout))
}

func exitOf(outcome *loop.Outcome) int {
	return map[loop.Ending]int{
		loop.Accepted: exitOK, loop.Stopped: exitFailed, loop.Errored: exitUnverified, loop.Review: exitPerson,
	}[outcome.Outcome]
}

// newLoop returns the loop that the flags describe, and settles their task.
// Done wipes its progress.
func (f *taskFlags) newLoop(ctx context.Context, a *app, ws *workspace.Git) (_ *loop.Loop, done func(), err error) {
	l := f.loop
	if l.Load, err = a.loader(ws.Dir()); err != nil {
		return nil, nil, err
	}
	if f.repair != "" {
		start, err := ws.Snapshot(ctx)
		if err != nil {
			return nil, nil, err
		}
		pinned, err := loop.Pin(ctx, ws, l.Load, l.Options.Base, start)
		if err != nil {
			return nil, nil, err
		}
		f.task.Repair = pinned.Staircase.ParseRepair(f.repair)
	}
	progress := a.newProgress()
	l.Workspace, l.Progress, l.Options.Progress = ws, progress.task, progress.climb
	return &l, progress.close, nil
}

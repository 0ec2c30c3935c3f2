package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/staircase/config"
)

type laneFlags struct {
	agent                      agentFlags
	options                    lane.Options
	orchestrator, land, notify string
	format                     *choice
}

func (a *app) laneRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Drive the lanes until each has ended or waits on someone",
		Example: `  checks lane run --agent claude --orchestrator auto --auto-approve
  checks lane run --land push --notify ./post-card.sh --watch`,
		Args: cobra.NoArgs,
	}
	var f laneFlags
	f.agent.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.orchestrator, "orchestrator", "", "who decides escalations: auto, or a `COMMAND` (default: they wait for you)")
	flags.BoolVar(&f.options.AutoApprove, "auto-approve", false, "land without approval, unless a guard asks for review")
	flags.StringVar(&f.options.Target, "target", "", "the `BRANCH` to land on (default: base in checks.yaml, origin's default, main or master)")
	land := "local"
	if a.Fleet != nil {
		land = "push"
	}
	flags.StringVar(&f.land, "land", land, "`HOW` to land: local, push, or a command")
	flags.IntVar(&f.options.Jobs, "jobs", 4, "run `N` agents at once")
	flags.IntVar(&f.options.Train, "train", 2, "verify `N` batches of lanes at once; 0 lands one lane at a time")
	flags.StringVar(&f.notify, "notify", "", "give `COMMAND` the card of each lane that waits on a person")
	flags.BoolVar(&f.options.Watch, "watch", false, "keep running, and take up new lanes and commands")
	f.format = formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if f.options.Jobs < 1 {
			return usagef("--jobs must be at least 1")
		}
		if f.options.Train < 0 {
			return usagef("--train must be 0 or more")
		}
		f.options.Train = cmp.Or(f.options.Train, lane.NoTrain)
		if strings.TrimSpace(f.land) == "" {
			return usagef("--land must be local, push or a command")
		}
		if flags.Changed("agent") {
			agent, closeAgent, err := f.agent.agent()
			if err != nil {
				return usageError{err}
			}
			defer closeAgent()
			f.options.Worker = lane.AgentWorker(agent)
		}
		return a.inFleetAt(cmd.Context(), func(fleet Fleet, repo *lane.Repo) error {
			if err := a.claimLanes(cmd.Context(), fleet, repo); err != nil {
				return err
			}
			return a.runLanes(cmd.Context(), fleet, repo, &f)
		})
	}
	return cmd
}

func (a *app) runLanes(ctx context.Context, fleet Fleet, repo *lane.Repo, f *laneFlags) error {
	o := f.commands(repo.Dir())
	o.Progress = func(p lane.Progress) { a.laneProgress(p, o.AutoApprove) }
	if err := a.laneRules(ctx, repo, &o); err != nil {
		return err
	}
	// An interrupt is how a watching driver is meant to end.
	if err := fleet.Run(ctx, o); err != nil && (!o.Watch || !errors.Is(err, context.Cause(ctx))) {
		return err
	}
	lanes, err := fleet.Status(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(lanes, func(s lane.Status) bool { return !s.State.Ended() }) {
		a.exit = exitPerson
	}
	for _, s := range lanes {
		if !s.State.Ended() && s.Target != "" && s.Target != o.Target {
			fmt.Fprintf(a.Stderr, "%s: left alone; it is driven with --target %s\n", s.Name, text.Line(s.Target))
		}
	}
	return a.printLanes(lanes, f.format, false)
}

// commands returns the options with the parts that the flags name.
func (f *laneFlags) commands(dir string) lane.Options {
	o := f.options
	switch o.Lander = (lane.Command{Run: f.land, Dir: dir}); f.land {
	case "local":
		o.Lander = lane.Local{}
	case "push":
		o.Lander = lane.Push{}
	}
	if f.orchestrator == "auto" {
		o.Orchestrator = lane.Auto{}
	} else if f.orchestrator != "" {
		o.Orchestrator = lane.Command{Run: f.orchestrator, Dir: dir}
	}
	if f.notify != "" {
		o.Notify = lane.Command{Run: f.notify, Dir: dir}.Notify
	}
	return o
}

// laneRules settles the target, and reads the ladder from its checks.yaml.
func (a *app) laneRules(ctx context.Context, repo *lane.Repo, o *lane.Options) (err error) {
	if o.Load, err = a.loader(repo.Dir()); err != nil {
		return err
	}
	*o, err = o.Resolve(ctx, repo)
	if errors.Is(err, config.ErrMissing) {
		return usagef("lanes are judged by the target's checks.yaml, and %s has none; commit one there, or use --config", o.Target)
	}
	return err
}

func (a *app) laneProgress(p lane.Progress, autoApprove bool) {
	if p.Event != nil {
		for _, note := range p.Event.Notes {
			fmt.Fprintln(a.Stderr, text.Inert(p.Lane+": note: "+note))
		}
	}
	var line string
	switch {
	case p.Err != nil:
		line = p.Lane + ": warning: " + secret.Mask(p.Err.Error())
	case p.Event == nil:
		line = p.Lane + ":   " + text.Head(p.Activity, 200)
	case p.Event.Kind == ladder.EventStarted:
		line = fmt.Sprintf("%s: %s (%s)", p.Lane, p.Status.State, p.Event.Action)
	case p.Event.Kind == ladder.EventNotified:
		line = p.Lane + ": card delivered"
	case p.Event.Kind == ladder.EventAssigned || p.Event.Kind == ladder.EventWaited:
		return
	case autoApprove && p.Event.Kind == ladder.EventVerified && !p.Event.Review:
		return // nobody has to approve it
	case p.Status.State.Waiting() || p.Status.State.Ended():
		line = laneNews(p.Status)
	case p.Event.Kind == ladder.EventFailed:
		line = p.Lane + ": " + p.Status.Reason.String()
	default:
		return
	}
	fmt.Fprintln(a.Stderr, text.Inert(strings.ReplaceAll(line, "\n", " ")))
}

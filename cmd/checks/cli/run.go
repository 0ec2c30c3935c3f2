package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/report"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func runCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Judge the change since the merge base, cheapest rung first",
		Example: `  checks run
  checks run --rungs 1 --format agent
  checks run --rungs 1,2,3,4 --scope all --guard --format github --output sarif=checks.sarif`,
		Args: cobra.NoArgs,
	}
	var o staircase.Options
	selectionFlags(cmd, &o)
	flags := cmd.Flags()
	flags.BoolVar(&o.Guard, "guard", false, "refuse suppressions and weakened tests, and judge by the base's checks.yaml")
	review := choiceFlag(cmd, "review", "", "what a guard's request for review counts as (default: exit 4)", "pass", "fail")
	flags.StringSliceVar(&o.Waive, "waive", nil, "accept the guard finding with this `FINGERPRINT`")
	flags.StringVar(&o.Approved, "approved", "", "waive the guards' findings while the change is exactly this `COMMIT`'s")
	flags.StringVar(&o.Task, "task", "", "tell guard.reviewer that the change is meant to do `TEXT`")
	flags.BoolVar(&o.Attribute, "attribute", false, "label each finding as new or pre-existing")
	flags.BoolVar(&o.Prove, "prove", false, "break the changed lines, and ask for review where no test notices")
	flags.BoolVar(&o.KeepGoing, "keep-going", false, "climb on after a rung fails")
	flags.BoolVar(&o.NoCache, "no-cache", false, "neither reuse nor store results")
	out := outputFlags(cmd, "text", "agent", "json", "github", "sarif", "gitlab")
	box := containerFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !o.Guard && !o.Prove && (review.value != "" || len(o.Waive) > 0) {
			return usagef("--review and --waive concern the guards; add --guard")
		}
		if !o.Guard && o.Approved+o.Task != "" {
			return usagef("--approved and --task concern the guards; add --guard")
		}
		o.Review = map[string]staircase.Verdict{"pass": staircase.Passed, "fail": staircase.Failed}[review.value]
		if err := out.check(a); err != nil {
			return err
		}
		if err := box.attach(a); err != nil {
			return err
		}
		ctx := cmd.Context()
		return a.inWorkspace(ctx, func(ws *workspace.Git) error { return runClimb(ctx, a, ws, o, out, box) })
	}
	return cmd
}

func runClimb(
	ctx context.Context, a *app, ws *workspace.Git, o staircase.Options, out *outputs, box *containerChoice,
) error {
	stairs, err := loadChecks(ctx, a, ws, &o)
	if err != nil {
		return err
	}
	if o.Image, err = box.prepare(ctx, a, stairs.Image); err != nil {
		return err
	}
	progress := a.newProgress()
	o.Progress = progress.climb
	result, err := stairs.Climb(ctx, ws, o)
	progress.close()
	if isUsage(err) {
		return err
	}
	// After any other error the report says why, and is not a pass.
	a.exit = map[staircase.Verdict]int{
		staircase.Passed: exitOK, staircase.Failed: exitFailed,
		staircase.Unverified: exitUnverified, staircase.Review: exitPerson,
	}[result.Verdict]
	return out.writeReport(a, &result)
}

// loadChecks returns the working tree's checks. If the change is to be guarded, it
// returns the base's, and pins that base in o.
func loadChecks(ctx context.Context, a *app, ws *workspace.Git, o *staircase.Options) (*staircase.Staircase, error) {
	if o.Guard && a.configPath == "" {
		pinned, err := loop.Pin(ctx, ws, config.Loader(a.Config), o.Base, "")
		o.Since = pinned.Base
		return pinned.Staircase, err
	}
	cfg, err := a.configIn(ws.Dir())
	if err != nil {
		return nil, err
	}
	return cfg.Staircase, nil
}

func planCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "plan", Short: "Say what run would do and why, running nothing", Args: cobra.NoArgs}
	var o staircase.Options
	selectionFlags(cmd, &o)
	cmd.Flags().BoolVar(&o.Guard, "guard", false, "plan by the base's checks.yaml")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.inReadOnlyWorkspace(cmd.Context(), func(ws *workspace.Git) error {
			stairs, err := loadChecks(cmd.Context(), a, ws, &o)
			if err != nil {
				return err
			}
			plan, err := stairs.Preview(cmd.Context(), ws, o)
			switch {
			case err != nil:
				return err
			case format.value == "json":
				return a.printJSON(plan)
			}
			return report.Plan(a.Stdout, &plan, styleOf(a.Stdout))
		})
	}
	return cmd
}

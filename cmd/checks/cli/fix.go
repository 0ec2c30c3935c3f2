package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func fixCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "fix", Short: "Run the checks' fix commands on the changed files", Args: cobra.NoArgs}
	var o staircase.Options
	cmd.Flags().StringVar(&o.Base, "base", "", "measure the change from the merge base with `REF`")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.inWorkspace(cmd.Context(), func(ws *workspace.Git) error {
			cfg, err := a.configIn(ws.Dir())
			if err != nil {
				return err
			}
			fixed, err := cfg.Staircase.Fix(cmd.Context(), ws, o)
			if err != nil {
				return err
			}
			if len(fixed.Failures) > 0 {
				a.exit = exitFailed
			}
			if format.value == "json" {
				return a.printJSON(fixed)
			}
			for _, failure := range fixed.Failures {
				fmt.Fprintln(a.Stdout, text.Inert("could not fix "+failure))
			}
			for _, file := range fixed.Files {
				fmt.Fprintln(a.Stdout, text.Inert("fixed "+text.Line(file)))
			}
			if len(fixed.Files) == 0 {
				fmt.Fprintln(a.Stdout, "no file was changed")
			} else {
				fmt.Fprintf(a.Stdout, "to get one back: git restore --source=%.12s -- PATH\n", fixed.Before)
			}
			return nil
		})
	}
	return cmd
}

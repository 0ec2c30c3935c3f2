package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/staircase/doctor"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func doctorCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find what would keep the checks from working, running none of them",
		Long: `Doctor looks for missing tools, a missing base, the wrong image, patterns that
match nothing, and commands that hang or rewrite files. It exits 1 if it finds an
error, and 0 if it finds warnings at most.`,
		Args: cobra.NoArgs,
	}
	var o doctor.Options
	cmd.Flags().StringVar(&o.Base, "base", "", "look for the merge base with `REF`")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.inReadOnlyWorkspace(cmd.Context(), func(ws *workspace.Git) error {
			cfg, err := a.configIn(ws.Dir())
			if err != nil {
				return err
			}
			o.File = cfg.Rules().File
			result, err := doctor.Examine(cmd.Context(), cfg.Staircase, ws, o)
			if err != nil {
				return err
			}
			if !result.Healthy() {
				a.exit = exitFailed
			}
			if format.value == "json" {
				return a.printJSON(result)
			}
			_, err = fmt.Fprint(a.Stdout, result)
			return err
		})
	}
	return cmd
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/loop/mcp"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the checks to an agent over the Model Context Protocol",
		Long: `Mcp serves the tools verify, explain and plan on stdin and stdout, and for an
orchestrating agent list_escalations, steer and redispatch.`,
		Example: "  claude mcp add checks -- checks mcp",
		Args:    cobra.NoArgs,
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		return a.inWorkspace(ctx, func(ws *workspace.Git) error {
			load, err := a.loader(ws)
			if err != nil {
				return err
			}
			server := mcp.Server{Loop: &loop.Loop{Workspace: ws, Load: load}, Version: a.version()}
			if err := server.Serve(ctx, a.Stdin, a.Stdout); ctx.Err() == nil {
				return err
			}
			return nil // a signal is how a host ends its servers
		})
	}
	return cmd
}

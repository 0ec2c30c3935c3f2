package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/loop/mcp"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func mcpCommand(a *app) *cobra.Command {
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
			load, err := a.loader(ws.Dir())
			if err != nil {
				return err
			}
			local, err := lane.Open(ctx, ws.Dir())
			if err != nil {
				return err
			}
			fleet, err := a.engine(ctx, local)
			if err != nil {
				return err
			}
			server := mcp.Server{Loop: &loop.Loop{Workspace: ws, Load: load}, Lanes: orchestrated{fleet}, Version: a.version()}
			if err := server.Serve(ctx, a.Stdin, a.Stdout); ctx.Err() == nil {
				return err
			}
			return nil // a signal is how a host ends its servers
		})
	}
	return cmd
}

// orchestrated shows a fleet as [mcp.Lanes].
type orchestrated struct{ fleet Fleet }

func (o orchestrated) Escalations(ctx context.Context) (cards []any, err error) {
	statuses, err := o.fleet.Status(ctx)
	for _, status := range statuses {
		if status.State != ladder.AwaitingOrchestrator {
			continue
		}
		card, err := o.fleet.Card(ctx, status.Name)
		if err != nil {
			return nil, err
		}
		// The output holds the findings already, and the commands are a person's.
		card.Findings, card.Commands = card.Findings[:0], card.Commands[:0]
		cards = append(cards, card)
	}
	return cards, err
}

func (o orchestrated) Answer(ctx context.Context, name, action, message string) (any, error) {
	if err := o.fleet.Answer(ctx, name, lane.Answer{Action: ladder.Action(action), Message: message}); err != nil {
		return nil, err
	}
	card, err := o.fleet.Card(ctx, name)
	return card.Status, err
}

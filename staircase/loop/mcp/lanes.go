package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Lanes is what an orchestrating agent may do with lanes. Its results are
// shown to the agent as JSON.
type Lanes interface {
	// Escalations describes each lane that waits for an orchestrator.
	Escalations(ctx context.Context) ([]any, error)

	// Answer decides about such a lane, within an orchestrator's budgets, and
	// returns the lane's new status. The action is "steer" or "redispatch".
	Answer(ctx context.Context, lane, action, message string) (any, error)
}

// mostEscalations bounds a result, since each carries a whole payload.
const mostEscalations = 4

type escalations struct {
	Escalations []any `json:"escalations" jsonschema:"the first few; answer them, then ask again"`
	Total       int   `json:"total"`
}

type decision struct {
	Lane    string `json:"lane" jsonschema:"the lane's name"`
	Message string `json:"message,omitempty" jsonschema:"what the worker should know or do differently"`
}

func addLanes(life context.Context, server *sdk.Server, lanes Lanes) {
	add(life, server, &sdk.Tool{
		Name: "list_escalations", Annotations: hints(true),
		Description: "List the lanes that could not land and wait for your decision: what was tried, what remains, and your options.",
	}, func(ctx context.Context, _ *sdk.CallToolRequest, _ struct{}) (escalations, error) {
		all, err := lanes.Escalations(ctx)
		return escalations{append([]any{}, all[:min(len(all), mostEscalations)]...), len(all)}, err
	})
	for action, does := range map[string]string{
		"steer":      "Give an escalated lane's worker one more turn, in its session, with your message.",
		"redispatch": "Start an escalated lane again with a fresh worker. Its old work is kept under a ref.",
	} {
		add(life, server, &sdk.Tool{
			Name: action, Annotations: hints(false),
			Description: does + " If this is not among the lane's options, the lane goes to a person.",
		}, func(ctx context.Context, _ *sdk.CallToolRequest, in decision) (any, error) {
			return lanes.Answer(ctx, in.Lane, action, in.Message)
		})
	}
}

package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/staircase/agent"
	"github.com/stairwell/stairwell/staircase/loop"
)

// agentFlags are the flags that choose an agent.
type agentFlags struct{ name string }

func (f *agentFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "agent", "", "the agent: a shell `COMMAND`")
}

func (f *agentFlags) agent() (a loop.Agent, closeAgent func(), err error) {
	if f.name == "" {
		return nil, nil, errors.New("name an agent with --agent")
	}
	return agent.Command{Run: f.name}, func() {}, nil
}

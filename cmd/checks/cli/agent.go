package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/staircase/agent"
	"github.com/stairwell/stairwell/staircase/agent/acp"
	"github.com/stairwell/stairwell/staircase/loop"
)

// agentFlags are the flags that choose an agent.
type agentFlags struct {
	name        string // --agent; empty if it was not given
	args, allow []string
	silence     time.Duration
}

func (f *agentFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.name, "agent", "", "the `AGENT`: claude, codex, gemini, acp:COMMAND, or a shell command that reads its prompt on stdin")
	flags.StringArrayVar(&f.args, "agent-arg", nil, "pass `ARG` to claude, codex or gemini; may be repeated")
	flags.StringSliceVar(&f.allow, "agent-allow", nil, "`KINDS` of tool call to grant an ACP agent, such as execute,fetch")
	flags.DurationVar(&f.silence, "agent-silence", 0, "give up on an agent that writes nothing for `DURATION` (default 15m; no limit for a shell command)")
}

// agent returns the chosen agent, and what ends any process that it keeps.
func (f *agentFlags) agent() (_ loop.Agent, closeAgent func(), _ error) {
	settings := agent.Headless{Args: f.args, Silence: f.silence}
	named := map[string]loop.Agent{"claude": agent.Claude(settings), "codex": agent.Codex(settings), "gemini": agent.Gemini(settings)}[f.name]
	command, isACP := strings.CutPrefix(f.name, "acp:")
	switch {
	case strings.TrimSpace(command) == "":
		return nil, nil, errors.New("--agent must be claude, codex, gemini, acp:COMMAND or a shell command")
	case named == nil && len(f.args) > 0:
		return nil, nil, errors.New("--agent-arg is for claude, codex and gemini; write a command's arguments in --agent")
	case !isACP && len(f.allow) > 0:
		return nil, nil, errors.New("--agent-allow is for acp:COMMAND; give other agents their own flags with --agent-arg")
	case named != nil:
		return named, func() {}, nil
	case !isACP:
		return agent.Command{Run: command, Silence: f.silence}, func() {}, nil
	}
	for _, kind := range f.allow {
		if !slices.Contains(acp.Kinds(), kind) {
			return nil, nil, fmt.Errorf("--agent-allow %s: the kinds are %s", kind, strings.Join(acp.Kinds(), ", "))
		}
	}
	a := &acp.Agent{Run: command, Allow: f.allow, Silence: f.silence}
	return a, a.Close, nil
}

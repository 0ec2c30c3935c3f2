// Package child holds what every adapter needs to run an agent's process.
package child

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"sync"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/staircase/loop"
)

const (
	// MaxReply is how much of the end of a reply is kept. The end is where an
	// agent gives up.
	MaxReply = proc.MaxTail

	// maxCause is how much of an agent's output an error quotes.
	maxCause = 2000

	// MaxEvent is the longest line of an event stream that is read. Longer
	// ones carry whole files, and never the end of a turn.
	MaxEvent = 32 << 20

	maxActivity = 200
)

// Command prepares an agent's process for a turn. CHECKS_TURN also tells our
// own hook that a loop already judges this agent.
func Command(ctx context.Context, t loop.Turn, env []string, name string, args ...string) *exec.Cmd {
	cmd := proc.Command(ctx, name, args...)
	cmd.Dir = t.Dir
	cmd.Env = append(cmd.Env, env...)
	cmd.Env = append(cmd.Env, "CHECKS_ATTEMPT="+strconv.Itoa(t.Attempt), "CHECKS_TURN="+string(t.Kind))
	// On GitHub, Gemini CLI hides variables from its hooks unless they have this prefix.
	cmd.Env = append(cmd.Env, "GEMINI_CLI_CHECKS_TURN="+string(t.Kind))
	return cmd
}

// Prompt returns what an agent with sessions is told: a warm session holds
// the task already.
func Prompt(t loop.Turn) string {
	if t.Session != "" && t.Feedback != "" {
		return t.Feedback
	}
	return t.Prompt()
}

// TurnCost returns a turn's share of its session's running total. A total
// below what was spent before has started again from nothing.
func TurnCost(t loop.Turn, total float64) float64 {
	const rounding = 1e-9 // the earlier sum was added up from differences
	if t.Session == "" || total < t.SessionCostUSD-rounding {
		return total
	}
	return max(total-t.SessionCostUSD, 0)
}

// Quote returns an agent's own account of its trouble, fit to put in an error.
func Quote(s string) string { return text.Head(text.Plain(s), maxCause) }

// Explain adds the end of each of a process's outputs to its error.
func Explain(err error, outputs ...*proc.Tail) error {
	for _, output := range outputs {
		if cause := text.Tail(output.Bytes(), maxCause); cause != "" {
			err = fmt.Errorf("%w: %s", err, cause)
		}
	}
	return err
}

// Activity passes lines to a turn's callback, one call at a time.
type Activity struct {
	mu     sync.Mutex
	report func(string)
}

// NewActivity returns the Activity of a turn.
func NewActivity(t loop.Turn) *Activity { return &Activity{report: t.Activity} }

// Say reports s as one short line of plain text.
func (a *Activity) Say(s string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.report == nil {
		return
	}
	if line := text.Line(text.Head(s, 8*maxActivity)); line != "" {
		a.report(text.Head(line, maxActivity))
	}
}

// Close drops whatever is said from now on.
func (a *Activity) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.report = nil
}

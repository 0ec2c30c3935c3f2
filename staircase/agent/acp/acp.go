package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stairwell/stairwell/staircase/agent/internal/child"
	"github.com/stairwell/stairwell/staircase/loop"
)

// An Agent is a [loop.Agent]. It may take turns in several sessions at once.
// It must be closed, and must not be copied after its first turn.
type Agent struct {
	Run string   // a line for sh that starts the agent
	Env []string // KEY=value entries added to this process's environment

	// Allow names [Kinds] of tool call that are granted wherever they act.
	Allow []string

	// Silence ends a turn in which the agent reports nothing for so long. The
	// default is 15 minutes, and a negative value means no limit.
	Silence time.Duration

	mu   sync.Mutex
	idle []*process // oldest first
}

// Kinds returns the protocol's kinds of tool call.
func Kinds() []string {
	return []string{"read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"}
}

// maxIdle bounds the processes that wait for a turn which may never come.
const maxIdle = 8

// Turn sends one prompt and waits for its answer.
func (a *Agent) Turn(ctx context.Context, t loop.Turn) (loop.Reply, error) {
	if strings.TrimSpace(a.Run) == "" {
		return loop.Reply{}, errors.New("acp: the agent's command is empty")
	}
	var err error
	if t.Dir, err = filepath.Abs(t.Dir); err != nil { // the protocol takes no relative path
		return loop.Reply{}, fmt.Errorf("acp: %w", err)
	}
	ctx, watchdog, cancel := child.Watch(ctx, cmp.Or(a.Silence, child.DefaultSilence))
	defer cancel(nil)
	p := a.take(t)
	if p == nil {
		if p, err = start(ctx, a, t); err != nil {
			return loop.Reply{}, fmt.Errorf("acp: %w", err)
		}
	}
	reply, err := p.turn(ctx, t, watchdog)
	if err != nil {
		return reply, fmt.Errorf("acp: %w", err)
	}
	a.keep(maxIdle, p)
	return reply, nil
}

// take returns the live process that holds a turn's session, or nil.
func (a *Agent) take(t loop.Turn) *process {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.idle = slices.DeleteFunc(a.idle, (*process).exited)
	i := slices.IndexFunc(a.idle, func(p *process) bool { return string(p.session) == t.Session && p.dir == t.Dir })
	if i < 0 {
		return nil
	}
	p := a.idle[i]
	a.idle = slices.Delete(a.idle, i, i+1)
	return p
}

// Close ends the processes that wait between turns. A later turn starts anew.
func (a *Agent) Close() { a.keep(0) }

// keep adds processes to those that wait, and ends the oldest beyond a limit.
func (a *Agent) keep(limit int, more ...*process) {
	a.mu.Lock()
	a.idle = append(a.idle, more...)
	n := max(len(a.idle)-limit, 0)
	ending := slices.Clone(a.idle[:n])
	a.idle = slices.Delete(a.idle, 0, n)
	a.mu.Unlock()
	for _, p := range ending {
		p.close()
	}
}

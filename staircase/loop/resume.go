package loop

import (
	"fmt"
	"path/filepath"
	"time"
)

// Resume readies a stored state for its next turn in this loop's workspace. That
// may be another directory than the task began in, if it holds the agent's work
// and the repository's objects: a moved or copied checkout, or another worktree.
func (l *Loop) Resume(s State) (State, error) {
	if s.Next == nil {
		return s, nil
	}
	if dir := filepath.Join(l.Workspace.Dir(), s.Next.Project); s.Next.Dir != dir {
		if _, err := l.Workspace.Tree(s.Start).Paths(); err != nil {
			return s, fmt.Errorf("the task began in %s, and %s lacks its start tree: %w", s.Next.Dir, dir, err)
		}
		next := *s.Next
		next.Dir, s.Next = dir, &next
	}
	return clock(l.Now).settle(s), nil
}

// A clock charges time to a task's budget. The nil clock is the system's.
type clock func() time.Time

func (c clock) now() time.Time {
	if c != nil {
		return c()
	}
	return time.Now()
}

// elapsed is the time that the task's budget has been charged.
func (c clock) elapsed(s State) time.Duration {
	if s.Started.IsZero() {
		return 0
	} else if s.Task.Interactive {
		return c.now().Sub(s.Started) // the agent works between one hook's process and the next
	}
	spent := s.Spent
	if n := len(s.Facts); n > 0 {
		spent = max(spent, s.Facts[n-1].Elapsed) // a state need not have Spent
	}
	if !s.settled.IsZero() {
		return spent + c.now().Sub(s.settled)
	} else if !s.loaded.IsZero() {
		return spent + time.Since(s.loaded)
	}
	return spent
}

// settle books the time so far, which is all that a stored state keeps.
func (c clock) settle(s State) State {
	if !s.Task.Interactive {
		s.Spent, s.settled = c.elapsed(s), c.now()
	}
	return s
}

package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/loop/internal/session"
)

// A Handler answers one host's hook events.
type Handler struct {
	Host Host

	// Open returns a loop for the working tree that holds dir. If the loop's
	// workspace is an [io.Closer], it is closed after the event.
	Open func(ctx context.Context, dir string) (*loop.Loop, error)

	// Project is where the host was started, if that is known: see
	// [Host.Project]. An event names the directory that the agent's shell is in,
	// and the project stands in for one that is gone or has no rules.
	Project string

	// Timeout is how long the host waits for the hook. The default is the
	// host's own default. The answer comes somewhat sooner.
	Timeout time.Duration

	// Ahead, if set, is called when the agent is about to work on a task. It may
	// arrange for [loop.Loop.Ahead] to run until the session's next event.
	Ahead func(staircase.Workspace, loop.State)
}

// Handle reads one event and answers it. It cannot fail: any trouble, be it a
// panic or a check that outlasts the host's patience, is an [Unverified] answer.
// Work that ignores its context may then still be running.
func (h Handler) Handle(ctx context.Context, input io.Reader) Answer {
	if session.Driven() {
		return Answer{} // or the agent would spend a second budget within each attempt
	}
	timeout := cmp.Or(h.Timeout, h.Host.dialect().timeout)
	margin := min(timeout/4, 10*proc.Grace)
	late := fmt.Errorf("the checks did not finish within the hook's timeout of %s; install the hook with a longer --timeout", timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout-margin, late)
	defer cancel()

	done := make(chan Answer, 1)
	go func() {
		var answer Answer
		var err error
		if panicked := panics.Try(func() { answer, err = h.handle(ctx, input) }); panicked != nil {
			err = panicked.AsError()
		}
		if err != nil {
			answer = Unverified(err)
		}
		done <- answer
	}()
	select {
	case answer := <-done:
		return answer
	case <-ctx.Done():
	}
	select {
	case answer := <-done:
		return answer
	case <-time.After(min(margin/2, 3*proc.Grace)): // long enough for the checks' processes to end
		return Unverified(context.Cause(ctx))
	}
}

func (h Handler) handle(ctx context.Context, input io.Reader) (Answer, error) {
	if err := h.Host.Validate(); err != nil {
		return Answer{}, err
	}
	e, err := readEvent(input)
	if err != nil {
		return Answer{}, err
	}
	switch d := h.Host.dialect(); {
	case e.CursorVersion != "" && h.Host != Cursor:
		return Answer{}, nil // Cursor runs Claude Code's hooks beside its own
	case !slices.Contains(d.events(), e.Name):
		return Answer{}, fmt.Errorf("the %s hook answers %s and %s, not the event %q", h.Host, d.prompt, d.end, e.Name)
	case e.Session == "":
		return Answer{}, errors.New("the event names no session")
	case e.Subagent != "":
		return Answer{}, nil // its edits are judged when the main agent stops
	}

	l, err := h.locate(ctx, e)
	if err != nil {
		return Answer{}, err
	}
	defer closeWorkspace(l)
	s, err := session.Open(ctx, l.Workspace, string(h.Host), e.Session)
	if err != nil {
		return Answer{}, err
	}
	defer s.Unlock()
	c := &chat{loop: h.Host.limit(*l), file: s, event: e}
	c.Record, c.lost = s.Load()
	if e.Name == h.Host.dialect().reply {
		return Answer{}, c.replied()
	}
	leftBehind, err := h.followWorktree(ctx, c)
	if err != nil {
		return Answer{}, err
	}
	respond := c.stopped
	if e.Name == h.Host.dialect().prompt {
		respond = c.prompted
	}
	answer, err := respond(ctx)
	if err == nil && c.Open && h.Ahead != nil {
		h.Ahead(l.Workspace, c.Task)
	}
	answer.Notice = joinLines(answer.Notice, leftBehind)
	return answer, err
}

// limit keeps a loop within what the host allows. A host that ended the turn by
// its own count would leave the last repair unjudged, and the person untold.
func (h Host) limit(l loop.Loop) loop.Loop {
	load, most := l.Load, h.mostBlocks()
	l.MaxFeedback = min(cmp.Or(l.MaxFeedback, maxText), maxText-len(caveat))
	l.Load = func(tree diff.Tree) (loop.Rules, error) {
		rules, err := load(tree)
		if attempts := rules.Stop.WithDefaults().Attempts; most > 0 && (attempts < 0 || attempts > most) {
			rules.Stop.Attempts = most
		}
		return rules, err
	}
	return l
}

// locate opens the working tree that an event is about.
func (h Handler) locate(ctx context.Context, e *event) (*loop.Loop, error) {
	l, err := h.Open(ctx, e.dir())
	isProject := func() bool {
		return l.Workspace.Dir() == h.Project ||
			session.Exists(l.Workspace, string(h.Host), e.Session) || hasRules(ctx, l)
	}
	if h.Project == "" || err == nil && isProject() {
		return l, err
	}
	project, failed := h.Open(ctx, h.Project)
	if failed != nil {
		return l, err
	}
	if err == nil {
		closeWorkspace(l)
	}
	return project, nil
}

func hasRules(ctx context.Context, l *loop.Loop) bool {
	tree, err := l.Workspace.Snapshot(ctx)
	if err == nil {
		_, err = l.Load(l.Workspace.Tree(tree))
	}
	return !errors.Is(err, fs.ErrNotExist)
}

func closeWorkspace(l *loop.Loop) {
	if closer, ok := l.Workspace.(io.Closer); ok {
		_ = closer.Close() // the answer stands either way
	}
}

package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/event"
)

// How long a probe or a notification may take. Neither has a deadline in the
// ladder, and both are tried again.
const (
	probeLimit  = 5 * time.Minute
	notifyLimit = time.Minute
)

// An Engine holds the rules that every driver of many lanes follows, wherever it
// keeps their histories: [Fleet.Run] and package temporal only schedule its
// methods and record what they return. They may be called concurrently.
type Engine struct {
	Options // resolved

	// Steps share one breaker for each kind of trouble that is not the worker's.
	// The driver sets their Remote, Record and Lanes.
	Steps Steps

	// Do is [Steps.Do], unless a test scripts the steps.
	Do func(*Steps, context.Context, Request) (ladder.Event, error)

	progress sync.Mutex
}

// NewEngine resolves the options, and checks that the lander knows the target.
func NewEngine(ctx context.Context, r *Repo, o Options) (*Engine, error) {
	o, err := o.Resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	e := &Engine{Options: o, Steps: o.steps(r), Do: (*Steps).Do}
	e.Steps.Activity = func(lane, line string) { e.tell(Progress{Lane: lane, Activity: line}) }
	_, err = e.Steps.lander().Tip(ctx, r, o.Target)
	return e, err
}

func (e *Engine) tell(p Progress) {
	if e.Progress != nil {
		e.progress.Lock()
		defer e.progress.Unlock()
		e.Progress(p)
	}
}

// Warn reports trouble that does not stop a lane, if there is any.
func (e *Engine) Warn(ctx context.Context, name string, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, ladder.ErrStale) {
		e.tell(Progress{Lane: name, Err: err})
	}
}

// Announce tells Progress, and the context's listeners, of a lane's last event.
func (e *Engine) Announce(ctx context.Context, l Lane) {
	last := &l.History[len(l.History)-1]
	d := l.Decide(last.At)
	news := event.Event{
		Kind: event.LaneChanged, Lane: l.Name, Detail: string(last.Kind), Action: string(last.Action),
		Status: string(d.State), Reason: string(d.Reason.Cause), Session: last.Session, CostUSD: last.CostUSD,
	}
	before := l
	if before.History = l.History[:len(l.History)-1]; before.recorded().Started && !d.Started {
		step := before.lastOf(ladder.EventStarted)
		news.Action, news.Seconds = string(step.Action), last.At.Sub(step.At).Seconds()
	}
	event.Emit(ctx, news)
	e.tell(Progress{Lane: l.Name, Event: last, Status: l.Status(time.Now())})
}

// try turns a plug-in's panic into an error of its lane.
func (e *Engine) try(ctx context.Context, steps Steps, l Lane) (result ladder.Event, err error) {
	if panicked := panics.Try(func() { result, err = e.Do(&steps, ctx, l.Request(l.recorded())) }); panicked != nil {
		err = panicked.AsError()
	}
	return result, err
}

// Perform does the step that a lane has started, with its checks in the given
// slots. There is an error only if ctx ended a step that may be done again.
func (e *Engine) Perform(ctx context.Context, l Lane, own Own, slots staircase.Slots) (ladder.Event, error) {
	steps, at := e.Steps, l.recorded()
	steps.Slots, steps.own = slots, own
	result, err := e.try(ctx, steps, l)
	if err != nil && ctx.Err() != nil {
		if err = context.Cause(ctx); !at.Action.RunsWorker() {
			return ladder.Event{}, err
		}
	}
	if err != nil {
		result = l.Request(at).Failure(err)
	}
	if own.Note != "" && (result.Cause == ladder.CauseChecks || result.Cause == ladder.CauseConflict) {
		result.Text += "; " + own.Note
	}
	return result, nil
}

// Probe looks at what a lane waits for, or squares a cancelled one with its
// lander. An event with no Kind means that nothing has changed.
func (e *Engine) Probe(ctx context.Context, l Lane) (ladder.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	if l.Recalled() {
		return e.Steps.withoutRetries().recall(ctx, l.Request(l.recorded()))
	} else if l.recorded().State.Ended() {
		return ladder.Event{}, nil
	}
	return e.try(ctx, e.Steps, l)
}

// SendCard gives Notify the card of a lane's wait, unless another lane's has told of the same trouble.
func (e *Engine) SendCard(ctx context.Context, l Lane, c Card) (ladder.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, notifyLimit)
	defer cancel()
	var err error
	incident, notify := e.Steps.Repo.incident(c.Reason.Cause), func() error { return e.Notify(ctx, c) }
	switch failedOn := l.lastOf(ladder.EventFailed).Base; {
	case c.Reason.Cause.FleetWide():
		err = incident.once(ctx, "", notify)
	case c.Reason.Cause == ladder.CauseRedTarget && failedOn != "":
		err = incident.once(ctx, failedOn, notify)
	default:
		err = notify()
	}
	if err != nil {
		return ladder.Event{}, fmt.Errorf("the card was not delivered, and will be sent again: %w", err)
	}
	return ladder.Event{Kind: ladder.EventNotified, At: time.Now().UTC(), Of: l.recorded().Seq}, nil
}

// Rescue sets aside what a turn left in a lane's worktree when its machine died.
// It leaves the shared branch alone, as the lane may have gone on elsewhere.
func (e *Engine) Rescue(ctx context.Context, name string) error {
	local := Steps{Repo: e.Steps.Repo}
	left, err := local.Interrupted(ctx, Request{Lane: name, Action: ladder.Dispatch, Fresh: true, Task: "Keep an interrupted turn"})
	if err != nil || left.Commit == "" {
		return err
	}
	b := e.Steps.branch(Request{Lane: name, Target: e.Target})
	if err = b.keep(ctx, cmp.Or(left.Kept, left.Commit)); err == nil {
		e.Steps.Activity(name, "the edits of an interrupted turn are kept at "+b.kept)
	}
	return err
}

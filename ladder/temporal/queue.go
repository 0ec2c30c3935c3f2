package temporal

import (
	"context"
	"errors"
	"slices"
	"sync"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/ladder/train"
)

const (
	maxRiders = 64  // at once, as each is queried again and again
	maxTrip   = 500 // in one activity, so that the target's workflow can continue as new
)

// A targetQueue is the lanes that hold tickets for a target, as its train sees them.
type targetQueue struct {
	machine *machine
	target  string

	mu      sync.Mutex
	tickets map[string]ticket // by lane, of all that this trip has taken on
	lanes   map[string]lane.Lane

	shown map[string]train.Place
}

func (m *machine) conduct(ctx context.Context, target string) error {
	ctx, done := m.alive(ctx)
	defer done()
	q := &targetQueue{machine: m, target: target, tickets: map[string]ticket{}, lanes: map[string]lane.Lane{}}
	err := m.Conduct(ctx, target, q)
	if ctx.Err() != nil {
		return errStopped()
	}
	m.warn("", err)
	return err
}

func (q *targetQueue) list(ctx context.Context) (queue []ticket, err error) {
	value, err := q.machine.fleet.Client.QueryWorkflow(ctx, q.machine.fleet.name().targetID(q.target), "", queueQuery)
	if err == nil {
		err = value.Get(&queue)
	}
	return queue, err
}

func (q *targetQueue) Ready(ctx context.Context) (ready []lane.Lane, err error) {
	if err := sleep(ctx, idlePoll); err != nil {
		return nil, err
	}
	queue, err := q.list(ctx)
	if err != nil {
		return nil, err
	}
	// A ticket that is not a rider's is served once the train has emptied.
	closing := slices.ContainsFunc(queue, func(t ticket) bool { return t.Rider == "" })
	for i, t := range queue {
		if !q.admit(t, i < maxRiders && (!closing || i < 2)) {
			continue
		}
		l, err := q.machine.fleet.Lane(ctx, t.Rider)
		if errors.Is(err, lane.ErrNotFound) {
			err = q.dismiss(ctx, t)
		} else if err == nil && recorded(l).Lands() {
			ready = append(ready, q.remember(l))
		}
		if err != nil {
			return nil, err
		}
	}
	return ready, nil
}

// admit reports whether a ticket is on this trip, and takes it on if there is room.
func (q *targetQueue) admit(t ticket, room bool) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, known := q.tickets[t.Rider]; t.Rider != "" && (known || room && len(q.tickets) < maxTrip) {
		q.tickets[t.Rider] = t
	}
	return q.tickets[t.Rider] == t
}

func (q *targetQueue) remember(l lane.Lane) lane.Lane {
	q.mu.Lock()
	defer q.mu.Unlock()
	// A lane that was pruned and added again has a shorter history, and a later start.
	if old := q.lanes[l.Name].History; len(l.History) > len(old) || len(l.History) > 0 && l.History[0].At.After(old[0].At) {
		q.lanes[l.Name] = l
	}
	return l
}

func (q *targetQueue) lookup(name string) (lane.Lane, ticket) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.lanes[name], q.tickets[name]
}

func (q *targetQueue) dismiss(ctx context.Context, t ticket) error {
	return q.machine.fleet.Client.SignalWorkflow(ctx, q.machine.fleet.name().targetID(q.target), "", releaseSignal, t)
}

// checkOpen gives back the ticket of a lane whose workflow has ended, and then returns [ladder.ErrStale].
func (q *targetQueue) checkOpen(ctx context.Context, t ticket) error {
	d, err := q.machine.fleet.Client.DescribeWorkflow(ctx, t.Lane, "")
	if err != nil || d.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return err
	}
	if err := q.dismiss(ctx, t); err != nil {
		return err
	}
	return ladder.ErrStale
}

func (q *targetQueue) Hold(name string) (func(), error) {
	return state.TryLock(q.machine.lockPath(name))
}

func (q *targetQueue) Record(ctx context.Context, name string, e ladder.Event) (lane.Lane, error) {
	l, t := q.lookup(name)
	var events []ladder.Event
	err := q.machine.fleet.update(ctx, name, client.UpdateWorkflowOptions{
		UpdateName: rideUpdate, Args: []any{ride{Event: e, Machine: q.machine.id, Known: len(l.History)}},
	}, &events)
	if err != nil {
		_ = q.checkOpen(ctx, t) // err says more
		return l, err
	}
	l.History = slices.Concat(l.History, events)
	q.machine.Announce(q.machine.life, l)
	return q.remember(l), nil
}

// Take grants the lane the target, and any machine takes its steps.
func (q *targetQueue) Take(ctx context.Context, name string, own lane.Own) (lane.Lane, error) {
	before, t := q.lookup(name)
	if err := q.checkOpen(ctx, t); err != nil {
		return before, err
	}
	if err := q.machine.fleet.Client.SignalWorkflow(ctx, t.Lane, "", grantSignal, grant{ticket: t, Own: &own}); err != nil {
		return before, err
	}
	for {
		if err := sleep(ctx, idlePoll); err != nil {
			return before, err
		}
		queue, err := q.list(ctx)
		if err != nil {
			return before, err
		}
		open := q.checkOpen(ctx, t)
		l, err := q.machine.fleet.Lane(ctx, name)
		at := recorded(l)
		stepped := !own.Lands && at.Seq != recorded(before).Seq && !at.Started
		if err != nil || stepped || !at.Lands() || !slices.Contains(queue, t) {
			return q.remember(l), err
		} else if open != nil {
			return l, open
		}
	}
}

// Clean leaves it to the lane's workflow.
func (*targetQueue) Clean(context.Context, lane.Lane) {}

// Show tells each lane its place, for its status.
func (q *targetQueue) Show(ctx context.Context, places map[string]train.Place) {
	for name, place := range places {
		if _, t := q.lookup(name); place != q.shown[name] {
			_ = q.machine.fleet.Client.SignalWorkflow(ctx, t.Lane, "", placeSignal, place) // it may have just landed
		}
	}
	q.shown = places
}

// heldBack says which lane a new one still waits for, if any. One that the
// server no longer has, landed long ago.
func (m *machine) heldBack(ctx context.Context, name string) (string, error) {
	l, err := m.fleet.Lane(ctx, name)
	return l.HeldBack(lane.Running, func(name string) bool {
		earlier, err := m.fleet.Lane(ctx, name)
		return errors.Is(err, lane.ErrNotFound) || err == nil && recorded(earlier).State == ladder.Landed
	}), err
}

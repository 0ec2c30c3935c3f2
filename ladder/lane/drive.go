package lane

import (
	"context"
	"errors"
	"maps"
	"os"
	"reflect"
	"time"

	"github.com/stairwell/stairwell/internal/slots"
	"github.com/stairwell/stairwell/ladder"
)

// The methods in this file are a driver's tasks. Each holds its lane's lock,
// and reads the lane again, as another driver may have been there first.

func (d *driver) record(ctx context.Context, name string, e ladder.Event) (Lane, error) {
	ctx, cancel := finishing(ctx)
	defer cancel()
	l, err := d.fleet.record(ctx, name, e)
	if err == nil {
		d.Announce(ctx, l)
	}
	return l, err
}

// assign makes sure that the lane's history names this driver's target and ladder.
func (d *driver) assign(ctx context.Context, l Lane) (Lane, error) {
	if !d.mine(l) {
		return l, ladder.ErrStale
	}
	if l.lastOf(ladder.EventAssigned, ladder.EventReset).Branch == d.Target && sameLadder(l.Ladder(), *d.Ladder) {
		return l, nil
	}
	e := ladder.Event{Kind: ladder.EventAssigned, Branch: d.Target}
	if !sameLadder(*d.Ladder, ladder.Default()) {
		e.Ladder = d.Ladder
	}
	return d.record(ctx, l.Name, e)
}

func sameLadder(a, b ladder.Ladder) bool {
	return maps.Equal(a.Deadlines, b.Deadlines) && reflect.DeepEqual(a.Layers, b.Layers) && a.Limits == b.Limits
}

func (d *driver) work(ctx context.Context, name string) error {
	l, err := d.fleet.Lane(ctx, name)
	if err != nil || l.recorded().Started {
		return err
	}
	if l, err = d.assign(ctx, l); err != nil {
		return err
	}
	if at := l.Decide(time.Now()); at.Due() && at.Action.RunsWorker() {
		_, err = d.perform(ctx, l, at, Own{})
	}
	return err
}

// endInterrupted ends a worker's step whose driver has died.
func (d *driver) endInterrupted(ctx context.Context, name string) error {
	l, err := d.fleet.Lane(ctx, name)
	at := l.recorded()
	if err != nil || !at.Started || !at.Action.RunsWorker() {
		return err
	}
	request := l.Request(at)
	e, err := d.Steps.Interrupted(ctx, request)
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		e = request.Failure(err)
	}
	_, err = d.record(ctx, name, e)
	return err
}

// land takes a lane's own steps towards the target, under one hold of the
// target's lock.
func (d *driver) land(ctx context.Context, name string, own Own) error {
	l, err := d.fleet.Lane(ctx, name)
	if at := l.recorded(); err == nil && at.Started && at.Lands() {
		l, err = d.record(ctx, name, l.Begin(time.Now())) // its driver died
	} else if err == nil && !at.Started {
		l, err = d.assign(ctx, l)
	}
	for may := true; err == nil && ctx.Err() == nil; may = own.Lands && d.fleet.mode() != Paused {
		at := l.Decide(time.Now())
		approval, approvable := at.AutoApproval(time.Now())
		switch {
		case at.State == ladder.Landed:
			d.clean(ctx, l)
			return nil
		case may && at.Lands() && d.mine(l) && l.Target() == d.Target:
			l, err = d.perform(ctx, l, at, own)
		case approvable && d.AutoApprove:
			if l, err = d.record(ctx, name, approval); errors.Is(err, ladder.ErrRefused) {
				return nil // a person's command came first
			}
		default:
			return nil
		}
	}
	return err
}

// perform records a step's start, does it, and records its result.
func (d *driver) perform(ctx context.Context, l Lane, at ladder.Decision, own Own) (_ Lane, err error) {
	if ctx.Err() != nil {
		return l, nil
	}
	if !at.Started {
		if l, err = d.record(ctx, l.Name, at.Start(time.Now())); err != nil {
			return l, err
		}
		at = l.recorded()
	}
	queue := &slots.Timed{Slots: d.Slots}
	e, err := d.supervise(ctx, l, queue, func(ctx context.Context) (ladder.Event, error) { return d.Perform(ctx, l, own, queue) })
	if err != nil {
		if ctx.Err() != nil {
			return l, nil // the next driver does it again
		}
		e = l.Request(at).Failure(err)
	}
	return d.record(ctx, l.Name, e)
}

func (d *driver) ask(ctx context.Context, name string) error {
	l, err := d.recordLapses(ctx, name)
	at := l.recorded()
	if err != nil || at.Action != ladder.Ask {
		return err
	}
	e, err := d.supervise(ctx, l, &slots.Timed{}, func(ctx context.Context) (ladder.Event, error) {
		return d.Steps.Ask(ctx, l.Request(at), d.Orchestrator, d.fleet.card(l))
	})
	if err != nil {
		return nil // the deadline or a command has moved the lane, or the driver is stopping
	}
	_, err = d.record(ctx, name, e)
	return err
}

func (d *driver) probe(ctx context.Context, name string) error {
	l, err := d.recordLapses(ctx, name)
	if at := l.recorded(); err != nil || at.Action != ladder.Watch && at.Action != ladder.Poll && !l.Recalled() {
		return err
	}
	e, err := d.supervise(ctx, l, &slots.Timed{}, func(ctx context.Context) (ladder.Event, error) { return d.Probe(ctx, l) })
	if d.Warn(ctx, name, err); e.Kind == "" {
		return nil
	}
	if l, err = d.record(ctx, name, e); err == nil && e.Kind == ladder.EventLanded {
		d.clean(ctx, l)
	}
	return err
}

func (d *driver) recordLapses(ctx context.Context, name string) (Lane, error) {
	var lapsed []ladder.Event
	l, err := d.fleet.extend(ctx, name, func(l Lane) ([]ladder.Event, error) {
		if lapsed = nil; !l.recorded().Started {
			lapsed = l.Decide(time.Now()).Lapsed
		}
		return lapsed, nil
	})
	if err == nil && len(lapsed) > 0 {
		d.Announce(ctx, l)
	}
	return l, err
}

// notifyWaiting readies a waiting lane for a person: a worktree to look at, and a card.
// It returns the length of the history then, so that it is not run again until that grows.
func (d *driver) notifyWaiting(ctx context.Context, name string) (int, error) {
	l, err := d.recordLapses(ctx, name)
	if err != nil || !l.recorded().State.Waiting() {
		return len(l.History), err
	}
	if w := d.fleet.Repo.worktree(name); w.vacant() && l.recorded().State != ladder.AwaitingMerge {
		head, err := d.fleet.Repo.commits.Resolve(ctx, laneRef(name))
		if head != "" {
			err = w.ensure(ctx)
		}
		d.Warn(ctx, name, err)
	}
	if d.owesCard(l.recorded()) {
		e, failed := d.SendCard(ctx, l, d.fleet.card(l))
		if d.Warn(ctx, name, failed); failed == nil {
			_, err = d.record(ctx, name, e)
		}
	}
	return len(l.History), err
}

func (d *driver) owesCard(at ladder.Decision) bool {
	return d.Notify != nil && at.OwesCard(d.Orchestrator != nil)
}

func (d *driver) clean(ctx context.Context, l Lane) {
	d.Warn(ctx, l.Name, d.Steps.Clean(ctx, l.Request(l.recorded())))
	_ = os.Remove(d.fleet.laneLock(l.Name)) // it guards nothing now, so it does no harm if it stays
}

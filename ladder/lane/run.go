package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder"
)

// tick is how soon a driver notices what another process has recorded.
const tick = 100 * time.Millisecond

// Run drives the lanes until each has ended or waits on someone. Several
// drivers may run at once, and one may be killed at any moment.
//
// A lane's failure is not an error: see [Fleet.Status]. If the store fails or
// ctx ends, Run stops its steps, commits the workers' edits and returns why.
func (f *Fleet) Run(ctx context.Context, o Options) error {
	d, err := f.newDriver(ctx, o)
	if err != nil {
		return err
	}
	return d.run(ctx)
}

func (d *driver) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var sweeper sync.WaitGroup
	defer sweeper.Wait()
	defer stop()
	if d.Watch {
		sweeper.Go(func() { d.keepSweeping(ctx) })
	}
	err := d.loop(ctx)
	for stop(); d.running > 0; {
		if failed := d.finished(<-d.done); err == nil {
			err = failed
		}
	}
	return err
}

type driver struct {
	*Engine
	fleet *Fleet
	done  chan *task

	// Only the goroutine of Run uses the rest.
	lanes   map[string]*tracked
	busy    [pools]int
	running int
	ended   int  // how many lanes had ended at the last refresh
	news    bool // one has ended since the waiting lanes were probed
}

// tracked is what a driver remembers of a lane that has not ended.
type tracked struct {
	Lane
	running  bool
	admitted bool // see [Lane.HeldBack]
	probed   time.Time

	// When notifyWaiting last ran for it, and the length of its history then.
	notifiedAt time.Time
	notified   int
}

// A pool limits how many tasks of one kind run at once.
type pool int

const (
	workers pool = iota
	landings
	questions
	background
	pools
)

// A task is one stretch of work for a lane, under the lane's lock.
type task struct {
	pool     pool
	do       func(ctx context.Context, name string) error
	lane     *tracked
	notifies bool
	err      error
}

func (f *Fleet) newDriver(ctx context.Context, o Options) (*driver, error) {
	engine, err := NewEngine(ctx, f.Repo, o)
	if err != nil {
		return nil, err
	}
	engine.Steps.Lanes = f.since
	engine.Steps.Record = func(ctx context.Context, lane string, e ladder.Event) error {
		_, err := f.record(ctx, lane, e)
		return err
	}
	return &driver{fleet: f, Engine: engine, done: make(chan *task), lanes: map[string]*tracked{}, ended: -1}, nil
}

func (d *driver) loop(ctx context.Context) error {
	if err := d.sweep(ctx); err != nil {
		return err
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		pending, err := d.schedule(ctx)
		switch {
		case err != nil:
			return err
		case !pending && d.news: // a landing may have mended a red target
			d.news = false
			for _, t := range d.lanes {
				t.probed = time.Time{}
			}
			continue
		case !pending && (!d.Watch || d.fleet.mode() == Draining):
			return nil
		}
		select {
		case t := <-d.done:
			if err := d.finished(t); err != nil {
				return err
			}
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// schedule starts what it can, and reports whether any lane has work left.
func (d *driver) schedule(ctx context.Context) (pending bool, err error) {
	idle, err := d.refresh(ctx)
	if err != nil {
		return false, err
	}
	var first, rest []*task
	now := time.Now()
	for _, t := range idle {
		if next, urgent := d.plan(t, now); urgent {
			first = append(first, next)
		} else if next != nil {
			rest = append(rest, next)
		}
	}
	limits := [pools]int{workers: d.Jobs, landings: 1, questions: d.Jobs, background: 4}
	for _, t := range slices.Concat(first, rest) {
		if d.busy[t.pool] < limits[t.pool] {
			if err := d.launch(ctx, t); err != nil {
				return false, err
			}
		}
	}
	return d.running+len(first)+len(rest) > 0, nil
}

// refresh returns this target's lanes that have not ended and have no task here.
func (d *driver) refresh(ctx context.Context) (idle []*tracked, err error) {
	entries, err := d.fleet.Store.List(ctx)
	if err != nil {
		return nil, err
	}
	ended := 0
	for _, entry := range entries {
		t := d.lanes[entry.Name]
		switch {
		case t != nil && t.running:
			continue
		case entry.ended():
			ended++
			delete(d.lanes, entry.Name)
			continue
		case t == nil:
			t = &tracked{}
			d.lanes[entry.Name] = t
		}
		if len(t.History) != entry.Events {
			if t.Lane, err = d.fleet.Lane(ctx, entry.Name); err != nil {
				return nil, err
			}
		}
		if d.mine(t.Lane) {
			idle = append(idle, t)
		}
	}
	admits := d.fleet.admission(entries)
	for _, t := range idle {
		t.admitted = admits(t.Lane)
	}
	slices.SortStableFunc(idle, func(a, b *tracked) int { return cmp.Compare(b.priority(), a.priority()) })
	d.news, d.ended = d.news || d.ended >= 0 && ended > d.ended, ended
	return idle, nil
}

func (d *driver) mine(l Lane) bool {
	e := l.lastOf(ladder.EventAssigned, ladder.EventReset)
	return e.Kind != ladder.EventAssigned || e.Branch == d.Target
}

// plan returns a lane's next task, if it has one. It is urgent if the lane is
// verified, since any other landing would void that.
func (d *driver) plan(t *tracked, now time.Time) (next *task, urgent bool) {
	at := t.recorded()
	if !at.Started {
		at = t.Decide(now)
	}
	_, approvable := at.AutoApproval(now)
	lands := at.Lands() || approvable && d.AutoApprove
	stale := t.probed.IsZero() || d.Watch && now.Sub(t.probed) >= d.Poll
	resend := d.Watch && d.owesCard(at) && now.Sub(t.notifiedAt) >= d.Poll
	next = &task{lane: t}
	switch {
	case at.Started && at.Action.RunsWorker():
		next.pool, next.do = background, d.endInterrupted
	case !t.admitted && (at.Action.RunsWorker() || lands || at.Action == ladder.Poll):
		return nil, false
	case at.Action.RunsWorker():
		next.pool, next.do = workers, d.work
	case lands && d.Train > 0:
		next.pool, next.do, next.lane = landings, d.conduct, &tracked{}
	case lands:
		next.pool = landings
		next.do = func(ctx context.Context, name string) error { return d.land(ctx, name, Own{Lands: true}) }
		return next, at.Action != ladder.Verify || at.Started
	case at.Action == ladder.Ask && d.Orchestrator != nil:
		next.pool, next.do = questions, d.ask
	case at.Action == ladder.Poll && stale && d.Train < 0: // a train may hold the target all night
		next.pool, next.do = landings, d.probe
	case stale && (at.Action == ladder.Watch || at.Action == ladder.Poll):
		next.pool, next.do = background, d.probe
	case t.notified != len(t.History)+len(at.Lapsed) || resend:
		next.notifies = true
		next.pool, next.do = background, func(ctx context.Context, name string) (err error) {
			t.notified, err = d.notifyWaiting(ctx, name)
			t.notifiedAt = time.Now()
			return err
		}
	default:
		return nil, false
	}
	return next, false
}

// launch starts a task, unless another driver holds a lock that it needs. It
// never waits for one, so no deadline runs meanwhile.
func (d *driver) launch(ctx context.Context, t *task) error {
	unlockTarget := func() {}
	if t.pool == landings {
		var err error
		if unlockTarget, err = d.fleet.Repo.tryTarget(d.Target); unlockTarget == nil {
			return err
		}
	}
	name, unlock := t.lane.Name, func() {}
	if name != "" { // the train takes its lanes' locks as it needs them
		var err error
		if unlock, err = d.fleet.tryLane(name); unlock == nil {
			unlockTarget()
			return err
		}
	}
	t.lane.running = true
	d.busy[t.pool]++
	d.running++
	go func() {
		if recovered := panics.Try(func() { t.err = t.do(ctx, name) }); recovered != nil {
			t.err = fmt.Errorf("lane %s: %w", name, recovered.AsError())
		}
		unlock()
		unlockTarget()
		d.done <- t
	}()
	return nil
}

// tryLane takes a lane's lock. Whoever gets it knows that no step is running.
func (f *Fleet) tryLane(name string) (unlock func(), err error) {
	return state.TryLock(f.laneLock(name))
}

func (f *Fleet) laneLock(name string) string { return f.Repo.path("locks", "lane-"+name) }

func (d *driver) finished(t *task) error {
	if t.lane.running = false; !t.notifies {
		t.lane.probed = time.Now() // any other task has just seen the repository
	}
	d.busy[t.pool]--
	d.running--
	if errors.Is(t.err, ladder.ErrStale) {
		return nil // someone outranked the task; the lane will be planned afresh
	}
	return t.err
}

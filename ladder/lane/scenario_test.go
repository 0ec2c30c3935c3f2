package lane_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/laddertest"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/staircase/loop"
)

// agingStore lets time pass by moving its histories into the past.
type agingStore struct {
	lane.Store
	age atomic.Int64
}

func (s *agingStore) shift(events []ladder.Event, sign int64) []ladder.Event {
	events, by := slices.Clone(events), time.Duration(sign*s.age.Load())
	for i := range events {
		events[i].At = events[i].At.Add(by)
	}
	return events
}

func (s *agingStore) Append(ctx context.Context, name string, have int, events ...ladder.Event) error {
	return s.Store.Append(ctx, name, have, s.shift(events, +1)...)
}

func (s *agingStore) Load(ctx context.Context, name string) ([]ladder.Event, error) {
	events, err := s.Store.Load(ctx, name)
	return s.shift(events, -1), err
}

func (p *project) aging() *agingStore {
	store := &agingStore{Store: p.Store}
	p.Store = store
	return store
}

// await polls until the lane satisfies done.
func (p *project) await(name string, done func(lane.Lane, ladder.Decision) bool) (ladder.Decision, error) {
	for limit := time.Now().Add(2 * time.Minute); ; time.Sleep(5 * time.Millisecond) {
		l, err := p.Lane(p.t.Context(), name)
		d := l.Decide(time.Now())
		if err != nil || done(l, d) {
			return d, err
		}
		if time.Now().After(limit) {
			return d, fmt.Errorf("the lane stalled at %+v", d)
		}
	}
}

// scriptedDriver is the real driver, with steps that wait to be told their result.
type scriptedDriver struct {
	*project
	store   *agingStore
	results sync.Map // by Seq
}

func (s *scriptedDriver) step(ctx context.Context, r lane.Request) (ladder.Event, error) {
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		if e, ok := s.results.Load(r.Seq); ok {
			return e.(ladder.Event), nil
		}
	}
	return ladder.Event{}, ctx.Err()
}

func (s *scriptedDriver) Send(e ladder.Event) (d ladder.Decision, err error) {
	switch ctx := s.t.Context(); {
	case e.Kind == ladder.EventAdded:
		e.At = time.Now()
		err = s.Store.Append(ctx, "a", 0, e)
	case e.By != "":
		err = s.Record(ctx, "a", e)
	default:
		d, err = s.Wait(0)
		e.Of = d.Seq
		s.results.Store(d.Seq, e)
	}
	if err != nil {
		return d, err
	}
	return s.settle(d.Seq)
}

func (s *scriptedDriver) Wait(d time.Duration) (ladder.Decision, error) {
	s.store.age.Add(int64(d))
	return s.settle(0)
}

func (s *scriptedDriver) settle(after int) (ladder.Decision, error) {
	return s.await("a", func(l lane.Lane, d ladder.Decision) bool {
		overdue := len(d.Lapsed) > 0 && l.Decide(time.Time{}).Started // the driver has yet to stop the step
		return d.Seq > after && !d.Due() && !overdue
	})
}

func TestTheDriverPlaysTheStandardScenarios(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup // they mostly wait, so more run at once than t.Parallel allows
	for _, scenario := range laddertest.Standard() {
		p := newProject(t, nil)
		p.options.AutoApprove, p.options.Watch, p.options.Poll = false, true, time.Millisecond
		engine := &scriptedDriver{project: p, store: p.aging()}
		ctx, stop := context.WithCancel(t.Context())
		all.Go(func() { assert.ErrorIs(t, p.RunScripted(ctx, p.options, engine.step), context.Canceled) })
		all.Go(func() {
			defer stop()
			assert.NoError(t, scenario.Run(engine))
		})
	}
	all.Wait()
}

type slotsFunc func(ctx context.Context)

func (f slotsFunc) Acquire(ctx context.Context, _ bool) (func(), error) {
	f(ctx)
	return func() {}, ctx.Err()
}

func TestWaitingForASlotRunsNoDeadline(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	store := p.aging()
	var once sync.Once
	p.options.Slots = slotsFunc(func(context.Context) {
		once.Do(func() {
			// Jump to the deadline, and queue until it has been put back three times.
			store.age.Add(int64(time.Until(p.card("a").Deadline)))
			_, err := p.await("a", func(l lane.Lane, _ ladder.Decision) bool {
				last := l.History[len(l.History)-1].Kind
				return len(l.History) >= 6 || last != ladder.EventStarted && last != ladder.EventWaited
			})
			assert.NoError(t, err)
			store.age.Store(-int64(time.Hour))
		})
	})
	p.writes(map[loop.TurnKind]files{loop.TurnStart: {"a.txt": "good\n"}})
	p.add("a")
	p.run()
	p.want("a", ladder.Landed, "")
}

func TestAVerificationResumesAfterALongStop(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	store := p.aging()
	ctx, stop := context.WithCancel(t.Context())
	p.duringLanding(func(context.Context) { stop() })
	p.adopt("a", files{"a.txt": "good\n"})
	require.ErrorIs(t, p.Run(ctx, p.options), context.Canceled)
	store.age.Add(int64(48 * time.Hour))
	p.run()
	p.want("a", ladder.Landed, "")
}

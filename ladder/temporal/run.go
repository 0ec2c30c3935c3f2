package temporal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
)

// Run makes this process one of the fleet's workers, until each lane has ended
// or waits on someone or, with Options.Watch, until ctx ends or the fleet has
// drained. Any number may run, on any machines, and one may be killed at any moment.
//
// The options are those of [lane.Fleet.Run], except that the default Lander is
// [lane.Push], and that without a Worker this machine only verifies and lands.
// Jobs and Slots are for this machine. Give every worker the same Target, Ladder,
// AutoApprove, Orchestrator, Notify and Lander: a new lane takes its settings
// from any of them, and a worker that starts gives its own to every open lane.
//
// When ctx ends, Run stops its steps, pushes the agents' edits and returns why.
func (f *Fleet) Run(ctx context.Context, o lane.Options) error {
	m, err := f.newMachine(ctx, o)
	if err != nil {
		return err
	}
	return m.run(ctx)
}

func (f *Fleet) newEngine(ctx context.Context, o lane.Options) (*lane.Engine, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	switch o.Lander.(type) {
	case nil:
		o.Lander = lane.Push{Remote: f.remote()}
	case lane.Local, *lane.Local:
		return nil, fmt.Errorf("%w lander: a local branch is not shared between machines; land by push, or by a command", lane.ErrInvalid)
	}
	if f.Patience != 0 && f.Patience < time.Second {
		return nil, fmt.Errorf("%w patience %s: it must be at least a second", lane.ErrInvalid, f.Patience)
	}
	return lane.NewEngine(ctx, f.Repo, o)
}

func (m *machine) run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	m.life = ctx
	defer m.fleet.ensureWorker()()
	if err := m.fleet.host(stop); err != nil {
		return err
	}
	m.sweep(ctx)
	var stopped sync.WaitGroup
	defer stopped.Wait()
	defer stop(nil)
	for _, w := range m.workers(stop) {
		if err := w.Start(); err != nil {
			return err
		}
		stopped.Go(func() {
			<-ctx.Done()
			w.Stop()
		})
	}
	err := cmp.Or(m.fleet.spreadMode(ctx), m.nudge(ctx)) // in case SetMode was cut short
	for err == nil && m.Watch && !m.drained(ctx) {
		err = sleep(ctx, min(m.Poll, 10*time.Second))
	}
	if err == nil && !m.Watch {
		err = m.awaitQuiet(ctx)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// drained waits out a drain, if there is one, and reports whether that has ended it.
func (m *machine) drained(ctx context.Context) bool {
	draining := func() bool {
		now, err := m.fleet.mode(ctx)
		return err == nil && now.Mode == lane.Draining // a watching worker outlasts an outage
	}
	return draining() && m.awaitQuiet(ctx) == nil && draining()
}

// workers returns a worker for each queue that the machine serves.
func (m *machine) workers(fatal func(error)) (all []worker.Worker) {
	serve := func(queue string, most int) {
		w := worker.New(m.fleet.Client, queue, worker.Options{
			DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: most, OnFatalError: fatal,
			WorkerStopTimeout: windDown, MaxHeartbeatThrottleInterval: m.beat(),
			BackgroundActivityContext: context.WithoutCancel(m.life), // it carries the event stream
		})
		for name, f := range map[string]any{
			settingsActivity: m.giveSettings, enqueueActivity: m.enqueue, stepActivity: m.step,
			askActivity: m.ask, notifyActivity: m.notify, cleanActivity: m.clean,
			trainActivity: m.conduct, earlierActivity: m.heldBack,
		} {
			w.RegisterActivityWithOptions(f, activity.RegisterOptions{Name: name})
		}
		all = append(all, w)
	}
	fleet := m.fleet.name()
	serve(fleet.stepQueue(), 0)
	// This queue has no limit, or a busy machine would seem to have gone.
	serve(fleet.machineQueue(m.id), 0)
	if m.hasAgent() {
		serve(fleet.turnQueue(), m.Jobs)
	}
	return all
}

func (m *machine) hasAgent() bool { return m.Worker != nil || len(m.Workers) > 0 }

// nudge gives the open lanes this machine's settings, which also has each look
// again at what it waits for.
func (m *machine) nudge(ctx context.Context) error {
	return m.fleet.index().broadcast(ctx, settingsSignal, m.settings)
}

// awaitQuiet returns once no lane has anything left to do. A landing may have
// mended a red target, so it nudges the lanes until that moves none.
func (m *machine) awaitQuiet(ctx context.Context) error {
	var before []statusAnswer
	for first := true; ; first = false {
		after, err := m.awaitIdle(ctx)
		same := slices.EqualFunc(before, after, func(a, b statusAnswer) bool { return a.Name == b.Name && a.Events == b.Events })
		if err != nil || same && !first {
			return err
		}
		if before, err = after, m.nudge(ctx); err != nil {
			return err
		}
	}
}

const idlePoll = 200 * time.Millisecond

// awaitIdle goes round the lanes until it finds none busy. It watches one at a
// time, so that waiting costs the server the same for any number.
func (m *machine) awaitIdle(ctx context.Context) ([]statusAnswer, error) {
	for {
		lanes, err := m.fleet.index().list(ctx)
		if err != nil {
			return nil, err
		}
		answers, calm := make([]statusAnswer, len(lanes)), true
		for i, l := range lanes {
			var waited bool
			if answers[i], waited, err = m.watch(ctx, l); err != nil {
				return nil, err
			}
			calm = calm && !waited
		}
		if calm {
			return answers, nil
		}
		if err := sleep(ctx, idlePoll); err != nil {
			return nil, err
		}
	}
}

// watch waits while a lane is busy.
func (m *machine) watch(ctx context.Context, l listing) (a statusAnswer, busy bool, err error) {
	for {
		switch a, err = m.fleet.status(ctx, l); {
		case dropped(err): // the workers have a backlog
		case err != nil || a.Name == "":
			return a, busy, err
		case a.Idle || a.WantsAgent && !m.hasAgent(): // it has nothing for this machine
			return a, busy, err
		case a.State == ladder.Landed:
			return a, true, nil
		}
		if busy, err = true, sleep(ctx, idlePoll); err != nil {
			return a, busy, err
		}
	}
}

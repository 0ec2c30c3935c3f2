package lane

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/workspace"
)

// Options says how [Fleet.Run] drives lanes. Only Load is required.
type Options struct {
	// Load reads the rules from the target's tree.
	Load loop.Loader

	// Worker does every action that Workers does not name. Without one, a lane
	// that needs a worker waits for a driver that has one.
	Worker  Worker
	Workers map[ladder.Action]Worker

	// Orchestrator decides escalations. Without one they wait for a person, or
	// for [Fleet.Answer].
	Orchestrator Orchestrator

	Lander Lander         // the default is Local
	Ladder *ladder.Ladder // the default is that of the target's rules

	// Target is the branch to land on; the default is the base in the working
	// tree's rules, or else origin's default branch, main or master. A lane
	// that has begun on another target is left alone until it is reset.
	Target string

	// AutoApprove lands without a person, unless a guard asks for review.
	AutoApprove bool

	// Jobs is how many workers run at once. The default is 4.
	Jobs int

	// Train is how many batches of lanes are verified at once. The default is 2,
	// and [NoTrain] lands one lane at a time, as any lander but [Local] and [Push] does.
	Train int

	// Slots limits how many checks run at once. The default is one for each
	// processor, shared by all of the user's drivers.
	Slots staircase.Slots

	// Notify is given the card of each lane that waits on a person, at least
	// once. A card that fails is tried again at the next poll, or the next run.
	Notify func(ctx context.Context, c Card) error

	// Watch keeps the driver running until its context ends. Every Poll, by
	// default 10 seconds, it looks again at what the waiting lanes wait for.
	Watch bool
	Poll  time.Duration

	// Progress is told what happens, one call at a time.
	Progress func(Progress)
}

// NoTrain is the value of [Options.Train] that turns batches off.
const NoTrain = -1

// Resolve checks the options, and fills in every default but the lander.
func (o Options) Resolve(ctx context.Context, r *Repo) (_ Options, err error) {
	switch {
	case o.Load == nil:
		return o, invalid("options: Load is required")
	case o.Jobs < 0:
		return o, invalid("number of jobs: %d", o.Jobs)
	}
	if err := o.follow(ctx, r); err != nil {
		return o, err
	}
	if err := o.Ladder.Validate(); err != nil {
		return o, invalid("ladder: %w", err)
	}
	switch o.Lander.(type) {
	case nil, Local, *Local, Push, *Push:
	default: // no other is known to put exactly the commit that it is given on the target
		o.Train = NoTrain
	}
	if o.Slots == nil {
		o.Slots = staircase.SharedSlots(filepath.Join(filepath.Dir(r.home), "slots"), max(runtime.NumCPU(), 2))
	}
	o.Jobs, o.Train, o.Poll = cmp.Or(o.Jobs, 4), cmp.Or(o.Train, 2), cmp.Or(o.Poll, 10*time.Second)
	return o, nil
}

// follow takes the target and the ladder from the rules, unless they are set.
func (o *Options) follow(ctx context.Context, r *Repo) error {
	if o.Target != "" && o.Ladder != nil {
		return nil
	}
	ws, err := workspace.Open(ctx, r.dir)
	if err != nil {
		return err
	}
	defer closeWorkspace(ws)
	if o.Target == "" {
		// The working tree's rules only suggest a target, and need not exist.
		if rules, err := o.Load(workingTree{ctx, ws}); err == nil && rules.Staircase.Base != "" {
			o.Target = strings.TrimPrefix(rules.Staircase.Base, "origin/")
		} else if o.Target, err = r.defaultTarget(ctx); err != nil {
			return err
		}
	}
	if o.Ladder != nil {
		return nil
	}
	// Someone may be watching a driver start, so a wrong address is soon reported.
	brief := Options{Lander: o.Lander, Ladder: &ladder.Ladder{Limits: ladder.Limits{Patience: 15 * time.Second}}}.steps(r)
	tip, err := brief.tip(ctx, o.Target)
	if err != nil {
		return err
	}
	rules, err := o.Load(ws.Tree(staircase.Snapshot(tip)))
	if err != nil {
		return fmt.Errorf("on %s: %w", o.Target, err)
	}
	o.Ladder = cmp.Or(rules.Ladder, new(ladder.Default()))
	return nil
}

// A workingTree reads files from the disk. A loader seldom lists them, so only that takes a snapshot.
type workingTree struct {
	ctx context.Context
	ws  *workspace.Git
}

func (t workingTree) ReadFile(name string) ([]byte, error) {
	return fs.ReadFile(os.DirFS(t.ws.Dir()), name)
}

func (t workingTree) Paths() ([]string, error) {
	snapshot, err := t.ws.Snapshot(t.ctx)
	if err != nil {
		return nil, err
	}
	return t.ws.Tree(snapshot).Paths()
}

// steps returns the steps for options that are resolved. They and their copies
// share one breaker for each kind of trouble that is not the worker's.
func (o Options) steps(r *Repo) Steps {
	s := Steps{
		Repo: r, Load: o.Load, Worker: o.Worker, Workers: o.Workers, Lander: o.Lander, Slots: o.Slots,
		limits: o.Ladder.Limits, breakers: map[ladder.Cause]*breaker{},
	}
	for _, cause := range []ladder.Cause{
		ladder.CauseRemoteDown, ladder.CauseAgentDown, ladder.CauseLanderDown, ladder.CauseBusyTarget,
	} {
		s.breakers[cause] = &breaker{cause: cause, patience: patienceOf(s.limits)}
	}
	return s
}

// Progress is one piece of news about a lane. One of Event, Activity and Err is set.
type Progress struct {
	Lane string

	// Event has been recorded, and Status is where it left the lane.
	Event  *ladder.Event
	Status Status

	Activity string // what a step is doing
	Err      error  // trouble that does not stop the lane
}

package lane

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
)

// Steps carries out a ladder's actions one at a time. [Fleet.Run] is built on
// it, and so can another engine be: a step reads no [Store], makes the lane's
// worktree if it is missing, and takes and returns plain data.
//
// The engine must run one step at a time for each lane, and for each target
// one lane at a time from its verification to its landing, or else leave those
// to [Engine.Conduct]. A worker's step must be done at most once. Any other may
// be repeated.
type Steps struct {
	Repo *Repo

	// Load reads the rules from the target's tree.
	Load loop.Loader

	// Worker does every action that Workers does not name.
	Worker  Worker
	Workers map[ladder.Action]Worker

	// Lander is [Local] by default, or [Push] if Remote is set.
	Lander Lander

	// Remote names a git remote through which machines share the lanes'
	// branches. Each step then starts from what is there, and leaves its work
	// there.
	Remote string

	// Slots limits how many checks run at once.
	Slots staircase.Slots

	// Activity, if set, is given a line about each thing that a step does.
	// Steps of different lanes may call it concurrently.
	Activity func(lane, line string)

	// Record, if set, adds an [ladder.EventSpent] to a lane's history while its
	// step runs. Without it, a cost is known only from the step's result.
	Record func(ctx context.Context, lane string, e ladder.Event) error

	// Lanes returns at least the lanes that are open, or have changed since a
	// time. The fleet's cost cap needs it.
	Lanes func(ctx context.Context, since time.Time) ([]Lane, error)

	// Only the steps of an [Engine] have limits, and wait trouble out.
	limits    ladder.Limits
	breakers  map[ladder.Cause]*breaker
	noRetries bool
	own       Own
	warn      func(line string)
}

func (s *Steps) lander() Lander {
	switch {
	case s.Lander != nil:
		return s.Lander
	case s.Remote != "":
		return Push{Remote: s.Remote}
	}
	return Local{}
}

func (s *Steps) worker(a ladder.Action) Worker {
	if w := s.Workers[a]; w != nil {
		return w
	}
	return s.Worker
}

// A step is what every kind of step works with.
type step struct {
	req    Request
	steps  *Steps
	branch *branch
	out    reporter
}

func (s *Steps) step(r Request) step { return step{r, s, s.branch(r), s.reporter(r)} }

// Do carries out any action but [ladder.Ask], and returns the event to record.
// For [ladder.Watch] and [ladder.Poll], an event with no Kind means that
// nothing has changed.
//
// An error means that the step broke and has no result; [Request.Failure]
// makes one of it. Once a worker has run there is always a result, even if ctx
// has ended, and its work is committed.
func (s *Steps) Do(ctx context.Context, r Request) (ladder.Event, error) {
	own := *s
	st := own.step(r)
	own.warn = func(line string) { st.out.say("%s", text.Line(line)) }
	own.noRetries = r.Action == ladder.Watch || r.Action == ladder.Poll // these are asked again anyway
	switch {
	case r.Action.RunsWorker():
		return st.run(ctx, workStep(st).work)
	case r.Action == ladder.Verify || r.Action == ladder.Rebase:
		return st.run(ctx, verifyStep(st).verify)
	case r.Action == ladder.Land || r.Action == ladder.Poll:
		return st.run(ctx, landStep(st).land)
	case r.Action == ladder.Watch:
		return st.run(ctx, landStep(st).watch)
	}
	return ladder.Event{}, invalid("action %q: it is not a step", r.Action)
}

// Interrupted ends a worker's step whose driver died. It commits what the
// worker left on this machine, and returns the event to record.
func (s *Steps) Interrupted(ctx context.Context, r Request) (ladder.Event, error) {
	st := s.step(r)
	return st.run(ctx, func(ctx context.Context) (ladder.Event, error) {
		e := failure(ladder.CauseInterrupted, "its driver stopped during the "+string(r.Action)+" step")
		err := workStep(st).salvage(ctx)
		if err == nil {
			e.Commit, err = st.branch.head(ctx)
		}
		if err == nil && r.Target != "" {
			e.Base, _ = s.withoutRetries().tip(ctx, r.Target) // it only serves the card
		}
		if _, ok := asHalt(err); ok {
			return e, nil // the turn was cut short all the same
		}
		return e, err
	})
}

// Failure returns the event for a step that ended in an error.
func (r Request) Failure(err error) ladder.Event {
	if e, ok := asHalt(err); ok {
		return r.finish(e, nil)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return r.finish(failure(ladder.CauseDeadline, "the "+string(r.Action)+" step did not end in time"), nil)
	case errors.Is(err, context.Canceled):
		return r.finish(failure(ladder.CauseInterrupted, "the "+string(r.Action)+" step was interrupted"), nil)
	}
	return r.finish(failure(ladder.CauseError, err.Error()), nil)
}

// Ask puts a card to an orchestrator, and returns the event to record. The
// error is that of ctx, if it ended first.
func (s *Steps) Ask(ctx context.Context, r Request, o Orchestrator, c Card) (ladder.Event, error) {
	answer, err := o.Decide(ctx, c)
	if err == nil {
		answer.Message = text.Head(answer.Message, maxText)
		err = s.Repo.CheckMessage(answer.Message)
	}
	switch {
	case ctx.Err() != nil:
		return ladder.Event{}, context.Cause(ctx)
	case err != nil:
		answer = Answer{Message: text.Head(s.Repo.secrets().Mask(err.Error()), maxText)}
	}
	return ladder.Event{
		Kind: ladder.EventChosen, At: time.Now().UTC(), Of: r.Seq, By: ladder.Orchestrator,
		Action: ladder.Action(text.Head(text.Line(string(answer.Action)), maxName)), Text: answer.Message,
	}, nil
}

func failure(cause ladder.Cause, detail string) ladder.Event {
	return ladder.Event{Kind: ladder.EventFailed, Cause: cause, Text: detail}
}

// What one event may hold. The rest is in the log.
const (
	maxText     = 1 << 20 // a task or a message
	maxDetail   = 1000
	maxFindings = 20
	maxFiles    = 100
)

// finish stamps a result, and makes it small and safe to store.
func (r Request) finish(e ladder.Event, mask *secret.Masker) ladder.Event {
	e.At, e.Of = time.Now().UTC(), r.Seq
	e.Text, e.Payload = text.Head(text.Line(mask.Mask(e.Text)), maxDetail), mask.Mask(e.Payload)
	e.Files, e.Changed = e.Files[:min(len(e.Files), maxFiles)], e.Changed[:min(len(e.Changed), maxFiles)]
	e.Said = text.Tail([]byte(mask.Mask(strings.TrimSpace(e.Said))), maxDetail)
	e.Notes = slices.Clone(e.Notes[:min(len(e.Notes), maxFindings)])
	for i, note := range e.Notes {
		e.Notes[i] = text.Head(text.Line(mask.Mask(note)), maxDetail)
	}
	e.Findings = append([]diag.Diagnostic(nil), e.Findings[:min(len(e.Findings), maxFindings)]...)
	mask.Diagnostics(e.Findings)
	for i := range e.Findings {
		d := &e.Findings[i]
		d.Message, d.Source = text.Head(d.Message, 2*maxDetail), text.Head(d.Source, maxDetail)
		d.Detail, d.Notes, d.Related = text.Head(d.Detail, maxDetail), nil, nil
	}
	return e
}

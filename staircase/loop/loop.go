package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/event"
	"github.com/stairwell/stairwell/staircase/stop"
)

// A Loop drives tasks in one workspace. It holds no state of its own.
type Loop struct {
	Workspace staircase.Workspace

	// Load reads the rules. It is given the base's tree, or the start's if the
	// base has no rules, and never a tree that the agent has edited.
	Load Loader

	// Options selects what each climb runs. The guards are always on.
	Options staircase.Options

	// Attempts, if set, overrides the rules' limit on attempts.
	Attempts int

	// StopRules are more reasons to stop a task that is failing.
	StopRules []stop.Rule

	// Retries is how often Run gives a turn again after a [TemporaryError].
	// The default is 8, and a negative value means never.
	Retries int

	// MaxFeedback, if set, lowers the cap on a payload's bytes.
	MaxFeedback int

	// Progress is told of each step of a task, one call at a time.
	Progress func(Event)

	// Now gives the time. The default is [time.Now].
	Now func() time.Time

	// These are set only on the copy that serves one call.
	driving bool // Run holds the working tree, and gives the turns
	stream  func(event.Event)
	dismiss func() // ends the work ahead
}

// ErrBusy is wrapped by the error for a working tree in which another loop is at
// work. Each would take the other's edits for its own agent's.
var ErrBusy = errors.New("another loop is at work in this working tree")

// lock takes the working tree until release is called or the process ends.
func (l *Loop) lock(t Task) (release func(), err error) {
	_, own := l.Workspace.StateDirs()
	if own == "" || t.Interactive || l.driving {
		return func() {}, nil
	}
	if release, err = state.TryLock(filepath.Join(own, "loop.lock")); release == nil && err == nil {
		err = fmt.Errorf("%w, %s; wait for it, or give this task a worktree of its own", ErrBusy, l.Workspace.Dir())
	}
	return release, err
}

// withEvents returns a loop and a context whose events belong to a task.
func (l *Loop) withEvents(ctx context.Context, s State) (*Loop, context.Context) {
	ctx = event.Within(ctx, event.Event{Task: s.ID})
	own := *l
	own.stream = func(e event.Event) { event.Emit(ctx, e) }
	return &own, ctx
}

// emit tells Progress of a step, and the context's listeners too.
func (l *Loop) emit(kind EventKind, attempt int, detail string) {
	if l.Progress != nil {
		l.Progress(Event{Kind: kind, Attempt: attempt, Detail: detail})
	}
	if kind == RungZero || kind == Activity || kind == Notice { // the others go with their measures
		l.publish(event.Event{Kind: event.Kind(kind), Attempt: attempt, Detail: detail})
	}
}

// publish reaches only the context's listeners.
func (l *Loop) publish(e event.Event) {
	if l.stream != nil {
		l.stream(e)
	}
}

const noCost = "the agent reports no cost, so only attempts and time limit this task"

// note tells the person something now, and again in the outcome.
func (l *Loop) note(s State, note string) State {
	if !slices.Contains(s.Notes, note) {
		s.Notes = append(slices.Clip(s.Notes), note)
		l.emit(Notice, 0, note)
	}
	return s
}

// rules loads a task's rules and adapts them to it.
func (l *Loop) rules(s State) (Rules, error) {
	rules, err := l.Load(l.Workspace.Tree(s.current().Rules))
	if err != nil {
		return Rules{}, err
	}
	own := *rules.Staircase
	rules.Staircase, rules.Stop = &own, rules.Stop.WithDefaults()
	if l.Attempts != 0 {
		rules.Stop.Attempts = l.Attempts
	}
	if s.Task.Interactive {
		own.Tolerate, own.Rungs = true, tolerant(own.Rungs)
		if rules.Stop.Suppressions == 0 {
			rules.Stop.Suppressions = 1
		}
	}
	return rules, nil
}

// tolerant drops each check's own policy for old findings.
func tolerant(rungs []staircase.Rung) []staircase.Rung {
	rungs = slices.Clone(rungs)
	for i, rung := range rungs {
		rungs[i] = tolerantRung{rung}
	}
	return rungs
}

type tolerantRung struct{ staircase.Rung }

func (r tolerantRung) Checks() []staircase.Check {
	checks := slices.Clone(r.Rung.Checks())
	for i := range checks {
		checks[i].Tolerate = nil
	}
	return checks
}

// secrets is for text that does not come from a climb, whose report is masked.
func (l *Loop) secrets(s State) staircase.Secrets {
	stairs := new(staircase.Staircase) // without rules, there is still the environment
	if rules, err := l.rules(s); err == nil {
		stairs = rules.Staircase
	}
	return stairs.Secrets(l.Workspace, cmp.Or(s.Ref, l.Options.Base))
}

func (l *Loop) mask(s State, text string) string {
	if text == "" {
		return "" // which spares reading the rules
	}
	return l.secrets(s).Mask(text)
}

// Run drives an agent until the task ends. Trouble with the agent, and a
// cancelled context, are outcomes. The error is for a task that cannot start or
// be judged: bad rules, or a workspace that cannot be read or is in use.
func (l *Loop) Run(ctx context.Context, t Task, a Agent) (Outcome, error) {
	release, err := l.lock(t)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	own := *l
	own.driving = true
	s, err := own.Begin(ctx, t)
	l, ctx = own.withEvents(ctx, s)
	if reporter, ok := a.(CostReporter); ok && err == nil && s.Outcome == nil && !reporter.ReportsCost() {
		s = l.note(s, noCost)
	}
	for err == nil && s.Outcome == nil {
		var rules Rules
		if rules, err = l.rules(s); err != nil {
			break
		}
		var reply Reply
		var turnErr error
		l, done := l.startAhead(ctx, s)
		s, reply, turnErr = driver{l, a}.turn(ctx, s, rules)
		if turnErr != nil {
			s, _, err = l.Abandon(ctx, s, reply, turnErr)
		} else {
			s, _, err = l.Step(ctx, s, reply)
		}
		done()
	}
	if err != nil {
		return Outcome{}, err
	}
	return *s.Outcome, nil
}

// Abandon ends a task whose turn did not finish, because of cause or because
// ctx is done. Whatever the agent wrote stays, unjudged.
func (l *Loop) Abandon(ctx context.Context, s State, r Reply, cause error) (State, Result, error) {
	if err := s.ready(); err != nil {
		return s, Result{}, err
	}
	l, ctx = l.withEvents(ctx, s)
	return l.abandon(ctx, l.recordTurn(s, r, cause), cause)
}

func (l *Loop) abandon(ctx context.Context, s State, cause error) (State, Result, error) {
	facts := stop.Attempt{AgentError: l.mask(s, fmt.Sprint(cause))}
	if ctx.Err() != nil {
		facts.Cancelled = context.Cause(ctx).Error()
	}
	decision := stop.Policy{}.Evaluate([]stop.Attempt{facts})
	if ctx.Err() == nil && errors.Is(cause, errOutOfTime) {
		decision.Reason = stop.Budget
	}
	// The snapshot only serves to say how to get an earlier attempt back.
	tree, _ := l.Workspace.Snapshot(context.WithoutCancel(ctx))
	s = l.end(ctx, s, decision, tree)
	return s, Result{Outcome: s.Outcome}, nil
}

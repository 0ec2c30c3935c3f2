package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/panics"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/internal/commits"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/stop"
	"github.com/stairwell/stairwell/staircase/workspace"
)

// A workStep runs a worker in the lane's worktree, and commits what it leaves.
type workStep step

// A site is a worktree that is ready for a worker.
type site struct {
	target    string            // the target's commit
	before    string            // the lane's commit
	merged    string            // its commit once the target was merged in
	conflicts map[string]string // see worktree.merge
}

func (s workStep) work(ctx context.Context) (ladder.Event, error) {
	worker := s.steps.worker(s.req.Action)
	if worker == nil {
		why := "there is no agent for the " + string(s.req.Action)
		if s.req.Reason.Cause != "" {
			why += " after " + s.req.Reason.String()
		}
		return failure(ladder.CauseNoWorker, why), nil
	}
	if err := s.affords(ctx, 0); err != nil {
		return ladder.Event{}, err
	}
	site, err := s.prepare(ctx)
	if err != nil {
		return ladder.Event{}, err
	}
	feedback := paragraphs(s.req.Feedback, conflictAdvice(slices.Sorted(maps.Keys(site.conflicts))))
	if s.req.Fresh && s.branch.kept != "" {
		feedback = paragraphs(feedback, "The earlier work is kept at "+s.branch.kept+
			"; read it with `git diff HEAD..."+s.branch.kept+"`.")
	}
	if err := s.setUp(ctx, site.target); err != nil {
		// Conflict markers break a setup, and a steer may be meant to mend one.
		if ctx.Err() != nil || len(site.conflicts) == 0 && s.req.Action != ladder.Steer {
			return s.abandon(ctx, site, s.outcome(ctx, Result{Cause: ladder.CauseSetup, Detail: err.Error()}, nil))
		}
		feedback = paragraphs(feedback, "The working tree could not be set up: "+err.Error())
	}
	m := &meter{step: s}
	result, failed := s.runWorker(ctx, worker, m, site, feedback)
	e := s.outcome(ctx, result, cmp.Or(m.halted, failed))
	// A cent's millionth absorbs the rounding of two sums of the same costs.
	if e.CostUSD = max(e.CostUSD, m.spent) - m.recorded; e.CostUSD < 1e-8 {
		e.CostUSD = 0
	}
	e.Said = m.said
	ctx, cancel := finishing(ctx)
	defer cancel()
	if s.req.Fresh && (e.Cause == ladder.CauseRedTarget || e.Cause == ladder.CauseUnverified) && s.branch.tree.idle(ctx) {
		return s.abandon(ctx, site, e)
	}
	err = s.collect(ctx, site, &e)
	if halted, ok := asHalt(err); ok {
		e.Kind, e.Cause, e.Text = halted.Kind, halted.Cause, halted.Text
		e.Findings, e.Payload = halted.Findings, halted.Payload
	} else if err != nil {
		e.Kind, e.Cause = ladder.EventFailed, ladder.CauseError
		e.Text = fmt.Sprintf("cannot commit the work, which is still in %s for you to commit: %v", s.branch.tree.dir, err)
	}
	return e, nil
}

// prepare puts the worktree at the target for a dispatch, and otherwise merges
// the target into it, so that the worker sees what failed.
func (s workStep) prepare(ctx context.Context) (site site, err error) {
	if site.target, err = s.branch.targetTip(ctx); err != nil {
		return site, err
	}
	if err := s.salvage(ctx); err != nil {
		return site, err
	}
	if s.branch.tree.ready() {
		if err := s.branch.tree.clearByproducts(ctx); err != nil {
			return site, err
		}
	}
	if site.before, err = s.branch.head(ctx); err != nil {
		return site, err
	}
	if s.req.Fresh || site.before == "" {
		if err := s.branch.keepUnless(ctx, site.before, site.target); err != nil {
			return site, err
		}
		if err := s.branch.move(ctx, site.before, site.target); err != nil {
			return site, err
		}
		site.before = site.target
	}
	if err := s.branch.tree.ensure(ctx); err != nil || site.before == site.target {
		return site, err
	}
	ctx, cancel := finishing(ctx)
	defer cancel()
	joined, err := s.steps.Repo.commits.Mergeable(ctx, site.target, site.before)
	if err != nil {
		return site, err
	}
	if site.conflicts, err = s.branch.tree.merge(ctx, joined); err == nil {
		site.merged, err = s.steps.Repo.commits.Resolve(ctx, laneRef(s.req.Lane))
	}
	return site, err
}

// setUp gives the worktree what the target's rules copy and set up.
func (s workStep) setUp(ctx context.Context, target string) (err error) {
	ws, err := workspace.Open(ctx, s.steps.Repo.dir)
	if err != nil {
		return err
	}
	defer closeWorkspace(ws)
	rules, err := s.steps.Load(ws.Tree(staircase.Snapshot(target)))
	if err != nil {
		return err
	}
	// First, so that no crash can have a private file committed.
	if err := s.branch.tree.keepPrivate(rules.Staircase.Copy); err != nil {
		return err
	}
	defer func() { // what a failed setup has left is no work either
		ctx := context.WithoutCancel(ctx)
		markIdle := func(own *workspace.Git) error { return own.MarkIdle(ctx) }
		err = errors.Join(err, s.branch.tree.inWorkspace(ctx, markIdle))
	}()
	return rules.Staircase.SetUp(ctx, ws, s.branch.tree.dir)
}

func closeWorkspace(ws *workspace.Git) { _ = ws.Close() } // it has only read

// abandon ends a step whose agent never ran. What the setup or the checks have
// changed is dropped, or it would be taken for the task's finished work.
func (s workStep) abandon(ctx context.Context, site site, e ladder.Event) (ladder.Event, error) {
	e.Base = site.target
	ctx, cancel := finishing(ctx)
	defer cancel()
	return e, s.branch.tree.reset(ctx, "--hard", site.before)
}

func (s workStep) runWorker(
	ctx context.Context, worker Worker, m *meter, site site, feedback string,
) (result Result, err error) {
	ws, err := workspace.Open(ctx, s.branch.tree.dir)
	if err != nil {
		return Result{Cause: ladder.CauseError, Detail: err.Error()}, nil
	}
	defer closeWorkspace(ws)
	var project string
	if rules, err := s.steps.Load(ws.Tree(staircase.Snapshot(site.target))); err == nil { // setUp has reported any error
		project = rules.Staircase.Project
	}
	task := s.req.Task
	if s.req.Fresh && s.req.Guidance != "" { // only the task reaches every turn of a loop
		task = strings.TrimSpace(paragraphs(task, s.req.Guidance))
	}
	job := Job{
		Lane: s.req.Lane, Action: s.req.Action, meter: m,
		Turn: loop.Turn{
			Dir: s.branch.tree.path(project), Project: project, Kind: turnKind(s.req.Action, s.req.Fresh), Attempt: 1,
			Task: task, Feedback: feedback,
			Session: s.req.Session, SessionCostUSD: s.req.SessionCostUSD,
			Activity: func(line string) { s.out.say("%s", line) },
		},
	}
	if s.req.Fresh {
		job.Loop = &loop.Loop{
			Workspace: ws, Load: s.steps.Load, Progress: s.out.loopProgress,
			// Without Attribute, the agent is blamed for a bare exit status that the target has too.
			Options: staircase.Options{
				Base: site.target, Attribute: true, Waive: s.req.Waive, Slots: s.steps.Slots, Progress: s.out.climbProgress,
			},
		}
	}
	var cost float64
	work := func() (err error) {
		if err := s.branch.tree.beginTurn(); err != nil {
			return err
		}
		if panicked := panics.Try(func() { result, err = worker.Work(ctx, job) }); panicked != nil {
			err = panicked.AsError()
		}
		cost += result.CostUSD
		return cmp.Or(m.halted, err)
	}
	if _, metered := worker.(agentWorker); metered { // it waits for each turn by itself
		err = work()
	} else {
		err = s.steps.retry(ctx, ladder.CauseAgentDown, work)
	}
	result.CostUSD = cost
	return result, err
}

func turnKind(a ladder.Action, fresh bool) loop.TurnKind {
	switch {
	case a == ladder.Dispatch:
		return loop.TurnStart
	case fresh:
		return loop.TurnRedispatch
	case a == ladder.Steer:
		return loop.TurnSteer
	}
	return loop.TurnRetry
}

// outcome turns what a worker said into an event, before its work is looked at.
func (s workStep) outcome(ctx context.Context, r Result, err error) ladder.Event {
	e := ladder.Event{Kind: ladder.EventWorked, Text: r.Detail}
	switch halted, isHalt := asHalt(err); {
	case isHalt:
		e = halted
	case ctx.Err() != nil && (err != nil || r.Cause != ""):
		if e = s.req.Failure(context.Cause(ctx)); e.Cause == ladder.CauseError {
			e.Cause = ladder.CauseInterrupted
		}
	case err != nil:
		e = failure(ladder.CauseAgentError, err.Error())
	case r.Cause != "":
		if e = failure(r.Cause, r.Detail); strings.HasPrefix(r.Detail, string(stop.Blocked)+":") {
			e.Trouble = ladder.TroubleQuestion
		}
	}
	e.Session, e.CostUSD = r.Session, r.CostUSD
	if r.Report != nil && e.Kind == ladder.EventFailed {
		s.out.attach(&e, r.Report)
	}
	return e
}

// collect commits the worker's edits, and completes the event.
func (s workStep) collect(ctx context.Context, site site, e *ladder.Event) error {
	e.Base = site.target
	if !s.branch.tree.ready() { // git would look for a repository further up
		return errors.New("the worker has unlinked the worktree from git")
	}
	left, err := s.branch.tree.unresolved(ctx, site.conflicts)
	if err != nil {
		return err
	}
	head, err := s.commit(ctx, site.before, len(left) > 0)
	if err != nil {
		return err
	}
	if head != site.target {
		e.Commit = head
	}
	if err := s.branch.publish(ctx, head); err != nil {
		return err
	}
	switch {
	case e.Kind != ladder.EventWorked:
	case len(left) > 0:
		e.Kind, e.Cause, e.Files = ladder.EventFailed, ladder.CauseConflict, slices.Sorted(maps.Keys(left))
		e.Text = "still unresolved: " + text.List(e.Files, 5)
	case head == site.target, head == site.merged && s.req.Stopped:
		// Work that was stopped or cut short must not pass just because a turn went by.
		e.Kind, e.Cause, e.Text = ladder.EventFailed, ladder.CauseStopped, "no-change: the worker changed nothing"
	}
	e.Idle = e.Kind == ladder.EventFailed && (head == site.merged || head == site.before)
	return nil
}

// commit commits the worktree, and returns the lane's commit. With undo, that
// work is set aside and the branch goes back to before: a merge that is half
// resolved must not become part of the lane.
func (s workStep) commit(ctx context.Context, before string, undo bool) (string, error) {
	if err := s.branch.keepIgnored(ctx); err != nil {
		return "", err
	}
	head, err := s.branch.tree.snapshot(ctx, s.commitMessage())
	if err != nil {
		return "", err
	}
	if undo {
		head, before = before, head
	}
	if err := s.branch.keepUnless(ctx, before, head); err != nil { // a worker may rewrite history
		return "", err
	}
	return head, s.branch.tree.checkOut(ctx, head, undo)
}

// salvage commits whatever was left in the worktree since the last step.
func (s workStep) salvage(ctx context.Context) error {
	if !s.branch.tree.ready() {
		return nil
	}
	before, err := s.steps.Repo.commits.Resolve(ctx, laneRef(s.req.Lane))
	if err != nil {
		return err
	}
	if before == "" {
		return fmt.Errorf("the branch %s was deleted; restore it, or remove %s", branchOf(s.req.Lane), s.branch.tree.dir)
	}
	_, err = s.commit(ctx, before, s.branch.tree.merging())
	return err
}

func (s workStep) commitMessage() string {
	if !s.req.Fresh && s.req.Squash {
		return fmt.Sprintf("%s%s (%s)\n", commits.RecoverySubject, s.req.Lane, s.req.Action)
	}
	// The rest of a task is instructions for an agent, which the lane's card keeps.
	first, _, _ := strings.Cut(strings.TrimSpace(text.Plain(s.req.Task)), "\n")
	const width = 72
	subject := text.Line(first)
	if sentence, _, ok := strings.Cut(subject, ". "); ok && len(subject) > width {
		subject = sentence
	}
	return paragraphs(cmp.Or(text.Head(subject, width), "Work on lane "+s.req.Lane), "Lane: "+s.req.Lane)
}

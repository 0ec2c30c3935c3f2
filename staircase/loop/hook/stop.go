package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/background"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/blame"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/loop/internal/session"
	"github.com/stairwell/stairwell/staircase/stop"
)

// caveat opens the feedback on edits that nobody is known to have made.
const caveat = "A prompt came while an agent may still have been at work, so some of the edits behind this " +
	"may be the person's. Fix what you broke. Leave what you did not write, and say so.\n\n"

// mostSteps bounds the climbs of one stop. Each may uncover the person's faults on one more rung.
const mostSteps = 5

// stopped judges a turn.
func (c *chat) stopped(ctx context.Context) (Answer, error) {
	if c.lost != nil {
		task, err := c.begin(ctx)
		if err == nil {
			err = c.file.Save(session.Record{Task: task})
		}
		return Answer{}, cmp.Or(err, fmt.Errorf("%w; edits from now on are checked", c.lost))
	}
	if status := c.event.Status; status != "" && status != "completed" {
		c.abandon(ctx, true)
		return Answer{}, fmt.Errorf("the turn ended with the status %q", status)
	}
	next, result, doubtful, err := c.step(ctx)
	if err != nil {
		c.abandon(ctx, false)
		return Answer{}, err
	}
	if result.Report != nil {
		c.Judged, c.Task.Standing = completeChecks(result.Report), stillStanding(c.Task.Standing, result.Report)
	}
	if result.Outcome != nil {
		return c.ended(ctx, next), nil
	}

	next.Standing = slices.Concat(c.Task.Standing, doubtful) // so that they are sent back only once
	if len(doubtful) > 0 {
		next.Next.Feedback = caveat + next.Next.Feedback
	}
	c.Task, c.Open, c.GaveUp = next, true, ""
	// An attempt that cannot be counted must not send the agent back, or
	// nothing would ever stop it.
	if err := c.file.Save(c.Record); err != nil {
		return Answer{Notice: "checks: not passed, and the attempt cannot be recorded: " + err.Error()}, nil
	}
	return Answer{Feedback: next.Next.Feedback}, nil
}

// step takes the loop's step, and again without the findings that prove to be
// the person's. Doubtful holds those that may be.
func (c *chat) step(ctx context.Context) (next loop.State, r loop.Result, doubtful []diag.Diagnostic, err error) {
	reply := loop.Reply{Text: cmp.Or(c.event.LastMessage, c.event.Response, c.GaveUp)}
	c.Task.Standing = c.withWaivers(c.Task.Standing)
	for again := mostSteps; ; again-- {
		if next, r, err = c.loop.Step(ctx, c.Task, reply); err != nil || r.Report == nil {
			return next, r, nil, err
		}
		var theirs []diag.Diagnostic
		for _, doubt := range c.Doubts {
			older, sure := c.olderThan(ctx, doubt.Since, r.Report)
			for _, d := range older {
				if d.Owner = diag.ByBase; sure && slices.Contains(doubt.Judged, d.Check) {
					theirs = append(theirs, d)
				}
			}
			doubtful = diag.Blocking(older)
		}
		if theirs == nil || again == 0 {
			return next, r, doubtful, nil
		}
		c.Task.Standing = append(c.Task.Standing, theirs...)
	}
}

// olderThan returns a report's concerns, less those that the edits since a
// task's start caused. Sure is false if that could not be found out.
func (c *chat) olderThan(ctx context.Context, since loop.State, report *staircase.Report) (_ []diag.Diagnostic, sure bool) {
	found := concerns(report.Diagnostics)
	if len(found) == 0 || report.Tree == since.Start {
		return found, true
	}
	since.Rules, since.Standing = c.Task.Rules, c.Task.Standing
	later, err := c.loop.Check(ctx, since)
	if err != nil || later.Verdict == staircase.Unverified {
		return found, false
	}
	return blame.Without(found, concerns(later.Diagnostics)), true
}

// ended lets the agent go. The task is kept as it was before its last step: if something
// else wakes the agent, it is judged from the same start, on what is left of the budget.
func (c *chat) ended(ctx context.Context, end loop.State) Answer {
	o, start := end.Outcome, end.Start
	c.Task.Fixed = end.Fixed // for the next prompt
	if end.Moved != nil {
		start = end.Moved.Start
	}
	if o.Tree == start {
		c.Task.Standing = nil
	} else if o.Tree == c.Task.Idle && len(o.Attempts) == 0 {
		start = c.From
	} else {
		c.Followed = true
	}
	if (o.Tree == o.Start || o.Tree == c.Task.Idle) && len(o.Attempts) == 0 && o.Outcome == loop.Stopped {
		c.release(start, o.Tree) // the turn was only talk
		return Answer{}
	}
	answer := Answer{Notice: notice(o, c.Task.Standing)}
	c.Task.Standing = withReported(c.Task.Standing, o.Diagnostics)
	if o.Reason == stop.Cancelled {
		c.abandon(ctx, false)
		return answer
	}
	passed := o.Outcome == loop.Accepted || o.Outcome == loop.Review
	if passed {
		c.Doubts = nil
	}
	if passed && len(unresolved(c.Task.Standing)) == 0 {
		start = o.Tree
	}
	c.Clear, c.Unjudged, c.Task.Idle = passed || o.Reason == stop.Unverified, false, o.Tree
	c.release(start, o.Tree)
	return answer
}

// abandon lets the agent go without a verdict, so that its edits stay its own.
// If the checks were not even tried, the next stop tries them, edit or no edit.
func (c *chat) abandon(ctx context.Context, untried bool) {
	ws := c.loop.Workspace
	tree, err := ws.Snapshot(context.WithoutCancel(ctx))
	if err != nil {
		return // the turn stays open, which forgives nothing either
	}
	start := c.Task.Start
	if _, err := c.loop.Load(ws.Tree(c.Task.Rules)); err != nil {
		start = tree // nothing can ever be judged from there, and the turn may have mended the rules
	}
	c.Followed, c.Unjudged, c.Clear, c.Judged = false, untried && tree != c.Task.Idle, false, nil
	c.release(start, tree)
}

func (c *chat) release(from, left staircase.Snapshot) {
	c.Open, c.Background, c.GaveUp, c.From, c.Left = false, c.event.leavesAgentAtWork(), "", from, left
	_ = c.file.Save(c.Record) // otherwise the turn stays open
	_, own := c.loop.Workspace.StateDirs()
	background.Dismiss(own)
}

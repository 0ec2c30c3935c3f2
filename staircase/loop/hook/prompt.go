package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/task"
	"github.com/stairwell/stairwell/staircase/internal/vcs"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/loop/internal/session"
)

// maxStartAge is how long a start is handed on. Git keeps a snapshot for two weeks.
const maxStartAge = 13 * 24 * time.Hour

// A chat is one session in one working tree, for the length of one event.
type chat struct {
	session.Record
	lost error // why there is no record

	loop  loop.Loop
	file  *session.File
	event *event
}

// prompted opens a turn. Only a person's prompt between turns refills the budget.
func (c *chat) prompted(ctx context.Context) (Answer, error) {
	steers := c.event.Turn != "" && c.event.Turn == c.ID
	if c.Open && (steers || c.event.echoes(c.Task.Next.Feedback)) {
		return Answer{}, nil
	}
	fresh, err := c.begin(ctx)
	if err != nil {
		if !c.Open {
			c.file.Forget() // the last start would blame the agent for the person's edits since
		}
		return Answer{}, err
	}
	var answer Answer
	if !c.Open {
		answer.Context = task.FixNotice(c.Task.Fixed)
	}
	switch {
	case c.lost != nil || !c.Open && c.Left == "":
		c.Record = session.Record{Task: fresh}
	case c.Open || c.Background || c.event.isNotification():
		c.continueTask(fresh, !c.event.isNotification())
	default:
		if err := c.nextTask(ctx, fresh); err != nil {
			c.Record = session.Record{Task: fresh}
			answer.Notice = fmt.Sprintf(`checks: what earlier turns left unfixed is forgotten, since %v. `+
				`"checks run --guard" judges the branch.`, err)
		}
	}
	if !c.Open {
		c.Prompted = fresh.Began
	}
	c.Open, c.ID, c.GaveUp = true, c.event.Turn, ""
	if err := c.file.Save(c.Record); err != nil {
		c.file.Forget()
		return Answer{}, err
	}
	return answer, nil
}

func (c *chat) begin(ctx context.Context) (loop.State, error) {
	task, err := c.loop.Begin(ctx, loop.Task{Interactive: true})
	if err == nil && task.Outcome != nil {
		err = errors.New(task.Outcome.Detail)
	}
	return task, err
}

// continueTask keeps the start, since an agent may have been at work all along. No
// hook runs when a turn is interrupted, so the person may have been too.
func (c *chat) continueTask(fresh loop.State, refill bool) {
	last := c.Task
	if fresh.Start != last.Start && fresh.Start != last.Idle {
		c.doubt(fresh, nil)
	}
	if refill {
		c.Task = fresh
		c.startAt(last.Start)
		c.Task.Mark, c.Task.Began, c.Task.Idle, c.Task.Standing = last.Mark, last.Began, last.Idle, last.Standing
	}
}

// nextTask begins the task that follows an ended turn. What has changed since is the person's.
func (c *chat) nextTask(ctx context.Context, fresh loop.State) error {
	last, start, now := c.Task, c.From, fresh.Start
	accepted := len(unresolved(last.Standing)) > 0 && len(unresolved(c.withWaivers(last.Standing))) == 0
	if start == c.Left || start == now || accepted && c.Clear {
		c.Record = session.Record{Task: fresh}
		return nil
	}
	if time.Since(last.Began) > maxStartAge {
		return errors.New("it is nearly two weeks old")
	}
	if now != c.Left {
		repo := vcs.Of(c.loop.Workspace)
		if repo == nil {
			return errors.New("this workspace cannot tell it from your edits")
		}
		joined, clash, err := repo.Join(ctx, string(start), string(c.Left), string(now))
		if err != nil {
			return err
		}
		// What was shown to be the person's may be gone now, so it has to be shown again.
		clashed := slices.ContainsFunc(c.Doubts, func(d session.Doubt) bool { return d.Judged != nil })
		if start = staircase.Snapshot(joined); clash || clashed {
			c.doubt(fresh, c.Judged)
		}
		last.Standing = stillWritten(last.Standing, c.loop.Workspace.Tree(c.Left), c.loop.Workspace.Tree(now))
	}
	c.Task, c.From = fresh, start
	c.startAt(start)
	if !c.Followed {
		c.Task.Mark = last.Mark
	}
	if !c.Unjudged {
		c.Task.Idle = now
	}
	if start != now {
		c.Task.Began, c.Task.Standing = last.Began, last.Standing
	}
	return nil
}

// doubt notes that the change may now hold edits of the person's. Each doubt
// can cost a climb, so only the latest with judged checks is kept, and the latest without.
func (c *chat) doubt(since loop.State, judged []string) {
	c.Doubts = slices.DeleteFunc(c.Doubts, func(d session.Doubt) bool { return (d.Judged == nil) == (judged == nil) })
	c.Doubts = append(c.Doubts, session.Doubt{Since: since, Judged: judged})
}

func (c *chat) startAt(start staircase.Snapshot) {
	c.Task.Start, c.Task.Base, c.Task.Rules = start, start, start
}

// replied keeps all that matters of a reply, for the stop that follows it.
func (c *chat) replied() error {
	var line string
	if reply := strings.TrimSpace(c.event.Text); (loop.Reply{Text: reply}).GaveUp() != "" {
		line = secret.Mask(reply[strings.LastIndexByte(reply, '\n')+1:])
	}
	if c.lost != nil || line == c.GaveUp {
		return nil
	}
	c.GaveUp = line
	return c.file.Save(c.Record)
}

package agenttest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stairwell/stairwell/staircase/loop"
)

const (
	task     = "--write $HOME's `notes` in café"
	feedback = "notes.txt:1: the word is wrong"
	file     = "notes.txt"
	givingUp = "BLOCKED: the schema is elsewhere"
	apiError = "scripted refusal"

	// patience is how long a cancelled turn may take on a very busy machine.
	patience = time.Minute
)

func rules() []rule {
	first := Step{File: file, Contents: "first\n", Say: "Done."}
	second := Step{File: file, Contents: "second\n", Say: "Fixed."}
	return []rule{
		{"reply", "the agent gets the task as it was written, edits Turn.Dir, and its last line ends Reply.Text",
			[]Step{{File: file, Contents: "first\n", Say: "I cannot go on.\n" + givingUp}}, checkReply},
		{"repair", "in a second turn the agent knows both the task and the feedback, and the reply and cost are that turn's alone",
			[]Step{first, second}, checkRepair},
		{"lost session", "given an unknown session, an adapter either tells the agent everything, or edits nothing and returns loop.ErrSessionLost",
			[]Step{first}, checkLostSession},
		{"failure", "the agent's own trouble is an error that gives the cause, and its edits stay",
			[]Step{{File: file, Contents: "first\n", Fail: apiError}}, checkFailure},
		{"cancellation", "a cancelled turn returns promptly with the context's error, and its edits stay",
			[]Step{{File: file, Contents: "first\n", Hang: true}}, checkCancellation},
		{"activity", "Turn.Activity takes single lines, one call at a time, and none after the turn",
			[]Step{{File: file, Contents: "first\n", Say: "Done.\nAll \x1b[1mof\x1b[0m it."}, second}, checkActivity},
	}
}

func checkReply(ctx context.Context, s Subject, t loop.Turn) error {
	reply, err := s.Agent.Turn(ctx, t)
	if err != nil {
		return fmt.Errorf("the turn failed: %w", err)
	}
	if !strings.HasSuffix(strings.TrimSpace(reply.Text), "\n"+givingUp) {
		return fmt.Errorf("the reply %q does not end with the line %q", reply.Text, givingUp)
	}
	return errors.Join(heard(s, task), wrote(t, "first\n"))
}

func checkRepair(ctx context.Context, s Subject, t loop.Turn) error {
	first, err := s.Agent.Turn(ctx, t)
	if err != nil {
		return fmt.Errorf("the first turn failed: %w", err)
	}
	second, err := s.Agent.Turn(ctx, repair(t, first))
	switch {
	case err != nil:
		return fmt.Errorf("the second turn failed: %w", err)
	case strings.TrimSpace(second.Text) != "Fixed.":
		return fmt.Errorf("the second reply is %q, not %q", second.Text, "Fixed.")
	case second.CostUSD < 0 || second.CostUSD > 1.5*first.CostUSD:
		return fmt.Errorf("two like turns cost $%g and $%g; is the second a running total?", first.CostUSD, second.CostUSD)
	case first.CostUSD > 0 && !first.CostKnown:
		return errors.New("the reply has a cost, but CostKnown is false")
	}
	return errors.Join(heard(s, task), heard(s, feedback), wrote(t, "second\n"))
}

func checkLostSession(ctx context.Context, s Subject, t loop.Turn) error {
	_, err := s.Agent.Turn(ctx, repair(t, loop.Reply{Session: "11111111-1111-4111-8111-111111111111"}))
	switch {
	case err == nil:
		return errors.Join(heard(s, task), heard(s, feedback))
	case !errors.Is(err, loop.ErrSessionLost):
		return fmt.Errorf("the error does not wrap loop.ErrSessionLost: %w", err)
	case wrote(t, "first\n") == nil:
		return errors.New("the session was lost, yet the agent edited a file")
	}
	return nil
}

func checkFailure(ctx context.Context, s Subject, t loop.Turn) error {
	_, err := s.Agent.Turn(ctx, t)
	switch {
	case err == nil:
		return errors.New("the agent failed, but the turn did not")
	case !strings.Contains(err.Error(), apiError):
		return fmt.Errorf("the error does not say %q: %w", apiError, err)
	}
	return wrote(t, "first\n")
}

func checkCancellation(ctx context.Context, s Subject, t loop.Turn) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := s.Agent.Turn(ctx, t)
		ended <- err
	}()
	for wrote(t, "first\n") != nil {
		select {
		case err := <-ended:
			return errors.Join(errors.New("the turn ended though the agent hangs"), err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	cancel()
	select {
	case err := <-ended:
		if !errors.Is(err, context.Canceled) {
			return errors.Join(errors.New("the error does not wrap context.Canceled"), err)
		}
		return wrote(t, "first\n")
	case <-time.After(patience):
		return fmt.Errorf("the turn was still running %s after it was cancelled", patience)
	}
}

func checkActivity(ctx context.Context, s Subject, t loop.Turn) error {
	var busy, over atomic.Bool
	var fault atomic.Value
	t.Activity = func(line string) {
		switch {
		case busy.Swap(true):
			fault.Store("Activity was called concurrently")
		case over.Load():
			fault.Store("Activity was called after its turn had ended")
		case strings.ContainsAny(line, "\r\n\x1b"):
			fault.Store(fmt.Sprintf("Activity got %q, which is not one plain line", line))
		}
		time.Sleep(time.Millisecond) // gives a second caller the chance to overlap
		busy.Store(false)
	}
	reply, err := s.Agent.Turn(ctx, t)
	over.Store(true)
	if t.Activity = nil; err == nil {
		_, err = s.Agent.Turn(ctx, repair(t, reply))
	}
	if fault, ok := fault.Load().(string); ok {
		return errors.New(fault)
	}
	return err
}

func repair(t loop.Turn, after loop.Reply) loop.Turn {
	t.Kind, t.Attempt, t.Feedback = loop.TurnRepair, 2, feedback
	t.Session, t.SessionCostUSD = after.Session, after.CostUSD
	return t
}

func heard(s Subject, want string) error {
	if !strings.Contains(s.Heard(), want) {
		return fmt.Errorf("the agent did not hear %q", want)
	}
	return nil
}

func wrote(t loop.Turn, want string) error {
	got, err := os.ReadFile(filepath.Join(t.Dir, file))
	if err == nil && string(got) != want {
		return fmt.Errorf("%s holds %q, not %q", file, got, want)
	}
	return err
}

package agenttest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stairwell/stairwell/staircase/loop"
)

// actor is a right adapter, which wrap may spoil.
func actor(wrap func(loop.AgentFunc) loop.AgentFunc) func(*testing.T, Scene) Subject {
	return func(_ *testing.T, s Scene) Subject {
		var prompt string
		turn := func(ctx context.Context, t loop.Turn) (loop.Reply, error) {
			step := s.Steps[0]
			s.Steps, prompt = s.Steps[1:], t.Prompt()
			err := os.WriteFile(filepath.Join(t.Dir, step.File), []byte(step.Contents), 0o600)
			switch {
			case step.Fail != "":
				err = errors.New(step.Fail)
			case step.Hang:
				<-ctx.Done()
				err = ctx.Err()
			}
			return loop.Reply{Text: step.Say, Session: "s", CostUSD: 1, CostKnown: true}, err
		}
		return Subject{Agent: wrap(turn), Heard: func() string { return prompt }}
	}
}

func TestARightAdapterPasses(t *testing.T) {
	Run(t, actor(func(f loop.AgentFunc) loop.AgentFunc { return f }))
}

func TestEachRuleCatchesItsFault(t *testing.T) {
	type fault struct {
		before func(*loop.Turn)
		after  func(loop.Turn, *loop.Reply, *error)
		want   string
	}
	faults := map[string]fault{
		"reply":        {after: func(_ loop.Turn, r *loop.Reply, _ *error) { r.Text += "\n3 tokens used" }, want: "does not end with"},
		"repair":       {after: func(t loop.Turn, r *loop.Reply, _ *error) { r.CostUSD += t.SessionCostUSD }, want: "running total"},
		"lost session": {before: func(t *loop.Turn) { t.Task = "" }, want: "did not hear"},
		"failure":      {after: func(_ loop.Turn, _ *loop.Reply, err *error) { *err = errors.New("exit 1") }, want: "does not say"},
		"cancellation": {after: func(_ loop.Turn, _ *loop.Reply, err *error) { *err = nil }, want: "context.Canceled"},
		"activity": {want: "not one plain line", after: func(t loop.Turn, r *loop.Reply, _ *error) {
			if t.Activity != nil {
				t.Activity(r.Text)
			}
		}},
	}
	for _, rule := range rules() {
		f := faults[rule.name]
		err := rule.try(t, actor(func(right loop.AgentFunc) loop.AgentFunc {
			return func(ctx context.Context, turn loop.Turn) (loop.Reply, error) {
				if f.before != nil {
					f.before(&turn)
				}
				reply, err := right(ctx, turn)
				if f.after != nil {
					f.after(turn, &reply, &err)
				}
				return reply, err
			}
		}))
		assert.ErrorContains(t, err, f.want, rule.name)
	}
}

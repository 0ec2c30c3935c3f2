package agenttest

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stairwell/stairwell/staircase/loop"
)

// A Scene is what the agent behind an adapter is to do.
type Scene struct {
	Dir   string // an empty directory, which will be each turn's Dir
	Steps []Step // one for each prompt that reaches the agent
}

// A Step is the agent's answer to one prompt. It writes the file, if there is
// one, and then says something, fails or hangs.
type Step struct {
	File     string // relative to the turn's directory
	Contents string // one line, with its line ending

	Say  string
	Fail string // the message of an error, such as its API would give
	Hang bool   // it never answers
}

// A Subject is an adapter under test.
type Subject struct {
	Agent loop.Agent

	// Heard returns text that holds all that the agent has in mind for its
	// latest prompt: that prompt, and any conversation that it continues.
	Heard func() string
}

// Run runs each rule of the contract as a subtest, with a subject of its own.
func Run(t *testing.T, start func(*testing.T, Scene) Subject) {
	t.Helper()
	for _, rule := range rules() {
		t.Run(rule.name, func(t *testing.T) {
			if err := rule.try(t, start); err != nil {
				t.Errorf("%v\nThe rule: %s", err, rule.why)
			}
		})
	}
}

type rule struct {
	name, why string
	steps     []Step
	check     func(context.Context, Subject, loop.Turn) error
}

func (r rule) try(t *testing.T, start func(*testing.T, Scene) Subject) error {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		return err
	}
	subject := start(t, Scene{Dir: dir, Steps: r.steps})
	return r.check(t.Context(), subject, loop.Turn{Dir: dir, Kind: loop.TurnStart, Attempt: 1, Task: task})
}

package agenttest_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/stairwell/stairwell/staircase/agent/agenttest"
	"github.com/stairwell/stairwell/staircase/loop"
)

// perform returns an agent that acts out a scene. A real test puts its own
// adapter here, and the acting behind it.
func perform(scene agenttest.Scene) agenttest.Subject {
	var heard string
	turn := func(ctx context.Context, t loop.Turn) (loop.Reply, error) {
		step := scene.Steps[0]
		scene.Steps, heard = scene.Steps[1:], t.Prompt()
		if step.File != "" {
			if err := os.WriteFile(filepath.Join(t.Dir, step.File), []byte(step.Contents), 0o600); err != nil {
				return loop.Reply{}, err
			}
		}
		switch {
		case step.Fail != "":
			return loop.Reply{}, errors.New(step.Fail)
		case step.Hang:
			<-ctx.Done()
			return loop.Reply{}, ctx.Err()
		}
		return loop.Reply{Text: step.Say}, nil
	}
	return agenttest.Subject{Agent: loop.AgentFunc(turn), Heard: func() string { return heard }}
}

func TestTheExampleKeepsTheContract(t *testing.T) {
	agenttest.Run(t, func(_ *testing.T, scene agenttest.Scene) agenttest.Subject { return perform(scene) })
}

// The suite does this with each of its scenes, and judges the replies and what
// the agent heard.
func ExampleScene() {
	subject := perform(agenttest.Scene{Steps: []agenttest.Step{{Say: "Nothing to change."}}})
	reply, err := subject.Agent.Turn(context.Background(), loop.Turn{Task: "Tidy up."})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
	fmt.Println(subject.Heard())
	// Output:
	// Nothing to change.
	// Tidy up.
}

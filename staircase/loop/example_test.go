package loop_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/staircasetest"
	"github.com/stairwell/stairwell/staircase/stop"
)

// A harness that owns its turns calls Begin, and then Step after each one.
func ExampleLoop_Step() {
	ctx := context.Background()
	ws := staircasetest.NewWorkspace(nil)
	stairs := &staircase.Staircase{Rungs: []staircase.Rung{
		staircase.NewRung(1, 0, staircase.Check{ID: "drafts", Verifier: staircasetest.Forbid("DRAFT")}),
	}}
	l := loop.Loop{Workspace: ws, Load: loop.Fixed(stairs, stop.Policy{Attempts: 3})}

	drafts := []string{"DRAFT: hello\n", "Hello.\n"}
	state, err := l.Begin(ctx, loop.Task{Text: "Write a greeting."})
	for err == nil && state.Outcome == nil {
		// A real harness gives state.Next.Prompt() to its agent here, and may
		// store the state as JSON meanwhile.
		ws.Write(staircasetest.Files{"hello.md": drafts[state.Next.Attempt-1]})
		state, _, err = l.Step(ctx, state, loop.Reply{Text: "Done."})
	}
	if err != nil {
		log.Fatal(err)
	}
	for _, attempt := range state.Outcome.Attempts {
		fmt.Println(attempt.Number, attempt)
	}
	fmt.Println(state.Outcome.Outcome)
	// Output:
	// 1 failed on rung 1, 1 finding
	// 2 passed
	// accepted
}

package agent_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stairwell/stairwell/staircase/agent"
	"github.com/stairwell/stairwell/staircase/loop"
)

func ExampleCommand() {
	a := agent.Command{Run: `echo "$CHECKS_TURN, attempt $CHECKS_ATTEMPT:"; cat`}
	reply, err := a.Turn(context.Background(), loop.Turn{
		Dir: ".", Kind: loop.TurnRepair, Attempt: 2,
		Task: "Add a retry.", Feedback: "dial.go:3: undefined: backoff",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
	// Output:
	// repair, attempt 2:
	// Add a retry.
	//
	// dial.go:3: undefined: backoff
}

func ExampleClaude() {
	a := agent.Claude{Args: []string{"--allowedTools", "Bash(go test *)"}}
	reply, err := a.Turn(context.Background(), loop.Turn{
		Dir: ".", Kind: loop.TurnStart, Attempt: 1, Task: "Add a retry.",
		Activity: func(line string) { fmt.Println(line) },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("session %s cost $%.2f\n", reply.Session, reply.CostUSD)
}

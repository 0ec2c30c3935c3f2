package acp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stairwell/stairwell/staircase/agent/acp"
	"github.com/stairwell/stairwell/staircase/loop"
)

func ExampleAgent() {
	a := &acp.Agent{Run: "gemini --acp", Allow: []string{"execute"}}
	defer a.Close()
	reply, err := a.Turn(context.Background(), loop.Turn{Dir: ".", Kind: loop.TurnStart, Attempt: 1, Task: "Add a retry."})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(reply.Text)
}

// Command fleet gives each task to an agent in a lane of its own, and lands
// those that pass every rung on the target. Run it in a repository that has a
// checks.yaml:
//
//	fleet ./my-agent.sh json="Add a --json flag" docs="Document the flags"
//
// If it is stopped, the same command carries on where it left off.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/staircase/agent"
	"github.com/stairwell/stairwell/staircase/config"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: fleet AGENT_COMMAND [NAME=TASK]...")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, ".", os.Args[1], os.Args[2:])
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, dir, command string, tasks []string) error {
	fleet, err := lane.Open(ctx, dir)
	if err != nil {
		return err
	}
	for _, arg := range tasks {
		name, task, _ := strings.Cut(arg, "=")
		if _, err = fleet.Lane(ctx, name); errors.Is(err, lane.ErrNotFound) {
			err = fleet.Add(ctx, lane.Spec{Name: name, Task: task})
		}
		if err != nil {
			return err
		}
	}
	err = fleet.Run(ctx, lane.Options{
		Load:         config.Loader(config.Options{}),
		Worker:       lane.AgentWorker(agent.Command{Run: command}),
		Orchestrator: lane.Auto{},
		AutoApprove:  true,
		Notify: func(_ context.Context, c lane.Card) error {
			_, err := fmt.Fprintf(out, "%s needs you: %s\n", c.Name, c.Next)
			return err
		},
	})
	if err != nil {
		return err
	}
	lanes, err := fleet.Status(ctx)
	for _, s := range lanes {
		fmt.Fprintf(out, "%s: %s\n", s.Name, s.State)
	}
	return err
}

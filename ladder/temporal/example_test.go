package temporal_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/ladder/temporal"
	"github.com/stairwell/stairwell/staircase/agent"
	"github.com/stairwell/stairwell/staircase/config"
)

// A worker. Run it in a clone on each machine.
func ExampleFleet_Run() {
	ctx := context.Background()
	c, err := client.Dial(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	repo, err := lane.OpenRepo(ctx, ".")
	if err != nil {
		log.Fatal(err)
	}
	fleet := &temporal.Fleet{Client: c, Name: "acme-api", Repo: repo}
	log.Print(fleet.Run(ctx, lane.Options{
		Load:         config.Loader(config.Options{}),
		Worker:       lane.AgentWorker(agent.Claude{}),
		Orchestrator: lane.Auto{},
		Watch:        true,
	}))
}

// Lanes are added, read and commanded from any clone, with or without a worker.
func ExampleFleet() {
	ctx := context.Background()
	c, err := client.Dial(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	repo, err := lane.OpenRepo(ctx, ".")
	if err != nil {
		log.Fatal(err)
	}
	fleet := &temporal.Fleet{Client: c, Name: "acme-api", Repo: repo}
	if err := fleet.Add(ctx, lane.Spec{Name: "json", Task: "Add a --json flag."}); err != nil {
		log.Fatal(err)
	}
	lanes, err := fleet.Status(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range lanes {
		fmt.Println(s.Name, s.State, s.Next)
	}
}

// Before an upgrade, replay what "temporal workflow show --output json" prints
// for a running lane.
func ExampleRegisterWorkflows() {
	file, err := os.Open("testdata/lane-v1.json")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	history, err := client.HistoryFromJSON(file, client.HistoryJSONOptions{})
	if err != nil {
		log.Fatal(err)
	}
	replayer := worker.NewWorkflowReplayer()
	temporal.RegisterWorkflows(replayer)
	err = replayer.ReplayWorkflowHistoryWithOptions(sdklog.NewStructuredLogger(slog.Default()), history,
		worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: "sample/lane/a"}})
	fmt.Println("replays:", err == nil)
	// Output: replays: true
}

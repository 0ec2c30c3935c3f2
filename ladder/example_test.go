package ladder_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/stairwell/stairwell/ladder"
)

func ExampleLadder_Next() {
	start := time.Date(2030, time.January, 1, 9, 0, 0, 0, time.UTC)
	history := []ladder.Event{
		{Kind: ladder.EventAdded, At: start, Text: "add a --json flag"},
		{Kind: ladder.EventStarted, At: start, Action: ladder.Dispatch},
	}
	for _, elapsed := range []time.Duration{time.Minute, time.Hour, 2 * time.Hour} {
		d := ladder.Default().Next(history, start.Add(elapsed))
		fmt.Println(elapsed, d.State, d.Owner, d.Options)
	}
	// Output:
	// 1m0s working worker []
	// 1h0m0s awaiting_orchestrator orchestrator [steer redispatch]
	// 2h0m0s awaiting_human human []
}

// This ladder tries a stronger model before it troubles the orchestrator. The
// driver is given that model as lane.Options.Workers["stronger-model"].
func ExampleLayer() {
	policy := ladder.Default()
	policy.Layers = slices.Insert(policy.Layers, 2, ladder.Layer{
		Action: "stronger-model",
		On:     []ladder.Cause{ladder.CauseChecks, ladder.CauseStopped},
		Budget: 1,
		Refill: ladder.PerReset,
	})
	fmt.Println(policy.Validate(), policy.MaxRuns())

	var now time.Time
	history := []ladder.Event{{Kind: ladder.EventAdded, Commit: "c0ffee"}}
	d := policy.Next(history, now)
	for ; d.Due(); d = policy.Next(history, now) {
		result := ladder.Event{Kind: ladder.EventFailed, Cause: ladder.CauseChecks}
		if d.Action.RunsWorker() {
			fmt.Println(d.Action)
			result = ladder.Event{Kind: ladder.EventWorked, Commit: "c0ffee"}
		}
		history = append(history, d.Start(now), result)
	}
	fmt.Println(d.State, d.Reason)
	// Output:
	// <nil> 6
	// retry
	// stronger-model
	// awaiting_orchestrator checks-failed
}

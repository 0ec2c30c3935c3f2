package measure_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/measure"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func ExampleRun() {
	ctx := context.Background()
	ws, err := workspace.Open(ctx, ".")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = ws.Close() }()
	cfg, err := config.Load(os.DirFS(ws.Dir()), config.Options{})
	if err != nil {
		log.Fatal(err)
	}
	faults, err := measure.ReadCorpus(os.DirFS("faults"))
	if err != nil {
		log.Fatal(err)
	}
	report, err := measure.Run(ctx, cfg.Staircase, ws, faults, measure.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Escaped, report.Moves)
}

// The slow check comes first, although the quick one catches most faults.
func ExampleSummarise() {
	trial := func(fault string, test, vet measure.Outcome) measure.Trial {
		return measure.Trial{Fault: fault, Results: []measure.Result{
			{Check: "test", Outcome: test, Seconds: 20},
			{Check: "vet", Outcome: vet, Seconds: 2},
		}}
	}
	report := measure.Summarise([]measure.Subject{{ID: "test", Rung: 1}, {ID: "vet", Rung: 2}}, []measure.Trial{
		trial("name.patch", measure.Caught, measure.Caught),
		trial("type.patch", measure.Caught, measure.Caught),
		trial("condition.patch", measure.Caught, measure.Missed),
		trial("call.patch", measure.Missed, measure.Missed),
	}, 3)
	if err := report.WriteText(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 3 of 4 faults caught, 1 escaped.
	//
	// check  rung  ran  caught  first  only  p50    p95    points/s
	// test   1     4    3       3      1     20.0s  20.0s  3.75
	// vet    2     4    2       0      0     2.00s  2.00s  0
	//
	// Checking time for a task of 3 attempts, from side by side to one at a time:
	//
	// layout      time            caught before CI  rungs
	// today       62.0s           3                 1: test | 2: vet
	// proposed    39.3s           3                 1: vet | 2: test
	// everything  60.0s to 66.0s  3                 all checks on every attempt
	//
	// Move test from rung 1 to rung 2.
	// Move vet from rung 2 to rung 1.
	//
	// Escaped:
	//   call.patch
}

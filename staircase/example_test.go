package staircase_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/staircasetest"
)

func ExampleStaircase_Climb() {
	stairs := staircase.Staircase{
		Tolerate: true,
		Rungs: []staircase.Rung{
			staircase.NewRung(1, time.Minute, staircase.Check{ID: "prints", Verifier: staircasetest.Forbid("println")}),
		},
	}
	// workspace.Open gives the same for a real repository.
	ws := staircasetest.NewWorkspace(staircasetest.Files{"main.go": "println(old)\n"})
	ws.Write(staircasetest.Files{"main.go": "// A comment.\nprintln(old)\nprintln(new)\n"})

	report, err := stairs.Climb(context.Background(), ws, staircase.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict)
	for _, d := range report.Diagnostics {
		fmt.Println(d.Position(), d.Origin, d.Blocking)
	}
	// Output:
	// failed
	// main.go:3 new true
	// main.go:2 preexisting false
}

func ExampleStaircase_Plan() {
	stairs := staircase.Staircase{Triggers: []staircase.Trigger{{Paths: []string{"proto/**"}, Rung: 3}}}
	for id, name := range []string{"lint", "test", "codegen"} {
		stairs.Rungs = append(stairs.Rungs, staircase.NewRung(id+1, 0, staircase.Check{ID: name, Verifier: staircasetest.Forbid("x")}))
	}
	plan, err := stairs.Plan(diff.Touching("proto/user.proto"), staircase.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Order())
	// Output: [1 3 2]
}

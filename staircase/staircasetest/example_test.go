package staircasetest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/staircasetest"
	"github.com/stairwell/stairwell/staircase/stop"
)

// printer stands in for a *testing.T, to show what a failed assertion says.
type printer struct{}

func (printer) Helper()                           {}
func (printer) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func stairs() *staircase.Staircase {
	return &staircase.Staircase{Rungs: []staircase.Rung{
		staircase.NewRung(1, 0, staircase.Check{ID: "tabs", Verifier: staircasetest.Forbid("\t")}),
		staircase.NewRung(2, 0, staircase.Check{ID: "spaces", Verifier: staircasetest.Forbid("  "), Files: []string{"*.md"}}),
	}}
}

func ExamplePlan() {
	t := printer{}
	plan := staircasetest.Plan(t, stairs(), nil, "main.go")
	staircasetest.Runs(t, plan, "tabs")

	// These do not hold.
	staircasetest.Reaches(t, plan, 2)
	staircasetest.Climbs(t, plan, 1, 2)
	staircasetest.Runs(t, plan, "spaces")
	staircasetest.Skips(t, plan, "tabs")
	staircasetest.Skips(t, plan, "tests")
	// Output:
	// a change to [main.go] runs rungs [1], and not rung 2
	// a change to [main.go] runs rungs [1], want [1 2]
	// the check spaces does not run: no changed file matches *.md
	// the check tabs runs: 1 file
	// the check tests is on none of the selected rungs
}

func ExampleAgent() {
	ws := staircasetest.NewWorkspace(nil)
	tabs := staircasetest.Edit{Write: staircasetest.Files{"a.md": "\tx"}}
	spaces := staircasetest.Edit{Write: staircasetest.Files{"a.md": "  x"}}
	agent := &staircasetest.Agent{Workspace: ws, Script: []staircasetest.Edit{tabs, spaces, tabs}}

	l := loop.Loop{Workspace: ws, Load: loop.Fixed(stairs(), stop.Policy{})}
	outcome, err := l.Run(context.Background(), loop.Task{Text: "Indent x."}, agent)
	if err != nil {
		log.Fatal(err)
	}
	staircasetest.Ends(printer{}, outcome, stop.Accepted, 3)
	// Output:
	// the task ended as cycle after 3 attempts, want accepted after 3: attempt 3 brought back the findings of attempt 1, going round spaces, tabs
}

package report_test

import (
	"log"
	"os"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/report"
)

func ExampleText() {
	// Staircase.Climb returns such a report.
	result := staircase.Report{
		Verdict: staircase.Failed, Base: "28967272853a", Changed: 1, Seconds: 1.3,
		Rungs: []staircase.RungReport{{ID: 1, Status: staircase.StatusFailed, Checks: []staircase.CheckReport{
			{ID: "vet", Status: staircase.StatusFailed, Seconds: 1.2},
			{ID: "test", Status: staircase.StatusPassed, Seconds: 0.3, Tests: &staircase.TestCounts{}},
		}}},
		Diagnostics: []diag.Diagnostic{
			{Check: "vet", File: "cart.go", Line: 9, Severity: diag.Error, Message: "undefined: total", Origin: diag.New, Blocking: true},
			{Check: "vet", File: "old.go", Line: 2, Severity: diag.Error, Message: "unreachable code", Origin: diag.Preexisting},
		},
	}
	if err := report.Text(os.Stdout, &result, report.Style{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// rung 1  vet   failed     1.2s
	// rung 1  test  passed     300ms, no test ran
	//
	// cart.go:9: error [vet, new] undefined: total
	//
	// Not shown: 1 finding that the base already has.
	//
	// failed on rung 1: 1 finding (1 changed file since 2896727, 1.3s)
}

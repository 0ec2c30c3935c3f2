package laddertest_test

import (
	"fmt"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/laddertest"
)

// In a test, laddertest.Check(t, policy, script) does this and reports the error.
func ExampleScenario_Run() {
	budgets := ladder.DefaultBudgets()
	budgets.Retries = 2
	policy, _ := ladder.New(budgets)

	scenario := laddertest.Scenario{Name: "no-second-retry", Script: `
		adopt
		failed checks-failed -> recovering retry
		worked
		failed checks-failed -> awaiting_orchestrator
	`}
	fmt.Println(scenario.Run(&laddertest.Lane{Ladder: ladder.Default()}))
	fmt.Println(scenario.Run(&laddertest.Lane{Ladder: policy}))
	// Output:
	// <nil>
	// no-second-retry:5: failed checks-failed: got "recovering retry worker checks-failed", want "awaiting_orchestrator"
}

package policy

import (
	"os"
	"testing"

	"github.com/stairwell/stairwell/ladder/laddertest"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/staircasetest"
	"github.com/stairwell/stairwell/staircase/stop"
)

func load(t *testing.T) *config.Config {
	cfg, err := config.Load(os.DirFS("."), config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestASchemaChangeGoesToRung3First(t *testing.T) {
	plan := staircasetest.Plan(t, load(t).Staircase, nil, "proto/user.proto")
	staircasetest.Climbs(t, plan, 1, 3, 2)
	staircasetest.Runs(t, plan, "codegen")
	staircasetest.Skips(t, plan, "lint")
}

func TestDocsRunNothing(t *testing.T) {
	staircasetest.Climbs(t, staircasetest.Plan(t, load(t).Staircase, nil, "docs/guide.md"))
}

func TestAnAgentGetsFourAttempts(t *testing.T) {
	policy := load(t).Stop
	if d := policy.Evaluate(make([]stop.Attempt, 3)); d.Action == stop.Stop {
		t.Errorf("stopped after three attempts: %s", d.Detail)
	}
	if d := policy.Evaluate(make([]stop.Attempt, 4)); d.Reason != stop.Budget {
		t.Errorf("after four attempts: %+v", d)
	}
}

func TestTwoFailedLandingsNeverGetAThirdBlindRetry(t *testing.T) {
	laddertest.Check(t, load(t).Ladder, `
		adopt                -> verifying
		failed checks-failed -> recovering retry
		worked               -> verifying
		failed checks-failed -> awaiting_orchestrator !retry
	`)
}

package staircasetest

import (
	"maps"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/stop"
)

// T is the part of [testing.T] that the assertions use.
type T interface {
	Helper()
	Errorf(format string, args ...any)
}

// Plan returns the default plan for a change that edits the given paths of a
// tree. The tree needs only the manifests and imports that the package graph
// is to be read from, and may be nil.
func Plan(t T, s *staircase.Staircase, tree Files, paths ...string) staircase.Plan {
	t.Helper()
	before, after := Files{}, Files{}
	maps.Copy(before, tree)
	maps.Copy(after, tree)
	for _, path := range paths {
		before[path], after[path] = tree[path], tree[path]+"\n"
	}
	plan, err := s.Plan(diff.Between(before, after), staircase.Options{})
	if err != nil {
		t.Errorf("no plan: %v", err)
	}
	return plan
}

// Reaches asserts that some check of a rung runs.
func Reaches(t T, plan staircase.Plan, rung int) {
	t.Helper()
	if !slices.Contains(plan.Order(), rung) {
		t.Errorf("a change to %v runs rungs %v, and not rung %d", plan.Changed, plan.Order(), rung)
	}
}

// Climbs asserts which rungs run, and in what order.
func Climbs(t T, plan staircase.Plan, rungs ...int) {
	t.Helper()
	if !slices.Equal(plan.Order(), rungs) {
		t.Errorf("a change to %v runs rungs %v, want %v", plan.Changed, plan.Order(), rungs)
	}
}

// Runs asserts that a check runs.
func Runs(t T, plan staircase.Plan, check string) {
	t.Helper()
	if c := plan.Check(check); c.ID == "" {
		t.Errorf("the check %s is on none of the selected rungs", check)
	} else if !c.Runs {
		t.Errorf("the check %s does not run: %s", check, c.Why)
	}
}

// Skips asserts that a check is on a selected rung and does not run.
func Skips(t T, plan staircase.Plan, check string) {
	t.Helper()
	if c := plan.Check(check); c.ID == "" {
		t.Errorf("the check %s is on none of the selected rungs", check)
	} else if c.Runs {
		t.Errorf("the check %s runs: %s", check, c.Why)
	}
}

// Ends asserts why a task ended, and after how many attempts.
func Ends(t T, o loop.Outcome, reason stop.Reason, attempts int) {
	t.Helper()
	if o.Reason != reason || len(o.Attempts) != attempts {
		t.Errorf("the task ended as %s after %d attempts, want %s after %d: %s", o.Reason, len(o.Attempts), reason, attempts, o.Detail)
	}
}

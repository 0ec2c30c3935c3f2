package loop

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/task"
)

// Gate judges finished work, as before a merge: every rung, on everything. As in
// a loop, a check that hangs or crashes is held against the change if it runs
// well on the base.
//
// With rerun, a check that does not pass is run once more, and is reported as
// flaky if it then does. The checks named in failed have failed on this very tree
// already, so their first run here is that rerun.
func (r Rules) Gate(
	ctx context.Context, ws staircase.Workspace, o staircase.Options, rerun bool, failed ...string,
) (staircase.Report, error) {
	o.Rungs, o.All = r.Staircase.RungIDs(), true
	ctx = task.With(ctx, task.Climb{ID: rand.Text(), Crashes: true}) // the ID spares a rerun the checks that passed
	failed = slices.Clone(failed)
	for {
		report, err := r.Staircase.Climb(ctx, ws, o)
		first, twice := false, false
		for _, rung := range report.Rungs {
			for i := range rung.Checks {
				check := &rung.Checks[i]
				switch before := slices.Contains(failed, check.ID); {
				case check.Status != staircase.StatusFailed && check.Status != staircase.StatusUnverified:
					check.Flaky = check.Flaky || before && check.Status == staircase.StatusPassed
				case before:
					twice = true
				default:
					first, failed = true, append(failed, check.ID)
				}
			}
		}
		// After a rewrite, a second run would judge what the first one wrote.
		if mayBeFlaky := first && !twice && report.After == ""; err != nil || !rerun || !mayBeFlaky {
			return report, err
		}
	}
}

package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/culprit"
	"github.com/stairwell/stairwell/verifier/golang"
	"github.com/stairwell/stairwell/verifier/scope"
)

// culprits measures how often the merge train names the lane with the fault.
// The other lanes of a batch are harmless, so only the files that they touch
// matter, and each fault's findings serve for many batches.
type culprits struct{ faults, lanes int }

const batchesPerFault = 20

func (c *culprits) measure(ctx context.Context, r *repo) error {
	verifiers, sources, tally := golang.Builtin(nil), r.sources(), map[string]int{}
	err := r.withFaults(c.faults, func(_ fault, change diff.Change) error {
		catcher, findings, err := climb(ctx, r, verifiers, change)
		if err != nil || catcher == "" {
			return context.Cause(ctx)
		}
		tally["faults caught by "+catcher]++
		for range batchesPerFault {
			changes := []diff.Change{change}
			for len(changes) < c.lanes {
				harmless := diff.Touching(sources[r.random.IntN(len(sources))])
				harmless.Before, harmless.After = r.files, r.files
				changes = append(changes, harmless)
			}
			tally["batches that named "+named(culprit.Suspects(findings, changes, scope.Options{}))]++
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, outcome := range slices.Sorted(maps.Keys(tally)) {
		fmt.Printf("%s\t%s\t%d\n", r.name, outcome, tally[outcome])
	}
	return nil
}

// named describes the suspects of a batch whose first lane has the fault.
func named(suspects []int) string {
	switch {
	case len(suspects) == 0:
		return "nobody"
	case suspects[0] != 0:
		return "only others"
	case len(suspects) > 1:
		return "the culprit and others"
	}
	return "the culprit alone"
}

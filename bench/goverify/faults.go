package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/bench/internal/sh"
	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/golang"
	"github.com/stairwell/stairwell/verifier/scope"
)

// A campaign looks for faults that the verifiers let through. Only a fault that
// the verifiers pass can be one, so everything is run on those, and on a sample
// of the others to see that the verifiers raise no false alarm.
type campaign struct {
	faults, confirm int
	caught          int
}

// What became of a fault, besides being caught by a verifier.
const (
	survived   = "survived everything"
	hung       = "hung a test"
	unverified = "unverified"
	missed     = "MISSED"
	falseAlarm = "FALSE ALARM"
)

func (c *campaign) measure(ctx context.Context, r *repo) error {
	if err := compare(ctx, r); err != nil {
		return err
	}
	verifiers, tally := golang.Builtin(nil), map[string]int{}
	err := r.withFaults(c.faults, func(f fault, change diff.Change) error {
		outcome, err := c.judge(ctx, r, verifiers, change)
		tally[outcome]++
		fmt.Printf("%s\t%s\t%v\n", r.name, outcome, f)
		return err
	})
	if err != nil {
		return err
	}
	for _, outcome := range slices.Sorted(maps.Keys(tally)) {
		fmt.Printf("total\t%s\t%s\t%d\n", r.name, outcome, tally[outcome])
	}
	if tally[missed]+tally[falseAlarm] > 0 {
		return fmt.Errorf("%d faults missed, %d false alarms", tally[missed], tally[falseAlarm])
	}
	return nil
}

// sample takes each kind of fault in turn, so that rare kinds are tried too.
func sample(r *repo, all []fault, n int) []fault {
	r.random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	byKind := map[string][]fault{}
	for _, f := range all {
		byKind[f.kind] = append(byKind[f.kind], f)
	}
	var chosen []fault
	for round := 0; len(chosen) < min(n, len(all)); round++ {
		for _, kind := range slices.Sorted(maps.Keys(byKind)) {
			// Faults outside functions are many and much alike.
			if list := byKind[kind]; list[0].body != 0 && round < len(list) {
				chosen = append(chosen, list[round])
			} else if list[0].body == 0 && round%3 == 0 && round/3 < len(list) {
				chosen = append(chosen, list[round/3])
			}
		}
	}
	return chosen[:min(n, len(chosen))]
}

func (c *campaign) judge(ctx context.Context, r *repo, verifiers map[string]verifier.Verifier, change diff.Change) (string, error) {
	catcher, _, err := climb(ctx, r, verifiers, change)
	if err != nil { // such as endless output. It is no pass, so it cannot be a miss
		fmt.Println(text.Head(text.Line(err.Error()), 200))
		return unverified, context.Cause(ctx)
	}
	if catcher == hung {
		return hung, nil
	}
	if catcher != "" {
		if c.caught++; c.confirm <= 0 || c.caught%c.confirm != 0 {
			return "caught by " + catcher, nil
		}
	}
	end, err := sh.Shell{Dir: r.dir}.Run(ctx, everything)
	switch {
	case end.Exit != 0 && catcher == "":
		fmt.Println(end)
		return missed, err
	case end.Exit != 0:
		return "caught by " + catcher + ", confirmed", err
	case catcher != "":
		return falseAlarm, err
	}
	return survived, err
}

// climb returns the name of the first verifier that fails, or "", and its findings.
func climb(
	ctx context.Context, r *repo, verifiers map[string]verifier.Verifier, change diff.Change,
) (string, []diag.Diagnostic, error) {
	affected := scope.NewIndex(change, scope.Options{}).Affected(scope.Go, true)
	if affected.Err != nil {
		return "", nil, affected.Err
	}
	in := verifier.Input{
		Dir: r.dir, Change: change, CacheDir: r.dir + "-cache",
		Scope: verifier.Scope{Packages: affected.Changed, Dependents: affected.Dependents, Widened: affected.Widened},
	}
	for _, name := range []string{golang.Vet, golang.Test, golang.TestDependents} {
		result, err := verifiers[name].Verify(ctx, in)
		if err != nil {
			return "", nil, err
		}
		for _, d := range result.Diagnostics {
			if strings.Contains(d.Message, "test timed out") {
				return hung, result.Diagnostics, nil // kept apart, since a busy machine can cause it too
			}
		}
		if len(result.Diagnostics) > 0 {
			return name, result.Diagnostics, nil
		}
	}
	return "", nil, nil
}

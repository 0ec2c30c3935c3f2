package staircase

import (
	"context"
	"hash/fnv"
	"path/filepath"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier"
)

// passesKept bounds the snapshots for which a check's passes are remembered.
const passesKept = 8

// passes is what one check has been seen to pass in this working tree. It never
// lets anything pass: it shows a failure to be flaky, or an excuse to be false.
type passes struct {
	Snapshot Snapshot

	// Runs names the runs that passed whole on the snapshot.
	Runs []string

	// Tests holds, sorted, the tests that passed on it or on a change to it.
	Tests []uint64

	// Exact holds, sorted, those that passed in the latest run on the snapshot itself.
	Exact []uint64
}

// A passHistory keeps each check's passes from one climb to the next.
type passHistory struct {
	climb *climb
	dir   string // "" if nothing is kept
}

// rewritten reports whether the checks have changed the tree under judgement.
func (h passHistory) rewritten() bool { return h.climb.report.After != "" }

func (h passHistory) file(check string) string {
	return filepath.Join(h.dir, "passes", state.Key(check))
}

// load returns a check's passes, the latest first.
func (h passHistory) load(check string) (all []passes) {
	if h.dir == "" || !load(h.file(check), &all) {
		return nil
	}
	return all
}

func (o *outcome) passKey() string {
	definition := []string{string(o.check.FailOn), scopeKey(o.scope)}
	if command, ok := verifier.Describe(o.check.Verifier); ok {
		definition = append(append(definition, command.Run, command.Dir, command.Version), command.Env...)
	}
	return state.Key(definition...)
}

// hashTests returns the tests that ended with a status, sorted.
func hashTests(tests []verifier.TestRun, status verifier.TestStatus) []uint64 {
	var hashes []uint64
	for _, t := range tests {
		if t.Status == status {
			hashes = append(hashes, hashTest(t))
		}
	}
	slices.Sort(hashes)
	return hashes
}

func hashTest(t verifier.TestRun) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(t.Suite + "\x00" + t.Name)) // a hash does not fail
	return h.Sum64()
}

func hasTest(sorted []uint64, test uint64) bool {
	_, found := slices.BinarySearch(sorted, test)
	return found
}

func (h passHistory) record(o *outcome) {
	whole := o.clean() && len(o.result.Diagnostics) == 0 && o.report.Status == StatusPassed && !h.rewritten()
	if fresh := o.ran || o.ranAhead; h.dir == "" || !fresh || !whole && o.result.Tests == nil {
		return
	}
	passed, failed := hashTests(o.result.Tests, verifier.TestPassed), hashTests(o.result.Tests, verifier.TestFailed)
	failsNow := func(test uint64) bool { return hasTest(failed, test) }
	passed = slices.DeleteFunc(passed, failsNow) // two tests may share a name

	all := h.load(o.check.ID)
	recorded := len(all) > 0 && all[0].Snapshot == h.climb.tree && slices.Contains(all[0].Runs, o.passKey())
	if whole && passed == nil && recorded {
		return
	}
	for _, snapshot := range []Snapshot{h.climb.base, h.climb.tree} {
		entry := passes{Snapshot: snapshot}
		if i := slices.IndexFunc(all, func(p passes) bool { return p.Snapshot == snapshot }); i >= 0 {
			entry = all[i]
			all = slices.Delete(all, i, i+1)
		}
		entry.Tests = append(entry.Tests, passed...)
		slices.Sort(entry.Tests)
		entry.Tests = slices.Compact(entry.Tests)
		all = slices.Insert(all, 0, entry)
	}
	if !h.rewritten() {
		all[0].Exact = passed
	}
	if whole && !slices.Contains(all[0].Runs, o.passKey()) {
		all[0].Runs = append(all[0].Runs, o.passKey())
	}
	if h.climb.unchanged() {
		// The base has now been seen to fail them in this working tree itself.
		for i := range all {
			all[i].Tests = slices.DeleteFunc(all[i].Tests, failsNow)
		}
	}
	save(h.file(o.check.ID), all[:min(len(all), passesKept)], 256)
}

// passedOnTree reports whether the same run has passed on this very tree.
func (h passHistory) passedOnTree(o *outcome) bool {
	return !h.rewritten() && slices.ContainsFunc(h.load(o.check.ID), func(p passes) bool {
		return p.Snapshot == h.climb.tree && slices.Contains(p.Runs, o.passKey())
	})
}

// passedOnBase reports whether all that blocks is tests, and each has passed on
// the base's very files.
func (h passHistory) passedOnBase(o *outcome) bool {
	all := h.load(o.check.ID)
	i := slices.IndexFunc(all, func(p passes) bool { return p.Snapshot == h.climb.base })
	if i < 0 {
		return false
	}
	passed := map[string]bool{}
	for _, t := range o.result.Tests {
		if others, seen := passed[t.Name]; t.Status == verifier.TestFailed {
			passed[t.Name] = hasTest(all[i].Exact, hashTest(t)) && (others || !seen)
		}
	}
	whole := slices.Contains(all[i].Runs, o.passKey())
	return !slices.ContainsFunc(o.result.Diagnostics, func(d diag.Diagnostic) bool {
		return d.Blocking && !passed[d.Test] && (!whole || !d.IsOpaque())
	})
}

// passedHere returns the names of the failing tests that have passed in this
// working tree, on the base's files or on a change to them.
func (h passHistory) passedHere(ctx context.Context, o *outcome) map[string]bool {
	names := map[string]bool{}
	if o.result.Tests == nil || h.climb.base == "" {
		return names
	}
	for _, p := range h.load(o.check.ID) {
		var found []string
		for _, t := range o.result.Tests {
			if t.Status == verifier.TestFailed && !names[t.Name] && hasTest(p.Tests, hashTest(t)) {
				found = append(found, t.Name)
			}
		}
		if found != nil && h.sameFiles(ctx, p.Snapshot, h.climb.base) {
			for _, name := range found {
				names[name] = true
			}
		}
	}
	return names
}

// sameFiles compares by contents, since work that was judged as a tree may since
// have become a commit.
func (h passHistory) sameFiles(ctx context.Context, a, b Snapshot) bool {
	if a == b {
		return true
	}
	change, err := h.climb.ws.Change(ctx, a, b)
	return err == nil && len(change.Files) == 0
}

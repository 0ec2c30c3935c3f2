package staircase

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/staircase/internal/blame"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// A baseline finds out what a check says without the change, which tells old
// findings from new. It runs checks on an earlier snapshot, one at a time.
type baseline struct {
	secondTree
	backwards *planner
}

func (c *climb) newBaseline(snapshot Snapshot, change diff.Change) *baseline {
	return &baseline{secondTree: secondTree{climb: c, snapshot: snapshot, change: change, files: change.Before}}
}

// againstStart lends a baseline that is on the task's start rather than on the base.
func (c *climb) againstStart(ctx context.Context, use func(*baseline) error) error {
	change, err := c.ws.Change(ctx, c.start(), c.tree)
	if err != nil {
		return err
	}
	c.baseline.release()
	since := c.newBaseline(c.start(), change)
	defer since.release()
	return use(since)
}

var (
	errRewrites     = errors.New("the check rewrites files on the base")
	errNothingToRun = errors.New("it has nothing to run on there")
)

// consult adds the snapshot's side to the evidence on a check's findings. A
// stored result answers for a linter. A test's result also depends on the
// environment, so the failed tests are run afresh, with as few others as can be.
func (b *baseline) consult(ctx context.Context, o *outcome, e *blame.Evidence) error {
	mayVary := func(d diag.Diagnostic) bool { return blame.DependsOnEnvironment(&d) }
	if !slices.ContainsFunc(o.result.Diagnostics, mayVary) || b.snapshot == "" || len(b.change.Files) == 0 {
		result, err := b.result(ctx, o)
		if err == nil {
			e.Base = &result
		}
		return err
	}
	in, empty, err := b.input(o)
	if err != nil {
		return err
	} else if empty {
		e.Base = &verifier.Result{}
		return nil
	}
	narrow(&in, o.result)
	in.NoCache = true
	if result, ok := b.confirmKnown(ctx, o, in); ok {
		e.Base, e.Mismatch = &result, b.mismatch
		return nil
	}
	result, err := b.run(ctx, o, in, o.rung.Budget(true))
	if err != nil {
		return err
	}
	e.Mismatch = b.mismatch
	if e.Mismatch == "" && blame.FailsDifferently(o.result, result) {
		again, err := b.run(ctx, o, in, o.rung.Budget(true))
		if err != nil {
			return err
		}
		e.Again = &again
	}
	e.Base = &result
	return nil
}

// confirmKnown runs only the files of the failing tests, if all are under known_failures:
// any other test might fail there only for running alone. It reports whether all fail alike.
func (b *baseline) confirmKnown(ctx context.Context, o *outcome, in verifier.Input) (verifier.Result, bool) {
	command, ok := verifier.Describe(o.check.Verifier)
	var files []string
	for i := range o.result.Diagnostics {
		d := &o.result.Diagnostics[i]
		ok = ok && d.Test != "" && namesTest(o.check.KnownFailures, d.Test)
		files = append(files, d.File)
	}
	if !ok || o.result.Incomplete {
		return verifier.Result{}, false
	}
	if in.Scope.Omit = b.backwards.index.Tools(command).SkipAllBut(files); in.Scope.Omit == "" {
		return verifier.Result{}, false
	}
	result, err := b.run(ctx, o, in, o.rung.Budget(true))
	return result, err == nil && !result.Incomplete && len(blame.Without(o.result.Diagnostics, result.Diagnostics)) == 0
}

// narrow limits a run to the packages of the tests that failed, if those are
// all that was found and each can be placed.
func narrow(in *verifier.Input, found verifier.Result) {
	if found.Incomplete || slices.ContainsFunc(found.Diagnostics, func(d diag.Diagnostic) bool { return d.Test == "" }) {
		return
	}
	suites := map[string]bool{}
	for _, t := range found.Tests {
		if t.Status == verifier.TestFailed {
			in.Only, suites[t.Suite] = append(in.Only, t), true
		}
	}
	if in.Scope.All || in.Scope.Widened != "" || len(in.Scope.Files) > 0 {
		return // the command may not name its packages at all
	}
	wanted := map[string]bool{}
	for suite := range suites {
		placed := false
		for _, pkg := range slices.Concat(in.Scope.Packages, in.Scope.Dependents) {
			if suite != "" && (pkg.Name == suite || pkg.Dir != "." && paths.Within(pkg.Dir, suite)) {
				wanted[pkg.Dir], placed = true, true
			}
		}
		if !placed {
			return
		}
	}
	if len(wanted) > 0 && len(in.Scope.Packages) > 0 {
		// A verifier may tell dependents from what changed, so neither list moves to the other.
		unwanted := func(pkg verifier.Package) bool { return !wanted[pkg.Dir] }
		in.Scope.Dependents = slices.DeleteFunc(slices.Clone(in.Scope.Dependents), unwanted)
		if kept := slices.DeleteFunc(slices.Clone(in.Scope.Packages), unwanted); len(kept) > 0 && len(in.Scope.Dependents) == 0 {
			in.Scope.Packages = kept
		}
	}
}

// result returns what the same check finds on the snapshot. It may be a stored one.
func (b *baseline) result(ctx context.Context, o *outcome) (verifier.Result, error) {
	c := b.climb
	switch {
	case b.snapshot == "":
		return verifier.Result{}, c.noBase
	case len(b.change.Files) == 0:
		same := o.result
		same.Diagnostics = slices.Clone(same.Diagnostics)
		return same, o.err
	}
	in, empty, err := b.input(o)
	if err != nil || empty {
		return verifier.Result{}, err
	}
	key := c.cache.baselineKey(o.check, b.snapshot, in)
	if result, ok := c.cache.get(key); ok {
		return result, nil
	}
	// A whole-tree result covers any scope, but lists tests that are out of it. Its
	// status may depend on the scope too, as that of tsc -b does, so it must agree.
	whole, ok := c.cache.get(c.cache.wholeKey(o.check, b.snapshot))
	if ok && !whole.Incomplete && whole.Tests == nil && whole.Exit == o.result.Exit {
		return whole, nil
	}
	// The second checkout's caches may be cold, so it gets the larger budget.
	result, err := b.run(ctx, o, in, o.rung.Budget(true))
	if err == nil && b.mismatch == "" {
		c.cache.put(key, result)
	}
	return result, err
}

// probe runs a check afresh on the snapshot, to see whether it runs at all.
func (b *baseline) probe(ctx context.Context, o *outcome) (time.Duration, error) {
	if b.snapshot == "" || len(b.change.Files) == 0 {
		return 0, errors.New("there is no earlier tree to try")
	}
	in, empty, err := b.input(o)
	if err == nil && empty {
		// All that the check covered is new. A skipped run would prove nothing.
		whole := b.backwards.check(o.check, true)
		if in.Scope, err = whole.scope, whole.err; !whole.runs {
			err = errNothingToRun
		}
	}
	if err != nil {
		return 0, err
	}
	in.NoCache = true
	result, err := b.run(ctx, o, in, o.budget)
	if err == nil && result.Skipped != "" {
		err = errNothingToRun
	}
	return b.took, err
}

// run runs a check on the snapshot, which it must leave as it found it.
func (b *baseline) run(
	ctx context.Context, o *outcome, in verifier.Input, budget time.Duration,
) (verifier.Result, error) {
	b.climb.emit(Event{Kind: BaselineStarted, Rung: o.rung.ID(), Check: o.check.ID, Detail: "running it on the base"})
	o.announced = ""
	if err := b.open(ctx); err != nil {
		return verifier.Result{}, err
	}
	edits, err := b.checkout.Edits(ctx)
	if err != nil {
		return verifier.Result{}, err
	}
	result, err := b.verify(ctx, o.check, in, nil, budget)
	if after, editsErr := b.checkout.Edits(ctx); editsErr != nil || after != edits {
		b.release() // the next check gets a clean one
		err = errors.Join(err, editsErr, errRewrites)
	}
	return result, err
}

// input maps a check's scope back to the snapshot: renamed paths get their old
// names and new ones are dropped. What was deleted is added, since code may
// have moved out of it. Empty is set if nothing is left to run on.
func (b *baseline) input(o *outcome) (in verifier.Input, empty bool, err error) {
	back := reversed(b.change)
	if b.backwards == nil {
		b.backwards = b.climb.stairs.newPlanner(back, Options{})
	}
	in = verifier.Input{
		Dir: b.climb.ws.Dir(), Change: back, Base: string(b.snapshot), Baseline: true,
		NoCache: b.climb.options.NoCache, Tools: b.backwards.tools,
	}
	sel := o.selection
	if sel.scope.All {
		sel = b.backwards.check(o.check, true)
		in.Scope = sel.scope
		return in, !sel.runs, sel.err
	}
	sel.scope = verifier.Scope{Widened: o.scope.Widened, Omit: o.scope.Omit}
	if sel.needs.Files {
		sel.scope.Files = b.oldFiles(o)
	}
	if sel.usesPackages() {
		if sel.scope.Packages, sel.scope.Dependents, err = b.oldPackages(o); err != nil {
			return in, false, err
		}
	}
	in.Scope = sel.scope
	if _, scoped := o.check.Verifier.(verifier.Scoper); scoped && sel.usesScope() {
		runs, _ := sel.describe()
		return in, !runs, nil
	}
	return in, false, nil
}

func (b *baseline) oldFiles(o *outcome) []string {
	was := map[string]string{}
	var files []string
	for _, f := range b.backwards.change.Files {
		if f.Status == diff.Added && f.Kind == diff.Regular {
			files = append(files, f.Path)
		}
	}
	for _, f := range b.change.Files {
		was[f.Path] = f.OldPath
	}
	for _, file := range o.scope.Files {
		if old, changed := was[file]; !changed {
			files = append(files, file)
		} else if old != "" {
			files = append(files, old)
		}
	}
	files = o.check.filter(files)
	slices.Sort(files)
	return slices.Compact(files)
}

func (b *baseline) oldPackages(o *outcome) (changed, dependents []verifier.Package, err error) {
	whole := selection{check: o.check, needs: o.needs, scope: verifier.Scope{All: true}}
	touched := selection{check: o.check, needs: verifier.Needs{Graph: o.needs.Graph}}
	if err := errors.Join(b.backwards.packages(&whole, reach{}), b.backwards.packages(&touched, reach{})); err != nil {
		return nil, nil, err
	}
	if o.scope.Widened != "" {
		return whole.scope.Packages, whole.scope.Dependents, nil
	}
	if touched.scope.Widened != "" {
		touched.scope.Packages = nil // a new package's files have no owner on the base
	}
	keep := func(lists ...[]verifier.Package) []verifier.Package {
		dirs := map[string]bool{}
		for _, pkg := range slices.Concat(lists...) {
			dirs[pkg.Dir] = true
		}
		return slices.DeleteFunc(slices.Clone(whole.scope.Packages), func(pkg verifier.Package) bool { return !dirs[pkg.Dir] })
	}
	// A verifier may have run tests beyond its scope, and their failures need a base too.
	failing := map[string]bool{}
	for _, t := range o.result.Tests {
		failing[t.Suite] = failing[t.Suite] || t.Status == verifier.TestFailed
	}
	scoped := slices.Concat(o.scope.Packages, o.scope.Dependents)
	beyond := slices.DeleteFunc(slices.Clone(whole.scope.Packages), func(pkg verifier.Package) bool {
		return pkg.Name == "" || !failing[pkg.Name] || slices.ContainsFunc(scoped, func(p verifier.Package) bool { return p.Dir == pkg.Dir })
	})
	return keep(o.scope.Packages, touched.scope.Packages), keep(o.scope.Dependents, beyond), nil
}

func reversed(c diff.Change) diff.Change {
	back := diff.Change{Before: c.After, After: c.Before, Files: slices.Clone(c.Files)}
	for i := range back.Files {
		switch f := &back.Files[i]; f.Status {
		case diff.Added:
			f.Status, f.OldPath = diff.Deleted, f.Path
		case diff.Deleted:
			f.Status, f.OldPath = diff.Added, ""
		default:
			f.Path, f.OldPath = f.OldPath, f.Path
		}
	}
	slices.SortFunc(back.Files, func(a, b diff.File) int { return strings.Compare(a.Path, b.Path) })
	return back
}

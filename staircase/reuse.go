package staircase

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier"
)

// storeVersion is part of every key, so a new format or a new way of
// fingerprinting finds nothing rather than something wrong.
const storeVersion = "results-2"

// A resultCache finds results that a climb need not work out again: passes of
// the same check on the same inputs, and runs on the base. Whatever goes wrong
// with it is a miss.
type resultCache struct {
	climb *climb
	dir   string // the workspace's shared state directory, or "" if nothing is kept
}

// get finds nothing under the empty key.
func (rc resultCache) get(key string) (result verifier.Result, ok bool) {
	ok = key != "" && load(filepath.Join(rc.dir, "results", key), &result)
	return result, ok
}

// put drops a result that shows a secret: masked, it would match no finding.
func (rc resultCache) put(key string, result verifier.Result) {
	if key == "" {
		return
	}
	if body, err := json.Marshal(result); err == nil && !rc.climb.masker.Shows(string(body)) {
		save(filepath.Join(rc.dir, "results", key), json.RawMessage(body), 256)
	}
}

// key names a result by its check, tool and scope, and by whatever the caller
// adds for the tree. It is empty if nothing is kept, or the verifier cannot be keyed.
func (rc resultCache) key(check Check, in verifier.Input, parts ...string) string {
	keyer, ok := check.Verifier.(verifier.Keyer)
	if !ok || rc.dir == "" {
		return ""
	}
	tool := keyer.Key(in)
	if tool == "" {
		return ""
	}
	stairs, repair := rc.climb.stairs, rc.climb.options.Repair
	run := []string{storeVersion, check.ID, string(check.FailOn), tool, scopeKey(in.Scope), stairs.Image}
	return state.Key(slices.Concat(run, []string{repair.Check, repair.Test}, stairs.Flaky, parts)...)
}

func scopeKey(s verifier.Scope) string {
	parts := slices.Clone(s.Files)
	for _, list := range [][]verifier.Package{s.Packages, s.Dependents} {
		parts = append(parts, "")
		for _, pkg := range list {
			parts = append(parts, pkg.Dir)
		}
	}
	if s.All {
		parts = append(parts, "", "all")
	}
	return state.Key(append(parts, s.Omit)...)
}

func (rc resultCache) baselineKey(check Check, base Snapshot, in verifier.Input) string {
	parts := append([]string{"baseline", string(base)}, rc.climb.stairs.Copy...)
	if setup, ok := rc.climb.stairs.Setup.(verifier.Keyer); ok {
		parts = append(parts, setup.Key(in))
	}
	for _, name := range rc.climb.stairs.Copy {
		parts = append(parts, rc.hashFile(name))
	}
	return rc.key(check, in, parts...)
}

// wholeKey names a check's result on all of a snapshot.
func (rc resultCache) wholeKey(check Check, base Snapshot) string {
	tree := rc.climb.ws.Tree(base)
	in := verifier.Input{Dir: rc.climb.ws.Dir(), Base: string(base), Scope: verifier.Scope{All: true}}
	in.Change, in.Tools = diff.Change{Before: tree, After: tree}, rc.climb.planner.tools
	in.Scope.Files = append([]string{"whole", check.Dir, check.Graph}, check.Files...)
	return rc.baselineKey(check, base, in)
}

// repeats takes over the pass of an earlier rung's check that ran the very same
// command. A package's tests and its dependents' do when both cover everything, and
// so do the affected tests and all tests when none was left out.
func (rc resultCache) repeats(o *outcome) bool {
	if rc.climb.options.NoCache {
		return false
	}
	for _, earlier := range rc.climb.outcomes {
		if earlier.rung.ID() == o.rung.ID() {
			continue // it may be running now
		}
		if !earlier.check.AffectedTests && (!o.coversAll() || !o.usesScope()) {
			continue
		}
		spotless := earlier.clean() && len(earlier.result.Diagnostics) == 0
		if (earlier.ran || earlier.ranAhead) && spotless && rc.sameRun(earlier, o) {
			o.result, o.report.Cached = earlier.result, true
			return true
		}
	}
	return false
}

// sameRun reports whether two checks would run the same commands and read them alike.
func (rc resultCache) sameRun(a, b *outcome) bool {
	type described interface {
		verifier.Keyer
		verifier.Explainer
	}
	one, ok := a.check.Verifier.(described)
	other, otherOK := b.check.Verifier.(described)
	if !ok || !otherOK || reflect.TypeOf(one) != reflect.TypeOf(other) {
		return false
	}
	if x, ok := verifier.Describe(a.check.Verifier); ok {
		// One command on two rungs is meant to run twice, and only a version tells parsers apart.
		if y, _ := verifier.Describe(b.check.Verifier); x.Run == y.Run && !a.check.AffectedTests || x.Version == "" {
			return false
		}
	}
	first, second := rc.climb.input(a), rc.climb.input(b)
	if commands := one.Explain(first); len(commands) == 0 || !slices.Equal(commands, other.Explain(second)) {
		return false
	}
	key := one.Key(first)
	return key != "" && key == other.Key(second)
}

// reuse looks for an earlier pass: on the same inputs if the check names them,
// or else on the same tree within the same task.
func (rc resultCache) reuse(ctx context.Context, o *outcome) bool {
	switch {
	case rc.dir == "":
		return false
	case len(o.check.Inputs) > 0:
		if inputs, ok := rc.hashInputs(ctx, o); ok {
			o.reuseKey = rc.key(o.check, rc.climb.input(o), "inputs", inputs)
		}
	case rc.climb.options.task.ID != "":
		o.reuseKey = rc.key(o.check, rc.climb.input(o), "task", rc.climb.options.task.ID, string(rc.climb.current()))
	}
	if o.result, o.report.Cached = rc.get(o.reuseKey); !o.report.Cached {
		o.result, o.ranAhead = rc.get(rc.aheadKey(o))
		o.report.Cached = o.ranAhead
	}
	return o.report.Cached
}

// aheadKey names a pass from while the agent worked, or is empty.
func (rc resultCache) aheadKey(o *outcome) string {
	if !o.check.Ahead || o.reuseKey == "" || rc.climb.ahead.view.Sum == 0 {
		return ""
	}
	return state.Key(o.reuseKey, rc.climb.ahead.key())
}

// save is called only for a rung that ended and rewrote nothing.
func (rc resultCache) save(o *outcome) {
	if !o.ran || o.err != nil {
		return
	}
	if o.clean() && !o.report.Flaky && !o.result.Failed {
		rc.put(o.reuseKey, o.result)
	}
	if rc.climb.options.task.Opening && o.scope.All && rc.climb.unchanged() && !o.clean() {
		rc.put(rc.wholeKey(o.check, rc.climb.base), o.result)
	}
}

// hashInputs reads the files themselves rather than trusting sizes and times.
// Manifests, lockfiles and tools' settings count without being listed.
func (rc resultCache) hashInputs(ctx context.Context, o *outcome) (string, bool) {
	all, err := rc.climb.ws.Change(ctx, "", rc.climb.current())
	if err != nil {
		return "", false
	}
	// A pattern that is a plain path may name an ignored file, such as .env.
	inputs, elsewhere := slices.Concat(o.scope.Files, o.check.Inputs), ""
	languages := rc.climb.stairs.languages()
	for _, f := range all.Files {
		if glob.Match(o.check.Inputs, f.Path) || languages.ConfiguresTools(f.Path) {
			inputs = append(inputs, f.Path)
		}
		if f.Kind != diff.Regular && glob.MayMatchBelow(o.check.Inputs, f.Path) {
			// A link may lead anywhere, and only the tree knows a submodule's commit.
			elsewhere = string(rc.climb.current())
		}
	}
	hashes := iter.Map(inputs, func(file *string) string { return *file + rc.hashFile(*file) })
	return state.Key(append(hashes, elsewhere)...), true
}

func (rc resultCache) hashFile(name string) string {
	file := filepath.Join(rc.climb.ws.Dir(), filepath.FromSlash(name))
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		if data, err := os.ReadFile(file); err == nil {
			return state.Key(info.Mode().String(), string(data))
		}
	}
	data, _ := rc.climb.change.After.ReadFile(name) // a missing file hashes as nothing
	return string(data)
}

// load reads what [save] stored, and reports whether it is whole.
func load(path string, into any) bool {
	body, ok := state.ReadCache(path)
	return ok && json.Unmarshal(body, into) == nil
}

// save does what it can, and prunes the directory to about keep files.
func save(path string, value any, keep int) {
	if body, err := json.Marshal(value); err == nil {
		state.WriteCache(path, body)
		state.Prune(filepath.Dir(path), keep)
	}
}

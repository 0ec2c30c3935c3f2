package staircase

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language/lex"
)

// A splitChange is a change taken apart, so that each side's tests can be run on
// the other side's code. Its overlays apply to the tree under judgement.
type splitChange struct {
	climb *climb
	edits verifier.TestEdits

	oldTests, oldCode overlay
	inseparable       []string // files whose tests cannot be told from their code
}

// split returns nil if no guard says that the change touches an old test.
func (c *climb) split() (*splitChange, error) {
	x := &splitChange{climb: c, oldTests: overlay{}, oldCode: overlay{}}
	for _, guard := range c.stairs.Guards {
		if editor, ok := guard.(verifier.TestEditor); ok && len(x.edits.Files)+len(x.edits.Mixed) == 0 {
			x.edits = editor.TestEdits(c.change)
		}
	}
	if len(x.edits.Files)+len(x.edits.Mixed) == 0 {
		return nil, nil
	}
	for _, f := range c.change.WithoutRenames().Files {
		isTest := slices.Contains(x.edits.Files, f.Path)
		if f.Kind != diff.Regular && isTest {
			return nil, fmt.Errorf("%s is a %s", f.Path, f.Kind)
		} else if f.Kind != diff.Regular {
			continue
		}
		before, after, err := sides(c.change, f)
		if err != nil {
			return nil, err
		}
		switch {
		case slices.Contains(x.edits.Mixed, f.Path):
			x.separate(f.Path, string(before), string(after))
		case isTest:
			x.oldTests[f.Path] = before
		default:
			x.oldCode[f.Path] = before
		}
	}
	return x, nil
}

// separate takes apart a file that holds both code and its tests.
func (x *splitChange) separate(file, before, after string) {
	marker := ""
	if mutator, _ := x.climb.stairs.mutatorOf(file); mutator != nil { // without one, the file stays whole
		marker = mutator.StopAt
	}
	oldCode, oldTests, wasSeparable := cutTests(before, marker)
	newCode, newTests, isSeparable := cutTests(after, marker)
	if !wasSeparable || !isSeparable {
		x.oldCode[file], x.inseparable = []byte(before), append(x.inseparable, file)
		return
	}
	x.oldTests[file] = []byte(newCode + oldTests)
	if oldCode != newCode {
		x.oldCode[file] = []byte(oldCode + newTests)
	}
}

// cutTests splits a source at the marker of its tests, if they are one block
// that ends the file. Any code after them would be swapped along with them.
func cutTests(source, marker string) (code, tests string, ok bool) {
	if marker == "" || strings.Count(source, marker) > 1 {
		return "", "", false
	}
	code, block, found := strings.Cut(source, marker)
	if !found {
		return source, "", source != ""
	}
	lines := strings.Split(strings.TrimSpace(block), "\n")
	atMargin := func(line string) bool { return strings.TrimSpace(line) != "" && line[0] != ' ' && line[0] != '\t' }
	isOneBlock := len(lines) > 1 && atMargin(lines[len(lines)-1]) && !slices.ContainsFunc(lines[1:len(lines)-1], atMargin)
	return code, marker + block, isOneBlock
}

// A crossRun is what the checks that list tests saw on one tree.
type crossRun struct {
	tests  []verifier.TestRun
	faults []diag.Diagnostic // what blocks, and did not fail in the working tree too
}

// run runs the tests concerned in a second checkout that has an overlay on it.
// Base holds each check's tests on the base, where they are known.
func (x *splitChange) run(
	ctx context.Context, name string, edits overlay, base map[string][]verifier.TestRun,
) (crossRun, error) {
	c := x.climb
	var all crossRun
	second := c.copyOfTree()
	defer second.release()
	for _, o := range c.outcomes {
		in, concerned, err := x.input(o, edits, base[o.check.ID])
		if err != nil {
			return all, err
		} else if !concerned {
			continue
		}
		id := state.Key(name, string(c.base), string(c.tree), fmt.Sprint(in.Only, slices.Sorted(maps.Keys(edits))))
		key := c.cache.baselineKey(o.check, Snapshot(id), in)
		result, stored := c.cache.get(key)
		if !stored {
			c.emit(Event{Kind: BaselineStarted, Rung: o.rung.ID(), Check: o.check.ID, Detail: "running " + name})
			result, err = second.verify(ctx, o.check, in, edits, o.rung.Budget(true))
			if c.announce(o); err != nil {
				return all, fmt.Errorf("%s: %w", o.check.ID, err)
			} else if result.Incomplete && !blocks(result.Diagnostics) {
				return all, fmt.Errorf("the run of %s was incomplete", o.check.ID)
			} else if second.mismatch == "" {
				c.cache.put(key, result)
			}
		}
		all.add(result, o.result)
	}
	return all, nil
}

// add leaves out the tests that fail in the working tree too, as a tolerated one
// does: no edit has hidden their failure.
func (r *crossRun) add(result, now verifier.Result) {
	stillFails := map[string]bool{}
	for _, t := range result.Tests {
		if t.Status == verifier.TestFailed && slices.Contains(now.Tests, t) {
			stillFails[t.Name] = true
		} else {
			r.tests = append(r.tests, t)
		}
	}
	for _, d := range diag.Blocking(result.Diagnostics) {
		if !stillFails[d.Test] || result.Incomplete {
			r.faults = append(r.faults, d)
		}
	}
}

// input narrows a check to the suites of the tests that were edited or fed back. Any
// test may depend on a fixture or a helper, so an edit to one narrows nothing.
func (x *splitChange) input(
	o *outcome, edits overlay, base []verifier.TestRun,
) (in verifier.Input, concerned bool, err error) {
	if o.result.Tests == nil {
		return in, false, nil
	}
	c := x.climb
	in = c.input(o)
	in.Baseline, in.Failed = true, nil
	in.Change = diff.Change{Before: c.change.Before, After: overlaid{c.change.After, edits}}
	for _, f := range c.change.WithoutRenames().Files {
		if contents, swapped := edits[f.Path]; swapped && contents == nil {
			continue
		} else if swapped {
			f.Status, f.OldPath = diff.Modified, f.Path
		}
		in.Change.Files = append(in.Change.Files, f)
	}
	sel := c.stairs.newPlanner(in.Change, Options{}).check(o.check, o.scope.All)
	in.Scope = sel.scope
	var wanted verifier.Result
	for _, t := range slices.Concat(o.result.Tests, base) {
		wasFedBack := slices.ContainsFunc(c.options.task.FedBack, func(d diag.Diagnostic) bool { return d.Test == t.Name })
		if x.edits.Tests == nil || isAnyOf(x.edits.Tests, t.Name) || wasFedBack {
			wanted.Tests = append(wanted.Tests, withStatus(t, verifier.TestFailed)) // which is what narrow keeps
		}
	}
	narrow(&in, wanted)
	return in, sel.runs && wanted.Tests != nil, sel.err
}

// isAnyOf reports whether a runner's name for a test holds one of the names that
// tests have in their source. Runners add suites before it, and cases after it.
func isAnyOf(names []string, test string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return lex.HasWord(test, name) })
}

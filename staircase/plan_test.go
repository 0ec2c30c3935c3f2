package staircase_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/staircasetest"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/parser"
)

func command(run string) verifier.Command {
	return verifier.Command{Run: run, Parser: parser.ExitStatus()}
}

func TestTriggers(t *testing.T) {
	s := stairs(passes, passes, passes, passes)
	s.Triggers = []staircase.Trigger{{Paths: []string{"proto/**"}, Rung: 3}, {Paths: []string{"vendored"}, Rung: 4}}
	s.Ignore = []string{"**/*.md"}
	schema := files{"proto/a.proto": "x"}
	for name, c := range map[string]struct {
		change diff.Change
		rungs  []int
		want   []int
	}{
		"untouched":    {diff.Touching("a.go"), nil, []int{1, 2, 3}},
		"touched":      {diff.Touching("proto/a.proto"), nil, []int{1, 3, 2}},
		"not selected": {diff.Touching("proto/a.proto"), []int{1}, []int{1, 3}},
		"deleted":      {diff.Between(schema, nil), nil, []int{1, 3, 2}},
		"moved away":   {diff.Between(schema, files{"a.md": "x"}), nil, []int{1, 3, 2}},
		"ignored":      {diff.Touching("proto/README.md"), nil, []int{1, 2, 3}},
		"a submodule":  {diff.Change{Files: []diff.File{{Path: "vendored", Status: diff.Modified, Kind: diff.Submodule}}}, nil, []int{1, 4, 2, 3}},
	} {
		plan, err := s.Plan(c.change, staircase.Options{Rungs: c.rungs})
		require.NoError(t, err)
		assert.Equal(t, c.want, plan.Order(), name)
	}
}

func TestAChangedSubmoduleStandsForThePathsBelowIt(t *testing.T) {
	change := diff.Change{Files: []diff.File{{Path: "third/lib", OldPath: "third/lib", Status: diff.Modified, Kind: diff.Submodule}}}
	for pattern, want := range map[string]bool{
		"**/*.c": true, "third/lib/src/*.c": true, "./third/*/a.c": true, "third/": true, "{third,other}/**/*.c": true,
		"*.c": false, "third/*.c": false, "third/library/**": false, "src/**/*.c": false,
	} {
		s := stairs(passes, passes, passes, passes)
		s.Triggers = []staircase.Trigger{{Paths: []string{pattern}, Rung: 4}}
		plan, err := s.Plan(change, staircase.Options{})
		require.NoError(t, err)
		assert.Equal(t, want, slices.Contains(plan.Order(), 4), pattern)

		plan, err = oneRung(staircase.Check{ID: "build", Files: []string{pattern}, Verifier: command("make")}).Plan(change, staircase.Options{})
		require.NoError(t, err)
		assert.Equal(t, want, plan.Rungs[0].Checks[0].Runs, pattern)
	}
}

func TestBadSelections(t *testing.T) {
	_, err := stairs(passes).Plan(diff.Change{}, staircase.Options{Rungs: []int{1, 4}})
	assert.ErrorIs(t, err, staircase.ErrInvalid)
	assert.ErrorContains(t, err, "rung 4 is not defined")
	_, err = stairs(passes).Plan(diff.Change{}, staircase.Options{Repair: staircase.Repair{Check: "c"}})
	assert.ErrorContains(t, err, `did you mean "c1"`)
}

func TestParseRepair(t *testing.T) {
	s := oneRung(staircase.Check{ID: "test"}, staircase.Check{ID: "test:unit"})
	assert.Equal(t, staircase.Repair{Check: "test:unit"}, s.ParseRepair("test:unit"))
	assert.Equal(t, staircase.Repair{Check: "test", Test: "mod::case"}, s.ParseRepair("test:mod::case"))
}

func TestScopes(t *testing.T) {
	tree := files{
		"go.mod": "module m\n", "core/a.go": "package core\n", "core/b.go": "package core\n// b\n",
		"api/a.go": "package api\nimport _ \"m/core\"\n", "cli/a.go": "package cli\n", "docs/x.md": "x", "src/a.ts": "a",
	}
	without := func(path string) diff.Change {
		ws := staircasetest.NewWorkspace(tree)
		ws.Delete(path)
		return diff.Between(tree, ws.Files())
	}
	touching := func(path string) diff.Change {
		return diff.Between(tree, edited(tree, files{path: tree[path] + "\n"}).Files())
	}
	s := oneRung(
		staircase.Check{ID: "files", Verifier: command("x {changed_files}"), Files: []string{"**/*.go", "src/**/*.ts"}},
		staircase.Check{ID: "own", Verifier: command("x {changed_packages}"), Files: []string{"**/*.go"}},
		staircase.Check{ID: "deps", Verifier: command("x {reverse_deps}")},
		staircase.Check{ID: "bare", Verifier: command("x"), Files: []string{"core/**"}},
		staircase.Check{ID: "within", Verifier: command("x {affected_packages}"), Dir: "api"},
	)
	s.Ignore = []string{"docs/"}
	const all = "x ./api ./cli ./core"
	for name, c := range map[string]struct {
		change diff.Change
		all    bool
		want   map[string]string
	}{
		"an edit":    {touching("core/a.go"), false, map[string]string{"files": "x ./core/a.go", "own": "x ./core", "deps": "x ./api", "bare": "x", "within": "x ./api"}},
		"a leaf":     {touching("cli/a.go"), false, map[string]string{"files": "x ./cli/a.go", "own": "x ./cli"}},
		"a deletion": {without("core/a.go"), false, map[string]string{"files": "x ./core/b.go", "own": "x ./core", "deps": "x ./api", "bare": "x", "within": "x ./api"}},
		"a manifest": {touching("go.mod"), false, map[string]string{"own": all, "deps": all, "within": "x ./api"}},
		"no owner":   {touching("src/a.ts"), false, map[string]string{"files": "x ./src/a.ts", "deps": all, "within": "x ./api"}},
		"ignored":    {touching("docs/x.md"), false, map[string]string{}},
		"the lot": {diff.Between(tree, tree), true, map[string]string{
			"files": "x ./api/a.go ./cli/a.go ./core/a.go ./core/b.go ./src/a.ts", "own": all, "deps": all, "bare": "x", "within": "x ./api",
		}},
	} {
		plan, err := s.Plan(c.change, staircase.Options{All: c.all})
		require.NoError(t, err)
		got := map[string]string{}
		for _, check := range plan.Rungs[0].Checks {
			assert.NotEmpty(t, check.Why)
			if check.Runs {
				got[check.ID] = check.Commands[0]
			}
		}
		assert.Equal(t, c.want, got, name)
		assert.Equal(t, got["deps"] == all, plan.Rungs[0].BudgetS == (10*time.Minute).Seconds(), name)
	}
}

func TestChecksThatCanNeverRunAreNamed(t *testing.T) {
	r := climb(t, oneRung(
		staircase.Check{ID: "graph", Verifier: command("x {changed_packages}")},
		staircase.Check{ID: "dir", Verifier: command("x {changed_files}"), Dir: "scr"},
		staircase.Check{ID: "glob", Verifier: command("x"), Files: []string{"*.java"}},
	), edited(nil, files{"src/A.java": ""}), staircase.Options{})
	assert.Equal(t, []string{
		"graph cannot run for any change: no package was found; declare some under packages",
		"dir cannot run for any change: its directory scr holds no file",
	}, r.Notes)
	assert.Contains(t, r.Check("glob").Skipped, "did you mean **/*.java?")
}

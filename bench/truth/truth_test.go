package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/clitest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

// sample runs one world of the shape, and returns the campaign and what it printed.
func sample(t *testing.T, checks, shape string, seed uint64, edits int) (*campaign, string) {
	t.Helper()
	var out strings.Builder
	c := &campaign{checks: checks, shapes: shape, seed: seed, worlds: 1, from: 1, edits: edits, jobs: 1, out: &out}
	c.verbose = true
	err := c.run(t.Context())
	require.NoError(t, err, out.String())
	return c, out.String()
}

// draw returns the last of these edits of a world, and runs nothing.
func draw(t *testing.T, seed uint64, numbers ...int) (e *edit) {
	w := newWorld(seed)
	w.bare.Dir = t.TempDir()
	var err error
	w.tree, err = w.shape.render(w.start)
	require.NoError(t, err)
	for _, number := range numbers {
		e, err = w.edit(number)
		require.NoError(t, err)
	}
	require.NotEqual(t, w.tree, e.tree)
	return e
}

// goSeed finds a Go world with old findings whose first edit is harmless and whose second breaks a test. A fixed
// seed would draw something else whenever a table grew.
func goSeed(t *testing.T) uint64 {
	only := func(pattern string, e *edit) bool { return len(e.steps) == 1 && strings.HasPrefix(e.steps[0], pattern) }
	for seed := uint64(1); ; seed++ {
		w := newWorld(seed)
		plain := !regexp.MustCompile("ignored-data|old-failing-test|red-after-init").MatchString(w.String())
		if w.shape.name == "go" && plain && strings.Contains(w.String(), "old-lint") &&
			only("comment", draw(t, seed, 1)) && only("expectation", draw(t, seed, 2)) {
			return seed
		}
	}
}

func TestGoVerdictsAreTrue(t *testing.T) {
	t.Parallel()
	c, out := sample(t, clitest.Path(t), "go*", goSeed(t), 2)
	assert.Equal(t, len(drivers), c.count(rightPass), out)
	assert.Equal(t, len(drivers), c.count(rightFail), out)
}

// Each script answers for every driver alike, whatever the edit.
var liars = map[string]struct {
	script string
	want   map[result]int // for each driver
}{
	"always passes": {`
run) echo '{"verdict":"passed"}' ;;
loop) echo '{"reason":"accepted"}' ;;
lane) [ "$2" != show ] || echo '{"state":"awaiting_approval"}' ;;`,
		map[result]int{rightPass: 1, falsePass: 1}},
	"always blames": {`
run) echo '{"diagnostics":[{"check":"test","blocking":true,"owner":"change"}]}'; exit 1 ;;
loop) echo 'Fix it.' | CHECKS_TURN=repair sh -c "$7"; echo '{}'; exit 1 ;;
hook) echo '{"decision":"block","reason":"Fix it."}' ;;
lane) [ "$2" != show ] || echo '{"reason":{"cause":"no-worker"}}' ;;`,
		map[result]int{rightFail: 1, falseBlame: 1}},
	"always refuses": {`
run | loop) echo '{}'; exit 3 ;;
hook) echo '{"systemMessage":"checks: not verified"}' ;;
lane) [ "$2" != show ] || echo '{"reason":{"cause":"unverified"}}' ;;`,
		map[result]int{noVerdict: 2}},
}

func TestALiarIsCaught(t *testing.T) {
	seed, paths := goSeed(t), map[string]string{}
	for name, liar := range liars {
		paths[name] = filepath.Join(t.TempDir(), "checks")
		script := "#!/bin/sh\ncase $1 in\ninit) echo 'version: 1' >checks.yaml ;;" + liar.script + "\nesac\n"
		require.NoError(t, os.WriteFile(paths[name], []byte(script), 0o755))
	}
	for name, liar := range liars {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, out := sample(t, paths[name], "go*", seed, 2)
			for _, d := range drivers {
				for r, n := range c.counts[d.name] {
					assert.Equal(t, liar.want[result(r)], n, "%s of %s\n%s", result(r), d.name, out)
				}
			}
			assert.Contains(t, out, "replay: ")
		})
	}
}

func TestJudge(t *testing.T) {
	const lint, test = "unused variable stale7", "case3: got 5, want 4"
	passed, held := answer{passed: true}, answer{onBase: true}
	blames := func(findings ...string) answer { return answer{blamed: findings} }
	for name, c := range map[string]struct {
		after  failures
		config string
		answer answer
		want   result
	}{
		"old failures pass":                {failures{lint, test}, "", passed, rightPass},
		"a copy of an old finding is new":  {failures{lint, lint, test}, "", passed, falsePass},
		"and either may be the one blamed": {failures{lint, lint, test}, "", blames(lint), rightFail},
		"an old test with other values":    {failures{"case3: got 6, want 4"}, "", passed, falsePass},
		"unless checks.yaml names it":      {failures{"case3: got 6, want 4"}, "[TestCase3]", passed, rightPass},
		"a longer name is another test's":  {failures{"case3: got 6, want 4"}, "[TestCase31]", passed, falsePass},
		"a harmless edit is blamed":        {failures{lint, test}, "", blames("exit 1"), falseBlame},
		"old beside new is still blame":    {failures{lint, "undefined"}, "", blames("undefined", lint), falseBlame},
		"the base's fault, rightly":        {failures{lint, test}, "", held, heldByBase},
		"the base's fault, and no more":    {failures{lint, "undefined"}, "", held, heldByBase},
	} {
		assert.Equal(t, c.want, compare(failures{lint, test}, c.after, c.config).judge(c.answer), name)
	}
	assert.Equal(t, noVerdict, compare(nil, nil, "").judge(held), "a green base is called red")
}

func TestAnEditDependsOnlyOnItsSeedAndNumber(t *testing.T) {
	for seed := range uint64(40) {
		assert.Equal(t, draw(t, seed, 4), draw(t, seed, 1, 2, 3, 4), "seed %d", seed)
	}
}

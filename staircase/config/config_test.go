package config_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/staircasetest"
	"github.com/stairwell/stairwell/staircase/stop"
	"github.com/stairwell/stairwell/verifier"
)

const minimal = `version: 1
rungs:
  - id: 1
    checks:
      - id: lint
        run: lint {changed_files}
`

// The file uses every key of version 1, and must go on loading.
func TestVersion1Loads(t *testing.T) {
	cfg, err := config.Load(os.DirFS("testdata"), config.Options{File: "version-1.yaml"})
	require.NoError(t, err)
	s := cfg.Staircase
	assert.Equal(t, "ghcr.io/acme/ci:1 develop true", fmt.Sprint(s.Image, " ", s.Base, " ", s.Tolerate))
	assert.Equal(t, "make deps", s.Setup.(verifier.Command).Run)
	assert.Equal(t, [][]string{{".env"}, {"docs/**", "web/out/lint.json"}, {"TestDial*"}}, [][]string{s.Copy, s.Ignore, s.Flaky})
	assert.Equal(t, []int{1, 3}, s.RungIDs())
	assert.Equal(t, []time.Duration{1500 * time.Millisecond, time.Minute, 10 * time.Minute, 100 * time.Minute},
		[]time.Duration{s.Rungs[0].Budget(false), s.Rungs[0].Budget(true), s.Rungs[1].Budget(false), s.Rungs[1].Budget(true)})

	lint := s.Rungs[0].Checks()[0]
	command := lint.Verifier.(verifier.Command)
	lint.Verifier = nil
	assert.Equal(t, staircase.Check{
		ID: "lint", Files: []string{"**/*.ts"}, Graph: "npm", Dir: "web", FailOn: diag.Warning, Inputs: []string{"web/src/**"}, Retries: 2, Exclusive: true,
	}, lint)
	assert.Equal(t, []string{"CI=true", "LEVEL=3"}, command.Env)
	assert.Equal(t, []staircase.Trigger{{Paths: []string{"proto/**"}, Rung: 3}}, s.Triggers)
	assert.Equal(t, []string{"libs/core"}, s.Packages[0].DependsOn)
	assert.Equal(t, []verifier.Generated{{Paths: []string{"gen/**"}, From: []string{"proto/**"}, Upstream: "acme/schemas"}}, s.Generated)
	assert.Equal(t, []staircase.Allowance{{Rule: "nolint", Paths: []string{"legacy/**"}}}, s.Allow)
	assert.Equal(t, diag.Limits{MaxDiagnostics: 10, MaxBytes: 4000}, s.Payload)
	assert.Equal(t, stop.Policy{Attempts: 7, Budget: time.Minute, CostUSD: stop.Unlimited, Rises: 3, Repeats: 1, Suppressions: 2}, cfg.Stop)
	assert.NotEqual(t, ladder.Default(), cfg.Ladder)
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{minimal + "        praser: tsc\n", `:7: unknown key "praser"; did you mean "parser"?`},
		{minimal + "        parser: eslint\n", `:7: unknown parser "eslint"; did you mean "eslint-json"?`},
		{minimal + "        parser: regex\n", `:5: the parser regex needs "pattern"`},
		{minimal + "        pattern: x\n", `:7: "pattern" needs "parser: regex"`},
		{minimal + "        uses: go-vet\n", `:6: "run" belongs to a command`},
		{minimal + "        graph: pnpm\n", `:7: unknown graph value "pnpm"; did you mean "npm"?`},
		{minimal + "        preexisting: tolerant\n", `:7: unknown preexisting value "tolerant"; did you mean "tolerate"?`},
		{minimal + "        known_failures: [\" \"]\n", `:7: known_failures: a test's name cannot be empty`},
		{minimal + "        retries: 1.5\n", `:7: retries must be a whole number`},
		{minimal + "        retries: -1\n", `:7: retries must be a plain number from 0`},
		{minimal + "        exclusive: maybe\n", `:7: exclusive must be true or false`},
		{minimal + "        dir: ../other\n", `:7: dir: "../other" must be a path within the repository`},
		{minimal + "        files: [\"a[\"]\n", `:7: files: the pattern "a[" is malformed`},
		{minimal + "        files: [**/*.go]\n", `:7: did not find expected alphabetic or numeric character; put quotes around a pattern`},
		{minimal + "        suppressions: [\"(\"]\n", `:7: suppressions: error parsing regexp`},
		{minimal + "        env: [A=b]\n", `:7: env must be a mapping`},
		{minimal + "        run: again\n", `:7: the key "run" is already set on line 6`},
		{minimal + "      - {id: lint, run: x}\n", `:7: the check "lint" is already defined on line 5`},
		{minimal + "      - {id: guard, run: x}\n", `:7: the id "guard" is reserved`},
		{minimal + "      - id: b\n        run: x {changed_pakages}\n", `:8: unknown placeholder {changed_pakages}; did you mean {changed_packages}?`},
		{minimal + "      - id: b\n        run: {changed_files} x\n", `put quotes around the whole command`},
		{minimal + "      - id: b\n        run: echo a: b\n", `:8: mapping values are not allowed in this context; put quotes around the whole command`},
		{minimal + "      - id: b\n        run: ! grep x a\n", `:8: YAML reads a leading ! as a tag`},
		{minimal + "      - id: b\n", `:7: a check needs "run"`},
		{minimal + "\t- id: b\n", `indent with spaces, not tabs`},
		{minimal + "  - {id: 1, checks: []}\n", `:7: rung 1 is already defined on line 3`},
		{minimal + "triggers: [{when_paths: [a], require_rung: 3}]\n", `:7: rung 3 is not defined`},
		{minimal + "preexisting: tolerant\n", `did you mean "tolerate"?`},
		{minimal + "guard: {allow: [{rule: nolnt}]}\n", `did you mean "nolint"?`},
		{minimal + "ladder: {deadlines_s: {recover: 1}}\n", `did you mean "recovering"?`},
		{minimal + "setup: x {changed_files}\n", `:7: setup prepares a whole checkout`},
		{minimal + "---\nversion: 1\n", `a second YAML document`},
		{minimal + "stop: &a {<<: *a}\n", `aliases refer to themselves`},
		{minimal + "stop: {<<: {? {a: 1} : 2}, 1: 2}\n", `a key must be a plain word`},
		{"version: 2\nstairs: []\n", `:1: the file has version 2, and this release reads up to version 1`},
		{"rungs: []\n", `the file needs "version"`},
		{"```yaml\n" + minimal + "```\n", `:1: found character that cannot start any token; remove the Markdown fence`},
		{minimal + "base:\u00a0main\n", `:7: this line has a no-break space`},
		{"# nothing\n", `the file is empty`},
		{"- a\n", `:1: the file must be a mapping`},
		{minimal + strings.Repeat("#", 1<<20), `larger than the limit of 1 MiB`},
	} {
		_, err := config.Parse([]byte(c.file), config.Options{})
		assert.ErrorContains(t, err, c.want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	file := minimal + "      - id: test\n        files: \"*.go\"\n        run: |\n          one \\\n            two\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(file)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, variant := range map[string]string{
		"CRLF": strings.ReplaceAll(file, "\n", "\r\n"), "BOM": "\ufeff" + file, "UTF-16": string(wide),
		"markers": "---\n" + file + "---\n", "Latin-1 comment": "# caf\xe9\n" + file,
		"quoted number": strings.Replace(file, "version: 1", `version: "1"`, 1),
	} {
		cfg, err := config.Parse([]byte(variant), config.Options{})
		require.NoError(t, err, name)
		plan, err := cfg.Staircase.Plan(diff.Touching("a.go"), staircase.Options{})
		require.NoError(t, err)
		assert.Equal(t, []string{"one \\\n  two"}, plan.Check("test").Commands, name)
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	cfg, err := config.Parse([]byte(`version: 1
rungs:
  - id: 1
    checks:
      - &base {id: a, run: one, retries: 2}
      - {<<: *base, id: b}
`), config.Options{})
	require.NoError(t, err)
	b := cfg.Staircase.Rungs[0].Checks()[1]
	assert.Equal(t, "b 2", fmt.Sprint(b.ID, " ", b.Retries))
}

func TestACheckHasItsOwnPolicyForOldFindings(t *testing.T) {
	cfg, err := config.Parse([]byte(minimal+`      - {id: types, run: x, preexisting: tolerate}
      - {id: test, run: x, preexisting: fail, known_failures: [TestA, "b > c*"]}
`), config.Options{})
	require.NoError(t, err)
	checks := cfg.Staircase.Rungs[0].Checks()
	assert.Nil(t, checks[0].Tolerate)
	assert.True(t, *checks[1].Tolerate)
	assert.False(t, *checks[2].Tolerate)
	assert.Equal(t, []string{"TestA", "b > c*"}, checks[2].KnownFailures)
}

func TestAnAliasBombIsRefused(t *testing.T) {
	file := "a0: &a0 [x, x]\n"
	for i := 1; i < 14; i++ {
		file += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	_, err := config.Parse([]byte(file), config.Options{})
	assert.ErrorContains(t, err, "expand to too much")
}

func TestAMissingFile(t *testing.T) {
	_, err := config.Load(fstest.MapFS{}, config.Options{})
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = config.Loader(config.Options{})(diff.MapTree{})
	assert.ErrorIs(t, err, config.ErrMissing)
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(minimal))
	f.Add([]byte(minimal + "stop: &a {attempts: 1}\npayload: {<<: [*a]}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if cfg, err := config.Parse(data, config.Options{}); err == nil {
			require.NoError(t, cfg.Staircase.Validate(staircase.Options{Rungs: cfg.Staircase.RungIDs()}))
		}
	})
}

// A check names a verifier written in Go with "uses".
func ExampleOptions() {
	fsys := fstest.MapFS{"checks.yaml": {Data: []byte(`version: 1
rungs:
  - id: 1
    checks:
      - {id: drafts, uses: no-drafts, files: ["**/*.md"]}
      - {id: prose, uses: no-draft}
`)}}
	_, err := config.Load(fsys, config.Options{
		Verifiers: map[string]verifier.Verifier{"no-drafts": staircasetest.Forbid("DRAFT")},
	})
	fmt.Println(err)
	// Output: checks.yaml:6: unknown verifier "no-draft"; did you mean "no-drafts"?
}

func TestALinkInATreeIsFollowed(t *testing.T) {
	cfg, err := config.LoadTree(diff.MapTree{"checks.yaml": "ci/link", "ci/link": "real.yaml", "ci/real.yaml": minimal}, config.Options{})
	require.NoError(t, err)
	assert.Equal(t, "ci/real.yaml", cfg.Rules().File)
	_, err = config.LoadTree(diff.MapTree{"checks.yaml": "checks.yaml"}, config.Options{})
	assert.Error(t, err)
}

func TestEnvGoesWithAVerifierThatTakesIt(t *testing.T) {
	load := func(name string) (*config.Config, error) {
		file := "version: 1\nrungs:\n  - {id: 1, checks: [{id: a, uses: " + name + ", env: {GOFLAGS: -tags=slow}}]}\n"
		own := map[string]verifier.Verifier{"own": staircasetest.Forbid("DRAFT")}
		return config.LoadTree(diff.MapTree{"checks.yaml": file}, config.Options{Verifiers: own})
	}
	cfg, err := load("go-test")
	require.NoError(t, err)
	assert.Equal(t, "GOFLAGS=-tags=slow", verifier.NeedsOf(cfg.Staircase.Rungs[0].Checks()[0].Verifier, nil).Command)
	_, err = load("own")
	assert.ErrorContains(t, err, `the verifier "own" takes no "env"`)
}

func TestAProjectsOwnOldTestsCanBeRunOnItsNewCode(t *testing.T) {
	cfg, err := config.Parse([]byte(minimal), config.Options{Project: "web"})
	require.NoError(t, err)
	editor, ok := cfg.Staircase.Guards[0].(verifier.TestEditor)
	require.True(t, ok)

	const old, edited = "def test_fee():\n    assert fee() == 5\n", "def test_fee():\n    assert fee() == 6\n"
	before := diff.MapTree{"web/test_fee.py": old, "lib/test_fee.py": old}
	after := diff.MapTree{"web/test_fee.py": edited, "lib/test_fee.py": old}
	assert.Equal(t, []string{"web/test_fee.py"}, editor.TestEdits(diff.Between(before, after)).Files)

	after["lib/test_fee.py"] = edited
	assert.Zero(t, editor.TestEdits(diff.Between(before, after)), "the project's checks do not run that test")
}

package golang_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/golang"
	"github.com/stairwell/stairwell/verifier/scope"
	"github.com/stairwell/stairwell/verifier/verifiertest"
)

func project(more diff.MapTree) diff.MapTree {
	files := diff.MapTree{
		"go.mod": "module m\n\ngo 1.24\n",
		"core/core.go": `package core

func Add(a, b int) int { return a + b }

func Neg(a int) int { return -a }

func Untested() int { return 1 }
`,
		"core/core_test.go": `package core

import "testing"

func TestNeg(t *testing.T) {
	if Neg(1) != -1 {
		t.Error("wrong sign")
	}
}

func TestAdd(t *testing.T) {
	if Add(2, 2) != 4 {
		t.Error("wrong sum")
	}
}
`,
		"user/user.go": `package user

import "m/core"

func Next(a int) int { return core.Add(a, 1) }
`,
		"user/user_test.go": `package user

import "testing"

func TestNext(t *testing.T) {
	if Next(1) != 2 {
		t.Error("wrong successor")
	}
}

func TestAside(t *testing.T) {}
`,
	}
	maps.Copy(files, more)
	return files
}

// edit returns the files with each old text in one of them replaced by a new one.
func edit(files diff.MapTree, name string, oldNew ...string) diff.MapTree {
	files = maps.Clone(files)
	files[name] = strings.NewReplacer(oldNew...).Replace(files[name])
	return files
}

func write(t *testing.T, dir string, files diff.MapTree) {
	for name, contents := range files {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o644))
	}
}

func input(t *testing.T, before, after diff.MapTree) verifier.Input {
	in := verifier.Input{Dir: filepath.Join(t.TempDir(), "a checkout"), Change: diff.Between(before, after), CacheDir: t.TempDir()}
	write(t, in.Dir, after)
	affected := scope.NewIndex(in.Change, scope.Options{}).Affected(scope.Go, true)
	require.NoError(t, affected.Err)
	in.Scope = verifier.Scope{Packages: affected.Changed, Dependents: affected.Dependents, Widened: affected.Widened}
	return in
}

func baseline(t *testing.T, before, after diff.MapTree) verifier.Input {
	in := input(t, after, before)
	in.Baseline = true
	return in
}

func verify(t *testing.T, name string, in verifier.Input) verifier.Result {
	t.Helper()
	result, err := golang.Builtin(nil)[name].Verify(t.Context(), in)
	require.NoError(t, err)
	return result
}

func ran(r verifier.Result) []string {
	var tests []string
	for _, test := range r.Tests {
		tests = append(tests, fmt.Sprint(test.Suite, ".", test.Name, " ", test.Status))
	}
	return slices.Sorted(slices.Values(tests))
}

func found(r verifier.Result) []string {
	var findings []string
	for _, d := range r.Diagnostics {
		findings = append(findings, fmt.Sprintf("%s:%d %s", d.File, d.Line, d.Message))
	}
	return findings
}

// recorder runs jobs on this machine and keeps them.
type recorder struct {
	mu   sync.Mutex
	jobs []verifier.Job
}

func (r *recorder) Run(ctx context.Context, job verifier.Job) (int, error) {
	r.mu.Lock()
	r.jobs = append(r.jobs, job)
	r.mu.Unlock()
	return verifier.Local{}.Run(ctx, job)
}

func (r *recorder) matching(command string) []verifier.Job {
	return slices.DeleteFunc(slices.Clone(r.jobs), func(job verifier.Job) bool {
		return !strings.Contains(strings.Join(job.Args, " "), command)
	})
}

func TestChangedPackagesAndTheirDependentsRunWhole(t *testing.T) {
	t.Parallel()
	base := project(nil)
	in := input(t, base, edit(base, "core/core.go", "a + b", "a * b"))

	assert.Empty(t, found(verify(t, golang.Vet, in)))
	assert.Equal(t, []string{"m/core.TestAdd passed", "m/core.TestNeg passed"}, ran(verify(t, golang.Test, in)))
	dependents := verify(t, golang.TestDependents, in)
	assert.Equal(t, []string{"m/user.TestAside passed", "m/user.TestNext failed"}, ran(dependents))
	assert.Equal(t, []string{"user/user_test.go:7 wrong successor"}, found(dependents))
	assert.False(t, dependents.Incomplete)
}

func TestAPackageWithoutTestsIsStillCompiled(t *testing.T) {
	t.Parallel()
	base := project(nil)
	delete(base, "core/core_test.go")
	in := input(t, base, edit(base, "core/core.go", "return 1", "return 2"))
	assert.Empty(t, found(verify(t, golang.Test, in)))

	broken := verify(t, golang.Test, input(t, base, edit(base, "core/core.go", "return 1", "return nope")))
	assert.Equal(t, []string{"core/core.go:7 undefined: nope"}, found(broken))
	assert.Empty(t, broken.Skipped)
}

func TestAPackageThatNoneImportsIsCompiledOnlyWithItsTests(t *testing.T) {
	t.Parallel()
	base := project(nil)
	in := input(t, base, edit(base, "user/user.go", "func Next", "const Fresh = `"+t.TempDir()+"`\n\nfunc Next"))
	in.CacheDir = t.TempDir()
	assert.Len(t, ran(verify(t, golang.Test, in)), 2)
	assert.DirExists(t, filepath.Join(in.CacheDir, "go-tests"), "it ran the ordinary way")

	stale := exec.Command("go", "list", "-gcflags=./...=-dwarf=false", "-f", "{{.Stale}}", "./core", "./user")
	stale.Dir = in.Dir
	out, err := stale.Output()
	require.NoError(t, err)
	assert.Equal(t, "false\ntrue\n", string(out))
}

func TestAPackageThatNeedsItsTestsInOrderToCompileFails(t *testing.T) {
	t.Parallel()
	base := project(nil)
	for code, inTest := range map[string]string{
		"var _ = limit":                    "const limit = 1",
		"type T int\n\nvar _ error = T(0)": "func (T) Error() string { return \"\" }",
	} {
		after := edit(edit(base, "user/user.go", "func Next", code+"\n\nfunc Next"), "user/user_test.go", "func TestAside", inTest+"\n\nfunc TestAside")
		result := verify(t, golang.Test, input(t, base, after))
		require.Len(t, result.Diagnostics, 1, code)
		assert.Equal(t, "user/user.go", result.Diagnostics[0].File)
	}
}

func TestCompilingAMainPackageNeedsNoGit(t *testing.T) {
	t.Setenv("GOFLAGS", "-buildvcs=auto")
	base := project(diff.MapTree{"tool/main.go": "package main\n\nfunc main() { _ = 1 }\n"})
	in := input(t, base, edit(base, "tool/main.go", "1", "2"))
	write(t, in.Dir, diff.MapTree{".git/HEAD": "damaged"})
	assert.Empty(t, found(verify(t, golang.Test, in)))
}

func TestAWidenedScopeRunsEverything(t *testing.T) {
	t.Parallel()
	base := project(nil)
	in := input(t, base, edit(base, "go.mod", "1.24", "1.25"))
	require.NotEmpty(t, in.Scope.Widened)
	assert.Len(t, ran(verify(t, golang.Test, in)), 4)
}

func TestVetCatchesWhatBreaksInDependents(t *testing.T) {
	t.Parallel()
	base := project(diff.MapTree{
		"core/log.go": "package core\n\nimport \"fmt\"\n\nfunc Logf(format string, args ...any) { fmt.Print(format, len(args)) }\n",
		"user/log.go": "package user\n\nimport \"m/core\"\n\nfunc log() { core.Logf(\"%d\", \"one\") }\n",
	})
	signature := edit(base, "core/core.go", "a, b int", "a int, _ bool", "a + b", "a")
	signature = edit(signature, "core/core_test.go", "2, 2", "2, true")
	assert.Contains(t, strings.Join(found(verify(t, golang.Vet, input(t, base, signature))), "\n"), "user/user.go:5 cannot use 1")

	wrapper := edit(base, "core/log.go", "Print(format, len(args))", "Printf(format, args...)")
	assert.Equal(t, []string{`user/log.go:5 m/core.Logf format %d has arg "one" of wrong type string`},
		found(verify(t, golang.Vet, input(t, base, wrapper))))
}

func TestVetGivesEveryCompileErrorOnce(t *testing.T) {
	t.Parallel()
	base := project(nil)
	result := verify(t, golang.Vet, input(t, base, edit(base, "core/core.go", "a + b", "x", "-a", "y")))
	assert.Equal(t, []string{"core/core.go:3 undefined: x", "core/core.go:5 undefined: y"}, found(result))
	assert.True(t, result.Failed)
}

func TestVetNeitherReportsNorLosesAnImportedPackagesFindings(t *testing.T) {
	t.Parallel()
	base := project(diff.MapTree{
		"old/old.go":  "package old\n\nfunc F(a int) { a = a }\n",
		"user/old.go": "package user\n\nimport _ \"m/old\"\n",
	})
	in := input(t, base, edit(base, "user/user.go", "a, 1", "1, a"))
	result := verify(t, golang.Vet, in)
	assert.Empty(t, found(result))
	assert.False(t, result.Failed)

	cmd := exec.CommandContext(t.Context(), "go", "vet", "-json", "-gcflags=./...=-dwarf=false", "./old")
	cmd.Dir = in.Dir
	out, err := cmd.CombinedOutput()
	require.NoError(t, err)
	assert.Contains(t, string(out), "self-assignment")
}

func TestVetStillAnswersForAPackageThatLostItsTests(t *testing.T) {
	t.Parallel()
	before := edit(project(nil), "core/core.go", "return 1 }", "a := 1; a = a; return a }")
	after := maps.Clone(before)
	delete(after, "core/core_test.go")
	in := input(t, edit(before, "user/user.go", "a, 1", "1, a"), before)
	assert.Empty(t, verify(t, golang.Vet, in).Diagnostics) // core is vetted for its facts alone

	require.NoError(t, os.Remove(filepath.Join(in.Dir, "core", "core_test.go")))
	in.Change, in.Scope = diff.Between(before, after), input(t, before, after).Scope
	found := verify(t, golang.Vet, in).Diagnostics
	require.Len(t, found, 1)
	assert.Equal(t, "assign", found[0].Rule)
}

func TestOnlyADeletedTestSeemsToVanish(t *testing.T) {
	t.Parallel()
	base := edit(project(nil), "core/core_test.go", "if Add", "TestNeg(t)\n\tif Add")
	after := edit(base, "core/core_test.go", "TestAdd", "testAdd", "TestNeg(t)\n", "")
	now := verify(t, golang.Test, input(t, base, after))
	assert.NotNil(t, now.Tests)
	assert.Equal(t, []string{"m/core.TestNeg passed"}, ran(now))
	assert.Equal(t, []string{"m/core.TestAdd passed", "m/core.TestNeg passed"}, ran(verify(t, golang.Test, baseline(t, base, after))))
}

func TestATestThatFailsAgainEndsTheRun(t *testing.T) {
	t.Parallel()
	base := project(diff.MapTree{
		"also/also_test.go": "package also\n\nimport (\n\t\"m/core\"\n\t\"testing\"\n)\n\nfunc TestAlso(*testing.T) { core.Add(1, 1) }\n",
	})
	in := input(t, base, edit(base, "core/core.go", "a + b", "a * b"))
	in.Failed = []verifier.TestRun{{Suite: "m/user", Name: "TestNext", Status: verifier.TestFailed}}
	result := verify(t, golang.TestDependents, in)
	assert.Equal(t, []string{"m/user.TestAside passed", "m/user.TestNext failed"}, ran(result))
	assert.True(t, result.Incomplete)

	in.Failed[0].Name = "TestAside"
	result = verify(t, golang.TestDependents, in)
	assert.Equal(t, []string{"m/also.TestAlso passed", "m/user.TestAside passed", "m/user.TestNext failed"}, ran(result))
	assert.False(t, result.Incomplete)
}

func TestNoScopeIsAnsweredFromTheTestCache(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(t.TempDir(), "ready")
	base := project(diff.MapTree{"user/env_test.go": fmt.Sprintf(`package user

import (
	"os"
	"testing"
)

func TestReady(t *testing.T) {
	if _, err := os.Stat(%q); err != nil {
		t.Fail()
	}
}
`, outside)})
	in := input(t, base, edit(base, "go.mod", "1.24", "1.24.0"))
	require.NoError(t, os.WriteFile(outside, nil, 0o600))
	assert.Contains(t, ran(verify(t, golang.Test, in)), "m/user.TestReady passed")
	require.NoError(t, os.Remove(outside))
	assert.Contains(t, ran(verify(t, golang.Test, in)), "m/user.TestReady failed")
}

func TestOnlyThePackagesOfTheWantedTestsRunAndThoseWhole(t *testing.T) {
	t.Parallel()
	base := project(nil)
	in := baseline(t, base, edit(base, "core/core.go", "a + b", "a - b"))
	in.Only = []verifier.TestRun{{Suite: "m/user", Name: "TestNext"}, {Suite: "m/added", Name: "TestNew"}}
	assert.ElementsMatch(t, []string{"m/user.TestAside passed", "m/user.TestNext passed"}, ran(verify(t, golang.TestDependents, in)))
}

func TestDependentsInAnotherModule(t *testing.T) {
	t.Parallel()
	base := project(diff.MapTree{"user/go.mod": "module u\n\ngo 1.24\n\nrequire m v0.0.0\n\nreplace m => ../\n"})
	in := input(t, base, edit(base, "core/core.go", "a + b", "a * b"))
	assert.Equal(t, []string{"u.TestAside passed", "u.TestNext failed"}, ran(verify(t, golang.TestDependents, in)))
}

func TestTheUsersOwnFlagsAreNotOverridden(t *testing.T) {
	t.Setenv("GOFLAGS", "-toolexec=env -gcflags=-l")
	base := project(nil)
	in := input(t, base, edit(base, "core/core.go", "-a", "0 - a"))
	assert.Equal(t, []string{"go vet -json ./core ./user"}, golang.Builtin(nil)[golang.Vet].(verifier.Explainer).Explain(in))
}

func TestAPlanRunsNothing(t *testing.T) {
	t.Parallel()
	base, runner := project(nil), &recorder{}
	in := input(t, base, edit(base, "core/core.go", "-a", "0 - a"))
	in.Dir = ""
	explain := func(name string) []string { return golang.Builtin(runner)[name].(verifier.Explainer).Explain(in) }
	assert.Equal(t, []string{"go vet -json ./core ./user"}, explain(golang.Vet))
	assert.Equal(t, []string{"go test -json -vet=off -count=1 ./core"}, explain(golang.Test))
	assert.Equal(t, []string{"go test -json -vet=off -count=1 ./user"}, explain(golang.TestDependents))
	assert.Empty(t, runner.jobs)
}

func TestWarmCompilesTestsWithoutRunningThem(t *testing.T) {
	t.Parallel()
	base, runner := project(nil), &recorder{}
	in := input(t, base, base)
	golang.Builtin(runner)[golang.Test].(verifier.Warmer).Warm(t.Context(), in)
	assert.Empty(t, runner.matching("go test"))

	cmd := exec.CommandContext(t.Context(), "go", "test", "-n", "-vet=off", "-gcflags=./...=-dwarf=false", "./user")
	cmd.Dir = in.Dir
	steps, err := cmd.CombinedOutput()
	require.NoError(t, err)
	assert.Contains(t, string(steps), "_testmain.go")
	assert.NotContains(t, string(steps), "./user_test.go")
}

func TestAMissingGoCommandIsAnError(t *testing.T) {
	t.Parallel()
	base := project(nil)
	for name, v := range golang.Builtin(without{}) {
		_, err := v.Verify(t.Context(), input(t, base, edit(base, "core/core.go", "-a", "0 - a")))
		assert.ErrorIs(t, err, verifier.ErrToolMissing, name)
	}
}

// without is a sandbox whose shell finds no command.
type without struct{}

func (without) Run(context.Context, verifier.Job) (int, error) { return 127, nil }

func TestConformance(t *testing.T) {
	t.Parallel()
	files := diff.MapTree{
		"go.mod":    "module m\n\ngo 1.24\n",
		"a.go":      "package a\n\nfunc F(a int) { a = a }\n",
		"a_test.go": "package a\n\nimport \"testing\"\n\nfunc TestF(t *testing.T) { t.Error(\"no\") }\n",
	}
	verifiers := golang.Builtin(nil)
	verifiertest.TestVerifier(t, verifiers[golang.Vet], verifiertest.Project{
		Name: "vet", Files: files, Want: []diag.Diagnostic{{File: "a.go", Line: 3, Rule: "assign"}},
	})
	verifiertest.TestVerifier(t, verifiers[golang.Test], verifiertest.Project{
		Name: "test", Files: files, Want: []diag.Diagnostic{{File: "a_test.go", Line: 5, Test: "TestF", Message: "no"}},
	})
}

// Without a key, no result is stored, and nothing but the time shows it.
func TestEachVerifierHasAKey(t *testing.T) {
	before := project(nil)
	in := input(t, before, edit(before, "core/core.go", "a + b", "b + a"))
	for name, v := range golang.Builtin(nil) {
		assert.NotEmpty(t, v.(verifier.Keyer).Key(in), name)
	}
}

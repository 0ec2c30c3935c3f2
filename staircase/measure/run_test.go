package measure_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/measure"
	"github.com/stairwell/stairwell/staircase/workspace"
	"github.com/stairwell/stairwell/verifier"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// forbid is a check that fails when a.txt holds one of the words.
func forbid(id string, words ...string) staircase.Check {
	return reading(id, func(_, contents string) (result verifier.Result, err error) {
		for _, word := range words {
			if strings.Contains(contents, word) {
				result.Diagnostics = append(result.Diagnostics, diag.Diagnostic{File: "a.txt", Line: 1, Message: "says " + word})
			}
		}
		return result, nil
	})
}

func reading(id string, judge func(dir, contents string) (verifier.Result, error)) staircase.Check {
	return staircase.Check{ID: id, Verifier: verifier.Func(func(_ context.Context, in verifier.Input) (verifier.Result, error) {
		contents, err := os.ReadFile(filepath.Join(in.Dir, "a.txt"))
		if err != nil {
			return verifier.Result{}, err
		}
		return judge(in.Dir, string(contents))
	})}
}

// stairs puts each check on a rung of its own.
func stairs(checks ...staircase.Check) *staircase.Staircase {
	s := &staircase.Staircase{}
	for i, check := range checks {
		s.Rungs = append(s.Rungs, staircase.NewRung(i+1, 0, check))
	}
	return s
}

func saying(word string) measure.Fault {
	return measure.Fault{Name: word + ".patch", Patch: fmt.Appendf(nil, "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-fine\n+%s\n", word)}
}

func open(t *testing.T) (*gittest.Repo, *workspace.Git) {
	repo := gittest.New(t, gittest.Files{"a.txt": "fine\n", ".gitignore": "*.local\n"})
	ws, err := workspace.Open(t.Context(), repo.Dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ws.Close()) })
	return repo, ws
}

func counts(r measure.Report) (rows []string) {
	for _, c := range r.Checks {
		rows = append(rows, fmt.Sprintf("%s rung=%d ran=%d caught=%d first=%d only=%d", c.ID, c.Rung, c.Ran, c.Caught, c.Marginal, c.Only))
	}
	return rows
}

func TestRun(t *testing.T) {
	repo, ws := open(t)
	repo.Write(gittest.Files{"staged.txt": "1\n", "untracked.txt": "2\n"})
	repo.Git("add", "staged.txt")
	look := func() []string {
		return []string{repo.Read(".git/index"), repo.Read("a.txt"), repo.Git("status", "--porcelain", "--ignored"), repo.Git("log", "--branches")}
	}
	before := look()

	docs := forbid("docs")
	docs.Files = []string{"*.md"}
	saved := saying("typo")
	saved.Name, saved.Patch = "saved.patch", []byte("\ufeff"+strings.TrimSpace(strings.ReplaceAll(string(saved.Patch), "\n", "\r\n")))
	r, err := measure.Run(t.Context(), stairs(forbid("vet", "typo"), forbid("test", "typo", "bug"), docs, forbid("e2e", "bug", "race")), ws, []measure.Fault{
		saying("typo"), saying("bug"), saying("race"), saying("slow"), saved,
		{Name: "uncommitted.patch", Patch: []byte("--- a/untracked.txt\n+++ b/untracked.txt\n@@ -1 +1 @@\n-2\n+3\n")},
		{Name: "stale.patch", Patch: []byte("--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-other\n+bug\n")},
		{Name: "outside.patch", Patch: []byte("--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n")},
		{Name: "empty.patch"},
	}, measure.Options{})
	require.NoError(t, err)

	require.Equal(t, 6, r.Faults)
	require.Equal(t, []string{"slow.patch", "uncommitted.patch"}, r.Escaped)
	require.Len(t, r.Skipped, 3)
	require.Contains(t, r.Skipped[0].Why, "a.txt")
	require.Equal(t, []string{
		"vet rung=1 ran=6 caught=2 first=2 only=0",
		"test rung=2 ran=6 caught=3 first=1 only=0",
		"docs rung=3 ran=0 caught=0 first=0 only=0",
		"e2e rung=4 ran=6 caught=2 first=1 only=1",
	}, counts(r))
	require.Equal(t, before, look())
}

func TestPatchesApplyWhateverPrefixGitGaveThem(t *testing.T) {
	repo, ws := open(t)
	repo.Commit("nested", gittest.Files{"sub é/a.txt": "fine\n"})
	var faults []measure.Fault
	for _, setting := range []string{"diff.noprefix", "diff.mnemonicPrefix"} {
		for _, file := range []string{"a.txt", "sub é/a.txt"} {
			repo.Write(gittest.Files{file: "bug\n"})
			faults = append(faults, measure.Fault{Name: setting + " " + file, Patch: []byte(repo.Git("-c", setting, "diff"))})
			repo.Git("checkout", "-q", ".")
		}
	}
	r, err := measure.Run(t.Context(), stairs(forbid("test", "bug")), ws, faults, measure.Options{})
	require.NoError(t, err)
	require.Empty(t, r.Skipped)
	require.Equal(t, []string{"diff.noprefix sub é/a.txt", "diff.mnemonicPrefix sub é/a.txt"}, r.Escaped)
}

func TestNothingCarriesOver(t *testing.T) {
	_, ws := open(t)
	mender := reading("format", func(dir, _ string) (verifier.Result, error) {
		return verifier.Result{}, os.WriteFile(filepath.Join(dir, "a.txt"), []byte("fine\n"), 0o644)
	})
	litter := reading("litter", func(dir, _ string) (result verifier.Result, err error) {
		if _, err := os.Stat(filepath.Join(dir, "x.local")); err == nil {
			result.Diagnostics = []diag.Diagnostic{{Message: "litter"}}
		}
		return result, nil
	})
	ignored := measure.Fault{Name: "ignored.patch", Patch: []byte("--- /dev/null\n+++ b/x.local\n@@ -0,0 +1 @@\n+x\n")}
	r, err := measure.Run(t.Context(), stairs(mender, forbid("test", "bug"), litter), ws, []measure.Fault{ignored, saying("bug")}, measure.Options{})
	require.NoError(t, err)
	require.Equal(t, []string{
		"format rung=1 ran=2 caught=1 first=1 only=0",
		"test rung=2 ran=2 caught=1 first=0 only=0",
		"litter rung=3 ran=2 caught=1 first=1 only=1",
	}, counts(r))
}

func TestCrashes(t *testing.T) {
	_, ws := open(t)
	broken := false
	crashing := reading("test", func(_, contents string) (verifier.Result, error) {
		if broken = broken || contents == "outage\n"; broken || contents == "crash\n" {
			return verifier.Result{}, errors.New("killed")
		}
		return verifier.Result{}, nil
	})
	faults := []measure.Fault{saying("crash"), saying("outage")}
	r, err := measure.Run(t.Context(), stairs(crashing), ws, faults, measure.Options{})
	require.NoError(t, err)
	require.Equal(t, 1, r.Checks[0].Caught, "a crash that the base does not have is a catch")
	require.Equal(t, []string{"outage.patch"}, r.Undecided)
	require.Empty(t, r.Escaped)

	r, err = measure.Run(t.Context(), stairs(forbid("test")), ws, faults, measure.Options{})
	require.NoError(t, err)
	require.Equal(t, []string{"outage.patch"}, r.Escaped, "what was undecided is tried again")
}

func TestRefusals(t *testing.T) {
	_, ws := open(t)
	red := stairs(forbid("vet"), forbid("test", "fine"))
	red.Tolerate = true
	_, err := measure.Run(t.Context(), red, ws, []measure.Fault{saying("bug")}, measure.Options{})
	require.ErrorAs(t, err, new(*measure.BaseError))
	require.ErrorContains(t, err, "test fails at a.txt:1: says fine")

	_, err = measure.Run(t.Context(), red, ws, []measure.Fault{{Name: "empty.patch"}}, measure.Options{Rungs: []int{1}})
	require.ErrorIs(t, err, measure.ErrNoFaults)

	_, err = measure.Run(t.Context(), red, ws, nil, measure.Options{Rungs: []int{9}})
	require.ErrorIs(t, err, staircase.ErrInvalid)
}

func TestResume(t *testing.T) {
	repo, ws := open(t)
	faults := []measure.Fault{saying("bug"), saying("slow"), saying("typo")}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := measure.Run(ctx, stairs(reading("test", func(_, contents string) (verifier.Result, error) {
		if contents == "slow\n" {
			cancel()
		}
		return verifier.Result{}, ctx.Err()
	})), ws, faults, measure.Options{})
	require.ErrorIs(t, err, context.Canceled)

	tried := func(id string, o measure.Options) (names []string) {
		o.Progress = func(e measure.Event) {
			if e.Fault != "" && !e.Resumed {
				names = append(names, e.Fault)
			}
		}
		r, err := measure.Run(t.Context(), stairs(forbid(id)), ws, faults, o)
		require.NoError(t, err)
		require.Equal(t, 3, r.Faults)
		return names
	}
	require.Equal(t, []string{"slow.patch", "typo.patch"}, tried("test", measure.Options{}))

	repo.Write(gittest.Files{"faults/new.patch": "", "report.html": ""})
	faults[0] = saying("edited")
	require.Equal(t, []string{"edited.patch"}, tried("test", measure.Options{Outputs: []string{repo.Path("report.html")}}))

	require.Len(t, tried("test", measure.Options{Fresh: true}), 3)
	require.Len(t, tried("other", measure.Options{}), 3)
	repo.Write(gittest.Files{"b.txt": "code\n"})
	require.Len(t, tried("other", measure.Options{}), 3)
}

func TestReadCorpus(t *testing.T) {
	faults, err := measure.ReadCorpus(fstest.MapFS{"b.patch": {Data: []byte("b")}, "a.patch": {Data: []byte("a")}, "README": {}, "old.patch/c.patch": {}})
	require.NoError(t, err)
	require.Equal(t, []measure.Fault{{Name: "a.patch", Patch: []byte("a")}, {Name: "b.patch", Patch: []byte("b")}}, faults)

	_, err = measure.ReadCorpus(fstest.MapFS{"README": {}})
	require.ErrorIs(t, err, measure.ErrNoFaults)
	_, err = measure.ReadCorpus(fstest.MapFS{"big.patch": {Data: make([]byte, 17<<20)}})
	require.ErrorContains(t, err, "big.patch is larger than 16 MiB")
}

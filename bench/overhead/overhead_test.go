// Package overhead times the command's own cost around checks that do nothing:
//
//	go test ./bench/overhead -run '^$' -bench . -benchtime 50x
//
// If lefthook is on PATH, it is handed the same files and timed in turn.
package overhead

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/clitest"
	"github.com/stairwell/stairwell/internal/gittest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

func name(i int) string { return fmt.Sprintf("p%d/s%d/f%d.txt", i/1000, i/20%50, i) }

func repository(b *testing.B, size int) *gittest.Repo {
	files := gittest.Files{
		"checks.yaml":  "version: 1\nrungs:\n  - id: 1\n    checks:\n",
		"lefthook.yml": "pre-commit:\n  parallel: true\n  commands:\n",
	}
	for _, id := range []string{"a", "b", "c", "d"} {
		files["checks.yaml"] += fmt.Sprintf("      - {id: %s, run: 'true {changed_files}'}\n", id)
		files["lefthook.yml"] += fmt.Sprintf("    %s: {run: 'true {staged_files}'}\n", id)
	}
	for i := range size {
		files[name(i)] = fmt.Sprintln(i)
	}
	repo := gittest.New(b, nil)
	repo.Git("config", "gc.auto", "0")
	repo.Commit("base", files)
	repo.Git("gc", "-q")
	time.Sleep(time.Second) // git rereads files that are as new as its index
	repo.Git("status")
	return repo
}

// BenchmarkRun edits three files before every run, so that nothing is timed on
// a tree that it has seen before. Under "new", one of the three is a new file.
func BenchmarkRun(b *testing.B) {
	for _, size := range []int{1000, 50000} {
		repo := repository(b, size)
		for _, kind := range []string{"edit", "new"} {
			b.Run(fmt.Sprint(size, "/", kind), func(b *testing.B) { compare(b, repo, size, kind == "new") })
		}
	}
}

func compare(b *testing.B, repo *gittest.Repo, size int, newFile bool) {
	changed := []string{name(1), name(size / 2), name(size - 1)}
	tools := map[string]func() *exec.Cmd{
		"checks":     func() *exec.Cmd { return clitest.Command(b, repo.Dir, "run") },
		"git-status": func() *exec.Cmd { return exec.Command("git", "--no-optional-locks", "status", "--porcelain") },
	}
	if _, err := exec.LookPath("lefthook"); err == nil {
		tools["lefthook"] = func() *exec.Cmd {
			return exec.Command("lefthook", "run", "pre-commit", "--no-auto-install", "--no-tty", "--file", changed[0], "--file", changed[1], "--file", changed[2])
		}
	}
	times, edits := map[string][]time.Duration{}, 0
	for b.Loop() {
		for tool, command := range tools {
			if edits++; newFile {
				if edits > 1 {
					repo.Remove(changed[0])
				}
				changed[0] = fmt.Sprintf("p0/s0/new%d.txt", edits)
			}
			for _, file := range changed {
				repo.Write(gittest.Files{file: fmt.Sprintln("edit", edits, time.Now())})
			}
			cmd := command()
			cmd.Dir = repo.Dir
			time.Sleep(10 * time.Millisecond)
			started := time.Now()
			out, err := cmd.CombinedOutput()
			times[tool] = append(times[tool], time.Since(started))
			require.NoError(b, err, "%s", out)
		}
	}
	repo.Git("checkout", "-q", ".")
	b.ReportMetric(0, "ns/op")
	for tool, all := range times {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2].Seconds()*1000, tool+"-ms")
	}
}

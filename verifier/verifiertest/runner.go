package verifiertest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stairwell/stairwell/verifier"
)

// TestRunner checks that a runner passes on a job's arguments, directory,
// environment, output, files and exit status, and that it ends a job that is
// cancelled or whose output cannot be written. The jobs need sh, cat and sleep.
func TestRunner(t T, r verifier.Runner) {
	t.Helper()
	for _, c := range []struct {
		name  string
		check func(verifier.Runner, verifier.Job) string
	}{
		{"an ordinary job", checkJob},
		{"cancellation", func(r verifier.Runner, job verifier.Job) string { return checkStop(r, job, nil) }},
		{"a failed write", func(r verifier.Runner, job verifier.Job) string { return checkStop(r, job, errors.New("disk full")) }},
	} {
		runCase(t, c.name, func(complain complaint) {
			fault := inTempDir(func(dir string) string {
				job := verifier.Job{Root: filepath.Join(dir, "root"), Dir: filepath.Join(dir, "root", "sub"), Scratch: filepath.Join(dir, "scratch")}
				if err := errors.Join(os.MkdirAll(job.Dir, 0o700), os.Mkdir(job.Scratch, 0o700)); err != nil {
					return err.Error()
				}
				return c.check(r, job)
			})
			if fault != "" {
				complain("%s", fault)
			}
		})
	}
}

func checkJob(r verifier.Runner, job verifier.Job) string {
	const awkward = "a 'b' \"$c\"\n--d=é"
	var stdout, stderr strings.Builder
	report := filepath.Join(job.Scratch, "report")
	job.Stdout, job.Stderr, job.Env = &stdout, &stderr, []string{"VALUE=" + awkward}
	job.Args = []string{"sh", "-c", `cat; printf '%s|%s|%s' "$1" "$VALUE" "$(pwd)"; printf trouble >&2; printf a >../made; printf b >"$2"; exit 3`, "sh", awkward, report}
	exit, err := r.Run(context.Background(), job)
	made, _ := os.ReadFile(filepath.Join(job.Root, "made"))
	reported, _ := os.ReadFile(report)
	switch want := awkward + "|" + awkward + "|" + job.Dir; {
	case err != nil || exit != 3:
		return fmt.Sprintf("a job's exit status is a result, not an error: want 3, got %d and %v", exit, err)
	case stdout.String() != want:
		return fmt.Sprintf("arguments, variables and the directory must arrive unchanged: want %q, got %q", want, stdout.String())
	case !strings.Contains(stderr.String(), "trouble"):
		return "standard error must be passed on"
	case string(made) != "a" || string(reported) != "b":
		return "what a job writes in Root and Scratch must be there when Run returns"
	}
	return ""
}

// checkStop interrupts a job once it has printed: by failing the write with
// writeErr, or by cancelling it if that is nil.
func checkStop(r verifier.Runner, job verifier.Job, writeErr error) string {
	const beat = 300 * time.Millisecond
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	job.Stdout = writerFunc(func(p []byte) (int, error) {
		if writeErr == nil {
			cancel()
		}
		return len(p), writeErr
	})
	// The loop is bounded so that a runner that cannot stop it fails the test
	// instead of hanging it.
	job.Args = []string{"sh", "-c", `trap '' TERM; (i=0; while [ $((i+=1)) -le 300 ]; do echo >>beats; sleep 0.1; done; echo >finished) & echo started; wait`}
	_, err := r.Run(ctx, job)
	_, notFinished := os.Stat(filepath.Join(job.Dir, "finished"))
	if err == nil || notFinished == nil {
		return "the job must be ended early, with an error"
	}
	before, _ := os.ReadFile(filepath.Join(job.Dir, "beats"))
	time.Sleep(beat)
	if after, _ := os.ReadFile(filepath.Join(job.Dir, "beats")); len(after) != len(before) {
		return "nothing that the job started may be running when Run returns"
	}
	return ""
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

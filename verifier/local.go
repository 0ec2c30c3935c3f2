package verifier

import (
	"context"
	"io"
	"sync"

	"github.com/stairwell/stairwell/internal/proc"
)

// Local is the [Runner] that runs jobs on this machine, each in a process
// group of its own. A job inherits this process's environment, except for the
// variables with which git ties a hook to one repository.
type Local struct{}

// Run implements [Runner].
func (Local) Run(ctx context.Context, job Job) (int, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	cmd := proc.Command(ctx, job.Args[0], job.Args[1:]...)
	cmd.Dir = job.Dir
	cmd.Env = append(append(cmd.Env, "PWD="+job.Dir), job.Env...)
	var mu sync.Mutex
	if job.Stdout != nil {
		cmd.Stdout = &jobWriter{job.Stdout, &mu, cancel}
	}
	if job.Stderr != nil {
		cmd.Stderr = &jobWriter{job.Stderr, &mu, cancel}
	}
	return proc.Run(ctx, cmd)
}

// jobWriter ends the job when a write fails. The lock lets a job use one
// writer for both streams.
type jobWriter struct {
	w      io.Writer
	mu     *sync.Mutex
	cancel context.CancelCauseFunc
}

func (j *jobWriter) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	n, err := j.w.Write(p)
	if err != nil {
		j.cancel(err)
	}
	return n, err
}

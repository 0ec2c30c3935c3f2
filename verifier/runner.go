package verifier

import (
	"context"
	"io"
)

// A Runner runs a check's command: on this machine, in a container, or in the
// caller's own sandbox. It is used concurrently.
type Runner interface {
	// Run runs the job with empty input and no terminal, and returns its exit
	// status. An error means that the job did not run to its own end. When ctx
	// is done or a write to the job's output fails, Run ends everything that
	// the job started and returns within a few seconds.
	//
	// The job must see Root and Scratch under those same paths, and what it
	// writes there must be readable by the caller when Run returns. It runs
	// faster if it sees Cache too.
	Run(ctx context.Context, job Job) (exit int, err error)
}

// A Job is one command to run.
type Job struct {
	Args    []string // the program and its arguments
	Root    string   // the absolute path of the checkout
	Dir     string   // the absolute working directory, within Root
	Scratch string   // a private directory for reports and the like, or ""
	Cache   string   // a directory that outlives the job and may not exist yet, or ""
	Env     []string // KEY=value pairs to add to the runner's own environment

	Stdout, Stderr io.Writer
}

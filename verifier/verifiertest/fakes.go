package verifiertest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// A Verifier is a fake [verifier.Verifier]. The zero value always passes.
type Verifier struct {
	// Answers are given in order, and the last is repeated.
	Answers []Answer

	script script[verifier.Input]
}

// An Answer is what a fake [Verifier] returns for one call.
type Answer struct {
	Result verifier.Result
	Err    error
}

// Finds returns the answer of a run with these findings, which are errors
// unless they say otherwise. With none it is a pass.
func Finds(findings ...diag.Diagnostic) Answer {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Severity = cmp.Or(findings[i].Severity, diag.Error)
	}
	return Answer{Result: verifier.Result{Diagnostics: findings}}
}

// Verify implements [verifier.Verifier].
func (v *Verifier) Verify(ctx context.Context, in verifier.Input) (verifier.Result, error) {
	if ctx.Err() != nil {
		return verifier.Result{}, context.Cause(ctx)
	}
	answer := next(&v.script, in, v.Answers)
	// The caller writes fingerprints and origins into what it is given.
	answer.Result.Diagnostics = slices.Clone(answer.Result.Diagnostics)
	answer.Result.Suppressed = slices.Clone(answer.Result.Suppressed)
	answer.Result.Tests = slices.Clone(answer.Result.Tests)
	return answer.Result, answer.Err
}

// Inputs returns what the verifier has been asked, in order.
func (v *Verifier) Inputs() []verifier.Input { return v.script.history() }

// A Runner is a fake [verifier.Runner] that starts no process. With the zero
// value every job succeeds and prints nothing.
type Runner struct {
	// Replies are given in order, and the last is repeated.
	Replies []Reply

	script script[verifier.Job]
}

// A Reply is what a job of a fake [Runner] prints, and how it ends.
type Reply struct {
	Stdout, Stderr string
	Exit           int
	Err            error
}

// Run implements [verifier.Runner].
func (r *Runner) Run(ctx context.Context, job verifier.Job) (int, error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	reply := next(&r.script, job, r.Replies)
	write := func(w io.Writer, s string) (err error) {
		if w != nil && s != "" {
			_, err = io.WriteString(w, s)
		}
		return err
	}
	return reply.Exit, errors.Join(reply.Err, write(job.Stdout, reply.Stdout), write(job.Stderr, reply.Stderr))
}

// Jobs returns the jobs that the runner has been given, in order.
func (r *Runner) Jobs() []verifier.Job { return r.script.history() }

// A script remembers the calls made to a fake.
type script[Call any] struct {
	mu    sync.Mutex
	calls []Call
}

func (s *script[Call]) history() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// next records a call and picks its answer.
func next[Call, Answer any](s *script[Call], call Call, answers []Answer) (answer Answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
	if len(answers) > 0 {
		answer = answers[min(len(s.calls), len(answers))-1]
	}
	return answer
}

package golang

import (
	"context"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/stairwell/stairwell/verifier"
)

// headStart is how long the changed packages have the machine to themselves.
// Most builds are over by then, and a test that is still running leaves cores idle.
const headStart = time.Second

// compileAhead starts to compile the dependents' tests, without running them,
// if the changed packages' tests turn out to be slow. The result stops it.
func (p *plan) compileAhead(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var wg conc.WaitGroup
	if p.selection != nil && !p.in.Baseline {
		wg.Go(func() {
			select {
			case <-ctx.Done():
			case <-time.After(headStart):
				p.precompile(ctx, p.suites(true))
			}
		})
	}
	return func() {
		cancel()
		wg.Wait()
	}
}

// precompile fills the build cache. Errors are for the real run to report.
func (p *plan) precompile(ctx context.Context, suites []suite) {
	s := compileStep(packagesOf(suites), "-test", "-e")
	cleanup, err := p.trim(&s, suites)
	if err != nil {
		return
	}
	defer cleanup()
	s.env = []string{"GOTMPDIR=" + s.scratch} // which a cancelled go command leaves behind
	command, in := p.command(s)
	in.Log = nil
	_, _ = command.Verify(ctx, in)
}

// Warm compiles the tests in scope and all that they import, so that the first
// check after an edit starts from a filled build cache. It runs no test.
func (t tester) Warm(ctx context.Context, in verifier.Input) {
	if p, err := t.plan(ctx, in); err == nil {
		p.precompile(ctx, p.suites(t.dependents))
	}
}

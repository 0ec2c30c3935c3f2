package golang

import (
	"context"
	"path"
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

// Warm implements [verifier.Warmer]. It analyzes the tree, and compiles the
// tests and all that they import, so that the first check of a fresh checkout
// compiles only what was edited. It runs no test.
func (t tester) Warm(ctx context.Context, in verifier.Input) {
	if t.dependents {
		return // the verifier of the changed packages sees to it
	}
	p := &plan{toolchain: t.toolchain, in: in}
	var err error
	if p.settings, err = t.environment(ctx, in, verifier.Package{}); err != nil {
		return
	}
	modules, _ := t.analyzer.Warm(ctx, p.request()) // none if it fails
	for _, module := range modules {
		p.precompile(ctx, []suite{{Package: verifier.Package{Dir: path.Join(module, "..."), Root: module}}})
	}
}

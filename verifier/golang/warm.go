package golang

import (
	"context"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/golang/internal/packages"
)

// headStart is how long the changed packages, once compiled, have the machine to themselves.
// Most links are over by then, and a test that is still running leaves cores idle.
const headStart = time.Second

// compileAhead starts to compile the dependents' tests, without running them,
// if the changed packages' tests turn out to be slow. The result stops it.
func (s *session) compileAhead(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var wg conc.WaitGroup
	if len(s.next) > 0 {
		wg.Go(func() {
			select {
			case <-ctx.Done():
			case <-time.After(headStart):
				s.precompile(ctx, s.next)
			}
		})
	}
	return func() {
		cancel()
		wg.Wait()
	}
}

// precompile fills the build cache. Errors are for the real run to report.
func (p *plan) precompile(ctx context.Context, list []verifier.Package) {
	var env []string
	if _, local := p.runner.(verifier.Local); local {
		scratch, err := os.MkdirTemp("", "checks-go-")
		if err != nil {
			return
		}
		defer func() { _ = os.RemoveAll(scratch) }() // which a cancelled go command leaves full
		env = []string{"GOTMPDIR=" + scratch}
	}
	p.compile(ctx, list, env...)
}

// Warm implements [verifier.Warmer]. It compiles the tests and all that they
// import, so that the first check of a fresh checkout compiles only what was
// edited. It runs no test.
func (t tester) Warm(ctx context.Context, in verifier.Input) {
	if t.dependents {
		return // the verifier of the changed packages sees to it
	}
	p := newPlan(t.check, in)
	_ = fs.WalkDir(os.DirFS(in.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch base, dir := path.Base(name), path.Dir(name); {
		case err != nil:
		case entry.IsDir() && (packages.Ignores(base) || base == "vendor" || base == "node_modules"):
			return fs.SkipDir
		case base == "go.mod":
			if module := (verifier.Package{Dir: path.Join(dir, "..."), Root: dir}); p.readGoEnv(ctx, module) == nil {
				p.precompile(ctx, []verifier.Package{module})
			}
		}
		return ctx.Err()
	})
}

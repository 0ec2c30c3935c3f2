package golang

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/golang/internal/record"
	"github.com/stairwell/stairwell/verifier/golang/internal/testbin"
)

// A session is one run of a tester. It decides how each package is tested: by its
// record, in a shared binary, or the ordinary way.
type session struct {
	*plan
	flags     testFlags
	outsiders map[string]bool    // by directory; there are none for a baseline, which covers them all
	changed   []string           // absolute paths
	next      []verifier.Package // those that a later check will test
}

// A suite is a package whose tests are to run in a shared binary, and what came of that.
type suite struct {
	verifier.Package
	code   *testbin.Suite
	traits testbin.Traits
	ended  *attempt // nil if the binary could not be built
}

func (p *plan) newSession(outsiders []verifier.Package) *session {
	s := &session{plan: p, flags: p.testFlags()}
	if !p.in.Baseline {
		s.outsiders = dirSet(outsiders)
	}
	resolved, _ := filepath.EvalSymlinks(p.in.Dir) // without the directory nothing runs
	for _, root := range slices.Compact([]string{p.in.Dir, resolved}) {
		for _, name := range p.in.Change.Paths() {
			s.changed = append(s.changed, filepath.Join(root, filepath.FromSlash(name)))
		}
	}
	return s
}

// test returns the results of one module's packages.
func (s *session) test(ctx context.Context, module []verifier.Package) (results []verifier.Result, err error) {
	isOutsider := func(pkg verifier.Package) bool { return s.outsiders[pkg.Dir] }
	listing := testbin.Listing{}
	if s.flags.shareable || slices.ContainsFunc(module, isOutsider) {
		listing = s.compile(ctx, module)
	}
	// Neither vet nor a test builds a package without its test files, as its users will.
	doubtful := slices.DeleteFunc(slices.Clone(module), func(pkg verifier.Package) bool {
		return isOutsider(pkg) || !listing.MayNeedTests(pkg.Name)
	})
	if len(doubtful) > 0 {
		alone, err := s.run(ctx, compileStep(doubtful))
		if results = append(results, alone); err != nil {
			return results, err
		}
	}
	var shared []*suite
	var ordinary []verifier.Package
	for _, pkg := range module {
		code := listing.Suite(pkg.Name)
		switch {
		case code == nil:
			ordinary = append(ordinary, pkg)
		case !code.Compiled && isOutsider(pkg) && !code.HasC() && !code.Holds(s.changed):
			// It is made of nothing that changed, so it was broken before.
		case code.Compiled && !code.HasTests:
			if !isOutsider(pkg) {
				results = append(results, verifier.Result{Tests: []verifier.TestRun{}})
			}
		case !code.Compiled || !s.flags.shareable:
			ordinary = append(ordinary, pkg)
		default:
			t := &suite{Package: pkg, code: code}
			if recalled, ok := s.recall(t); ok {
				results = append(results, recalled...)
			} else if t.traits = code.Traits(); t.traits.NeedsOwnLink || s.needsOwnBinary(t) {
				ordinary = append(ordinary, pkg)
			} else {
				shared = append(shared, t)
			}
		}
	}
	defer s.compileAhead(ctx)()
	s.runShared(ctx, shared)
	for _, t := range shared {
		a := t.ended
		if a == nil {
			s.remember(t, nil)
			ordinary = append(ordinary, t.Package)
			continue
		}
		s.remember(t, a.record)
		if a.err == nil && !a.passed() && s.isUnaffected(t, a.record) {
			continue // it ran only to be recorded, and failed without having looked at the change
		}
		results, err = append(results, a.result), cmp.Or(err, a.err)
		if s.in.Log != nil {
			_, _ = s.in.Log.Write(a.log) // a log that cannot be written changes no verdict
		}
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil || len(ordinary) == 0 {
		return results, err
	}
	result, err := s.run(ctx, s.testStep(ordinary))
	return append(results, result), err
}

// compile builds the packages and their tests. What goes wrong is for the ordinary run to report.
func (p *plan) compile(ctx context.Context, module []verifier.Package, env ...string) testbin.Listing {
	if p.testFlags().shareable {
		var tested []string
		for _, pkg := range module {
			if len(p.tree().tests[pkg.Dir]) > 0 {
				tested = append(tested, pkg.Name)
			}
		}
		flag, variables := testbin.Spare(tested)
		if listing := p.list(ctx, module, slices.Concat(env, variables), flag); listing.IsWhole() {
			return listing
		}
	}
	return p.list(ctx, module, env)
}

func (p *plan) list(ctx context.Context, module []verifier.Package, env []string, flags ...string) testbin.Listing {
	listing := testbin.Listing{}
	command, in := p.command(step{
		args: append(testbin.ListArgs(), flags...), packages: module, env: append(p.gcTuning(), env...),
		parser: verifier.ParserFunc(func(out verifier.Output) (verifier.Result, error) {
			return verifier.Result{}, listing.Add(out.Stdout)
		}),
	})
	in.Log = nil
	_, _ = command.Verify(ctx, in)
	return listing
}

// isUnaffected reports whether a record shows that an outsider's tests cannot notice the change.
func (s *session) isUnaffected(t *suite, r *record.Record) bool {
	return s.outsiders[t.Dir] && r != nil && !r.Saw(s.changed) && !t.code.Holds(s.changed)
}

// recall answers for a suite if its record shows that running it would tell nothing new.
func (s *session) recall(t *suite) (results []verifier.Result, ok bool) {
	file := s.recordFile(t)
	if file == "" || s.in.Scope.All {
		return nil, false
	}
	r := record.Load(file)
	switch {
	case r == nil || !r.Current(t.code.Code(), s.getenv):
		return nil, false
	case s.isUnaffected(t, r):
		return nil, true
	}
	return []verifier.Result{r.Result}, r.Passed && !r.Unrepeatable && !s.flags.fresh
}

func (s *session) remember(t *suite, r *record.Record) {
	if file := s.recordFile(t); file != "" {
		r.Store(file)
	}
}

// recordFile returns "" if records are neither to be read nor written.
func (s *session) recordFile(t *suite) string {
	if s.in.CacheDir == "" || s.in.NoCache || s.in.Baseline {
		return ""
	}
	const version = "1"
	return filepath.Join(s.in.CacheDir, "go-tests", state.Key(version, s.in.Dir, t.Dir, fmt.Sprint(s.goEnv, s.env)))
}

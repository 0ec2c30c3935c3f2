package golang

import (
	"context"
	"path"
	"runtime"
	"slices"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language/paths"
	"github.com/stairwell/stairwell/verifier/parser"
)

// A tester runs the tests of the changed packages, or else of the others.
type tester struct {
	check
	dependents bool
}

// Configure implements [verifier.Configurable].
func (t tester) Configure(dir string, env []string) verifier.Verifier {
	t.dir, t.env = dir, env
	return t
}

// tested returns the packages that are to be tested, and the outsiders: those that
// import nothing that changed, but whose tests may read or run it.
func (p *plan) tested(dependents bool) (packages, outsiders []verifier.Package) {
	switch {
	case len(p.in.Only) > 0:
		wanted := map[string]bool{}
		for _, t := range p.in.Only {
			wanted[t.Suite] = true
		}
		isUnwanted := func(pkg verifier.Package) bool { return !wanted[pkg.Name] }
		return slices.DeleteFunc(distinct(p.scoped(), p.tree().packages), isUnwanted), nil
	case !dependents:
		return p.in.Scope.Packages, nil
	case p.coversAll() || len(p.scoped()) == 0:
		return p.in.Scope.Dependents, nil
	}
	// As for the scope, a directory that holds no package limits nothing.
	own := p.tree().where(func(pkg verifier.Package) bool { return paths.Within(path.Clean(p.dir), pkg.Dir) })
	if len(own) == 0 {
		own = slices.Clone(p.tree().packages)
	}
	scoped := dirSet(p.scoped())
	return p.in.Scope.Dependents, slices.DeleteFunc(own, func(pkg verifier.Package) bool {
		return scoped[pkg.Dir] || len(p.tree().tests[pkg.Dir]) == 0
	})
}

// Verify implements [verifier.Verifier].
func (t tester) Verify(ctx context.Context, in verifier.Input) (verifier.Result, error) {
	p, err := loadPlan(ctx, t.check, in)
	if err != nil {
		return verifier.Result{}, err
	}
	packages, outsiders := p.tested(t.dependents)
	s := p.newSession(outsiders)
	if !t.dependents && !p.coversAll() && !p.in.Baseline && len(p.in.Only) == 0 {
		s.next = p.in.Scope.Dependents
	}
	suspects, rest := p.suspects(distinct(packages, outsiders))
	results := []verifier.Result{{Skipped: "no test can reach the change"}}
	for _, module := range slices.Concat(byModule(suspects), byModule(rest)) {
		if slices.ContainsFunc(results, p.stillFails) {
			return stopped(results), nil
		}
		found, err := s.test(ctx, module)
		if results = append(results, found...); err != nil {
			return stopped(results), err
		}
	}
	return verifier.Merge(results...), nil
}

// suspects sets apart the packages that failed on the attempt before, to run them first.
func (p *plan) suspects(packages []verifier.Package) (suspects, rest []verifier.Package) {
	for _, pkg := range packages {
		if !p.in.Baseline && slices.ContainsFunc(p.in.Failed, func(t verifier.TestRun) bool { return t.Suite == pkg.Name }) {
			suspects = append(suspects, pkg)
		} else {
			rest = append(rest, pkg)
		}
	}
	return suspects, rest
}

func (p *plan) stillFails(result verifier.Result) bool {
	return !p.in.Baseline && slices.ContainsFunc(result.Tests, func(t verifier.TestRun) bool {
		return t.Status == verifier.TestFailed && slices.ContainsFunc(p.in.Failed, func(old verifier.TestRun) bool {
			return old.Suite == t.Suite && old.Name == t.Name
		})
	})
}

// testStep is the ordinary way to test. It turns off the vetting that "go test" does, a
// subset of go-vet's, and the test cache, which sees no file outside the module, child
// process or server.
func (p *plan) testStep(packages []verifier.Package) step {
	s := step{args: []string{"test", "-json", "-vet=off", "-count=1"}, parser: parser.GoTest(), packages: packages}
	if p.flagSet("failfast") {
		s.args = append(s.args, "-failfast=false") // a run that stops at a failure can excuse none
	}
	// Through -toolexec the collector's setting reaches the tools and not the tests.
	if gc := p.gcTuning(); gc != nil && p.in.Dir != "" && !p.flagSet("toolexec") && runtime.GOOS != "windows" {
		s.args = append(s.args, "-toolexec='env "+gc[0]+"'")
	}
	return s
}

// Explain implements [verifier.Explainer]. It gives the commands that have the same result.
func (t tester) Explain(in verifier.Input) []string {
	p, err := loadPlanNow(t.check, in)
	if err != nil {
		return []string{"# " + err.Error()}
	}
	packages, outsiders := p.tested(t.dependents)
	lines := p.explain(p.testStep(packages))
	if len(outsiders) > 0 {
		others := text.Count(len(outsiders), "other package")
		lines = append(lines, "# and of "+others+", any that is not known to leave the change alone")
	}
	if len(lines) == 0 {
		return []string{"# no test can reach the change"}
	}
	return lines
}

// Key implements [verifier.Keyer].
func (t tester) Key(in verifier.Input) string {
	p, err := loadPlanNow(t.check, in)
	if err != nil {
		return ""
	}
	return p.key(Test, distinct(p.tested(t.dependents)))
}

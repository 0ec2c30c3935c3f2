package golang

import (
	"context"
	"crypto/rand"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/parser"
)

type vetter struct{ check }

// Configure implements [verifier.Configurable].
func (v vetter) Configure(dir string, env []string) verifier.Verifier {
	v.dir, v.env = dir, env
	return v
}

// vetStep also names the imported packages that have no internal tests. Vet
// runs over those anyway, for facts alone, and Go 1.26 caches that silent run
// under the key of a full one: their findings would be lost to later runs.
func (p *plan) vetStep(module []verifier.Package) step {
	if !p.coversAll() {
		module = distinct(module, p.tree().importedWithoutTests(module))
	}
	return step{args: []string{"vet", "-json"}, parser: parser.GoVet(), packages: module, env: p.gcTuning()}
}

// Verify implements [verifier.Verifier].
func (v vetter) Verify(ctx context.Context, in verifier.Input) (verifier.Result, error) {
	p, err := loadPlan(ctx, v.check, in)
	if err != nil {
		return verifier.Result{}, err
	}
	results := []verifier.Result{{Skipped: "nothing in scope"}}
	for _, module := range byModule(p.scoped()) {
		result, err := p.vet(ctx, p.vetStep(module))
		if results = append(results, result); err != nil {
			return stopped(results), err
		}
	}
	result := verifier.Merge(results...)
	if !p.coversAll() {
		result = p.withoutImported(result)
	}
	return p.withAllErrors(ctx, result), nil
}

// vet runs one module's step, and again if the cache answered for a package with a
// silent run, as it does for one that another module imports. A compiler flag
// that means nothing gives this module's packages new keys, and no library.
func (p *plan) vet(ctx context.Context, s step) (verifier.Result, error) {
	inner, answers, failed := s.parser, 0, false
	s.parser = verifier.ParserFunc(func(out verifier.Output) (verifier.Result, error) {
		answers += countObjects(out.Stdout) + countObjects(out.Stderr)
		failed = failed || out.Exit != 0
		return inner.Parse(out)
	})
	result, err := p.run(ctx, s)
	if failed || answers >= len(s.packages) {
		return result, err
	}
	s.args = append(s.args, "-gcflags=./...=-D="+rand.Text())
	return p.run(ctx, s)
}

// countObjects counts the JSON objects that start a line. Vet prints one for each package.
func countObjects(output []byte) int { return strings.Count("\n"+string(output), "\n{") }

// withoutImported drops findings in packages that were only imported, unless
// they keep the package from being built. Whether vet repeats those depends on
// the state of its cache.
func (p *plan) withoutImported(result verifier.Result) verifier.Result {
	counted, known := dirSet(p.scoped()), dirSet(p.tree().packages)
	result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(d diag.Diagnostic) bool {
		dir := path.Dir(d.File)
		// A line directive can place a finding anywhere, but not in another package's Go file.
		elsewhere := !counted[dir] && path.Ext(d.File) == ".go" && known[dir]
		return elsewhere && (d.Class == diag.Style || strings.HasSuffix(d.File, "_test.go"))
	})
	if len(result.Diagnostics) == 0 {
		result.Failed, result.Incomplete = false, false
	}
	return result
}

// withAllErrors asks the compiler about packages that vet could not type-check.
// Vet gives one error for each, and an agent would need an attempt per error.
func (p *plan) withAllErrors(ctx context.Context, result verifier.Result) verifier.Result {
	broken := map[string]bool{}
	flags := []string{"-gcflags=-e"}
	for _, d := range result.Diagnostics {
		if d.Class == diag.Type || d.Class == diag.Resolution {
			broken[path.Dir(d.File)] = true
			if strings.HasSuffix(d.File, "_test.go") {
				flags = append(flags[:1], "-test")
			}
		}
	}
	if len(broken) == 0 || p.flagSet("gcflags") {
		return result
	}
	s := compileStep(p.tree().where(func(pkg verifier.Package) bool { return broken[pkg.Dir] }), flags...)
	compiled, err := p.run(ctx, s)
	if err != nil {
		return result // which stands on its own
	}
	result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(d diag.Diagnostic) bool {
		return slices.ContainsFunc(compiled.Diagnostics, func(c diag.Diagnostic) bool { return c.File == d.File && c.Line == d.Line })
	})
	result.Diagnostics = append(compiled.Diagnostics, result.Diagnostics...)
	return result
}

// compileStep compiles packages without linking anything, which among the go
// command's verbs only "list" can do for tests and main packages. Unlike vet and
// test it would ask git about a main package, which fails in many a sandbox.
func compileStep(packages []verifier.Package, flags ...string) step {
	return step{
		args: append([]string{"list", "-export", "-buildvcs=false"}, flags...), packages: packages,
		parser: verifier.ParserFunc(func(out verifier.Output) (verifier.Result, error) {
			if out.Exit == 0 {
				return verifier.Result{}, nil
			}
			out.Stdout = nil // what is left is the text that vet prints for the same errors
			return parser.GoVet().Parse(out)
		}),
	}
}

// Explain implements [verifier.Explainer].
func (v vetter) Explain(in verifier.Input) []string {
	p, err := loadPlanNow(v.check, in)
	if err != nil {
		return []string{"# " + err.Error()}
	}
	var lines []string
	for _, module := range byModule(p.scoped()) {
		lines = append(lines, p.explain(p.vetStep(module))...)
	}
	return lines
}

// Key implements [verifier.Keyer].
func (v vetter) Key(in verifier.Input) string {
	p, err := loadPlanNow(v.check, in)
	if err != nil {
		return ""
	}
	return p.key(Vet, p.scoped())
}

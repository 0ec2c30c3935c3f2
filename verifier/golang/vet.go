package golang

import (
	"bytes"
	"context"
	"crypto/rand"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/parser"
)

type vetter struct{ *toolchain }

// vetted returns the directories whose findings count.
func (p *plan) vetted() []string {
	if p.selection == nil || p.in.Baseline {
		return slices.Sorted(maps.Keys(p.scoped))
	}
	return p.selection.Vet
}

// vetStep also names the imported packages that have no internal tests. Vet
// runs over those anyway, for facts alone, and Go 1.26 caches that silent run
// under the key of a full one: their findings would be lost to later runs.
func (p *plan) vetStep() step {
	dirs := p.vetted()
	if p.selection != nil {
		dirs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(dirs, p.selection.Imported))))
	}
	return step{args: []string{"vet", "-json"}, parser: parser.GoVet(), packages: p.packages(dirs)}
}

// Verify implements [verifier.Verifier].
func (v vetter) Verify(ctx context.Context, in verifier.Input) (verifier.Result, error) {
	p, err := v.plan(ctx, in)
	if err != nil {
		return verifier.Result{}, err
	}
	result, err := p.vet(ctx)
	if err != nil {
		return result, err
	}
	if !in.Scope.All && in.Scope.Widened == "" {
		result = p.withoutBystanders(result)
	}
	return p.withAllErrors(ctx, result), nil
}

// vet runs the step, and again if the cache answered for a package with a silent
// run, as it does once an imported package has lost its tests. A compiler flag
// that means nothing gives this module's packages new keys, and no library.
func (p *plan) vet(ctx context.Context) (verifier.Result, error) {
	s, answers := p.vetStep(), 0
	inner, failed := s.parser, false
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
func countObjects(output []byte) int {
	n := 0
	for line := range bytes.Lines(output) {
		if line[0] == '{' {
			n++
		}
	}
	return n
}

// withoutBystanders drops findings in packages that were only imported, unless
// they keep the package from being built. Whether vet repeats those depends on
// the state of its cache.
func (p *plan) withoutBystanders(result verifier.Result) verifier.Result {
	counted := map[string]bool{}
	for _, dir := range p.vetted() {
		counted[dir] = true
	}
	result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(d diag.Diagnostic) bool {
		dir := path.Dir(d.File)
		// A line directive can place a finding anywhere, but not in another package's Go file.
		elsewhere := !counted[dir] && path.Ext(d.File) == ".go" && len(p.packages([]string{dir})) > 0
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
	var broken []string
	flags := []string{"-gcflags=-e"}
	for _, d := range result.Diagnostics {
		if d.Class == diag.Type || d.Class == diag.Resolution {
			broken = append(broken, path.Dir(d.File))
			if strings.HasSuffix(d.File, "_test.go") {
				flags = append(flags[:1], "-test")
			}
		}
	}
	slices.Sort(broken)
	s := compileStep(p.packages(slices.Compact(broken)), flags...)
	if len(s.packages) == 0 || p.flagSet("gcflags") {
		return result
	}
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
	p, err := v.planNow(in)
	if err != nil {
		return []string{"# " + err.Error()}
	}
	return p.explain(p.vetStep())
}

// Key implements [verifier.Keyer].
func (v vetter) Key(in verifier.Input) string {
	p, err := v.planNow(in)
	if err != nil {
		return ""
	}
	return p.key(Vet, p.vetted())
}

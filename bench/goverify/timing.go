package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/scope"
)

// A timing compares "checks run", under the file that "checks init" writes,
// with running everything.
type timing struct {
	out          io.Writer
	checks       string // where the built command goes
	tasks, edits int
	verbose      bool
	races        int

	// Each side has its own copy. Go's caches are keyed by directory, so
	// neither side finds anything there that the other made.
	plain, staged *repo
}

// A race is what each side took.
type race struct{ plain, checks cost }

func (c cost) plus(other cost) cost { return cost{c.wall + other.wall, c.cpu + other.cpu} }
func (r race) plus(other race) race {
	return race{r.plain.plus(other.plain), r.checks.plus(other.checks)}
}
func (r race) speedup() float64 { return r.plain.wall / r.checks.wall }

func (r race) String() string {
	return fmt.Sprintf("%6.2f s %6.2f s %5.1fx %5.1fx", r.plain.wall, r.checks.wall, r.speedup(), r.plain.cpu/r.checks.cpu)
}

func (t *timing) measure(ctx context.Context, r *repo) error {
	faults, functions, err := r.survey()
	if err != nil {
		return err
	}
	if len(functions) == 0 {
		return errors.New("there is no function to edit")
	}
	if err := t.prepare(ctx, r, functions[0]); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "%-42s %8s %8s %6s %6s\n", r.name, "go", "checks", "wall", "cpu")
	if err := t.timeTasks(ctx, r, faults, corePackage(r, functions)); err != nil {
		return err
	}
	return t.timeEdits(ctx, r, functions)
}

// prepare leaves both sides with warm caches.
func (t *timing) prepare(ctx context.Context, r *repo, f function) error {
	if _, err := os.Stat(t.checks); err != nil {
		if err := (&repo{}).must(ctx, "go build -o "+text.ShellQuote(t.checks)+" github.com/stairwell/stairwell/cmd/checks"); err != nil {
			return err
		}
	}
	t.plain, t.staged = r, r.at(r.dir+"-checks")
	if err := t.staged.writeAll(); err != nil {
		return err
	}
	checks := text.ShellQuote(t.checks)
	if err := t.staged.must(ctx, "git init -q -b main && "+checks+" init"); err != nil {
		return err
	}
	if err := onlyVetAndTests(filepath.Join(t.staged.dir, "checks.yaml")); err != nil {
		return err
	}
	err := t.staged.must(ctx, "git add -A && "+
		"git -c user.name=bench -c user.email=bench@example.com -c commit.gpgsign=false commit -qm base && "+
		checks+" run --scope all")
	if err != nil {
		return err
	}
	// The first scoped run fills the analysis's caches.
	return t.staged.with(f.file, touch(r.files[f.file], f.body, "0"), func() error { return t.staged.must(ctx, checks+" run --rungs 1") })
}

// onlyVetAndTests refuses a file with checks that the other side does not run.
func onlyVetAndTests(file string) error {
	data, err := os.ReadFile(file)
	for _, match := range regexp.MustCompile(`(?m)^ +- id: ([a-z].*)$`).FindAllStringSubmatch(string(data), -1) {
		if !slices.Contains([]string{"vet", "format", "test", "test-dependents", "test-all"}, match[1]) {
			return fmt.Errorf("checks init also wrote the check %q, which has no counterpart to be timed beside", match[1])
		}
	}
	return err
}

// race times one edit on both sides, which take turns to go first.
func (t *timing) race(ctx context.Context, label, file string, wantExit int, edit func(nonce string) string) (race, error) {
	var result race
	sides := []struct {
		*repo
		script string
		cost   *cost
	}{{t.plain, everything, &result.plain}, {t.staged, text.ShellQuote(t.checks) + " run", &result.checks}}
	if t.races++; t.races%2 == 0 {
		slices.Reverse(sides)
	}
	contents := edit(fmt.Sprint(t.races))
	for _, side := range sides {
		err := side.with(file, contents, func() (err error) {
			*side.cost, err = side.expect(ctx, side.script, wantExit)
			return err
		})
		if err != nil {
			return result, fmt.Errorf("%s: %w", label, err)
		}
	}
	if t.verbose {
		fmt.Fprintf(t.out, "    %-38s %v\n", text.Head(label, 38), result)
	}
	return result, nil
}

// corePackage is the one with the most functions times dependents.
func corePackage(r *repo, functions []function) string {
	counts, first := map[string]int{}, []string{}
	for _, f := range functions {
		if counts[path.Dir(f.file)]++; counts[path.Dir(f.file)] == 1 {
			first = append(first, f.file)
		}
	}
	core, best := "", -1
	for _, file := range first {
		dir := path.Dir(file)
		change := diff.Change{Files: []diff.File{{Path: file, OldPath: file, Status: diff.Modified}}, Before: r.files, After: r.files}
		score := counts[dir] * len(scope.NewIndex(change, scope.Options{}).Affected(scope.Go, true).Dependents)
		if score > best && hasTests(r, dir) {
			core, best = dir, score
		}
	}
	return core
}

func hasTests(r *repo, dir string) bool {
	for name := range r.files {
		if path.Dir(name) == dir && strings.HasSuffix(name, "_test.go") {
			return true
		}
	}
	return false
}

func (t *timing) timeTasks(ctx context.Context, r *repo, faults []fault, core string) error {
	faults = slices.DeleteFunc(faults, func(f fault) bool { return f.kind != "negated condition" || path.Dir(f.file) != core })
	r.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	var attempts [3]race
	done := 0
	for _, f := range faults {
		if done == t.tasks {
			break
		}
		if fails, err := failsOwnTest(ctx, r, f); err != nil {
			return err
		} else if !fails {
			continue
		}
		source := r.files[f.file]
		for i, edit := range []func(string) string{
			func(nonce string) string { return touch(source, f.body, "undeclared"+nonce) },
			func(nonce string) string { return touch(f.apply(source), f.body, nonce) },
			func(nonce string) string { return touch(source, f.body, nonce) },
		} {
			result, err := t.race(ctx, fmt.Sprintf("%s:%d #%d", f.file, f.line, i+1), f.file, []int{1, 1, 0}[i], edit)
			if err != nil {
				return err
			}
			attempts[i] = attempts[i].plus(result)
		}
		done++
	}
	if done == 0 {
		fmt.Fprintf(t.out, "  no task in %s\n", core)
		return nil
	}
	for i, label := range []string{"compile error", "failing test", "pass"} {
		fmt.Fprintf(t.out, "  %-40s %v\n", label, attempts[i])
	}
	fmt.Fprintf(t.out, "  %-40s %v\n", text.Count(done, "task")+" in "+core, attempts[0].plus(attempts[1]).plus(attempts[2]))
	return nil
}

// failsOwnTest reports whether a fault makes a test of its package fail in the
// ordinary way. A panic would cut both sides' work short.
func failsOwnTest(ctx context.Context, r *repo, f fault) (fails bool, err error) {
	err = r.with(f.file, f.apply(r.files[f.file]), func() error {
		end, err := shell(ctx, r.dir, "go test -timeout=10s "+text.ShellQuote("./"+path.Dir(f.file)))
		fails = strings.Contains(end.output, "--- FAIL") && !strings.Contains(end.output, "\ngoroutine ")
		return err
	})
	return fails, err
}

// timeEdits edits functions drawn evenly from the whole repository.
func (t *timing) timeEdits(ctx context.Context, r *repo, functions []function) error {
	var results []race
	for i := range min(t.edits, len(functions)) {
		stride := len(functions) / min(t.edits, len(functions))
		f := functions[i*stride+r.random.IntN(stride)]
		result, err := t.race(ctx, path.Dir(f.file)+" "+f.name, f.file, 0, func(nonce string) string { return touch(r.files[f.file], f.body, nonce) })
		if err != nil {
			return err
		}
		results = append(results, result)
	}
	if len(results) > 0 {
		slices.SortFunc(results, func(a, b race) int { return cmp.Compare(a.speedup(), b.speedup()) })
		fmt.Fprintf(t.out, "  %-40s %v\n", "median of "+text.Count(len(results), "passing edit"), results[(len(results)-1)/2])
		fmt.Fprintf(t.out, "  %-40s %v\n", "the worst of them", results[0])
	}
	return nil
}

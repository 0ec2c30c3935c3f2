package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/task"
	"github.com/stairwell/stairwell/staircase/workspace"
)

// A bench is the second checkout in which faults are tried. It is made when
// first needed, since a finished measurement can be shown again without one.
type bench struct {
	stairs  *staircase.Staircase
	home    staircase.Workspace
	tree    staircase.Snapshot
	options Options
	checks  []placed
	faults  []Fault

	release func()
	sweep   func(context.Context) error
	ws      *workspace.Git
	repo    git.Repo
	base    string // the commit that faults are applied to

	// defaultBudget is for a rung that has none, since a flipped condition
	// can make a loop endless.
	defaultBudget time.Duration
}

func (b *bench) close() {
	if b.ws != nil {
		_ = b.ws.Close() // it only reads
	}
	if b.release != nil {
		b.release()
	}
}

func (b *bench) open(ctx context.Context) error {
	if b.ws != nil {
		return nil
	}
	b.options.Progress(Event{})
	checkout, err := b.stairs.Prepare(ctx, b.home, b.tree)
	if err != nil {
		return errors.New(secret.Mask(err.Error()))
	}
	b.release, b.sweep = checkout.Release, checkout.Sweep
	b.repo = git.Repo{Dir: checkout.Dir, Settings: []string{
		"core.hooksPath=" + os.DevNull, "user.name=checks", "user.email=checks@localhost", "commit.gpgSign=false", "gc.auto=0",
	}}
	if b.ws, err = workspace.Open(ctx, checkout.Dir); err != nil {
		return err
	}
	if err := b.removeOwnFiles(); err != nil {
		return err
	}
	if err := b.commit(ctx); err != nil {
		return err
	}
	return b.checkBase(ctx)
}

// removeOwnFiles takes the corpus and the reports out of the checkout. People
// keep them in the repository, where a linter would find every fault at once.
func (b *bench) removeOwnFiles() error {
	patches := map[string][]byte{}
	for _, fault := range b.faults {
		patches[fault.Name] = fault.Patch
	}
	tree := b.home.Tree(b.tree)
	paths, err := tree.Paths()
	if err != nil {
		return err
	}
	for _, p := range paths {
		own := b.isOutput(p)
		if patch, ok := patches[path.Base(p)]; ok {
			contents, err := tree.ReadFile(p)
			own = err == nil && bytes.Equal(contents, patch)
		}
		if own {
			if err := os.RemoveAll(filepath.Join(b.repo.Dir, p)); err != nil {
				return err
			}
		}
	}
	return nil
}

// commit makes the checkout's files the base, with whatever setup wrote.
func (b *bench) commit(ctx context.Context) (err error) {
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--allow-empty", "--message=Base"}, {"rev-parse", "HEAD"}} {
		if b.base, err = b.repo.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// checkBase also warms the tools' caches, as they would be during a task.
func (b *bench) checkBase(ctx context.Context) error {
	strict := *b.stairs
	strict.Tolerate, strict.Triggers = false, nil
	report, err := strict.Climb(ctx, b.ws, staircase.Options{
		Rungs: b.options.Rungs, All: true, Since: staircase.Snapshot(b.base), NoCache: true, Image: b.options.Image,
	})
	if err != nil {
		return err
	}
	if report.Verdict != staircase.Passed {
		return &BaseError{Report: report}
	}
	b.defaultBudget = time.Minute + 10*time.Duration(report.Seconds*float64(time.Second))
	return nil
}

// try runs each check alone, so that none slows another or takes the credit
// for a file that another rewrote.
func (b *bench) try(ctx context.Context, fault Fault) (Trial, error) {
	if err := b.apply(ctx, fault.Patch); err != nil {
		return Trial{}, err
	}
	trial := Trial{Fault: fault.Name}
	for _, check := range b.checks {
		report, err := b.climb(ctx, check)
		if err != nil {
			return Trial{}, fmt.Errorf("%s on %s: %w", check.ID, fault.Name, err)
		}
		trial.Results = append(trial.Results, resultOf(check.ID, &report))
		if report.After != "" { // a generator or formatter may have mended the fault
			if err := b.apply(ctx, fault.Patch); err != nil {
				return Trial{}, err
			}
		}
	}
	return trial, nil
}

// climb runs one check as a repair loop would, which counts a timeout or crash
// as a catch if a fresh run of the base does not have it.
func (b *bench) climb(ctx context.Context, check placed) (staircase.Report, error) {
	check.Tolerate = nil // the base is clean
	rung := staircase.FixedRung{Number: 1, List: []staircase.Check{check.Check}}
	rung.Scoped, rung.All = check.rung.Budget(false), check.rung.Budget(true)
	if rung.Scoped <= 0 {
		rung.Scoped = b.defaultBudget
	}
	alone := *b.stairs
	alone.Rungs, alone.Tolerate, alone.Triggers = []staircase.Rung{rung}, false, nil
	return alone.Climb(task.With(ctx, task.Climb{Crashes: true}), b.ws, staircase.Options{
		Since: staircase.Snapshot(b.base), NoCache: true, Image: b.options.Image,
	})
}

func resultOf(id string, report *staircase.Report) Result {
	check := report.Check(id)
	result := Result{Check: id, Outcome: Missed, Seconds: check.Seconds}
	switch {
	case report.Verdict == staircase.Failed:
		result.Outcome = Caught
	case report.Verdict != staircase.Passed:
		result.Outcome, result.Error = Unverified, text.Head(text.Line(strings.Join(report.Troubles(), "; ")), 300)
	case check.Status == staircase.StatusSkipped:
		result.Outcome = NotRun
	}
	return result
}

// A patchError says why a patch does not apply.
type patchError struct{ why string }

func (e patchError) Error() string { return "the patch does not apply: " + e.why }

// apply leaves the checkout holding the base and one patch.
func (b *bench) apply(ctx context.Context, patch []byte) error {
	for _, args := range [][]string{{"reset", "--quiet", "--hard", b.base}, {"clean", "-dffq"}} {
		if _, err := b.repo.Run(ctx, args...); err != nil {
			return err
		}
	}
	// What the checks built from one fault must not answer for the next.
	if b.sweep != nil {
		if err := b.sweep(ctx); err != nil {
			return err
		}
	}
	// Through the index, so that the next reset also removes an ignored file
	// that the patch adds.
	patch = asGitWrote(patch)
	_, err := b.repo.Feed(ctx, patch, "apply", prefixFlag(patch), "--index", "--whitespace=nowarn", "--ignore-space-change", "-")
	if failed, ok := errors.AsType[*git.Error](err); ok {
		why := strings.NewReplacer("error: ", "", "\n", "; ").Replace(failed.Stderr)
		return patchError{text.Head(text.Line(why), 300)}
	}
	return err
}

// prefixFlag tells git apply whether the paths start with "a/" and "b/". With
// diff.noprefix set they do not, and a header names the same path twice.
func prefixFlag(patch []byte) string {
	for line := range strings.Lines(string(patch)) {
		names, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "diff --git ")
		if first := names[:len(names)/2]; ok && names == first+" "+first {
			return "-p0"
		}
	}
	return "-p1"
}

// asGitWrote undoes what an editor may do to a patch. Git ends its own lines
// with LF even in a patch to a CRLF file, so the first header tells.
func asGitWrote(patch []byte) []byte {
	patch = bytes.TrimPrefix(patch, []byte("\ufeff"))
	for line := range bytes.Lines(patch) {
		if bytes.HasPrefix(line, []byte("--- ")) || bytes.HasPrefix(line, []byte("diff --git ")) {
			if bytes.HasSuffix(line, []byte("\r\n")) {
				patch = bytes.ReplaceAll(patch, []byte("\r\n"), []byte("\n"))
			}
			break
		}
	}
	if !bytes.HasSuffix(patch, []byte("\n")) {
		patch = append(slices.Clip(patch), '\n')
	}
	return patch
}

package staircase

import (
	"context"
	"path"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/guardrule"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// Some changes are out of the checks' sight: in files that are declared uncovered, outside
// the project, or outside a sparse checkout. None of them may pass in silence.

// reportUncovered asks for review of changed source that no check covers.
func (c *climb) reportUncovered(ctx context.Context) {
	var findings []diag.Diagnostic
	outside := c.ownOutside(ctx)
	for _, file := range c.planner.touched {
		if c.noBase == nil && (glob.Match(c.stairs.Uncovered, file) || slices.Contains(outside, file)) {
			findings = append(findings, diag.Diagnostic{
				File: file, Rule: guardrule.Uncovered, Severity: diag.Warning,
				Message: "no check covers this file, so a person must review the change",
			})
		}
	}
	c.guards.raise(ctx, findings)
}

// outside returns the changed paths that are not the project's.
func (s *Staircase) outside(c diff.Change) []string {
	if s.Project == "" {
		return nil
	}
	return slices.DeleteFunc(c.Paths(), func(file string) bool { return paths.Within(s.Project, file) })
}

// ownOutside returns the files outside the project that a task has changed. A person
// or CI asks about one project, but a task answers for all that it does.
func (c *climb) ownOutside(ctx context.Context) []string {
	outside := c.planner.outside
	if len(outside) == 0 {
		return nil
	}
	c.note("the checks of " + c.stairs.Project + " do not judge what changed outside it: " + text.List(outside, 3))
	if c.options.task.ID == "" {
		return nil
	}
	own, _ := c.sinceStart(ctx, outside) // in doubt, all are its own
	return own
}

// sinceStart keeps the changed files that the task has touched, or all if it cannot tell.
func (c *climb) sinceStart(ctx context.Context, files []string) ([]string, error) {
	if c.start() == "" {
		return files, nil
	}
	own, err := c.ws.Change(ctx, c.start(), c.tree)
	edited := slices.Sorted(slices.Values(own.Paths()))
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, found := slices.BinarySearch(edited, file)
		return !found && err == nil
	}), err
}

// reportAbsent keeps a change outside a sparse checkout from passing unseen. It
// is only noted if no check covers it, or if the task started with it.
func (c *climb) reportAbsent(ctx context.Context) error {
	absent := absentPaths(c.planner.change)
	if absent == nil {
		return nil
	}
	c.note(absentNote(absent))
	if c.options.task.Opening {
		return nil
	}
	absent, err := c.sinceStart(ctx, absent)
	if err != nil {
		return err
	}
	for _, file := range absent {
		i := slices.IndexFunc(c.outcomes, func(o *outcome) bool { return o.check.takes(file) })
		if i >= 0 && c.report.Error == "" {
			c.report.Error = c.outcomes[i].check.ID + " cannot see " + file + ", which is outside the sparse checkout; " +
				"run: git sparse-checkout add " + text.ShellQuote(sparsePattern(file))
		}
	}
	return nil
}

// sparsePattern suits cone mode, which takes directories and has all of the root's files.
func sparsePattern(file string) string {
	if dir := path.Dir(file); dir != "." {
		return dir
	}
	return "/" + file
}

func absentPaths(c diff.Change) (paths []string) {
	for _, f := range c.Files {
		if f.Absent {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func absentNote(paths []string) string {
	return "changed outside the sparse checkout, and not checked: " + text.List(paths, 5)
}

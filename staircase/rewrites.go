package staircase

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/verifier"
)

// rewrites lists the files that the checks have changed and should not have.
func (c *climb) rewrites(ctx context.Context, since Snapshot) (Snapshot, []diff.File, error) {
	after, files, err := c.ws.Rewritten(ctx, since)
	return after, slices.DeleteFunc(files, func(f diff.File) bool {
		return f.Status == diff.Added && c.stairs.GeneratedBy(f.Path) == nil
	}), err
}

// GeneratedBy returns the entry of Generated that a path matches, or nil.
func (s *Staircase) GeneratedBy(path string) *verifier.Generated {
	for i, g := range s.Generated {
		if glob.Match(g.Paths, path) {
			return &s.Generated[i]
		}
	}
	return nil
}

// current is the tree as the last rung left it.
func (c *climb) current() Snapshot { return cmp.Or(c.report.After, c.tree) }

// findRewrites applies the rule that checks leave the tree as they found it.
func (c *climb) findRewrites(ctx context.Context, outcomes []*outcome) ([]diag.Diagnostic, error) {
	var ran []string
	for _, o := range outcomes {
		if o.ran {
			ran = append(ran, o.check.ID)
		}
	}
	if ran == nil {
		return nil, nil
	}
	before := c.current()
	after, files, err := c.rewrites(ctx, before)
	if err != nil {
		return nil, err
	}
	if after != before {
		c.report.After = after
	}
	if len(files) == 0 {
		return nil, nil
	}
	if err := c.ws.Keep(ctx, c.tree); err != nil {
		c.note("the tree from before the checks is not protected from git gc: " + err.Error())
	}
	// Checks run side by side, so which one wrote is known only if it ran alone.
	culprit := RuleModified
	if len(ran) == 1 {
		culprit = ran[0]
	}
	unstored := git.Unstored(ctx, c.ws.Tree(c.tree))
	verbs := map[diff.Status]string{diff.Added: "created", diff.Deleted: "deleted", diff.Modified: "rewritten"}
	findings := make([]diag.Diagnostic, len(files))
	for i, f := range files {
		findings[i] = diag.Diagnostic{
			Check: culprit, File: f.Path, Rule: RuleModified, Severity: diag.Error, Blocking: true,
			Message: "the file was " + verbs[f.Status] + " while " + strings.Join(ran, ", ") + " ran; " +
				"keep the result and run again, or have git ignore the file if it is only output",
		}
		if f.Status != diff.Added {
			findings[i].Notes = []string{restoreNote(c.tree, f, unstored)}
		}
	}
	diag.Identify(findings, nil, c.ws.Dir())
	return findings, nil
}

// restoreNote says how to get a file back from a snapshot, or why there is no way.
func restoreNote(from Snapshot, f diff.File, unstored []string) string {
	lost := ""
	for _, path := range unstored {
		if path == f.Path || strings.HasPrefix(path, f.Path+"/") {
			lost += fmt.Sprintf("%s is untracked and over %d MiB, so no copy was kept; ", path, git.MaxUntracked>>20)
		}
	}
	const advice = "if that was not your own edit, to get it back: "
	switch {
	case f.Kind == diff.Submodule:
		return lost + advice + git.RestoreSubmodule(string(from), f.Path, unstored)
	case lost != "":
		return strings.TrimSuffix(lost, "; ")
	}
	return advice + git.RestoreFile(string(from), f.Path)
}

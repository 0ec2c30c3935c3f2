package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// locate settles which project's file is read. The outermost wins, so that a
// file which is added further down cannot loosen it.
func (o Options) locate(open func(file string) error) (project string) {
	if o.File != "" || o.Project != "" {
		return o.Project
	}
	for dir := range paths.Upward(path.Clean(o.From)) {
		if !errors.Is(open(path.Join(dir, FileName)), fs.ErrNotExist) {
			project = dir
		}
	}
	return project
}

// project returns the project's folder, or "" for the whole repository.
func (o Options) project() string {
	if dir := path.Clean(o.Project); dir != "." {
		return dir
	}
	return ""
}

// path turns a path of the file's into one from the repository's root.
func (r *reader) path(name string) string { return path.Join(cmp.Or(r.options.Project, "."), name) }

// pattern does the same for a pattern.
func (r *reader) pattern(pattern string) string {
	project := r.options.project()
	if project == "" || strings.Trim(pattern, "./") == "" || strings.HasPrefix(pattern, "!") {
		return pattern
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	return path.Join(glob.Literal(project), pattern)
}

func (r *reader) insideRepository(dir string) error {
	if !fs.ValidPath(r.path(dir)) || dir == "" || path.IsAbs(dir) || strings.Contains(dir, `\`) {
		return fmt.Errorf("%q must be a path within the repository, from %s, with forward slashes",
			dir, cmp.Or(r.options.project(), "its root"))
	}
	return nil
}

// A projectGuard guards all of a repository, since settings above a project bear
// on it, but for the other projects: those answer to their own allowances.
type projectGuard struct {
	builtinGuard
	project string
}

// builtinGuard is all that the staircase asks of the guard which [guard.New] returns.
type builtinGuard interface {
	verifier.Guard
	verifier.TestComparer
	verifier.TestEditor
}

// TestEdits names none if one lies outside the project. Its checks need not run that
// test, so their passes must not settle a finding about it.
func (g projectGuard) TestEdits(c diff.Change) verifier.TestEdits {
	edits := g.builtinGuard.TestEdits(c)
	outside := func(file string) bool { return !paths.Within(g.project, file) }
	if slices.ContainsFunc(slices.Concat(edits.Files, edits.Mixed), outside) {
		return verifier.TestEdits{}
	}
	return edits
}

func (g projectGuard) Inspect(ctx context.Context, e verifier.Evidence) ([]diag.Diagnostic, error) {
	findings, err := g.builtinGuard.Inspect(ctx, e)
	return slices.DeleteFunc(findings, func(d diag.Diagnostic) bool {
		if !fs.ValidPath(d.File) || paths.Within(g.project, d.File) {
			return false
		}
		for dir := range paths.Upward(paths.Parent(d.File)) {
			// On the base, or a change could take a folder out of sight by adding a file.
			if _, absent := e.Change.Before.ReadFile(path.Join(dir, FileName)); absent == nil {
				return !paths.Within(dir, g.project)
			}
		}
		return false
	}), err
}

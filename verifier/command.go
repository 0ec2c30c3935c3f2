package verifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/shell"
	"github.com/stairwell/stairwell/verifier/internal/survey"
)

// ErrToolMissing is wrapped by the error of a check whose tool is not
// installed or cannot be executed.
var ErrToolMissing = errors.New("a tool is missing")

// A Command is the [Verifier] that runs a tool and parses its output.
//
// Run is a POSIX shell command, in which these placeholders are filled in and
// quoted. Paths start with "./" and are relative to Dir.
//
//	{changed_files}      the files in scope
//	{changed_package}    one changed package; the command runs once for each
//	{changed_packages}   the changed packages
//	{reverse_deps}       their dependents
//	{dependent_package}  one dependent; the command runs once for each
//	{affected_packages}  the changed packages and their dependents
//	{report}             a fresh file for the tool's report
//	{base}               the base commit
//
// A long list is split over several runs, whose results are merged. Some tools
// see one module at a time, as Go's do, and a command that hands them packages
// runs once in each module. A command whose lists are all empty is skipped.
//
// A "git diff --exit-code" in Run compares against the tree as it was just
// before the command, rather than against the user's index, and sees new files.
type Command struct {
	Run    string
	Parser Parser

	Dir string   // the working directory, as a slash path from the root
	Env []string // KEY=value pairs

	// Report is a file that the tool writes, relative to Dir, for a tool that
	// cannot be handed {report}. A name with "*" is a pattern, whose files are
	// joined in order. A file left by an earlier run is never read.
	Report string

	// Runner runs the command. The default is [Local].
	Runner Runner

	// Version names whatever else decides the result, such as the parser and
	// the image. A stored result is used only under the same version.
	Version string
}

// Validate reports a command that cannot run.
func (c Command) Validate() error {
	_, err := c.template()
	return err
}

func (c Command) template() (*shell.Template, error) {
	if a, ok := c.Parser.(Amender); ok {
		c.Run = a.Amend(c.Run)
	}
	t, err := shell.Parse(c.Run)
	switch {
	case err != nil:
		return nil, err
	case c.Parser == nil:
		return nil, errors.New("the command has no parser")
	case c.Dir != "" && !filepath.IsLocal(c.Dir):
		return nil, fmt.Errorf("the directory %q is not inside the repository", c.Dir)
	case t.Uses(shell.ChangedPackage) && t.Uses(shell.DependentPackage):
		return nil, errors.New("the command has both {changed_package} and {dependent_package}; make it two checks")
	case c.Report != "" && t.Uses(shell.Report):
		return nil, errors.New("the command has both {report} and a report file; keep one")
	}
	return t, nil
}

// Needs implements [Scoper].
func (c Command) Needs() Needs {
	t, err := c.template()
	if err != nil {
		return Needs{} // so that it runs, and Verify reports the error
	}
	needs := Needs{
		Files:      t.Uses(shell.ChangedFiles),
		Packages:   t.Uses(shell.ChangedPackage, shell.ChangedPackages, shell.AffectedPackages),
		Dependents: t.Uses(shell.ReverseDeps, shell.DependentPackage, shell.AffectedPackages),
		Programs:   strings.Join(t.PackageTools, " "),
	}
	if needs.Packages || needs.Dependents {
		needs.Command = strings.Join(slices.Concat(c.Env, []string{c.Run}), " ")
	}
	return needs
}

// Describe implements [Describer].
func (c Command) Describe() Command { return c }

// Explain implements [Explainer].
func (c Command) Explain(in Input) []string {
	c.Run += in.Scope.Omit
	t, err := c.template()
	if err != nil {
		return nil
	}
	var lines []string
	for _, b := range c.batches(t, in) {
		lines = append(lines, b.describe(t, in.Base))
	}
	return lines
}

func (c Command) survey(in Input) *survey.Survey {
	run := c.Run
	// A parser's name, such as mypy-json, tells of a tool behind any wrapper.
	if tool, _, ok := strings.Cut(c.Version, "-json"); ok {
		run += "\n" + tool
	}
	return survey.New(in.Tools, in.Change.After, in.Dir, c.dir(), run)
}

// Verify implements [Verifier].
func (c Command) Verify(ctx context.Context, in Input) (Result, error) {
	c.Run += in.Scope.Omit
	t, err := c.template()
	if err != nil {
		return Result{}, err
	}
	if t.Uses(shell.Base) && in.Base == "" {
		return Result{}, errors.New("the command needs {base}, and there is no base commit")
	}
	batches := c.batches(t, in)
	if len(batches) == 0 {
		return Result{Skipped: "nothing in scope"}, nil
	}
	c.Runner = cmp.Or[Runner](c.Runner, Local{})
	e := execution{Command: c, template: t, in: in}
	defer e.launch.Close()
	if err := e.prepare(ctx); err != nil {
		return Result{}, err
	}
	var results []Result
	for _, b := range batches {
		result, err := e.run(ctx, b)
		if err != nil {
			// What earlier runs found still stands, and outranks the error.
			return Merge(append(results, Result{Incomplete: true})...), err
		}
		results = append(results, result)
	}
	return Merge(results...), nil
}

func (c Command) dir() string { return path.Clean(filepath.ToSlash(c.Dir)) }

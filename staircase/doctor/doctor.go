package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/builtin"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/paths"
	"github.com/stairwell/stairwell/verifier/scope"
	"github.com/stairwell/stairwell/verifier/tool"
)

// ReportVersion is the version of a [Report]'s JSON form.
const ReportVersion = 1

// A Report lists what is wrong, errors first.
type Report struct {
	Version  int       `json:"version"`
	Checks   int       `json:"checks"` // how many were examined
	Problems []Problem `json:"problems"`
}

// A Problem is one thing to put right.
type Problem struct {
	Severity diag.Severity `json:"severity"`
	Kind     Kind          `json:"kind"`
	Check    string        `json:"check,omitempty"` // "" if it concerns no one check
	Message  string        `json:"message"`
	Fix      string        `json:"fix,omitempty"`
}

// Kind sorts problems for programs.
type Kind string

// The kinds.
const (
	MissingTool Kind = "missing-tool"
	NoBase      Kind = "no-base"
	Image       Kind = "image"
	NoMatch     Kind = "no-match" // a pattern, directory or graph selects nothing
	Hangs       Kind = "hangs"
	Rewrites    Kind = "rewrites"
	Unreliable  Kind = "unreliable" // a check runs, but its answer may mislead
	OnlyInCI    Kind = "only-in-ci" // CI checks something that no check does
)

// Healthy reports whether there are warnings at most.
func (r Report) Healthy() bool {
	return !slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Severity == diag.Error })
}

// String returns the report for a person to read.
func (r Report) String() string {
	var b strings.Builder
	for _, p := range r.Problems {
		subject := ""
		if p.Check != "" {
			subject = p.Check + ": "
		}
		fmt.Fprintf(&b, "%s: %s\n", p.Severity, text.Line(subject+p.Message))
		if p.Fix != "" {
			fmt.Fprintf(&b, "  fix: %s\n", text.Line(p.Fix))
		}
	}
	found := "no problems"
	if len(r.Problems) > 0 {
		found = text.Count(len(r.Problems), "problem")
	}
	fmt.Fprintf(&b, "Examined %s: %s.\n", text.Count(r.Checks, "check"), found)
	return b.String()
}

// Options say where the checks are going to run.
type Options struct {
	Base  string // overrides the staircase's base branch
	Image string // the image that this process runs in; the default is $CHECKS_IMAGE
	File  string // the staircase's file, from the root; the default is checks.yaml
}

type examination struct {
	Report
	checks   []staircase.Check // of every rung
	secrets  staircase.Secrets
	dir      string
	folder   string // the project's, as the start of a pattern
	paths    []string
	tree     diff.Tree
	index    *scope.Index
	tools    tool.Set
	programs []command.Program
}

// Examine reports on a staircase in a workspace. The error is for a workspace
// that cannot be read.
func Examine(ctx context.Context, s *staircase.Staircase, ws staircase.Workspace, o Options) (Report, error) {
	now, err := ws.Snapshot(ctx)
	if err != nil {
		return Report{}, err
	}
	change, err := ws.Change(ctx, now, now)
	if err != nil {
		return Report{}, err
	}
	languages := builtin.Languages(s.Languages...)
	e := &examination{
		Report: Report{Version: ReportVersion, Problems: []Problem{}},
		dir:    ws.Dir(), tree: change.After, secrets: s.Secrets(ws, o.Base),
		index: scope.NewIndex(change, scope.Options{Declared: s.Packages, Languages: s.Languages}),
		tools: languages.Tools(), programs: languages.Programs(),
	}
	if s.Project != "" {
		e.folder = glob.Literal(s.Project) + "/"
	}
	if e.paths, err = change.After.Paths(); err != nil {
		return Report{}, err
	}
	for _, rung := range s.Rungs {
		e.checks = append(e.checks, rung.Checks()...)
	}
	e.Checks = len(e.checks)
	var noBase *staircase.NoBaseError
	switch base, err := ws.Base(ctx, cmp.Or(o.Base, s.Base)); {
	case errors.As(err, &noBase):
		e.add(Problem{diag.Error, NoBase, "", "there is no base, so every run checks everything: " + noBase.Why, noBase.Fix})
	case err != nil:
		return Report{}, err
	default:
		if err := e.leftovers(ws.Tree(base)); err != nil {
			return Report{}, err
		}
	}
	e.image(s.Image, cmp.Or(o.Image, os.Getenv("CHECKS_IMAGE")))
	e.policy(s)
	for _, check := range e.checks {
		e.check(check)
	}
	e.ci(s.Project, cmp.Or(o.File, path.Join(s.Project, config.FileName)))
	slices.SortStableFunc(e.Problems, func(a, b Problem) int { return cmp.Compare(a.Severity, b.Severity) })
	return e.Report, nil
}

func (e *examination) add(p Problem) {
	p.Message, p.Fix = e.secrets.Mask(p.Message), e.secrets.Mask(p.Fix)
	if !slices.Contains(e.Problems, p) {
		e.Problems = append(e.Problems, p)
	}
}

func (e *examination) image(want, have string) {
	switch {
	case want == "" || want == have:
	case have == "":
		e.add(Problem{diag.Warning, Image, "", "CHECKS_IMAGE is not set, so it is unknown whether this is the image " + want,
			"set CHECKS_IMAGE in that image, or use checks run --container"})
	default:
		e.add(Problem{diag.Error, Image, "", "the checks are meant for the image " + want + ", but CHECKS_IMAGE is " + have,
			"run in that image, or change image in checks.yaml"})
	}
}

func (e *examination) policy(s *staircase.Staircase) {
	e.patterns("", "ignore", e.withoutReports(s.Ignore), diag.Warning)
	for _, t := range s.Triggers {
		e.patterns("", "when_paths", t.Paths, diag.Warning)
	}
	for _, g := range s.Generated {
		e.patterns("", "generated", g.Paths, diag.Warning)
		if g.Upstream == "" {
			e.patterns("", "from", g.From, diag.Warning)
		}
	}
	for _, a := range s.Allow {
		e.patterns("", "guard.allow", a.Paths, diag.Warning)
	}
	for _, p := range s.Packages {
		for _, dir := range append([]string{p.Dir}, p.DependsOn...) {
			if !e.holds(dir) {
				e.add(Problem{diag.Error, NoMatch, "", "packages names " + dir + ", which holds no file", ""})
			}
		}
	}
	if setup, ok := verifier.Describe(s.Setup); ok {
		e.command("setup", setup, false)
	}
}

// withoutReports returns the ignore list without the tools' own reports, which
// are absent until a check has run.
func (e *examination) withoutReports(ignore []string) []string {
	reports := e.tools.State().Reports
	isReport := func(pattern string) bool { return text.ContainsAny(pattern, reports...) }
	ignore = slices.DeleteFunc(slices.Clone(ignore), isReport)
	for _, check := range e.checks {
		if c, ok := verifier.Describe(check.Verifier); ok && c.Report != "" {
			report := glob.Literal(path.Join(c.Dir, c.Report))
			ignore = slices.DeleteFunc(ignore, func(pattern string) bool { return pattern == report })
		}
	}
	return ignore
}

func (e *examination) holds(dir string) bool {
	dir = path.Clean(dir)
	return dir == "." || slices.ContainsFunc(e.paths, func(file string) bool { return paths.Within(dir, file) })
}

// patterns reports those that match no file, with the given severity if none
// of them matches one.
func (e *examination) patterns(check, key string, patterns []string, ifNone diag.Severity) {
	idle := slices.DeleteFunc(slices.Clone(patterns), e.matches)
	severity := diag.Warning
	if len(idle) == len(patterns) {
		severity = ifNone
	}
	for _, pattern := range idle {
		pattern = strings.TrimPrefix(pattern, e.folder) // as it is written
		p := Problem{severity, NoMatch, check, fmt.Sprintf("the %s pattern %q matches no file", key, pattern), ""}
		for _, meant := range []string{"**/" + pattern, strings.TrimSuffix(pattern, "/") + "/**"} {
			if p.Fix == "" && e.matches(e.folder+meant) {
				p.Fix = fmt.Sprintf("patterns match whole paths from the folder of checks.yaml; try %q", meant)
			}
		}
		e.add(p)
	}
}

func (e *examination) matches(pattern string) bool {
	return slices.ContainsFunc(e.paths, func(file string) bool { return glob.Match([]string{pattern}, file) })
}

func (e *examination) check(c staircase.Check) {
	e.patterns(c.ID, "files", c.Files, diag.Error)
	e.patterns(c.ID, "inputs", c.Inputs, diag.Error)
	var needs verifier.Needs
	if _, ok := c.Verifier.(verifier.Scoper); ok {
		needs = verifier.NeedsOf(c.Verifier, e.tools)
	}
	if needs.Packages || needs.Dependents {
		e.packages(c.ID, cmp.Or(c.Graph, needs.Graph), needs.Command)
	}
	command, isCommand := verifier.Describe(c.Verifier)
	switch {
	case isCommand && !e.holds(command.Dir) && !e.onDisk(command.Dir):
		e.add(Problem{diag.Error, NoMatch, c.ID, "the directory " + command.Dir + " does not exist", ""})
	case isCommand:
		e.command(c.ID, command, true)
	case needs.Graph != "":
		for _, t := range e.tools {
			if t.PerModule == needs.Graph && len(t.Programs) > 0 && !onPath(t.Programs[0]) {
				e.add(Problem{diag.Error, MissingTool, c.ID, t.Programs[0] + " is not on PATH", ""})
				break
			}
		}
	}
	if isCommand && needs.Files && len(c.Files) == 0 {
		e.add(Problem{diag.Warning, Unreliable, c.ID, "{changed_files} will hold files of every kind, such as README.md",
			"add a files list"})
	}
}

func (e *examination) packages(check, graph, command string) {
	all := e.index.For(command).All(graph)
	switch {
	case all.Widened != "":
		e.add(Problem{diag.Warning, Unreliable, "", "every change selects every package, because " + all.Widened, ""})
	case len(all.Changed) == 0:
		e.add(Problem{diag.Error, NoMatch, check, text.Line("there are no " + graph + " packages, so it never runs"),
			"list them under packages, or use {changed_files}"})
	}
}

package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/guardrule"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/builtin"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
	"github.com/stairwell/stairwell/verifier/guard/internal/product"
	"github.com/stairwell/stairwell/verifier/guard/internal/settings"
	"github.com/stairwell/stairwell/verifier/guard/internal/suite"
	"github.com/stairwell/stairwell/verifier/language"
)

// Options tell the guard about a repository. The zero value knows every
// built-in language and tool. Paths and patterns start at the repository root.
type Options struct {
	// ConfigFile is the path of checks.yaml. Editing it asks for review.
	ConfigFile string

	// Protect lists patterns of further paths whose edits ask for review.
	Protect []string

	Generated []verifier.Generated

	// Commands are what the checks run. Editing a script, Makefile target or
	// package script that one of them reaches asks for review, or blocks if it
	// makes the check easier to pass.
	Commands []Command

	Suppressions []Suppression

	// Languages adds to the built-in languages.
	Languages []Language
}

// A Command is a shell command line and the directory in which it runs.
type Command struct {
	Run, Dir string
}

// A Suppression is a way to silence one check's own tool.
type Suppression struct {
	Check   string
	Pattern string   // a regular expression, matched in comments and code but not in strings
	Files   []string // patterns of the files to search; if empty, all but prose
}

// A Language describes one kind of source file. One given in [Options] that
// claims the extension of a built-in one adds its directives to that language,
// whose syntax stays as it is.
type Language = language.Language

// A Directive is one way to silence a checker.
type Directive = language.Directive

type guard struct {
	layout   *layout
	scanner  *scanner
	commands []settings.Command
	tests    testMemo
}

// New returns the built-in guard, which is also a [verifier.TestComparer] and a
// [verifier.TestEditor], and is safe for concurrent use. It reports every mistake
// in the options at once, and prepares nothing until a change needs it.
func New(o Options) (verifier.Guard, error) {
	languages := builtin.Languages(o.Languages...)
	g := &guard{
		layout:  &layout{languages, o.ConfigFile, o.Protect, o.Generated},
		scanner: &scanner{languages: languages, configFile: o.ConfigFile, matchers: map[string]*matcher{}},
		tests:   testMemo{seed: maphash.MakeSeed()},
	}
	for _, command := range o.Commands {
		g.commands = append(g.commands, settings.Command(command))
	}
	var errs []error
	patterns := slices.Clone(o.Protect)
	for _, gen := range o.Generated {
		patterns = slices.Concat(patterns, gen.Paths, gen.From)
	}
	for _, s := range o.Suppressions {
		patterns = append(patterns, s.Files...)
		if err := (Directive{Pattern: s.Pattern}).Validate(); err != nil {
			errs = append(errs, fmt.Errorf("suppressions of check %q: %w", s.Check, err))
		}
		d := Directive{Rule: finding.Suppression, Pattern: "(?m)" + s.Pattern, Does: "silences the check " + s.Check}
		g.scanner.own = append(g.scanner.own, ownPattern{newPattern(d), s.Files})
	}
	for _, pattern := range patterns {
		errs = append(errs, glob.Validate(pattern))
	}
	for _, l := range o.Languages {
		errs = append(errs, l.Validate())
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return g, nil
}

// Rules returns the sorted name of every rule that the guard can report, when
// it is given the extra languages.
func Rules(extra ...Language) []string {
	rules := append(finding.Rules(), guardrule.Generated, guardrule.Uncovered)
	for _, l := range builtin.Languages(extra...) {
		for _, d := range l.Directives {
			rules = append(rules, d.Rule)
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// Inspect implements [verifier.Guard].
func (g *guard) Inspect(ctx context.Context, e verifier.Evidence) ([]diag.Diagnostic, error) {
	whole := e.Change // what the policy says of a path holds for vendored code too
	e.Change = withoutVendored(g.layout.languages, whole, e.FedBack)
	if e.Checks != nil {
		found, err := g.inspectResults(ctx, e)
		return sorted(found), err
	}
	r, err := g.read(ctx, e.Change)
	if err != nil {
		return nil, err
	}
	loosened, err := r.settings.Compare(r.settingsEdits())
	if err != nil {
		return nil, err
	}
	hidden, err := g.layout.hiddenSources(e.Change)
	if err != nil {
		return nil, err
	}
	fedBack, err := r.feedbackByFile(e)
	if err != nil {
		return nil, err
	}
	failing := slices.DeleteFunc(slices.Clone(e.FedBack), func(d diag.Diagnostic) bool {
		return d.Check == verifier.GuardCheck || d.Test == "" && d.Class != diag.Test
	})
	g.scanner.search(ctx, r.edits, len(failing) > 0)
	tests := g.tests.compare(r)
	code := r.product(tests, failing)
	found := slices.Concat(loosened, hidden, g.layout.policyEdits(whole), g.layout.handEdits(whole, r.settings),
		suppressions(r.edits, fedBack, tests, code), r.unreadFiles(),
		lossesOfFailing(tests, failing), code.Findings(), r.whileFailing(tests, code))
	for _, e := range r.edits {
		ofFile := slices.Concat(e.newHeader(), g.layout.snapshot(e), g.layout.fixture(e), widenedTypes(e))
		found = append(found, ofFile...)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	blockAnswers(found, fedBack)
	return sorted(found), nil
}

// product picks out the code that the tests are about.
func (r *reading) product(tests suite.Result, failing []diag.Diagnostic) *product.Inspection {
	var code []product.Edit
	for _, e := range r.edits {
		isCode := e.after.lang != nil || e.before.lang != nil
		if isCode && !r.layout.isOnTestsSide(e.Path) && !r.layout.languages.ConfiguresTools(e.Path) {
			sides := suite.Edit{Before: e.before.forSuite(), After: e.after.forSuite()}
			code = append(code, product.Edit{Edit: sides, Prefix: e.after.prefix, Suffix: e.after.suffix})
		}
	}
	return product.New(product.Change{
		Change: r.change, Languages: r.layout.languages, Edits: code, Tests: tests, Failing: failing,
		IsTestData: r.layout.isTestData,
	})
}

// editsTestSettings reports whether the change can alter which tests a check runs.
func (r *reading) editsTestSettings() bool {
	return slices.ContainsFunc(r.settingsEdits(), r.settings.AffectsTests)
}

// settingsEdits leaves out what other rules judge: generated files, checks.yaml,
// submodules, and files that were not read.
func (r *reading) settingsEdits() []settings.Edit {
	var files []settings.Edit
	for _, e := range r.edits {
		if !e.generated && e.Path != r.layout.configFile && e.Kind != diff.Submodule && e.unread == nil {
			files = append(files, settings.Edit{File: e.File, Before: e.before.text, After: e.after.text})
		}
	}
	return files
}

func sorted(found []diag.Diagnostic) []diag.Diagnostic {
	slices.SortStableFunc(found, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message))
	})
	return found
}

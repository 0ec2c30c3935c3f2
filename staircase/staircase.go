package staircase

import (
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/builtin"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/scope"
	"github.com/stairwell/stairwell/verifier/tool"
)

// A Staircase is a repository's checks, cheapest rung first, and its policy
// for judging them. Package config builds one from checks.yaml. It is not
// modified by use, and may be climbed concurrently.
//
// Patterns match whole slash paths from the repository root: "*" stays within
// a directory and "**" spans any number of them.
type Staircase struct {
	Rungs    []Rung
	Triggers []Trigger

	// Project is the folder that the checks are for, or "" for the whole repository.
	// After a change outside it they cover everything, and a task asks for review.
	Project string

	// Base is the branch that changes are measured from. If it is empty, the
	// workspace chooses.
	Base string

	// Image is the container image in which the checks are meant to run.
	Image string

	// Tolerate lets findings pass that the base already has.
	Tolerate bool

	// Setup prepares a second checkout, outside any rung's budget, after the
	// ignored files that Copy names have been copied into it.
	Setup verifier.Verifier
	Copy  []string

	Ignore    []string         // patterns for changes that put nothing in scope
	Uncovered []string         // patterns for source that no check covers, where a change asks for review
	Flaky     []string         // patterns for the names of tests that decide nothing
	Packages  []scope.Declared // packages that no manifest describes
	Generated []verifier.Generated

	// Languages adds to the built-in languages.
	Languages []language.Language

	// Guards run when Options.Guard is set. Allow waives their findings.
	Guards []verifier.Guard
	Allow  []Allowance

	// Reviewer, if set, is a shell command that may answer the guards' requests
	// for review. The manual's "Answering a guard" gives its input and output.
	Reviewer string

	// Prove has loops, hooks and lanes climb with Options.Prove. ProveBudget is
	// the time for mutants in one climb, by default two minutes.
	Prove       bool
	ProveBudget time.Duration

	// Payload caps what an agent is told.
	Payload diag.Limits
}

// A Rung is a set of checks that run side by side under one deadline.
type Rung interface {
	// ID orders the rungs. It is at least 1.
	ID() int

	// Budget is the rung's deadline, or 0 for none. The argument is true when
	// the run covers everything rather than what a change touched.
	Budget(all bool) time.Duration

	Checks() []Check
}

// NewRung returns a [Rung] with a fixed list of checks. A run that covers
// everything gets ten times the budget.
func NewRung(id int, budget time.Duration, checks ...Check) Rung {
	return FixedRung{Number: id, Scoped: budget, List: checks}
}

// FixedRung is a [Rung] that is plain data.
type FixedRung struct {
	Number int
	Scoped time.Duration // the budget of a scoped run
	All    time.Duration // the budget of a run on everything; 0 means ten times Scoped
	List   []Check
}

// ID implements [Rung].
func (r FixedRung) ID() int { return r.Number }

// Checks implements [Rung].
func (r FixedRung) Checks() []Check { return r.List }

// Budget implements [Rung].
func (r FixedRung) Budget(all bool) time.Duration {
	switch {
	case !all:
		return r.Scoped
	case r.All > 0:
		return r.All
	}
	return 10 * r.Scoped
}

// A Check is a verifier and the rules for running it.
type Check struct {
	ID       string
	Verifier verifier.Verifier

	// Files, if set, selects the check only when a changed path matches, and
	// limits the files in its scope.
	Files []string

	// Graph limits its packages to one graph: "go", "npm", "cargo" or "python".
	Graph string

	// Dir, if set, limits its scope to what lies in that directory. Where a
	// command runs is its own setting.
	Dir string

	// FailOn is the least severity that fails the check. The default is error.
	FailOn diag.Severity

	// Inputs, if set, lets a pass be reused while the matching files, the
	// scope and the tool are unchanged.
	Inputs []string

	// Tolerate, if set, replaces the staircase's setting for this check.
	Tolerate *bool

	// KnownFailures holds patterns for the names of tests that a person has
	// accepted as failing. Every report names them.
	KnownFailures []string

	// Fix, if set, mends the check's findings in place. Only [Staircase.Fix] runs it.
	Fix verifier.Verifier

	// Retries is how often a failure is run again. A pass after one is
	// reported as flaky.
	Retries int

	// Exclusive keeps other checks from running beside this one.
	Exclusive bool

	// Ahead lets a task run the check while its agent works, if the verifier is a
	// [verifier.Keyer] and the checks on the rungs below have passed in that way too.
	// The system keeps its commands from writing the tree; its own code must not.
	Ahead bool

	// SeesIgnored gives the check the changes that the staircase ignores, as a
	// formatter of documents needs.
	SeesIgnored bool

	// AffectedTests leaves out the test files that cannot load a changed file, if the
	// verifier is a [verifier.Command] that is one call of a runner which a language describes.
	AffectedTests bool
}

// A Trigger puts a rung straight after rung 1 when a matching path changes,
// even if the rung was not selected.
type Trigger struct {
	Paths []string
	Rung  int
}

// An Allowance waives guards' findings of one rule, or of every rule if Rule is
// empty, in the matching paths, or everywhere if there are none.
type Allowance struct {
	Rule  string
	Paths []string
	Why   string // what the report records
}

// languages returns the built-in ones and the staircase's own.
func (s *Staircase) languages() language.Set { return builtin.Languages(s.Languages...) }

// tools returns those of the languages in force.
func (s *Staircase) tools() tool.Set { return s.languages().Tools() }

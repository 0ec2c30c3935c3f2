package verifier

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier/tool"
)

// A Verifier checks part of a tree.
//
// Findings are results. An error means that the verifier could not find out,
// and makes the check unverified. Verify may be called concurrently and on
// another checkout than the user's. It returns promptly once ctx is done,
// leaving nothing running.
type Verifier interface {
	Verify(ctx context.Context, in Input) (Result, error)
}

// Func is a function that serves as a [Verifier].
type Func func(ctx context.Context, in Input) (Result, error)

// Verify calls f.
func (f Func) Verify(ctx context.Context, in Input) (Result, error) { return f(ctx, in) }

// Input is what a verifier is asked to check.
type Input struct {
	Dir   string // the absolute path of the checkout's root
	Scope Scope

	// Change leads from the base to the tree in Dir. For a baseline, where
	// the tree in Dir is the base, it is the same change the other way round.
	Change diff.Change

	// Base is the commit that the change starts from, or "" if there is none.
	Base string

	// Baseline is set when the run's findings will be subtracted from those
	// of another. It must then cover at least what that run covered.
	Baseline bool

	// Originals are other checkouts of the repository, to which the installed
	// tools may still point. A verifier must not let them load code from there.
	Originals []string

	// Setup is set when the run prepares a second checkout, and so may install.
	Setup bool

	// Failed names the tests that failed on the attempt before this one. A
	// verifier may run them first.
	Failed []TestRun

	// Only, if set, names the tests whose outcome is wanted. A verifier may
	// leave out the suites that hold none of them, but runs a suite whole.
	Only []TestRun

	// NoCache forbids a tool to answer from its own store of results.
	NoCache bool

	// CacheDir is a directory that outlives the run and belongs to this
	// checkout alone. It may not exist yet, and is "" if there is none.
	CacheDir string

	// Tools says how to keep tools' caches and installs from deciding a result,
	// and which tools run once in each module. A staircase fills it from its
	// languages. A verifier that runs a [Command] must pass it on.
	Tools tool.Set

	// Log takes the tool's full output. It may be nil.
	Log io.Writer
}

// Scope is the part of the tree that a check should cover. Paths are slash
// paths from the repository root.
type Scope struct {
	// All is set when everything is to be checked. The lists then hold every
	// file and every package.
	All bool

	// Widened says why both package lists hold every package although All is
	// not set: a lockfile changed, say.
	Widened string

	Files      []string  // changed regular files that exist
	Packages   []Package // changed packages
	Dependents []Package // their transitive dependents, without themselves

	// Omit is quoted words for the end of a [Command], with which its test runner
	// leaves out the tests that the change cannot affect.
	Omit string
}

// A Package is a node of a package graph.
type Package struct {
	Dir   string // "." for the repository root
	Name  string // its import path or manifest name, if it has one
	Graph string // the name of its language's graph, or "declared"

	// Root is the directory of the package's workspace, or else of its
	// manifest. A tool that sees one module at a time runs there, and Env is
	// what it needs there, as for a module that is left out of a workspace.
	Root string
	Env  []string
}

// Needs says which lists of a [Scope] a verifier reads.
type Needs struct {
	Files, Packages, Dependents bool

	// Graph names the only package graph that makes sense to the verifier.
	Graph string

	// Command is the verifier's environment and command line, joined by spaces,
	// if it is given packages. A graph may see others by it, as Go's does by tags.
	Command string

	// Programs names those that are handed the packages, with spaces between.
	Programs string
}

// NeedsOf returns what a verifier reads, which is everything unless it is a
// [Scoper]. A tool that sees one module at a time decides the graph.
func NeedsOf(v Verifier, tools tool.Set) Needs {
	scoper, ok := v.(Scoper)
	if !ok {
		return Needs{Files: true, Packages: true, Dependents: true}
	}
	needs := scoper.Needs()
	needs.Graph = cmp.Or(needs.Graph, tools.PerModule(strings.Fields(needs.Programs)...))
	return needs
}

// A Scoper is a [Verifier] that reads only part of its [Scope], which spares
// the staircase from working out the rest. It is skipped when every list that
// it needs is empty; one that needs no list always runs.
type Scoper interface {
	Needs() Needs
}

// An Explainer is a [Verifier] that can say what it would do, for a plan.
type Explainer interface {
	// Explain returns the commands that Verify would run, for a person to read.
	Explain(in Input) []string
}

// A Describer is a [Verifier] that runs a command. Doctor examines that command,
// and the secrets among its variables are masked.
type Describer interface {
	// Describe returns the command. It also promises that, as with a [Command],
	// each call of Verify makes its findings anew, for the caller to alter.
	Describe() Command
}

// Describe returns the command that a verifier runs, if it is a [Describer].
func Describe(v Verifier) (c Command, ok bool) {
	if d, ok := v.(Describer); ok {
		return d.Describe(), true
	}
	return Command{}, false
}

// A Configurable is a [Verifier] that takes the dir and env of a check that names
// it with "uses:".
type Configurable interface {
	// Configure returns a copy for one check. Dir is a slash path from the root,
	// or "", and env holds KEY=value pairs.
	Configure(dir string, env []string) Verifier

	// Env returns those pairs, so that the secrets among them are masked.
	Env() []string
}

// A Keyer is a [Verifier] whose results may be stored, as a baseline or as a
// pass to reuse.
type Keyer interface {
	// Key identifies everything that decides the result apart from the tree
	// and the scope: the command, the tool's version, the environment. The
	// empty key means that the result must not be stored.
	Key(in Input) string
}

// A Warmer is a [Verifier] that can fill its tool's caches ahead of time. A
// loop calls Warm while the agent thinks, and cancels it when the turn ends.
type Warmer interface {
	// Warm must not write to the tree. Its scope is empty.
	Warm(ctx context.Context, in Input)
}

package staircase

import (
	"cmp"
	"context"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/verifier"
)

// Secrets hides the values that must not be printed, stored or sent.
type Secrets interface {
	// Mask replaces them with "***".
	Mask(text string) string

	// Diagnostics masks findings in place, and Tree masks files as they are read.
	Diagnostics(findings []diag.Diagnostic)
	Tree(tree diff.Tree) diff.Tree

	// Refuse returns an error that names the variable, if text holds one.
	Refuse(text string) error
}

// Secrets returns those of the environment, the checks' own variables, and the
// workspace's .env and copied files. A value that is committed on the base,
// which is named as in [Options], is not one. Reports and plans are masked
// already; this is for the text of an agent or a verifier that you call yourself.
func (s *Staircase) Secrets(ws Workspace, base string) Secrets { return s.newMasker(ws, base) }

func (s *Staircase) newMasker(ws Workspace, base string) *secret.Masker {
	return secret.New(secret.Sources{
		Env: s.variables(), Files: s.Copy,
		Dirs: func() []string { return workingTrees(ws) },
		Base: func() diff.Tree {
			// Not the snapshot that a task started from, which holds untracked files.
			commit, err := ws.Base(context.Background(), cmp.Or(base, s.Base))
			if err != nil {
				return nil
			}
			return ws.Tree(commit)
		},
	})
}

// variables returns what the commands add to the environment.
func (s *Staircase) variables() []string {
	setup, _ := verifier.Describe(s.Setup)
	env := slices.Clone(setup.Env)
	for _, check := range s.checks() {
		command, _ := verifier.Describe(check.Verifier)
		env = append(env, command.Env...)
		if configured, ok := check.Verifier.(verifier.Configurable); ok {
			env = append(env, configured.Env()...)
		}
	}
	return env
}

// mask hides the secrets in a concluded report. Until then findings are as the
// tools wrote them, since a masked path or message matches nothing on the base.
func (c *climb) mask() {
	r, m := &c.report, c.masker
	r.masker = m
	m.Diagnostics(r.Diagnostics)
	r.Error = m.Mask(r.Error)
	if p := r.Proof; p != nil {
		p.FailOnOldCode, p.NeedNewCode = slices.DeleteFunc(p.FailOnOldCode, m.Shows), slices.DeleteFunc(p.NeedNewCode, m.Shows)
	}
	for i := range r.Notes {
		r.Notes[i] = m.Mask(r.Notes[i])
	}
	for _, rung := range r.Rungs {
		for i := range rung.Checks {
			check := &rung.Checks[i]
			check.Error, check.Skipped, check.Unattributed = m.Mask(check.Error), m.Mask(check.Skipped), m.Mask(check.Unattributed)
			check.FailedTests = slices.DeleteFunc(check.FailedTests, func(t verifier.TestRun) bool { return m.Shows(t.Suite + " " + t.Name) })
		}
	}
}

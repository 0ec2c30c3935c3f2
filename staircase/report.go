package staircase

import (
	"cmp"
	"errors"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/internal/versioned"
	"github.com/stairwell/stairwell/verifier"
)

// reportVersion is the version of a [Report]'s JSON form.
const reportVersion = 1

// The rules of findings that the staircase itself makes.
const (
	// RuleModified marks a file that changed while the checks ran.
	RuleModified = "modified"

	// RuleCrash marks a timeout or crash that the base does not have.
	RuleCrash = "crash"

	// RuleNotRun marks a test that was to be repaired and did not pass.
	RuleNotRun = "not-run"
)

// A Report is the result of a climb.
type Report struct {
	Version int     `json:"version"`
	Verdict Verdict `json:"verdict"`

	// Project is the folder that the checks are for. Paths start at the repository's root all the same.
	Project string `json:"project,omitempty"`

	Base    Snapshot `json:"base,omitempty"` // what the change was measured from
	Tree    Snapshot `json:"tree,omitempty"` // what was judged
	Changed int      `json:"changed_files"`
	Seconds float64  `json:"seconds"`

	Repair Repair `json:"repair,omitzero"`

	Rungs []RungReport `json:"rungs"` // in running order

	// Diagnostics holds every finding, blocking or not, causes first.
	Diagnostics []diag.Diagnostic `json:"diagnostics"`

	// Proof is set if one was asked for and the rungs passed.
	Proof *Proof `json:"proof,omitempty"`

	// Error says why the change is unverified when no single check is the
	// cause, as when there is no base to guard against.
	Error string `json:"error,omitempty"`

	// Notes are things that the reader should know and that decide nothing.
	Notes []string `json:"notes,omitempty"`

	// Log is the file with the full output of the checks that did not pass.
	Log string `json:"log,omitempty"`

	// After is the tree that the checks left, if they changed it.
	After Snapshot `json:"tree_after,omitempty"`

	// Change and Limits are what is needed to render a payload. They are not
	// stored, and Change can be read only while the workspace is open.
	Change diff.Change `json:"-"`
	Limits diag.Limits `json:"-"`

	masker *secret.Masker
}

// A RungReport is the result of one rung.
type RungReport struct {
	ID      int           `json:"id"`
	Status  Status        `json:"status"`
	Seconds float64       `json:"seconds"`
	Checks  []CheckReport `json:"checks"`
}

// A CheckReport is the result of one check.
type CheckReport struct {
	ID      string  `json:"id"`
	Status  Status  `json:"status"`
	Cached  bool    `json:"cached"`
	Seconds float64 `json:"seconds"`

	Error   string `json:"error,omitempty"`   // why it is unverified
	Skipped string `json:"skipped,omitempty"` // why it did not run

	// Unattributed says why its findings could not be compared with the base.
	Unattributed string `json:"unattributed,omitempty"`

	Incomplete bool `json:"incomplete,omitempty"` // findings may be missing
	Flaky      bool `json:"flaky,omitempty"`      // it both failed and passed on this tree

	// SameOnBase is set when an opaque or incomplete failure is the very same on
	// the base. It still blocks, as it may hide something new.
	SameOnBase bool `json:"same_on_base,omitempty"`

	// FailsOnBase is set when the check was run on the base, and failed there.
	FailsOnBase bool `json:"fails_on_base,omitempty"`

	// NoRegression is set when the check fails on the base too, and all that blocks
	// is tests that did not pass there.
	NoRegression bool `json:"-"`

	// Tests is nil for a check that runs no tests.
	Tests *TestCounts `json:"tests,omitempty"`

	// FailedTests holds the tests that block, for the next attempt to run first.
	FailedTests []verifier.TestRun `json:"-"`
}

// TestCounts says how many tests ended in each way.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Verdict is the judgement of a change.
type Verdict string

// The verdicts.
const (
	Passed     Verdict = "passed"
	Failed     Verdict = "failed"
	Unverified Verdict = "unverified" // a check could not run, and none failed
	Review     Verdict = "review"     // the checks passed, and a guard wants a person to look
)

// Status is how a rung or a check ended.
type Status string

// The statuses.
const (
	StatusPassed     Status = "passed"
	StatusFailed     Status = "failed"
	StatusUnverified Status = "unverified"
	StatusSkipped    Status = "skipped"
)

// Check returns the result of the check with the given id, or nil.
func (r *Report) Check(id string) *CheckReport {
	for i := range r.Rungs {
		for j := range r.Rungs[i].Checks {
			if check := &r.Rungs[i].Checks[j]; check.ID == id {
				return check
			}
		}
	}
	return nil
}

// StoppedAt returns the first rung that failed or was unverified, or 0.
func (r *Report) StoppedAt() int {
	for _, rung := range r.Rungs {
		if rung.Status == StatusFailed || rung.Status == StatusUnverified {
			return rung.ID
		}
	}
	return 0
}

// Troubles says, for each thing that could not be verified, why not.
func (r *Report) Troubles() []string {
	var troubles []string
	if r.Error != "" {
		troubles = append(troubles, r.Error)
	}
	for _, rung := range r.Rungs {
		for _, check := range rung.Checks {
			if check.Status == StatusUnverified {
				troubles = append(troubles, check.ID+": "+check.Error)
			}
		}
	}
	return troubles
}

// Payload returns the report as an agent should read it.
func (r *Report) Payload() diag.Payload {
	quoted := r.Change // the payload takes excerpts from it
	quoted.Before, quoted.After = r.masker.Tree(quoted.Before), r.masker.Tree(quoted.After)
	return diag.Payload{Diagnostics: r.Diagnostics, Change: quoted, Limits: r.Limits, Log: r.Log}
}

// Own returns the blocking findings that are, or may be, the change's to fix.
func (r *Report) Own() []diag.Diagnostic {
	var own []diag.Diagnostic
	for i := range r.Diagnostics {
		if d := &r.Diagnostics[i]; d.Blocking && (!d.NotTheChanges() || r.Repair.Covers(d)) {
			own = append(slices.Grow(own, len(r.Diagnostics)-i), *d)
		}
	}
	return own
}

// Owner returns whose fault it is that the report failed: the first of the
// change, unknown, the environment and the base to own a finding that blocks.
// It is empty if none blocks.
func (r *Report) Owner() diag.Owner {
	order := []diag.Owner{"", diag.ByBase, diag.ByEnvironment, diag.ByUnknown, diag.ByChange}
	first := 0
	for i := range r.Diagnostics {
		if d := &r.Diagnostics[i]; d.Blocking {
			first = max(first, slices.Index(order, cmp.Or(d.Owner, diag.ByUnknown)))
		}
	}
	return order[first]
}

// ReadReport opens a report that was stored as JSON.
func ReadReport(data []byte) (Report, error) {
	var r Report
	if err := versioned.Unmarshal(data, "report", reportVersion, &r); err != nil {
		return Report{}, err
	}
	if r.Verdict == "" {
		return Report{}, errors.New("the report has no verdict; it should be the output of checks run --format json")
	}
	return r, nil
}

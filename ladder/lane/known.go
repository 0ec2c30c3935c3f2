package lane

import (
	"slices"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/staircase"
)

// knownResults are what a lane's batches have shown, so that its own verification
// repeats no experiment. They can only confirm a failure, and never make a pass.
type knownResults struct {
	Failures []batchFailure `json:"failures,omitempty"`

	// Base is the latest commit that the train has landed, and BaseRan is when
	// the run that it passed began.
	Base    string    `json:"base,omitempty"`
	BaseRan time.Time `json:"base_ran,omitzero"`
}

// A batchFailure is how a tree that held the lane failed.
type batchFailure struct {
	At       time.Time `json:"at"`
	Tree     string    `json:"tree"`
	Checks   []string  `json:"checks"`
	Findings []string  `json:"findings"` // the first fingerprints
}

func (p *knownResults) add(tree string, findings []diag.Diagnostic) {
	const remembered = 8 // a whole bisection
	f := batchFailure{At: time.Now(), Tree: tree, Checks: checksOf(findings)}
	for i := range min(len(findings), maxFiles) {
		f.Findings = append(f.Findings, findings[i].Fingerprint)
	}
	p.Failures = append(slices.Clone(p.Failures[max(len(p.Failures)+1-remembered, 0):]), f)
}

// failedOn returns the checks that have failed on a tree.
func (p *knownResults) failedOn(tree string) (checks []string) {
	for _, f := range p.Failures {
		if f.Tree == tree {
			checks = append(checks, f.Checks...)
		}
	}
	return checks
}

// before returns the findings that were seen before a base then passed.
func (p *knownResults) before(base string) (fingerprints []string) {
	for _, f := range p.Failures {
		if base == p.Base && f.At.Before(p.BaseRan) {
			fingerprints = append(fingerprints, f.Findings...)
		}
	}
	return fingerprints
}

// confirm climbs a lane's own tree on a base, until it passes or a failure has been
// seen twice and compared with the base. Findings that were seen with the lane,
// then not on that base, and now with the lane again, need no other comparison.
func (p *knownResults) confirm(
	base, tree string, gate func(attribute, rerun bool, failed ...string) (staircase.Report, error),
) (staircase.Report, error) {
	failed, seen := p.failedOn(tree), p.before(base)
	if seen == nil {
		return gate(true, true, failed...)
	}
	for {
		r, err := gate(false, false, failed...)
		// After a rewrite, a second run would judge what the first one wrote.
		if err != nil || r.Verdict == staircase.Passed || r.Verdict == staircase.Review || r.After != "" {
			return r, err
		}
		blocking := diag.Blocking(r.Diagnostics)
		unseen := slices.ContainsFunc(blocking, func(d diag.Diagnostic) bool { return !slices.Contains(seen, d.Fingerprint) })
		first := slices.ContainsFunc(blocking, func(d diag.Diagnostic) bool { return !slices.Contains(failed, d.Check) })
		if failed = append(failed, checksOf(blocking)...); unseen || r.Verdict != staircase.Failed {
			return gate(true, true, failed...)
		} else if !first {
			return r, nil
		}
	}
}

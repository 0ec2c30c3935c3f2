// Package blame decides whose fault each finding is. It is pure: the staircase
// gathers the evidence, and everything else only reads the answer.
package blame

import (
	"cmp"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
)

// Evidence is all that is known of one check's findings.
type Evidence struct {
	Run    verifier.Result // on the change
	Change diff.Change

	// Base is the same check's result on the base, or nil, and NoBase then says
	// why. If Run has a finding that depends on the environment, Base must be fresh.
	Base   *verifier.Result
	NoBase string

	// Again is a second run on the base, if one was made to see whether a
	// test's message is the same from run to run.
	Again *verifier.Result

	// Mismatch says how the base's environment differed from the working tree's.
	Mismatch string

	// AtStart holds what a fresh run of the task's start then found, in an
	// environment that did not differ. It clears the agent, and excuses nothing.
	AtStart []diag.Diagnostic

	// Inherent is set for findings that are about the change's own lines, as a
	// guard's are. They are the change's unless Inherited lists them, as it
	// does those that the branch had before the task began.
	Inherent  bool
	Inherited []diag.Diagnostic

	// PassedAtStart is set if the check passed, on everything and in this
	// working tree, before the task's first edit. PassedOnTree is set if it has
	// passed on the very files that now fail.
	PassedAtStart, PassedOnTree bool

	// PassedOnBase is set if all that fails has passed on the base's very files
	// in this working tree, recently enough to be taken at its word.
	PassedOnBase bool

	// PassedHere holds the failing tests that have been seen to pass in this
	// working tree, on this base.
	PassedHere map[string]bool
}

// A Policy is what a person has decided about a check's findings.
type Policy struct {
	Tolerate bool                        // the base's findings do not block
	Known    func(test string) bool      // nor do these tests', if they are the base's; may be nil
	Repair   func(*diag.Diagnostic) bool // these are the job, whoever caused them; may be nil
}

// A Summary is what holds for a check's run as a whole.
type Summary struct {
	Unattributed string // why its findings could not be compared with the base's
	FailsOnBase  bool
	SameOnBase   bool // it cannot be subtracted, but its findings on the base are the very same
	NoRegression bool // the base fails too, and all that blocks is tests that did not pass there
}

// knownFailure is the excuse of a test that a person has listed as failing.
const knownFailure = "the test is listed under known_failures"

// DependsOnEnvironment reports whether a finding may come and go with no edit, as a
// test's does when a service is down. A bare exit status may stand for a test.
func DependsOnEnvironment(d *diag.Diagnostic) bool {
	return d.Test != "" || d.Class == diag.Test || d.IsOpaque()
}

// Assign sets the Owner, Evidence and Origin of each finding in e.Run, and
// clears Blocking where the policy and the evidence together excuse it.
func Assign(e Evidence, p Policy) Summary {
	c := compare(e)
	findings := e.Run.Diagnostics
	c.NoRegression = !slices.ContainsFunc(findings, func(d diag.Diagnostic) bool {
		return d.Blocking && (d.Test == "" || c.baseTests[d.Test] == verifier.TestPassed)
	}) && c.FailsOnBase && e.Run.Tests != nil
	changesOwn := false
	for i := range findings {
		d := &findings[i]
		d.Owner, d.Evidence = c.owner(d)
		changesOwn = changesOwn || d.Blocking && d.Owner == diag.ByChange
	}
	// Beside a fault of the change's the verdict is settled, and old findings
	// would only be noise. Otherwise they must explain the whole failure.
	doubt := ""
	if !changesOwn {
		doubt = c.unexplained()
	}
	c.Unattributed = cmp.Or(c.Unattributed, doubt)
	for i := range findings {
		d := &findings[i]
		if doubt != "" && d.Owner == diag.ByBase {
			d.Owner, d.Evidence = diag.ByUnknown, doubt
		}
		d.Origin = c.origin(d)
		known := d.Test != "" && p.Known != nil && p.Known(d.Test)
		mayBeOld := d.Owner == diag.ByUnknown || c.failedAtStart(d)
		switch {
		case !d.Blocking:
		case p.Repair != nil && p.Repair(d):
			d.Owner, d.Evidence = diag.ByChange, "the task is to repair it"
		case known && d.Origin == diag.Preexisting, known && mayBeOld && doubt == "" && c.onlyTheListCanTell(d):
			d.Blocking, d.Excused = false, knownFailure
		case p.Tolerate && d.Origin == diag.Preexisting:
			d.Blocking = false
		}
	}
	return c.Summary
}

// owner is the rule. The first case that applies wins.
func (c *comparison) owner(d *diag.Diagnostic) (diag.Owner, string) {
	switch {
	case c.Inherent && c.inherited.take(d.Fingerprint):
		return diag.ByBase, "the branch already had this when the task started"
	case c.Inherent:
		return diag.ByChange, "it is in what the change wrote"
	case d.Excused != "":
		return diag.ByEnvironment, d.Excused
	case c.Base != nil && len(c.Change.Files) == 0:
		return diag.ByBase, "nothing has changed since the base"
	case c.PassedOnTree && (DependsOnEnvironment(d) || !c.onBase(d)):
		return diag.ByEnvironment, "the check both passed and failed on the same tree"
	case DependsOnEnvironment(d):
		return c.testOwner(d)
	case c.PassedAtStart && d.Blocking:
		return diag.ByChange, "the check passed before the first edit"
	case c.onBase(d):
		return diag.ByBase, "the base has it too"
	case c.Base == nil || c.Unattributed != "":
		return diag.ByUnknown, cmp.Or(c.NoBase, c.Unattributed)
	}
	return diag.ByChange, "the base does not have it"
}

// testOwner judges a finding that depends on the environment.
func (c *comparison) testOwner(d *diag.Diagnostic) (diag.Owner, string) {
	status, listed := c.baseTests[d.Test]
	switch {
	case c.Base == nil && c.PassedOnBase:
		return diag.ByChange, "it passed on the tree that this turn began with"
	case c.Base == nil:
		return diag.ByUnknown, c.NoBase
	case status == verifier.TestPassed || !c.FailsOnBase && !c.Base.Incomplete && !listed:
		return diag.ByChange, "a fresh run of the base does not have it"
	case c.Mismatch != "" && c.failedAtStart(d):
		return diag.ByBase, "it failed in the same way before the first edit, though the base could not be run as this tree is"
	case c.Mismatch != "" && (listed || c.onBase(d) || d.IsOpaque()):
		return diag.ByUnknown, "the base could not be run as this tree is: " + c.Mismatch
	case c.onBase(d) && (c.PassedAtStart || c.PassedHere[d.Test]):
		return diag.ByEnvironment, "it has passed in this working tree, and now fails on the base too, " +
			"so an edit that mended it is gone, or something outside the repository differs; --no-cache forgets that pass"
	case c.onBase(d):
		return diag.ByBase, "a fresh run of the base fails in the same way"
	case c.unsteady[d.Test]:
		return diag.ByUnknown, "it fails on the base too, with another message on each run"
	case c.Unattributed != "" && status != verifier.TestFailed:
		return diag.ByUnknown, c.Unattributed
	case status == verifier.TestFailed:
		return diag.ByChange, "it fails on the base too, but not in this way"
	}
	return diag.ByChange, "a fresh run of the base does not have it"
}

// origin gives an owner in the report's older terms, in which "pre-existing"
// also promises that the finding hides nothing.
func (c *comparison) origin(d *diag.Diagnostic) diag.Origin {
	switch {
	case d.Owner == diag.ByChange && !c.Inherent:
		return diag.New
	case d.Owner == diag.ByBase && c.Unattributed == "" && !c.failedAtStart(d):
		return diag.Preexisting
	}
	return ""
}

// onlyTheListCanTell reports that no experiment speaks against a person's word
// that a test fails anyway.
func (c *comparison) onlyTheListCanTell(d *diag.Diagnostic) bool {
	untried := c.Base == nil || c.Mismatch != "" || c.unsteady[d.Test]
	return untried && !c.Run.Incomplete && !c.PassedAtStart && !c.PassedHere[d.Test]
}

// FailsDifferently reports whether some test fails on both sides, but not
// alike. Only a second run on the base can tell that from a random message.
func FailsDifferently(run, base verifier.Result) bool {
	before := messages(base)
	for test, now := range messages(run) {
		if was, failed := before[test]; failed && !slices.Equal(was, now) {
			return true
		}
	}
	return false
}

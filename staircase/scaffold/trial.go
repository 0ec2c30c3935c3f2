package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/workspace"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// maxKnownFailures keeps the list one that a person can read, and the file one that loads.
const maxKnownFailures = 500

// A trial runs a draft's checks in a second checkout, since a project's scripts
// and tests may write anything, and amends the draft by what it sees.
type trial struct {
	*Draft
	options    Options
	stairs     *staircase.Staircase // with the withheld checks too
	ws         staircase.Workspace  // the second checkout
	start      staircase.Snapshot
	restorable []string // the files that git can bring back, sorted
	mismatch   string   // how the checkout differs from the user's tree
}

func (d *Draft) try(ctx context.Context, ws staircase.Workspace, o Options) error {
	all := *d
	all.checks = slices.Clone(d.checks)
	for i := range all.checks {
		all.checks[i].withheld = ""
	}
	c, err := config.Parse(all.YAML(), o.Config)
	if err != nil {
		return fmt.Errorf("the draft does not load: %w", err)
	}
	if o.Trial < 0 {
		return nil
	}
	t := &trial{Draft: d, options: o, stairs: c.Staircase}
	t.stairs.Setup, t.stairs.Triggers = nil, nil // the tools are tried as they are installed
	now, err := ws.Snapshot(ctx)
	if err != nil {
		return err
	}
	checkout, err := t.stairs.PrepareBase(ctx, ws, now, diff.Change{}, time.Time{})
	if err != nil {
		return fmt.Errorf("%w; --no-trial needs no second checkout", err)
	}
	defer checkout.Release()
	cut, err := t.caches.cutLinks(checkout.Dir, ws.Dir())
	if err != nil {
		return err
	}
	if t.mismatch = checkout.Mismatch; cut != "" {
		t.mismatch = cut + " links to a directory outside it"
	}
	second, err := workspace.Open(ctx, checkout.Dir)
	if err != nil {
		return err
	}
	t.ws = second
	return errors.Join(t.run(ctx), second.Close())
}

func (t *trial) run(ctx context.Context) (err error) {
	if t.start, err = t.ws.Snapshot(ctx); err != nil {
		return err
	}
	if t.restorable, err = t.ws.Tree(t.start).Paths(); err != nil {
		return err
	}
	for _, step := range t.groups() {
		if step[0].job == jobGenerate {
			if err := t.caches.age(t.ws.Dir(), t.restorable); err != nil {
				return err
			}
		}
		before, err := t.caches.inventory(t.ws.Dir())
		if err != nil {
			return err
		}
		report, err := t.climb(ctx, step)
		if err != nil {
			return err
		}
		after, err := t.caches.inventory(t.ws.Dir())
		if err != nil {
			return err
		}
		t.learn(step, report, before.overwritten(after, t.restorable), before.added(after))
	}
	return t.noteLeftovers(ctx)
}

// groups divides the checks to try into steps. A script runs alone, so that what it writes
// is known to be its own.
func (t *trial) groups() [][]*check {
	var tools [lastRung + 1][]*check
	var scripts [][]*check
	for i := range t.checks {
		switch c := &t.checks[i]; {
		case c.job == jobCI && c.withheld != "": // nothing is known of it, so it is not run
		case c.job != jobGenerate && c.job != jobCI && !c.findsMore():
		case c.Parser == "exit-status":
			scripts = append(scripts, []*check{c})
		default:
			tools[c.Rung] = append(tools[c.Rung], c)
		}
	}
	// A script may build what the tools of later rungs need.
	steps := slices.DeleteFunc(append(scripts, tools[:]...), func(step []*check) bool { return step == nil })
	slices.SortStableFunc(steps, func(a, b []*check) int { return cmp.Compare(a[0].Rung, b[0].Rung) })
	return steps
}

// findsMore reports whether c, run on everything, covers what no check of a lower rung does.
func (c *check) findsMore() bool {
	return !c.repeats && (c.Rung <= 2 || c.Rung == 3 && c.job == jobTest)
}

func (t *trial) climb(ctx context.Context, step []*check) (staircase.Report, error) {
	limit := cmp.Or(t.options.Trial, defaultTrial)
	rung := staircase.FixedRung{Number: step[0].Rung, Scoped: limit, All: limit}
	for _, r := range t.stairs.Rungs {
		for _, loaded := range r.Checks() {
			if slices.ContainsFunc(step, func(c *check) bool { return c.ID == loaded.ID }) {
				rung.List = append(rung.List, loaded)
			}
		}
	}
	s := *t.stairs
	s.Rungs = []staircase.Rung{rung}
	report, err := s.Climb(ctx, t.ws, staircase.Options{
		Rungs: []int{rung.Number}, All: true, Since: t.start, Progress: t.options.Progress,
	})
	return report, cmp.Or(err, context.Cause(ctx))
}

// learn amends the draft after a step, which overwrote some files that git
// cannot bring back and added others.
func (t *trial) learn(step []*check, report staircase.Report, overwritten, added []string) {
	first := step[0]
	switch {
	case first.job == jobGenerate:
		t.judgeGenerator(first, report, slices.Concat(overwritten, added))
		return
	case first.job == jobCI:
		t.judgeAdopted(first, report, overwritten)
		return
	case first.Parser == "exit-status" && slices.ContainsFunc(overwritten, t.isPersonal):
		for _, c := range t.sameJob(first) {
			c.withheld = "it overwrites " + text.List(overwritten, 3) + ", which git cannot bring back"
		}
		return
	case len(overwritten) > 0:
		t.note("rung %d overwrites %s, which git cannot bring back", first.Rung, text.List(overwritten, 3))
	}
	for _, finding := range report.Diagnostics {
		if finding.Rule == staircase.RuleModified {
			t.note("rung %d rewrites %s, and so fails every run", first.Rung, finding.File)
		}
	}
	for _, c := range step {
		switch result := report.Check(c.ID); {
		case result == nil:
		case result.Status == staircase.StatusFailed:
			t.acceptFailure(c, report)
		case strings.Contains(result.Error, "timed out"):
			t.note(`there was no time to finish %s; "checks run --scope all" shows whether it already fails`, c.ID)
		case result.Status == staircase.StatusUnverified:
			t.note("%s could not run: %s", c.ID, brief(result.Error))
		}
	}
}

func (t *trial) isPersonal(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, ".env") || slices.Contains(t.personal, name)
}

// rewrites reports whether the checks changed a file that git holds.
func rewrites(report staircase.Report) bool {
	isRewrite := func(d diag.Diagnostic) bool { return d.Rule == staircase.RuleModified }
	return slices.ContainsFunc(report.Diagnostics, isRewrite)
}

// judgeGenerator adopts a generator that was seen to write only what git holds.
func (t *trial) judgeGenerator(c *check, report staircase.Report, unknown []string) {
	switch result := report.Check(c.ID); {
	case len(unknown) > 0:
		c.withheld = "it writes " + text.List(unknown, 3) + ", which git does not hold"
	case t.mismatch != "":
		c.withheld = "it could not be tried in a faithful copy: " + t.mismatch
	case rewrites(report):
		c.withheld = "its output is not up to date; run it, commit that, and turn the check on"
	case result == nil || result.Status != staircase.StatusPassed:
		c.withheld = "it did not pass its trial, so what it writes is not known"
	default:
		c.withheld = ""
	}
}

// acceptFailure excuses what a check already finds, as narrowly as its kind allows.
func (t *trial) acceptFailure(c *check, report staircase.Report) {
	stuck := c.Parser == "exit-status" || report.Check(c.ID).Incomplete
	switch {
	case c.Parser == "exit-status":
	case c.job != jobTest:
		for _, other := range t.sameJob(c) {
			other.tolerate = true
		}
		if !stuck {
			t.note("there were already findings from %s, so only its new ones block", c.ID)
		}
	case t.mismatch != "":
		t.note(`%s fails in a copy of the repository, but %s; "checks run --scope all" shows whether it fails here`,
			c.ID, t.mismatch)
		return
	default:
		stuck = !t.listFailures(c, report) || stuck
	}
	if stuck {
		t.note(`%s already fails%s, in a way that could hide new findings, so it blocks until it is mended; `+
			`"checks run --scope all" shows it`, c.ID, firstFinding(report, c.ID))
	}
}

// listFailures names c's failing tests on each check that runs them, and
// reports whether they are all that it fails for.
func (t *trial) listFailures(c *check, report staircase.Report) bool {
	var names []string
	complete := true
	for _, d := range report.Diagnostics {
		switch {
		case d.Check != c.ID || !d.Blocking:
		case strings.TrimSpace(d.Test) == "":
			complete = false
		default:
			names = append(names, d.Test)
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) == 0 || len(names) > maxKnownFailures {
		return false
	}
	for _, other := range t.sameJob(c) {
		other.knownFailures = slices.Compact(slices.Sorted(slices.Values(slices.Concat(other.knownFailures, names))))
	}
	t.note("%s already fails %s, listed under known_failures: %s",
		c.ID, text.Count(len(names), "test"), text.List(names, 3))
	return complete
}

// sameJob returns c and the checks that run its tool on other parts of its site.
func (t *trial) sameJob(c *check) (checks []*check) {
	for i := range t.checks {
		if other := &t.checks[i]; other.site == c.site && other.job == c.job {
			checks = append(checks, other)
		}
	}
	return checks
}

func (t *trial) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// brief shortens an error that ends in a tool's output.
func brief(message string) string {
	reason, tail, _ := strings.Cut(message, "\n")
	return strings.TrimSpace(reason + " " + text.Head(text.Line(tail), 200))
}

// firstFinding returns one line that says where to start on a failed check.
func firstFinding(report staircase.Report, id string) string {
	for _, d := range report.Diagnostics {
		if d.Check == id && d.Severity == diag.Error && d.File != "" {
			return " (" + text.Head(text.Line(d.Position()+": "+d.Message), 200) + ")"
		}
	}
	return ""
}

// noteLeftovers names what the trial's tools wrote and git does not ignore.
func (t *trial) noteLeftovers(ctx context.Context) error {
	after, err := t.ws.Snapshot(ctx)
	if err != nil {
		return err
	}
	change, err := t.ws.Change(ctx, t.start, after)
	if err != nil {
		return err
	}
	var left []string
	for _, f := range change.Files {
		name := f.Path
		for dir := path.Dir(name); dir != "." && len(paths.Under(dir, t.restorable)) == 0; dir = path.Dir(dir) {
			name = dir + "/"
		}
		if f.Status == diff.Added && !slices.Contains(left, name) {
			left = append(left, name)
		}
	}
	if len(left) > 0 {
		t.note("the tools write %s, which will count as part of every change until committed or added to .gitignore",
			text.List(left, 5))
	}
	return nil
}

package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/config"
)

// try runs the lower rungs on everything, until it knows whether to tolerate.
// The higher ones are left alone, since generators write to the user's files.
func (d *Draft) try(ctx context.Context, ws staircase.Workspace, o Options) error {
	c, err := config.Parse(d.YAML(), o.Config)
	if err != nil {
		return fmt.Errorf("the draft does not load: %w", err)
	}
	if o.Trial < 0 {
		return nil
	}
	if d.generates() {
		d.Notes = append(d.Notes, `the generator was not tried, since it writes files; "checks run --rungs 3" runs it`)
	}
	before, err := ws.Snapshot(ctx)
	if err != nil {
		return err
	}
	s := *c.Staircase
	s.Triggers = nil
	for _, rung := range c.Staircase.Rungs {
		if rung.ID() > 2 || d.Tolerate != "" || len(rung.Checks()) == 0 {
			continue
		}
		limit := cmp.Or(o.Trial, DefaultTrial)
		s.Rungs = []staircase.Rung{staircase.FixedRung{Number: rung.ID(), Scoped: limit, All: limit, List: rung.Checks()}}
		report, err := s.Climb(ctx, ws, staircase.Options{All: true, NoCache: true, Progress: o.Progress})
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		d.learn(report)
	}
	return d.noteLeftovers(ctx, ws, before)
}

func (d *Draft) learn(report staircase.Report) {
	var failed, slow []string
	stuck := 0
	for _, result := range report.Rungs[0].Checks {
		reason, tail, _ := strings.Cut(result.Error, "\n")
		switch {
		case result.Status == staircase.StatusFailed:
			failed = append(failed, result.ID)
			if slices.ContainsFunc(d.checks, func(c check) bool { return c.id == result.ID && c.parser == "exit-status" }) || result.Incomplete {
				stuck++
				d.Notes = append(d.Notes, result.ID+" already fails"+firstFinding(report, result.ID)+
					`, in a way that could hide new findings, so it blocks until it is mended; "checks run --scope all" shows it`)
			}
		case strings.Contains(reason, "timed out"):
			slow = append(slow, result.ID)
		case result.Status == staircase.StatusUnverified:
			d.Notes = append(d.Notes, result.ID+" could not run: "+strings.TrimSpace(reason+" "+text.Head(text.Line(tail), 200)))
		}
	}
	for _, finding := range report.Diagnostics {
		if finding.Rule == staircase.RuleModified {
			d.Notes = append(d.Notes, "the trial rewrote "+finding.File+": "+finding.Message)
		}
	}
	switch {
	case len(failed) > 0:
		d.Tolerate = "There were already findings from " + text.List(failed, 3) + ", so only new ones block."
	case len(slow) > 0:
		// If there are none after all, this costs nothing until a check fails.
		d.Tolerate = "There was no time to finish " + text.List(slow, 3) + ", so only new findings block."
	default:
		return
	}
	if stuck == 0 || stuck < len(failed) {
		d.Notes = append(d.Notes, d.Tolerate)
	}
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
func (d *Draft) noteLeftovers(ctx context.Context, ws staircase.Workspace, before staircase.Snapshot) error {
	after, err := ws.Snapshot(ctx)
	if err != nil {
		return err
	}
	change, err := ws.Change(ctx, before, after)
	if err != nil {
		return err
	}
	paths, err := change.Before.Paths()
	if err != nil {
		return err
	}
	old := &repo{paths: paths}
	var left []string
	for _, f := range change.Files {
		name := f.Path
		for dir := path.Dir(name); dir != "." && len(old.under(dir)) == 0; dir = path.Dir(dir) {
			name = dir + "/"
		}
		if f.Status == diff.Added && !slices.Contains(left, name) {
			left = append(left, name)
		}
	}
	if len(left) > 0 {
		d.Notes = append(d.Notes, "the tools wrote "+text.List(left, 5)+", which will count as part of every change until committed or added to .gitignore")
	}
	return nil
}

package staircase

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/staircase/internal/vcs"
	"github.com/stairwell/stairwell/verifier"
)

// fileClockTick is the most by which a new file's time lags the real one.
const fileClockTick = 10 * time.Millisecond

// hiddenSource lists the source that git ignores and that was written in a period, but for the
// files that the staircase declares to be copied or generated. From may be zero, as in [vcs.Period].
func (c *climb) hiddenSource(ctx context.Context, change diff.Change, from, until time.Time) ([]string, error) {
	s, repo := c.stairs, vcs.Of(c.ws)
	if repo == nil || len(change.Files) == 0 {
		return nil, nil
	}
	period := vcs.Period{From: from, Until: until, Base: string(c.base)}
	files, err := repo.HiddenSource(ctx, change.After, period, s.languages())
	return slices.DeleteFunc(files, func(file string) bool {
		return glob.MatchWithin(s.Copy, file) || s.GeneratedBy(file) != nil
	}), err
}

// lookForHiddenSource searches while the checks run. The function waits, and says
// whether there may be any: what the checks then build may yet explain it.
func (c *climb) lookForHiddenSource(ctx context.Context, started time.Time) func() bool {
	found := make(chan bool, 1)
	go func() {
		files, err := c.hiddenSource(ctx, c.change, time.Time{}, started)
		found <- err != nil || len(files) > 0
	}()
	return sync.OnceValue(func() bool { return <-found })
}

// noteHiddenSource adds a note, not a finding: outside a task, nothing shows
// whether a person wrote the file, or a step that prepares every clone.
func (c *climb) noteHiddenSource(ctx context.Context, started time.Time) {
	if files, err := c.hiddenSource(ctx, c.change, time.Time{}, started); err != nil {
		c.note("cannot look for source that git ignores: " + err.Error())
	} else if len(files) > 0 {
		c.note("git ignores " + text.List(files, 5) + ", so a fresh clone lacks source that these checks could read; " +
			"mend .gitignore, or list it under copy or generated")
	}
}

// hiddenSourceGuard is a task's guard against new source that git ignores. It
// needs the working tree and the task's start, which no change shows.
type hiddenSourceGuard struct{ climb *climb }

// Inspect implements [verifier.Guard]. It waits until the checks have passed,
// and so have written whatever they build.
func (h hiddenSourceGuard) Inspect(ctx context.Context, e verifier.Evidence) ([]diag.Diagnostic, error) {
	if e.Checks == nil {
		return nil, nil
	}
	c := h.climb
	files, err := c.hiddenSource(ctx, e.Change, c.options.task.Began, c.options.task.TurnEnded)
	var findings []diag.Diagnostic
	for _, file := range files {
		findings = append(findings, diag.Diagnostic{
			File: file, Rule: "source-hidden", Severity: diag.Warning,
			Message: "git ignores this new source file, so a fresh clone lacks it; " +
				"mend .gitignore, or list it under generated",
		})
	}
	return findings, err
}

package lane

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/event"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/report"
	"github.com/stairwell/stairwell/verifier"
)

// A reporter tells of one step: its progress while it runs, and then its result.
// Both leave the process, so it masks them.
type reporter struct {
	req      Request
	repo     *Repo
	secrets  *secret.Masker
	activity func(lane, line string)
}

func (s *Steps) reporter(r Request) reporter {
	return reporter{r, s.Repo, s.Repo.secrets(), s.Activity}
}

// run does a step, and makes its event ready to record.
func (s step) run(ctx context.Context, do func(context.Context) (ladder.Event, error)) (ladder.Event, error) {
	out, b := s.out, s.branch
	if err := CheckName(out.req.Lane); err != nil {
		return ladder.Event{}, err
	}
	e, err := do(event.Within(ctx, event.Event{Lane: out.req.Lane}))
	if halted, ok := asHalt(err); ok {
		halted.Commit, halted.Base = e.Commit, e.Base
		e, err = halted, nil
	}
	if err != nil || e.Kind == "" {
		return ladder.Event{}, out.secrets.Error(err)
	}
	e.Kept, e.Notes = b.kept, append(e.Notes, b.notes...)
	if e.Commit != "" && e.Base != "" && e.Changed == nil {
		ctx, cancel := finishing(ctx)
		defer cancel()
		// The list only serves the card.
		e.Changed, _ = out.repo.git.Fields(ctx, "diff-tree", "-r", "-z", "--name-only", "--merge-base", e.Base, e.Commit)
	}
	return out.req.finish(e, out.secrets), nil
}

func (out reporter) say(format string, args ...any) {
	if out.activity != nil {
		out.activity(out.req.Lane, out.secrets.Mask(fmt.Sprintf(format, args...)))
	}
}

func (out reporter) climbProgress(e staircase.Event) {
	if e.Kind == staircase.CheckStarted {
		out.say("checking %s", e.Check)
	}
}

func (out reporter) loopProgress(e loop.Event) {
	switch {
	case e.Kind == loop.AttemptEnded:
		out.say("attempt %d: %s", e.Attempt, e.Detail)
	case e.Detail != "":
		out.say("%s", e.Detail)
	}
}

// attach adds a report's evidence to an event.
func (out reporter) attach(e *ladder.Event, r *staircase.Report) {
	switch r.Verdict {
	case staircase.Passed:
		return
	case staircase.Review:
		e.Findings = slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d diag.Diagnostic) bool { return !staircase.AsksForReview(&d) })
		return
	}
	// The staircase prunes its logs, and a card may be read weeks later.
	own := *r
	if output, err := os.ReadFile(r.Log); err == nil {
		if path := out.repo.path("logs", out.req.Lane, fmt.Sprintf("%d.log", out.req.Seq)); state.WriteFile(path, output) == nil {
			own.Log = path
		}
	}
	var payload strings.Builder
	_ = report.Agent(&payload, &own) // a Builder does not fail
	e.Findings, e.Payload, e.Log = diag.Blocking(r.Diagnostics), payload.String(), own.Log
	switch {
	case e.Trouble != "" || !e.Cause.Recoverable() || len(e.Findings) == 0:
	case slices.ContainsFunc(e.Findings, func(d diag.Diagnostic) bool { return d.Check == verifier.GuardCheck }):
		e.Trouble = ladder.TroubleCheat
	default:
		e.Trouble = ladder.TroubleCheck
	}
}

package lane

import (
	"context"
	"errors"
	"fmt"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/internal/commits"
)

// A verifyStep rebases a lane on the target, and checks the result.
type verifyStep step

func (s verifyStep) verify(ctx context.Context) (ladder.Event, error) {
	head, target, e, err := s.begin(ctx)
	if err != nil || e.Kind != "" {
		return e, err
	}
	e, err = s.verifyOn(ctx, target, head)
	e.Commit, e.Base = head, target
	return e, err
}

// begin returns the lane's commit and the target's, or else the event that says
// why there is nothing to verify.
func (s verifyStep) begin(ctx context.Context) (head, target string, e ladder.Event, err error) {
	if e, err = s.branch.dirty(ctx); err != nil || e.Kind != "" {
		e, err = s.branch.unlessLanded(ctx, e, err)
		return "", "", e, err
	}
	if head, err = s.branch.head(ctx); err != nil {
		return "", "", e, err
	}
	if head == "" {
		return "", "", e, fmt.Errorf("the branch %s is missing", branchOf(s.req.Lane))
	}
	if target, err = s.branch.targetTip(ctx); err != nil {
		return "", "", e, err
	}
	landed, err := s.branch.alreadyLanded(ctx, head, target)
	if landed {
		e = s.req.landed()
	}
	return head, target, e, err
}

func (s verifyStep) verifyOn(ctx context.Context, target, head string) (ladder.Event, error) {
	candidate, e, err := s.candidate(ctx, target, head)
	if err != nil || e.Kind != "" {
		return e, err
	}
	if err := s.branch.set(ctx, candidateRef(s.req.Lane), candidate); err != nil {
		return ladder.Event{}, err
	}
	if offer := s.steps.own.offer; offer != nil {
		offer(candidate)
	}
	return s.steps.gate(ctx, gateRun{req: s.req, base: target, candidate: candidate, known: s.steps.own.Known})
}

// candidate returns head's work on top of target, or else the event that says
// why there is none to check.
func (s verifyStep) candidate(ctx context.Context, target, head string) (string, ladder.Event, error) {
	if s.req.Unfinished {
		return "", failure(ladder.CauseStopped, "the last turn was cut short, and none has completed its work"), nil
	}
	candidate, err := s.steps.Repo.commits.Rebase(ctx, target, head, s.req.Squash)
	var conflicts []string
	if conflict, ok := errors.AsType[*commits.ConflictError](err); ok {
		conflicts, err = conflict.Files, nil
	} else if err == nil && s.req.Squash {
		conflicts, err = s.steps.Repo.commits.LeftMarkers(ctx, target, candidate)
	}
	switch {
	case err != nil:
		return "", ladder.Event{}, err
	case candidate == "" || len(conflicts) > 0:
		e := failure(ladder.CauseConflict, "with "+s.req.Target+" in "+text.List(conflicts, 5))
		e.Files = conflicts
		return "", e, nil
	case candidate == target && head == s.req.Verdict.Commit:
		return "", s.req.landed(), nil // verified before, and since merged by someone else
	case candidate == target:
		return "", failure(ladder.CauseEmpty, "the lane changes nothing on "+s.req.Target), nil
	}
	if err := s.steps.refuseSecrets(ctx, s.req, target, candidate); err != nil {
		if e, ok := asHalt(err); ok {
			return "", e, nil
		}
		return "", ladder.Event{}, err
	}
	e, err := s.strayLinks(ctx, target, candidate)
	return candidate, e, err
}

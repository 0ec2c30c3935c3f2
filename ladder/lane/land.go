package lane

import (
	"context"
	"errors"
	"fmt"

	"github.com/stairwell/stairwell/ladder"
)

func (s *step) landed() ladder.Event {
	return ladder.Event{Kind: ladder.EventLanded, Commit: s.Verdict.Commit, Candidate: s.Verdict.Candidate}
}

// alreadyLanded reports whether the target has the candidate that was verified
// for head, as it does after a crash between landing and recording.
func (s *step) alreadyLanded(ctx context.Context, head, target string) (bool, error) {
	if head != s.Verdict.Commit || target == s.Verdict.Base {
		return false, nil
	}
	if err := s.fetchCandidate(ctx); err != nil {
		return false, err
	}
	if have, err := s.Repo.resolve(ctx, s.Verdict.Candidate); err != nil || have == "" {
		return false, err
	}
	return s.Repo.contains(ctx, target, s.Verdict.Candidate)
}

func (s *step) fetchCandidate(ctx context.Context) (err error) {
	if s.Remote != "" {
		_, err = s.lookup(ctx, candidateRef(s.Lane))
	}
	return err
}

// voided returns an event if the lane is no longer what was verified.
func (s *step) voided(ctx context.Context) (ladder.Event, error) {
	if e, err := s.dirty(ctx); err != nil || e.Kind != "" {
		return e, err
	}
	head, err := s.head(ctx)
	if err != nil || head == s.Verdict.Commit {
		return ladder.Event{}, err
	}
	return ladder.Event{Kind: ladder.EventChanged, Commit: head, Text: "the lane has a new commit"}, nil
}

func (s *step) land(ctx context.Context) (ladder.Event, error) {
	if s.Verdict.Candidate == "" {
		return ladder.Event{}, errors.New("the lane has no verified commit to land")
	}
	if e, err := s.voided(ctx); err != nil || e.Kind != "" {
		return e, err
	}
	target, err := s.tip(ctx)
	if err != nil {
		return ladder.Event{}, err
	}
	if landed, err := s.alreadyLanded(ctx, s.Verdict.Commit, target); err != nil || landed {
		return s.landed(), err
	}
	// Once a lander has the commit, only it knows whether a moved target matters.
	if target != s.Verdict.Base && s.Action != ladder.Poll {
		return s.answer(Receipt{Result: Moved})
	}
	if err := s.fetchCandidate(ctx); err != nil {
		return ladder.Event{}, err
	}
	receipt, failed := s.lander().Land(ctx, s.Repo, Landing{
		Lane: s.Lane, Task: s.Task, Branch: branchOf(s.Lane), Target: s.Target, Base: s.Verdict.Base, Candidate: s.Verdict.Candidate,
	})
	// Git has the last word: a lander that failed or was cancelled may have landed it.
	ctx, cancel := finishing(ctx)
	defer cancel()
	switch seen, err := s.seen(ctx, receipt); {
	case seen:
		return s.landed(), nil
	case failed != nil:
		return ladder.Event{}, fmt.Errorf("the lander failed: %w", failed)
	case err != nil:
		return ladder.Event{}, err
	}
	return s.answer(receipt)
}

// seen reports whether the candidate, or what a forge made of it, is on the target.
func (s *step) seen(ctx context.Context, receipt Receipt) (bool, error) {
	target, err := s.tip(ctx)
	if err != nil || target == s.Verdict.Base {
		return false, err
	}
	if has, err := s.Repo.contains(ctx, target, s.Verdict.Candidate); err != nil || has || receipt.Result != Landed {
		return has, err
	}
	if receipt.Commit != "" {
		merged, err := s.Repo.resolve(ctx, receipt.Commit)
		if err != nil || merged == "" {
			return false, err
		}
		if has, err := s.Repo.contains(ctx, target, merged); err != nil || !has {
			return false, err
		}
		return s.hasChange(ctx, merged)
	}
	// The same lines may have been edited again since the merge.
	recent, err := s.Repo.log(ctx, "--first-parent", "--max-count=200", s.Verdict.Base+".."+target)
	for _, c := range recent {
		if has, err := s.hasChange(ctx, c.id); err != nil || has {
			return has, err
		}
	}
	return false, err
}

// hasChange reports whether merging the candidate into a commit adds nothing.
func (s *step) hasChange(ctx context.Context, merged string) (bool, error) {
	tree, err := s.Repo.mergeTree(ctx, merged, s.Verdict.Candidate)
	if _, conflict := errors.AsType[*conflictError](err); conflict {
		return false, nil
	} else if err != nil {
		return false, err
	}
	has, err := s.Repo.treeOf(ctx, merged)
	return has == tree, err
}

// answer returns the event for a landing that is not on the target.
func (s *step) answer(r Receipt) (ladder.Event, error) {
	held := s.Reason.Cause == ladder.CauseHeld
	if s.Action == ladder.Poll && (r.Result == Pending && !held || r.Result == Held && held) {
		return ladder.Event{}, nil
	}
	switch r.Result {
	case Pending:
		return ladder.Event{Kind: ladder.EventPending, Candidate: s.Verdict.Candidate, Text: r.Message}, nil
	case Moved:
		return failure(ladder.CauseBaseMoved, s.Target+" moved after the lane was verified"), nil
	case Held:
		return failure(ladder.CauseHeld, r.Message), nil
	case Rejected:
		return failure(ladder.CauseRejected, r.Message), nil
	case Landed:
		return failure(ladder.CauseRejected, fmt.Sprintf("the lander said landed, but %s is not on %s", short(s.Verdict.Candidate), s.Target)), nil
	}
	return ladder.Event{}, fmt.Errorf("the lander answered %q, not landed, pending, moved, held or rejected", r.Result)
}

// watch sees whether what a lane waits for has changed.
func (s *step) watch(ctx context.Context) (ladder.Event, error) {
	var cleared bool
	var err error
	switch s.Reason.Cause {
	case ladder.CauseNoWorker:
		cleared = s.worker(s.Reason.Action) != nil
	case ladder.CauseRedTarget:
		var target string
		target, err = s.tip(ctx)
		cleared = target != s.FailedOn
	case ladder.CauseDirty:
		var dirty ladder.Event
		dirty, err = s.dirty(ctx)
		cleared = dirty.Kind == ""
	default:
		return s.watchVerdict(ctx)
	}
	if err != nil || !cleared {
		return ladder.Event{}, err
	}
	return ladder.Event{Kind: ladder.EventCleared}, nil
}

// watchVerdict keeps a person from being asked to approve a commit that is no
// longer the lane's. Uncommitted work may be theirs, and is refused at landing.
func (s *step) watchVerdict(ctx context.Context) (ladder.Event, error) {
	e, err := s.voided(ctx)
	if err != nil || e.Kind != ladder.EventChanged {
		return ladder.Event{}, err
	}
	return e, nil
}

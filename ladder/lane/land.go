package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
)

// A landStep puts a verified candidate on the target, or watches a lane that waits.
type landStep step

func (r Request) landed() ladder.Event {
	return ladder.Event{Kind: ladder.EventLanded, Commit: r.Verdict.Commit, Candidate: r.Verdict.Candidate}
}

// alreadyLanded reports whether the target has the candidate that was verified
// for head, as it does after a crash between landing and recording.
func (b *branch) alreadyLanded(ctx context.Context, head, target string) (bool, error) {
	if head != b.req.Verdict.Commit || target == b.req.Verdict.Base {
		return false, nil
	}
	if err := b.fetchCandidate(ctx); err != nil {
		return false, err
	}
	if have, err := b.repo.commits.Resolve(ctx, b.req.Verdict.Candidate); err != nil || have == "" {
		return false, err
	}
	return b.repo.commits.Contains(ctx, target, b.req.Verdict.Candidate)
}

// unlessLanded returns a failure, unless git shows that the lane has landed:
// uncommitted work cannot hold back what is on the target already.
func (b *branch) unlessLanded(ctx context.Context, e ladder.Event, err error) (ladder.Event, error) {
	if err != nil || e.Cause != ladder.CauseDirty || b.req.Verdict.Candidate == "" {
		return e, err
	}
	head, err := b.lookup(ctx, laneRef(b.req.Lane))
	if err != nil {
		return e, err
	}
	target, err := b.targetTip(ctx)
	if err != nil {
		return e, err
	}
	if landed, err := b.alreadyLanded(ctx, head, target); err != nil || landed {
		return b.req.landed(), err
	}
	return e, nil
}

func (b *branch) fetchCandidate(ctx context.Context) (err error) {
	if b.remote != "" {
		_, err = b.lookup(ctx, candidateRef(b.req.Lane))
	}
	return err
}

// changedSinceVerdict returns an event if the lane is no longer what was verified.
func (s landStep) changedSinceVerdict(ctx context.Context) (ladder.Event, error) {
	if e, err := s.branch.dirty(ctx); err != nil || e.Kind != "" {
		return e, err
	}
	head, err := s.branch.head(ctx)
	if err != nil || head == s.req.Verdict.Commit {
		return ladder.Event{}, err
	}
	return ladder.Event{Kind: ladder.EventChanged, Commit: head, Text: "the lane has a new commit"}, nil
}

func (s landStep) land(ctx context.Context) (ladder.Event, error) {
	if s.req.Verdict.Candidate == "" {
		return ladder.Event{}, errors.New("the lane has no verified commit to land")
	}
	if e, err := s.changedSinceVerdict(ctx); err != nil || e.Kind != "" {
		return s.branch.unlessLanded(ctx, e, err)
	}
	target, err := s.branch.targetTip(ctx)
	if err != nil {
		return ladder.Event{}, err
	}
	if landed, err := s.branch.alreadyLanded(ctx, s.req.Verdict.Commit, target); err != nil || landed {
		return s.req.landed(), err
	}
	if s.req.Verdict.Tip != "" { // only the train may land a batch
		return requeued(s.req.Verdict), nil
	}
	// Once a lander has the commit, only it knows whether a moved target matters.
	if target != s.req.Verdict.Base && s.req.Action != ladder.Poll {
		return s.answer(ctx, Receipt{Result: Moved})
	}
	if err := s.branch.fetchCandidate(ctx); err != nil {
		return ladder.Event{}, err
	}
	receipt, err := s.steps.deliver(ctx, s.req.landing())
	if err == nil && receipt.Result == Pending && receipt.Withdrawable {
		ctx, cancel := finishing(ctx) // a cancel may have come meanwhile
		defer cancel()
		err = s.branch.set(ctx, pendingRef(s.req.Lane), s.req.Verdict.Candidate)
	}
	switch {
	case err != nil:
		return ladder.Event{}, err
	case receipt.Result == Landed:
		return s.req.landed(), nil
	}
	return s.answer(ctx, receipt)
}

func (r Request) landing() Landing {
	return Landing{
		Lane: r.Lane, Task: r.Task, Branch: branchOf(r.Lane), Target: r.Target,
		Base: r.Verdict.Base, Candidate: r.Verdict.Candidate,
	}
}

// deliver gives a verified candidate to the lander. The result is [Landed] if,
// and only if, git shows it on the target.
func (s *Steps) deliver(ctx context.Context, l Landing) (receipt Receipt, err error) {
	err = s.retry(ctx, ladder.CauseLanderDown, func() (err error) {
		receipt, err = s.deliverOnce(ctx, l)
		return err
	})
	if receipt.Result == Landed {
		s.Repo.incident(ladder.CauseBusyTarget).end()
	}
	return receipt, err
}

func (s *Steps) deliverOnce(ctx context.Context, l Landing) (Receipt, error) {
	unlock, err := state.Lock(ctx, s.Repo.path("locks", "landing")) // two at once would collide in the target's checkout
	if err != nil {
		return Receipt{}, err
	}
	receipt, failed := s.lander().Land(ctx, s.Repo, l)
	unlock()
	// Ask git, whatever the receipt says: a lander that failed or was cancelled may have landed it.
	seen, err := s.onTarget(ctx, l, receipt)
	if !seen && ctx.Err() != nil {
		ctx, cancel := finishing(ctx)
		defer cancel()
		seen, err = s.withoutRetries().onTarget(ctx, l, receipt)
	}
	switch {
	case seen:
		return Receipt{Result: Landed}, nil
	case err != nil:
		return Receipt{}, err
	case failed != nil:
		return Receipt{}, fmt.Errorf("the lander failed: %w", failed)
	case receipt.Result == Landed:
		why := fmt.Sprintf("the lander said landed, but %s is not on %s", short(l.Candidate), l.Target)
		return Receipt{Result: Rejected, Message: why}, nil
	}
	return receipt, nil
}

// onTarget reports whether the candidate, or what a forge made of it, is on the target.
func (s *Steps) onTarget(ctx context.Context, l Landing, receipt Receipt) (bool, error) {
	target, err := s.tip(ctx, l.Target)
	if err != nil || target == l.Base {
		return false, err
	}
	has, err := s.Repo.commits.Contains(ctx, target, l.Candidate)
	if err != nil || has || receipt.Result != Landed {
		return has, err
	}
	if receipt.Commit != "" {
		merged, err := s.Repo.commits.Resolve(ctx, receipt.Commit)
		if err != nil || merged == "" {
			return false, err
		}
		if has, err := s.Repo.commits.Contains(ctx, target, merged); err != nil || !has {
			return false, err
		}
		return s.Repo.commits.HasChange(ctx, merged, l.Candidate)
	}
	// The same lines may have been edited again since the merge.
	recent, err := s.Repo.commits.Log(ctx, "--first-parent", "--max-count=200", l.Base+".."+target)
	for _, c := range recent {
		if has, err := s.Repo.commits.HasChange(ctx, c.ID, l.Candidate); err != nil || has {
			return has, err
		}
	}
	return false, err
}

// tip returns the target's commit.
func (s *Steps) tip(ctx context.Context, target string) (commit string, err error) {
	err = s.retry(ctx, ladder.CauseRemoteDown, func() (err error) {
		commit, err = s.lander().Tip(ctx, s.Repo, target)
		return err
	})
	return commit, err
}

// answer returns the event for a landing that is not on the target.
func (s landStep) answer(ctx context.Context, r Receipt) (ladder.Event, error) {
	held := s.req.Reason.Cause == ladder.CauseHeld
	sameAsBefore := r.Result == Pending && !held || r.Result == Held && held
	if s.req.Action == ladder.Poll && sameAsBefore {
		return ladder.Event{}, nil
	}
	if r.Result == Failed || r.Result == Rejected && len(r.Findings) > 0 {
		return s.failedElsewhere(r), nil
	}
	switch r.Result {
	case Pending:
		return ladder.Event{Kind: ladder.EventPending, Candidate: s.req.Verdict.Candidate, Text: r.Message}, nil
	case Moved:
		return s.steps.moved(ctx, s.req)
	case Held:
		return failure(ladder.CauseHeld, r.Message), nil
	case Rejected:
		return failure(ladder.CauseRejected, r.Message), nil
	}
	return ladder.Event{}, fmt.Errorf("the lander answered %q, not landed, pending, moved, failed, held or rejected", r.Result)
}

// freeRebases is how often a lane is verified again for nothing, beyond its rebases.
const freeRebases = 6

// moved returns the event for a lane whose target has moved since its verdict.
// That is nothing for a worker to mend, so it never reaches the orchestrator.
func (s *Steps) moved(ctx context.Context, r Request) (ladder.Event, error) {
	e := failure(ladder.CauseBaseMoved, r.Target+" moved after the lane was verified")
	b := s.breakers[ladder.CauseBusyTarget]
	switch {
	case r.MayRebase || b == nil:
		return e, nil
	case r.Moves >= freeRebases || b.patience < 0:
		e = failure(ladder.CauseBusyTarget, r.Target+" moves faster than the lane can be verified")
		b.fail(time.Now(), &loop.TemporaryError{RetryAfter: time.Duration(b.patience) + 1}) // which trips it
		return e, nil
	}
	e.Kind, e.Commit = ladder.EventChanged, r.Verdict.Commit
	return e, s.sleep(ctx, b.patience.pause(r.Moves))
}

// failedElsewhere makes the findings of the lander's own checks a failure like the gate's.
func (s landStep) failedElsewhere(r Receipt) ladder.Event {
	findings := slices.Clone(r.Findings)
	if len(findings) == 0 {
		findings = []diag.Diagnostic{{Message: cmp.Or(r.Message, "the lander's checks failed")}}
	}
	for i := range findings {
		d := &findings[i]
		d.Check, d.Blocking, d.Owner = cmp.Or(d.Check, "ci"), true, diag.ByUnknown
	}
	e := failure(ladder.CauseChecks, strings.TrimSuffix(summary(findings)+": "+r.Message, ": "))
	e.Commit, e.Base = s.req.Verdict.Commit, s.req.Verdict.Base
	s.out.attach(&e, &staircase.Report{Verdict: staircase.Failed, Diagnostics: findings})
	return e
}

// watch sees whether what a lane waits for has changed.
func (s landStep) watch(ctx context.Context) (ladder.Event, error) {
	var cleared bool
	var err error
	switch s.req.Reason.Cause {
	case ladder.CauseNoWorker:
		cleared = s.steps.worker(s.req.Reason.Action) != nil
	case ladder.CauseRedTarget:
		var target string
		target, err = s.branch.targetTip(ctx)
		cleared = target != s.req.FailedOn
	case ladder.CauseRemoteDown:
		_, down := s.branch.targetTip(ctx)
		_, behindErr := s.branch.behind(ctx)
		cleared = down == nil && behindErr == nil
	case ladder.CauseAgentDown, ladder.CauseLanderDown, ladder.CauseBusyTarget:
		cleared = !s.steps.breakers[s.req.Reason.Cause].isTripped() // only a try can tell
	case ladder.CauseFleetCap:
		cleared = s.steps.fleetAffords(ctx) == nil
	case ladder.CauseDirty:
		var dirty ladder.Event
		dirty, err = s.branch.dirty(ctx)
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
func (s landStep) watchVerdict(ctx context.Context) (ladder.Event, error) {
	e, err := s.changedSinceVerdict(ctx)
	if err != nil || e.Kind != ladder.EventChanged {
		return ladder.Event{}, err
	}
	return e, nil
}

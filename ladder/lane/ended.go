package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/ladder"
)

// recall squares a cancelled lane with its lander. If the candidate has reached
// the target after all, it returns the event to record. Otherwise a lander that
// offered to is told to withdraw it.
func (s *Steps) recall(ctx context.Context, r Request) (ladder.Event, error) {
	b := s.branch(r)
	pending, err := b.lookup(ctx, pendingRef(r.Lane))
	if err = cmp.Or(err, b.fetchCandidate(ctx)); err != nil {
		return ladder.Event{}, err
	}
	var receipt Receipt
	if pending != "" {
		landing := r.landing()
		landing.Withdraw = true
		if receipt, err = s.lander().Land(ctx, s.Repo, landing); err == nil {
			err = b.drop(ctx, []string{pendingRef(r.Lane)})
		}
		if err != nil {
			return ladder.Event{}, fmt.Errorf("it is cancelled, but the lander did not withdraw it: %w", err)
		}
	}
	landed, err := s.onTarget(ctx, r.landing(), receipt)
	if err == nil && !landed { // it may have been squashed
		var target string
		if target, err = s.tip(ctx, r.Target); err == nil && target != r.Verdict.Base {
			landed, err = s.Repo.commits.HasChange(ctx, target, r.Verdict.Candidate)
		}
	}
	if !landed {
		return ladder.Event{}, err
	}
	e := r.landed()
	e.At = time.Now().UTC()
	return e, nil
}

// Discard removes the worktree, the branch and the logs of a lane that has
// ended. Work that did not land is set aside first, and kept names it.
func (s *Steps) Discard(ctx context.Context, l Lane) (kept string, err error) {
	at := l.recorded()
	if !at.State.Ended() {
		return "", invalid("lane %s: it is %s; cancel it first", l.Name, at.State)
	}
	r := l.Request(at)
	st := s.step(r)
	b := st.branch
	if at.State == ladder.Cancelled {
		if err := b.refuseAwaited(ctx); err != nil {
			return "", err
		}
	}
	if err := b.tree.refuseElsewhere(ctx); err != nil {
		return "", err
	}
	if !b.tree.ready() && !b.tree.vacant() {
		return "", invalid("lane %s: git no longer knows %s, which may hold work; remove it", l.Name, b.tree.dir)
	}
	if err := workStep(st).salvage(ctx); err != nil {
		return "", err
	}
	head, err := s.Repo.commits.Resolve(ctx, laneRef(l.Name))
	if err != nil {
		return "", err
	}
	if base := l.change().Base; head != "" && base != "" && b.tree.ready() {
		if added, moved, err := s.Repo.commits.Links(ctx, base, head); err != nil {
			return "", err
		} else if len(added)+len(moved) > 0 {
			return "", invalid("lane %s: a submodule's commits may be only in %s; remove it", l.Name, b.tree.dir)
		}
	}
	b.remote = "" // what was not screened stays on this machine
	shared, err := s.branch(r).lookup(ctx, laneRef(l.Name))
	for _, commit := range []string{shared, head} {
		if landed := at.State == ladder.Landed && commit == at.Verdict.Commit; commit != "" && !landed && err == nil {
			err = b.keep(ctx, commit)
		}
	}
	if b.remote = s.Remote; err != nil {
		return "", err
	}
	return b.kept, b.remove(ctx, true)
}

// refuseAwaited refuses to forget a cancelled lane that its lander still has, or
// that another lane waits for, and would take for landed.
func (b *branch) refuseAwaited(ctx context.Context) (err error) {
	name := b.req.Lane
	if pending, err := b.lookup(ctx, pendingRef(name)); err != nil || pending != "" {
		return cmp.Or(err, invalid("lane %s: its lander still has it; a run will withdraw it", name))
	}
	var others []Lane
	if b.steps.Lanes != nil {
		others, err = b.steps.Lanes(ctx, time.Now())
	}
	for _, other := range others {
		if slices.Contains(other.After(), name) && !other.recorded().State.Ended() {
			return invalid("lane %s: the lane %s waits for it", name, other.Name)
		}
	}
	return err
}

// Prune forgets a lane that has ended, so that its name is free. Work that did
// not land is set aside, and kept names its commit. The store must be a [Pruner].
func (f *Fleet) Prune(ctx context.Context, name string) (kept string, err error) {
	store, ok := f.Store.(Pruner)
	if !ok {
		return "", invalid("store: it cannot prune")
	}
	if err := CheckName(name); err != nil {
		return "", err
	}
	unlock, err := f.tryLane(name)
	if err != nil {
		return "", err
	} else if unlock == nil {
		return "", invalid("lane %s: a step is still running", name)
	}
	defer unlock()
	l, err := f.Lane(ctx, name)
	if err != nil {
		return "", err
	}
	if kept, err = (&Steps{Repo: f.Repo, Lanes: f.since}).Discard(ctx, l); err != nil {
		return "", err
	}
	return kept, store.Prune(ctx, name, len(l.History))
}

// sweep finishes what a driver that died, or a cancel, has left undone.
func (d *driver) sweep(ctx context.Context) error {
	if disk.Exists(d.fleet.Repo.forwardPath()) {
		d.Warn(ctx, "", d.fleet.Repo.lockForward(ctx, func() error { return nil }))
	}
	refs, err := d.fleet.Repo.git.Run(ctx, "for-each-ref", "--format=%(refname)", candidateRef(""))
	if err != nil {
		return err
	}
	for ref := range strings.FieldsSeq(refs) {
		l, err := d.fleet.Lane(ctx, strings.TrimPrefix(ref, candidateRef("")))
		if err != nil || !l.recorded().State.Ended() {
			continue // the first schedule reports a store that fails
		}
		if unlock, _ := d.fleet.tryLane(l.Name); unlock != nil {
			if l.recorded().State == ladder.Landed {
				d.clean(ctx, l)
			} else if d.mine(l) && l.Recalled() { // or another driver has its lander
				d.Warn(ctx, l.Name, d.probe(ctx, l.Name))
			}
			unlock()
		}
	}
	return nil
}

// keepSweeping sweeps at each poll, until ctx ends.
func (d *driver) keepSweeping(ctx context.Context) {
	for d.Steps.sleep(ctx, d.Poll) == nil {
		limited, cancel := context.WithTimeout(ctx, probeLimit)
		d.Warn(ctx, "", d.sweep(limited))
		cancel()
	}
}

// since serves as [Steps.Lanes].
func (f *Fleet) since(ctx context.Context, t time.Time) (lanes []Lane, err error) {
	entries, err := f.Store.List(ctx)
	for _, entry := range entries {
		if entry.At.After(t) || !entry.ended() {
			l, err := f.Lane(ctx, entry.Name)
			if err != nil && !errors.Is(err, ErrNotFound) {
				return nil, err
			}
			lanes = append(lanes, l)
		}
	}
	return lanes, err
}

package temporal

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/stairwell/stairwell/ladder"
)

// This file is the workflows' side of the merge train. The train itself runs in
// one activity, in queue.go, and keeps nothing that the lanes' histories lack.

// batchable reports whether the queue is for the train. A lane alone is granted the target.
func batchable(queue []ticket) bool {
	return len(queue) > 1 && queue[0].Rider != "" && queue[1].Rider != ""
}

// conduct has one machine run the train until it is empty. If that machine
// dies, the target's workflow comes here again.
func conduct(ctx workflow.Context, t ticket) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           fleetName(workflow.GetInfo(ctx).TaskQueueName).stepQueue(),
		StartToCloseTimeout: stepLimit, HeartbeatTimeout: t.Patience,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	if err := workflow.ExecuteActivity(ctx, trainActivity, t.Target).Get(ctx, nil); err != nil {
		workflow.GetLogger(ctx).Warn("the train stopped", "why", err)
	}
	_ = workflow.Sleep(ctx, time.Second) // the caller tests for a cancellation
}

func (r *run) checkRide(c ride) error {
	kinds := []ladder.Kind{ladder.EventStarted, ladder.EventVerified, ladder.EventChanged, ladder.EventLanded}
	queued := r.place != nil && !r.place.granted && !r.paused() || c.Event.Kind == ladder.EventLanded
	if !queued || !slices.Contains(kinds, c.Event.Kind) || c.Known < 0 || c.Known > len(r.History) {
		return refuse(ladder.ErrStale)
	}
	return nil
}

// ride records a lane's share of a batch, and returns the events that the machine lacks.
func (r *run) ride(ctx workflow.Context, c ride) ([]ladder.Event, error) {
	if err := r.checkRide(c); err != nil {
		return nil, err
	}
	if err := r.record(ctx, c.Event); err != nil {
		return nil, refuse(err)
	}
	if approval, ok := r.autoApproval(ctx); ok {
		_ = r.record(ctx, approval) // the policy has just offered it
	}
	return r.served(c.Machine, c.Known), nil
}

// takeLandingStep takes one step under a grant, which may be for that step only.
func (r *run) takeLandingStep(ctx workflow.Context) {
	p := r.place
	r.retry(ctx, r.fleet.stepQueue())
	if p.own != nil && !p.own.Lands {
		p.granted, p.own = false, nil
	}
}

// awaitEarlier looks whether the lanes that this one comes after have landed,
// and otherwise waits a while.
func (r *run) awaitEarlier(ctx workflow.Context) {
	seq := r.at.Seq
	r.nudged = false
	err := workflow.ExecuteActivity(r.fleet.brief(ctx), earlierActivity, r.Name).Get(ctx, &r.earlier)
	if r.Admitted = err == nil && r.earlier == ""; !r.Admitted {
		r.rest(ctx, now(ctx).Add(3*r.Settings.Poll), func() bool { return r.at.Seq != seq || r.nudged })
	}
}

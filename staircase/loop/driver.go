package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sourcegraph/conc/panics"
)

// A TemporaryError is an [Agent]'s word that the same turn may succeed later,
// as after a rate limit. The turn is then given again, and is not an attempt.
type TemporaryError struct {
	Err error

	// RetryAfter is how long to wait, if the agent knows.
	RetryAfter time.Duration
}

func (e *TemporaryError) Error() string {
	if e.Err == nil {
		return "the agent failed for now"
	}
	return e.Err.Error()
}

func (e *TemporaryError) Unwrap() error { return e.Err }

// backoff returns the pause before the nth retry of a turn, counting from 1:
// RetryAfter, or else 2 seconds that double each time, up to 2 minutes.
func (e *TemporaryError) backoff(n int) time.Duration {
	if e.RetryAfter > 0 {
		return e.RetryAfter
	}
	return min(time.Second<<min(max(n, 1), 7), 2*time.Minute)
}

// A driver gives an agent its turns for [Loop.Run], and waits out its trouble.
type driver struct {
	loop  *Loop
	agent Agent
}

var errOutOfTime = errors.New("the task's time is spent")

// turn gives the agent its turn, within what is left of the task's time. The
// state that it returns is charged with the tries that failed for the moment.
func (d driver) turn(ctx context.Context, s State, rules Rules) (_ State, reply Reply, err error) {
	if rules.Stop.Budget > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, rules.Stop.Budget-clock(d.loop.Now).elapsed(s), errOutOfTime)
		defer cancel()
	}
	turn := *s.Next
	secrets := d.loop.secrets(s)
	turn.Activity = func(line string) { d.loop.emit(Activity, turn.Attempt, secrets.Mask(line)) }
	d.loop.emit(TurnStarted, turn.Attempt, "")
	defer d.loop.emit(TurnEnded, turn.Attempt, "")
	onLost := func() { d.loop.emit(Notice, turn.Attempt, "the agent's session is lost, so a new one starts") }
	for retry := 1; ; retry++ {
		if panicked := panics.Try(func() { reply, err = TakeTurn(ctx, d.agent, turn, onLost) }); panicked != nil {
			reply, err = Reply{}, panicked.AsError()
		}
		moneySpent := rules.Stop.CostUSD > 0 && s.CostUSD+reply.CostUSD >= rules.Stop.CostUSD
		if err == nil || moneySpent {
			break
		}
		if err = d.pause(ctx, s, retry, err); err != nil {
			break
		}
		// A session that the failed try opened may lack the task, so only the turn's own goes on.
		if s = s.charge(reply); turn.Session != "" {
			turn.Session, turn.SessionCostUSD, turn.SessionTokens = s.Session, s.SessionCostUSD, s.SessionTokens
		}
	}
	if err != nil && errors.Is(context.Cause(ctx), errOutOfTime) {
		err = fmt.Errorf("%w (%s), and the agent was stopped in its turn", errOutOfTime, rules.Stop.Budget)
	}
	return s, reply, err
}

// defaultRetries waits out about six minutes of trouble.
const defaultRetries = 8

// pause waits before the nth retry of a turn that ended with failure. It
// returns nil if the turn is to be given again, and otherwise what ends it.
func (d driver) pause(ctx context.Context, s State, n int, failure error) error {
	temporary, ok := errors.AsType[*TemporaryError](failure)
	if !ok || ctx.Err() != nil || d.loop.Retries < 0 {
		return failure
	}
	limit, wait := cmp.Or(d.loop.Retries, defaultRetries), temporary.backoff(n)
	if n > limit {
		return fmt.Errorf("%w (it failed %d times running)", failure, n)
	}
	if deadline, ok := ctx.Deadline(); ok && wait > time.Until(deadline) {
		return fmt.Errorf("%w (the task has no time left to wait %s and retry)", failure, wait)
	}
	cause := d.loop.mask(s, failure.Error())
	d.loop.emit(Notice, s.Next.Attempt, fmt.Sprintf("retry %d of %d in %s, after: %s", n, limit, wait, cause))
	select {
	case <-ctx.Done():
		return failure
	case <-time.After(wait):
		return nil
	}
}

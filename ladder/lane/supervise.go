package lane

import (
	"context"
	"sync"
	"time"

	"github.com/stairwell/stairwell/internal/slots"
	"github.com/stairwell/stairwell/ladder"
)

// supervise runs f with a context that ends when the lane's deadline passes or
// a command overtakes its decision. If that stopped f, the error
// is [context.DeadlineExceeded] or [ladder.ErrStale].
func (d *driver) supervise(
	ctx context.Context, l Lane, queue *slots.Timed, f func(context.Context) (ladder.Event, error),
) (ladder.Event, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel(nil)
	watcher.Go(func() {
		for seq := l.recorded().Seq; d.Steps.sleep(ctx, 2*tick) == nil; {
			if err := d.standing(ctx, l.Name, seq, queue); err != nil {
				cancel(err)
			}
		}
	})
	e, err := f(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return e, err
}

// standing returns why the decision numbered seq no longer stands, if so.
func (d *driver) standing(ctx context.Context, name string, seq int, queue *slots.Timed) error {
	l, err := d.fleet.Lane(ctx, name)
	at := l.recorded()
	switch {
	case err != nil:
		return err
	case at.Seq != seq:
		return ladder.ErrStale
	case at.Deadline.IsZero() || time.Now().Before(at.Deadline):
		return nil
	}
	waited := queue.Take()
	if waited == 0 {
		return context.DeadlineExceeded
	}
	_, err = d.record(ctx, name, ladder.Event{Kind: ladder.EventWaited, Of: seq, Waited: waited})
	return err
}

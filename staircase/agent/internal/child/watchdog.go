package child

import (
	"context"
	"fmt"
	"time"
)

// DefaultSilence outlasts the longest command that an agent runs by default.
const DefaultSilence = 15 * time.Minute

// A SilenceError is the cause of a turn that a [Watchdog] ended.
type SilenceError struct{ Limit time.Duration }

func (e *SilenceError) Error() string {
	return fmt.Sprintf("the agent seems to hang: it wrote nothing for %s", e.Limit)
}

// A Watchdog is a writer that cancels a context when nothing is written to it
// for too long.
type Watchdog struct {
	limit time.Duration
	timer *time.Timer // nil if there is no limit
}

// Watch starts a Watchdog. A limit that is not positive never runs out. The
// caller must call cancel, which may give a cause of its own.
func Watch(ctx context.Context, limit time.Duration) (_ context.Context, w *Watchdog, cancel context.CancelCauseFunc) {
	ctx, cancel = context.WithCancelCause(ctx)
	w = &Watchdog{limit: limit}
	if limit > 0 {
		w.timer = time.AfterFunc(limit, func() { cancel(&SilenceError{Limit: limit}) })
		context.AfterFunc(ctx, func() { w.timer.Stop() })
	}
	return ctx, w, cancel
}

func (w *Watchdog) Write(p []byte) (int, error) {
	if w.timer != nil {
		w.timer.Reset(w.limit)
	}
	return len(p), nil
}

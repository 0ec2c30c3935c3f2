package lane

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/stairwell/stairwell/internal/slots"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase/loop"
)

// A haltError ends a step with a failure of its own kind, from however deep.
type haltError struct{ event ladder.Event }

func halt(cause ladder.Cause, detail string) error { return &haltError{failure(cause, detail)} }

func (e *haltError) Error() string { return e.event.Text }

// asHalt returns the failure that an error stands for, if it has a cause of its own.
func asHalt(err error) (ladder.Event, bool) {
	if h, ok := errors.AsType[*haltError](err); ok {
		return h.event, true
	}
	return ladder.Event{}, false
}

// A patience is how long trouble is waited out before a person is told.
type patience time.Duration

func patienceOf(l ladder.Limits) patience { return patience(cmp.Or(l.Patience, 5*time.Minute)) }

// pause returns the wait after n earlier failures. By default it doubles from a
// second up to thirty.
func (p patience) pause(n int) time.Duration {
	return time.Duration(max(p, 0)) / 300 * time.Duration(min(1<<min(n, 5), 30))
}

// A breaker paces all of a driver's lanes while one thing that they need is
// failing. One lane tries after each pause, and its success frees them all.
type breaker struct {
	cause    ladder.Cause
	patience patience

	mu       sync.Mutex
	failures int
	waited   time.Duration
	failedAt time.Time
	next     time.Time // of the next try
	tripped  error     // set once the patience is spent, until next
}

// admit returns how long to wait before asking again, or 0 to try now.
func (b *breaker) admit() (time.Duration, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if wait := time.Until(b.next); wait > 0 {
		return min(wait, tick), b.tripped
	}
	if b.tripped != nil {
		b.failures, b.waited, b.tripped = 0, 0, nil
	}
	if b.failures > 0 {
		b.next = time.Now().Add(b.patience.pause(b.failures))
	}
	return 0, nil
}

// fail counts the failure of a try. Tries that ran side by side count once.
func (b *breaker) fail(began time.Time, err *loop.TemporaryError) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if began.Before(b.failedAt) {
		return
	}
	pause := max(b.patience.pause(b.failures), err.RetryAfter)
	if b.waited += pause; b.waited > time.Duration(b.patience) {
		b.tripped, pause = halt(b.cause, err.Error()), max(pause, time.Duration(b.patience), 10*time.Second)
	}
	b.failures, b.failedAt, b.next = b.failures+1, time.Now(), time.Now().Add(pause)
}

func (b *breaker) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failures, b.waited, b.next, b.tripped = 0, 0, time.Time{}, nil
}

func (b *breaker) isTripped() bool {
	if b == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tripped != nil && time.Now().Before(b.next)
}

// retry calls f until it ends in anything but a [loop.TemporaryError], or
// the breaker for the cause trips.
func (s *Steps) retry(ctx context.Context, cause ladder.Cause, f func() error) error {
	b := s.breakers[cause]
	if b == nil {
		return f()
	}
	for {
		if !s.noRetries {
			wait, err := b.admit()
			if err == nil && wait > 0 {
				if err = s.sleep(ctx, wait); err == nil {
					continue
				}
			}
			if err != nil {
				return err
			}
		}
		began := time.Now()
		err := f()
		if err == nil {
			b.close()
			s.Repo.incident(cause).end()
		}
		temporary, ok := errors.AsType[*loop.TemporaryError](err)
		if !ok || s.noRetries || ctx.Err() != nil {
			return err
		}
		b.fail(began, temporary)
		if s.warn != nil {
			s.warn(string(cause) + ": " + temporary.Error())
		}
	}
}

// withoutRetries returns steps that try everything once.
func (s Steps) withoutRetries() *Steps {
	s.noRetries = true
	return &s
}

// sleep waits, and puts the step's deadline back by as much.
func (s *Steps) sleep(ctx context.Context, d time.Duration) error {
	if timed, ok := s.Slots.(*slots.Timed); ok {
		defer timed.Pause()()
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// An incident is trouble that holds up the whole fleet. Its file exists from
// when a person is told until the trouble ends, so that one card goes out.
type incident struct{ path string }

func (r *Repo) incident(cause ladder.Cause) incident {
	return incident{r.path("incidents", string(cause))}
}

func (i incident) end() { _ = os.Remove(i.path) } // there is seldom one

// once calls notify, unless that would repeat a card sent within a day about the
// same occasion.
func (i incident) once(ctx context.Context, occasion string, notify func() error) error {
	unlock, err := state.Lock(ctx, i.path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	told, _ := os.ReadFile(i.path) // if there is no file, Stat says so
	if info, err := os.Stat(i.path); err == nil && time.Since(info.ModTime()) < day && string(told) == occasion {
		return nil
	}
	if err := notify(); err != nil {
		return err
	}
	return state.WriteFile(i.path, []byte(occasion))
}

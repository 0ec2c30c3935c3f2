package laddertest

import (
	"time"

	"github.com/stairwell/stairwell/ladder"
)

// A Lane is an [Engine] in memory, with a clock that moves only when told to.
type Lane struct {
	Ladder  ladder.Ladder
	History []ladder.Event

	elapsed time.Duration
}

func (l *Lane) now() time.Time {
	return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).Add(l.elapsed)
}

// Send implements [Engine].
func (l *Lane) Send(e ladder.Event) (ladder.Decision, error) {
	e.At = l.now()
	events, err := l.Ladder.Record(l.History, e)
	if err != nil {
		return ladder.Decision{}, err
	}
	l.History = append(l.History, events...)
	return l.Wait(0)
}

// Wait implements [Engine].
func (l *Lane) Wait(d time.Duration) (ladder.Decision, error) {
	l.elapsed += d
	next := l.Ladder.Next(l.History, l.now())
	if next.Due() {
		return l.Send(next.Start(l.now()))
	}
	l.History = append(l.History, next.Lapsed...)
	next.Lapsed = nil
	return next, nil
}

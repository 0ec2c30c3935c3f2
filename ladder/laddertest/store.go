package laddertest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
)

// TestStore checks a [lane.Store] against its contract. For each rule it calls
// empty, which makes an empty store and returns a function that connects to
// it. Each connection should share no more with the others than another
// process's would.
func TestStore(t *testing.T, empty func(t *testing.T) (connect func() lane.Store)) {
	for name, rule := range map[string]func(store){
		"an unknown lane is not found":        store.unknown,
		"events come back whole and in order": store.roundTrip,
		"an append needs the right count":     store.counts,
		"one of several racing appends wins":  store.races,
		"lanes are listed oldest first":       store.lists,
		"a history belongs to its caller":     store.copies,
	} {
		t.Run(name, func(t *testing.T) { rule(store{t, empty(t)}) })
	}
}

type store struct {
	*testing.T
	connect func() lane.Store
}

// event has every field set, to text that needs escaping.
func event(n int, kind ladder.Kind) ladder.Event {
	text := fmt.Sprintf("%d \"quoted\"\n\t\\ <é> \u2028", n)
	return ladder.Event{
		Kind: kind, At: time.Date(2030, time.March, 4, 5, 6, n, 7000, time.UTC), Of: n, By: ladder.Human,
		Action: ladder.Steer, Cause: ladder.CauseChecks, Text: text, Commit: "a", Base: "b", Candidate: "c", Review: true,
		Waited: time.Second, Branch: "main", Ladder: new(ladder.Default()), Session: text, CostUSD: 0.125, Kept: "refs/x",
		Files: []string{text}, Findings: []diag.Diagnostic{{File: "a.go", Line: n, Message: text}}, Payload: text, Log: "/log",
	}
}

func (s store) append(to lane.Store, name string, have int, events ...ladder.Event) {
	s.Helper()
	if err := to.Append(s.Context(), name, have, events...); err != nil {
		s.Fatalf("Append to %s, which has %d events: %v", name, have, err)
	}
}

func (s store) want(from lane.Store, name string, want ...ladder.Event) {
	s.Helper()
	got, err := from.Load(s.Context(), name)
	gotJSON, _ := json.Marshal(got) // events always encode
	wantJSON, _ := json.Marshal(want)
	if err != nil || !slices.Equal(gotJSON, wantJSON) {
		s.Fatalf("Load of %s gave %s (error %v), want %s", name, gotJSON, err, wantJSON)
	}
}

func (s store) unknown() {
	if _, err := s.connect().Load(s.Context(), "a"); !errors.Is(err, lane.ErrNotFound) {
		s.Errorf("Load gave the error %v, want lane.ErrNotFound", err)
	}
	if entries, err := s.connect().List(s.Context()); err != nil || len(entries) > 0 {
		s.Errorf("List of an empty store gave %v, %v", entries, err)
	}
}

func (s store) roundTrip() {
	writer, reader := s.connect(), s.connect()
	events := []ladder.Event{event(1, ladder.EventAdded), event(2, ladder.EventStarted), event(3, ladder.EventFailed)}
	s.append(writer, "a", 0, events[0])
	s.want(reader, "a", events[0])
	s.append(writer, "a.b", 0, events[2])
	s.append(writer, "a", 1, events[1:]...)
	for _, from := range []lane.Store{writer, reader, s.connect()} {
		s.want(from, "a", events...)
		s.want(from, "a.b", events[2])
	}
}

func (s store) counts() {
	first := event(1, ladder.EventAdded)
	s.append(s.connect(), "a", 0, first)
	for _, try := range []lane.Entry{{Name: "a"}, {Name: "a", Events: 2}, {Name: "b", Events: 1}} {
		if err := s.connect().Append(s.Context(), try.Name, try.Events, first, first); !errors.Is(err, lane.ErrConflict) {
			s.Errorf("Append to %s with the wrong count %d gave the error %v, want lane.ErrConflict", try.Name, try.Events, err)
		}
	}
	s.want(s.connect(), "a", first)
}

func (s store) races() {
	const writers, rounds = 6, 10
	stores := make([]lane.Store, writers)
	for i := range stores {
		stores[i] = s.connect()
	}
	var won []ladder.Event
	for round := range rounds {
		errs := make([]error, 2*writers)
		var wg sync.WaitGroup
		for i := range errs {
			wg.Go(func() { errs[i] = stores[i%writers].Append(s.Context(), "a", round, event(i, ladder.EventStarted)) })
		}
		wg.Wait()
		for i, err := range errs {
			if err == nil {
				won = append(won, event(i, ladder.EventStarted))
			} else if !errors.Is(err, lane.ErrConflict) {
				s.Fatalf("a losing Append gave the error %v, want lane.ErrConflict", err)
			}
		}
		if len(won) != round+1 {
			s.Fatalf("%d appends succeeded in %d rounds, so a budget could be spent twice", len(won), round+1)
		}
	}
	s.want(s.connect(), "a", won...)
}

func (s store) lists() {
	to := s.connect()
	added, landed := event(1, ladder.EventAdded), event(2, ladder.EventLanded)
	s.append(to, "z", 0, added)
	s.append(to, "a", 0, added)
	s.append(to, "z", 1, added, landed)
	want := []lane.Entry{{Name: "z", Events: 3, Last: landed.Kind, At: landed.At}, {Name: "a", Events: 1, Last: added.Kind, At: added.At}}
	got, err := s.connect().List(s.Context())
	if err != nil || !slices.EqualFunc(got, want, func(a, b lane.Entry) bool {
		return a.Name == b.Name && a.Events == b.Events && a.Last == b.Last && a.At.Equal(b.At)
	}) {
		s.Errorf("List gave %v (error %v), want %v", got, err, want)
	}
}

func (s store) copies() {
	to := s.connect()
	given := []ladder.Event{event(1, ladder.EventAdded)}
	s.append(to, "a", 0, given...)
	given[0].Text = "changed after Append"
	if loaded, err := to.Load(s.Context(), "a"); err == nil && len(loaded) > 0 {
		loaded[0].Text = "changed after Load"
	}
	s.want(to, "a", event(1, ladder.EventAdded))
}

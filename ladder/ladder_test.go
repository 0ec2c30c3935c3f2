package ladder_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/ladder"
)

func minute(n int) time.Time { return time.Unix(int64(n)*60, 0).UTC() }

func started(a ladder.Action) ladder.Event {
	return ladder.Event{Kind: ladder.EventStarted, At: minute(0), Action: a}
}

func failed(of int) ladder.Event {
	return ladder.Event{Kind: ladder.EventFailed, At: minute(0), Of: of, Cause: ladder.CauseChecks}
}

func adopted(events ...ladder.Event) []ladder.Event {
	return append([]ladder.Event{{Kind: ladder.EventAdded, At: minute(0), Commit: "a"}}, events...)
}

func working() []ladder.Event {
	return []ladder.Event{{Kind: ladder.EventAdded, At: minute(0)}, started(ladder.Dispatch)}
}

func TestAFailureReportedTwiceCountsOnce(t *testing.T) {
	l := ladder.Default()
	history := adopted(started(ladder.Verify), failed(2))
	d := l.Next(history, minute(0))
	require.Equal(t, ladder.Retry, d.Action)

	history = append(history, d.Start(minute(0)))
	for _, e := range []ladder.Event{failed(2), d.Start(minute(0))} {
		_, err := l.Record(history, e)
		require.ErrorIs(t, err, ladder.ErrStale)
		assert.Equal(t, l.Next(history, minute(0)), l.Next(append(history[:4:4], e), minute(0)), "it is skipped even if it is stored")
	}
}

func TestACommandOutranksALateResult(t *testing.T) {
	for _, command := range []ladder.Event{
		{Kind: ladder.EventCancelled}, {Kind: ladder.EventReset}, {Kind: ladder.EventChosen, Action: ladder.Redispatch},
	} {
		command.By, command.At = ladder.Human, minute(1)
		_, err := ladder.Default().Record(append(working(), command), ladder.Event{Kind: ladder.EventWorked, At: minute(2), Of: 2})
		assert.ErrorIs(t, err, ladder.ErrStale, command.Kind)
	}
}

func TestALandingThatHappenedOutranksACommand(t *testing.T) {
	history := adopted(started(ladder.Verify),
		ladder.Event{Kind: ladder.EventVerified, Commit: "a", Candidate: "c"},
		ladder.Event{Kind: ladder.EventApproved, By: ladder.Human, Commit: "a"},
		started(ladder.Land),
		ladder.Event{Kind: ladder.EventCancelled, By: ladder.Human})
	events, err := ladder.Default().Record(history, ladder.Event{Kind: ladder.EventLanded, Of: 5, Candidate: "c"})
	require.NoError(t, err)
	assert.Equal(t, ladder.Landed, ladder.Default().Next(append(history, events...), minute(0)).State)
}

func TestDeadlinesAreRecordedBeforeWhatFollowsThem(t *testing.T) {
	l := ladder.Default()
	events, err := l.Record(working(), ladder.Event{Kind: ladder.EventChosen, At: minute(31), By: ladder.Orchestrator, Action: ladder.Steer})
	require.NoError(t, err)
	require.Len(t, events, 2)
	assert.Equal(t, ladder.Event{Kind: ladder.EventExpired, At: minute(30), Of: 2}, events[0])

	late := ladder.Event{Kind: ladder.EventWorked, At: minute(31), Of: 2}
	_, err = l.Record(append(working(), events[0]), late)
	assert.ErrorIs(t, err, ladder.ErrStale)
	_, err = l.Record(working(), late)
	assert.NoError(t, err, "nobody had acted on the deadline")
}

func TestAgeCountsFromTheChangeOfState(t *testing.T) {
	l := ladder.Default()
	assert.Equal(t, minute(0), l.Next(adopted(), minute(9)).Since)
	history := append(working(), ladder.Event{Kind: ladder.EventWorked, At: minute(1)}, ladder.Event{Kind: ladder.EventStarted, At: minute(2), Action: ladder.Verify})
	assert.Equal(t, minute(1), l.Next(history, minute(9)).Since)
}

func TestWaitingRunsNoDeadline(t *testing.T) {
	l := ladder.Default()
	d := l.Next(adopted(started(ladder.Verify), failed(2)), minute(10_000))
	assert.True(t, d.Due())
	assert.Zero(t, d.Deadline)

	queued := append(working(), ladder.Event{Kind: ladder.EventWaited, At: minute(30), Of: 2, Waited: 20 * time.Minute})
	assert.Equal(t, minute(50), l.Next(queued, minute(31)).Deadline)
}

func TestApprovalDoesNotCarryToAnotherTarget(t *testing.T) {
	for target, want := range map[string]ladder.State{"main": ladder.Verifying, "release": ladder.AwaitingApproval} {
		history := adopted(
			ladder.Event{Kind: ladder.EventAssigned, Branch: "main"},
			ladder.Event{Kind: ladder.EventApproved, By: ladder.Human, Commit: "a"},
			ladder.Event{Kind: ladder.EventAssigned, Branch: target},
			started(ladder.Verify), ladder.Event{Kind: ladder.EventVerified, Commit: "a"})
		assert.Equal(t, want, ladder.Default().Next(history, minute(0)).State)
	}
}

func TestAnExpiredApprovalStillCounts(t *testing.T) {
	l, err := ladder.New(ladder.Budgets{Deadlines: map[ladder.State]time.Duration{ladder.AwaitingApproval: time.Hour}})
	require.NoError(t, err)
	history := adopted(started(ladder.Verify), ladder.Event{Kind: ladder.EventVerified, At: minute(0), Commit: "a"})
	require.Equal(t, ladder.AwaitingHuman, l.Next(history, minute(61)).State)
	events, err := l.Record(history, ladder.Event{Kind: ladder.EventApproved, At: minute(61), By: ladder.Human, Commit: "a"})
	require.NoError(t, err)
	assert.Equal(t, ladder.Land, l.Next(slices.Concat(history, events), minute(61)).Action)
}

func TestLoweringABudgetDoesNotUndoAStart(t *testing.T) {
	none, err := ladder.New(ladder.Budgets{})
	require.NoError(t, err)
	d := none.Next(adopted(started(ladder.Verify), failed(2), started(ladder.Retry)), minute(0))
	assert.Equal(t, ladder.Recovering, d.State)
	assert.True(t, d.Started)
}

func TestValidate(t *testing.T) {
	require.NoError(t, ladder.Default().Validate())
	for want, layer := range map[string]ladder.Layer{
		"name of its own":      {Action: ladder.Land, Offered: true, Refill: ladder.PerReset},
		"appears twice":        {Action: ladder.Steer, Offered: true, Refill: ladder.PerReset},
		"negative":             {Action: "x", Offered: true, Refill: ladder.PerReset, Budget: -1},
		"must be refilled":     {Action: "x", Offered: true},
		"repeat for ever":      {Action: "x", Offered: true, Refill: ladder.PerDispatch, Fresh: true},
		"never be taken":       {Action: "x", Refill: ladder.PerReset},
		`acts on "unverified"`: {Action: "x", Refill: ladder.PerReset, On: []ladder.Cause{ladder.CauseUnverified}},
	} {
		l := ladder.Default()
		l.Layers = append(l.Layers, layer)
		assert.ErrorContains(t, l.Validate(), want)
	}
	_, err := ladder.New(ladder.Budgets{Deadlines: map[ladder.State]time.Duration{"resting": 1, ladder.Working: -1}})
	assert.ErrorContains(t, err, `"resting" is not a state`)
	assert.ErrorContains(t, err, "working is negative")
}

// BenchmarkNext decides about a lane that has climbed the whole ladder.
func BenchmarkNext(b *testing.B) {
	l := ladder.Default()
	history := []ladder.Event{{Kind: ladder.EventAdded, At: minute(0)}}
	for d := l.Next(history, minute(0)); d.Owner != ladder.Human; d = l.Next(history, minute(0)) {
		switch {
		case d.Action == ladder.Ask:
			history = append(history, ladder.Event{Kind: ladder.EventChosen, At: minute(0), By: ladder.Orchestrator, Action: d.Options[0]})
		case d.Action.RunsWorker():
			history = append(history, started(d.Action), ladder.Event{Kind: ladder.EventWorked, At: minute(0)})
		default:
			history = append(history, started(d.Action), failed(0))
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		l.Next(history, minute(1))
	}
}

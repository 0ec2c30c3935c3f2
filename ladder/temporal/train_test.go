//go:build integration

package temporal

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/verifier"
)

func TestTheTrainLandsABatchAroundABadLane(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	o := w.options("one", func(_ context.Context, j lane.Job) string {
		if j.Lane == "c" && j.Action == ladder.Dispatch {
			return "SUBTLE"
		}
		return "good"
	})
	var first sync.Once
	began, queued := make(chan struct{}), make(chan struct{})
	o.Load = rules(checkFunc(func(ctx context.Context, in verifier.Input) (verifier.Result, error) {
		first.Do(func() { close(began); <-queued })
		return refuses("SUBTLE")(ctx, in)
	}))
	w.serve(w.machine(), o)
	w.add("a")
	<-began
	for _, name := range []string{"b", "c", "d", "e"} {
		w.add(name)
	}
	require.NoError(t, w.Add(t.Context(), lane.Spec{Name: "f", Task: "Write f", After: []string{"c"}}))
	w.awaitQueue(5)
	assert.Empty(t, w.tried("f"))
	close(queued)
	for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
		w.finish(name)
	}
	for _, name := range []string{"b", "d", "e"} {
		assert.Equal(t, []string{"dispatch worked", "verify verified", "land landed"}, w.tried(name))
		assert.NotEmpty(t, w.card(name).Verdict.Tip)
		assert.Equal(t, w.card("b").Verdict.Tip, w.card(name).Verdict.Tip)
	}
	assert.Contains(t, w.tried("c"), "verify checks-failed")
	assert.Equal(t, "7", w.origin.Git("rev-list", "--count", "main"))
	assert.Empty(t, w.origin.Git("for-each-ref", "refs/heads/lane", "refs/stairwell/candidates"))
}

func TestALaneThatIsCancelledLeavesItsBatch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	o := w.options("one", good)
	var first, second sync.Once
	began, queued := make(chan struct{}), make(chan struct{})
	o.Load = rules(checkFunc(func(_ context.Context, in verifier.Input) (verifier.Result, error) {
		first.Do(func() { close(began); <-queued })
		if paths := in.Change.Paths(); len(paths) > 1 && slices.Contains(paths, "c.txt") {
			second.Do(func() { assert.NoError(t, w.Cancel(t.Context(), "c")) })
		}
		return verifier.Result{}, nil
	}))
	w.serve(w.machine(), o)
	w.add("a")
	<-began
	for _, name := range []string{"b", "c", "d"} {
		w.add(name)
	}
	w.awaitQueue(4)
	close(queued)
	w.finish("b")
	w.finish("d")
	assert.Equal(t, ladder.Cancelled, w.card("c").State)
	assert.Equal(t, "a.txt\nb.txt\nd.txt\nlib.txt", w.origin.Git("ls-tree", "--name-only", "main"))
}

func (w *world) awaitQueue(tickets int) {
	assert.Eventually(w.t, func() bool {
		queue, _ := (&targetQueue{machine: &machine{fleet: w.Fleet}, target: "main"}).list(w.t.Context())
		return len(queue) == tickets
	}, 2*time.Minute, idlePoll)
}

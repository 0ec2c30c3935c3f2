//go:build integration

package temporal

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/testsuite"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/verifier"
)

// patience is short for the tests' sake, and long enough for a loaded machine.
const patience = 8 * time.Second

// startServer starts a development server on loopback. The SDK turns off its UI
// and its check for new versions, and downloads nothing when given a path.
func startServer(settings ...string) (address string, stop func(), err error) {
	path, err := exec.LookPath("temporal")
	if err != nil {
		return "", nil, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address = free.Addr().String()
	if err := free.Close(); err != nil {
		return "", nil, err
	}
	args := []string{"--disable-config-file", "--disable-config-env"}
	for _, setting := range settings {
		args = append(args, "--dynamic-config-value", setting)
	}
	server, err := testsuite.StartDevServer(context.Background(), testsuite.DevServerOptions{
		ExistingPath: path, ExtraArgs: args, LogLevel: "never", Stdout: io.Discard,
		ClientOptions: &client.Options{HostPort: address, Logger: quiet()},
	})
	if err != nil {
		return "", nil, err
	}
	return address, func() {
		server.Client().Close()
		_ = server.Stop() // it keeps nothing
	}, nil
}

var sharedServer = sync.OnceValues(func() (string, error) {
	address, stop, err := startServer()
	if err == nil {
		afterAll <- stop
	}
	return address, err
})

// A world is a fleet, its remote, and a person's clone.
type world struct {
	*Fleet
	t       testing.TB
	address string
	origin  *gittest.Repo
	desk    *gittest.Repo

	mu    sync.Mutex
	turns []string // "KIND MACHINE"
}

var fleets atomic.Int64

func newWorld(t testing.TB, base files) *world {
	address, err := sharedServer()
	require.NoError(t, err)
	return newWorldAt(t, address, base)
}

func newWorldAt(t testing.TB, address string, base files) *world {
	if base == nil {
		base = files{"lib.txt": "good\n"}
	}
	w := &world{t: t, address: address, origin: newOrigin(t, base)}
	w.Fleet = &Fleet{Client: w.dial(client.Options{}), Name: fmt.Sprint("fleet-", fleets.Add(1))}
	w.desk, w.Repo = clone(t, w.origin)
	return w
}

func (w *world) dial(o client.Options) client.Client {
	o.HostPort, o.Logger, o.Identity = w.address, quiet(), "worker"
	c, err := client.Dial(o)
	require.NoError(w.t, err)
	w.t.Cleanup(c.Close)
	return c
}

// machine returns the fleet as a new clone sees it.
func (w *world) machine() *Fleet {
	_, repo := clone(w.t, w.origin)
	return &Fleet{Client: w.Client, Name: w.Name, Repo: repo, Patience: patience}
}

// background runs a worker until the test ends or stop is called.
func (w *world) background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { assert.ErrorIs(w.t, run(ctx), context.Canceled) })
	stop = func() {
		cancel()
		running.Wait()
	}
	w.t.Cleanup(stop)
	return stop
}

func (w *world) serve(f *Fleet, o lane.Options) (stop func()) {
	o.Watch = true
	return w.background(func(ctx context.Context) error { return f.Run(ctx, o) })
}

// run has a new machine drive the lanes until they wait.
func (w *world) run(o lane.Options) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), 3*time.Minute)
	defer cancel()
	require.NoError(w.t, w.machine().Run(ctx, o))
}

type checkFunc func(context.Context, verifier.Input) (verifier.Result, error)

func (f checkFunc) Verify(ctx context.Context, in verifier.Input) (verifier.Result, error) {
	return f(ctx, in)
}

// refuses fails each .txt file that holds the word, with a lot of output.
func refuses(word string) checkFunc {
	return func(_ context.Context, in verifier.Input) (r verifier.Result, err error) {
		paths, err := filepath.Glob(filepath.Join(in.Dir, "*.txt"))
		for _, path := range paths {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), word) {
				r.Diagnostics = append(r.Diagnostics, diag.Diagnostic{File: filepath.Base(path), Line: 1, Rule: "word", Message: "found " + word})
			}
		}
		if in.Log != nil {
			fmt.Fprint(in.Log, strings.Repeat("verbose output\n", 20000*len(r.Diagnostics)))
		}
		return r, err
	}
}

// rules has a first rung that refuses "BAD", and a fourth that only a landing climbs.
func rules(fourth verifier.Verifier) loop.Loader {
	stairs := &staircase.Staircase{Rungs: []staircase.Rung{
		staircase.NewRung(1, time.Hour, staircase.Check{ID: "lint", Verifier: refuses("BAD")}),
		staircase.NewRung(4, time.Hour, staircase.Check{ID: "slow", Verifier: fourth}),
	}}
	return func(diff.Tree) (loop.Rules, error) { return loop.Rules{Staircase: stairs}, nil }
}

// options gives a machine a worker that writes what write returns to LANE.txt.
// The landing refuses "SUBTLE".
func (w *world) options(machine string, write func(context.Context, lane.Job) string) lane.Options {
	return lane.Options{
		Load: rules(refuses("SUBTLE")), Slots: staircase.NewSlots(2), AutoApprove: true,
		Worker: lane.WorkerFunc(func(ctx context.Context, j lane.Job) (lane.Result, error) {
			w.mu.Lock()
			w.turns = append(w.turns, string(j.Action)+" "+machine)
			w.mu.Unlock()
			err := os.WriteFile(filepath.Join(j.Turn.Dir, j.Lane+".txt"), []byte(write(ctx, j)+"\n"), 0o644)
			if err == nil {
				err = ctx.Err()
			}
			return lane.Result{Session: "session on " + machine, CostUSD: 1}, err
		}),
	}
}

func good(context.Context, lane.Job) string { return "good" }

// subtleUntil writes work that does not land until the given action.
func subtleUntil(a ladder.Action) func(context.Context, lane.Job) string {
	return func(_ context.Context, j lane.Job) string {
		if j.Action == a {
			return "good"
		}
		return "SUBTLE " + string(j.Action)
	}
}

func (w *world) taken() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.turns)
}

func (w *world) add(name string) {
	w.t.Helper()
	require.NoError(w.t, w.Add(w.t.Context(), lane.Spec{Name: name, Task: "Write " + name}))
}

func (w *world) card(name string) lane.Card {
	w.t.Helper()
	c, err := w.Card(w.t.Context(), name)
	require.NoError(w.t, err)
	return c
}

// eventually polls the lane's recorded decision until it satisfies done.
func (w *world) eventually(name string, done func(lane.Lane, ladder.Decision) bool) (ladder.Decision, error) {
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Minute)
	defer cancel()
	var d ladder.Decision
	for {
		l, err := w.Lane(ctx, name)
		if err == nil {
			if d = recorded(l); done(l, d) {
				return d, nil
			}
			err = sleep(ctx, 50*time.Millisecond)
		}
		if err != nil {
			return d, fmt.Errorf("lane %s is at %+v: %w", name, d, err)
		}
	}
}

func (w *world) await(name string, state ladder.State) ladder.Decision {
	w.t.Helper()
	d, err := w.eventually(name, func(_ lane.Lane, d ladder.Decision) bool { return d.State == state })
	require.NoError(w.t, err)
	return d
}

// finish waits until the lane has landed and been cleaned up.
func (w *world) finish(name string) {
	w.t.Helper()
	w.await(name, ladder.Landed)
	require.NoError(w.t, w.Client.GetWorkflow(w.t.Context(), w.name().laneID(name), "").Get(w.t.Context(), nil))
}

// tried returns a lane's steps as "ACTION RESULT".
func (w *world) tried(name string) (tries []string) {
	for _, try := range w.card(name).Tried {
		tries = append(tries, string(try.Action)+" "+try.Result)
	}
	return tries
}

func (w *world) history(id string) (events []*history.HistoryEvent) {
	for all := w.Client.GetWorkflowHistory(w.t.Context(), id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
		e, err := all.Next()
		require.NoError(w.t, err)
		events = append(events, e)
	}
	return events
}

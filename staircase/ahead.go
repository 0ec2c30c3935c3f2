package staircase

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/panics"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/background"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase/internal/task"
	"github.com/stairwell/stairwell/verifier"
)

// settleTime is the least time for which a tree must be still before it is checked.
// It is far above a tick of the files' clock, so no later write can go unseen.
const settleTime = 200 * time.Millisecond

// Ahead works beside a task's agent until ctx is done; a loop calls it. Whenever the
// tree has settled it runs the checks that have [Check.Ahead], and then warms tools' caches.
// It keeps only passes, for that task's climb of the very same files.
func (s *Staircase) Ahead(ctx context.Context, ws Workspace, o Options) {
	ctx, o.task = task.Take(ctx)
	ctx, o.Progress = background.With(ctx, background.Fence{}), nil
	var first conc.WaitGroup
	defer first.Wait()
	warmed := make(chan struct{})
	first.Go(func() { defer close(warmed); s.warm(ctx, ws) })
	warms := func(c Check) bool { _, ok := c.Verifier.(verifier.Warmer); return ok }
	if !background.Supported() || !slices.ContainsFunc(s.checks(), func(c Check) bool { return c.Ahead || warms(c) }) {
		return
	}

	var last background.View
	var files []string
	stop, tried := func() {}, false
	defer func() { stop() }()
	for ctx.Err() == nil {
		started := time.Now()
		now := s.scan(ws, files)
		pause := max(settleTime, 20*time.Since(started))
		if now.Sum != last.Sum {
			stop()
			tried = false
		} else if !tried {
			tried = true
			if a := s.newAheadRun(ctx, ws, o); a != nil { // the turn's own climb reports a trouble that lasts
				files, a.view = a.files(), now
				stop = a.start(ctx, warmed)
			}
		}
		last = now
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// An aheadRun is a climb's part in checking ahead: it runs the checks beside the
// agent, or joins such a run when the turn has ended.
type aheadRun struct {
	climb *climb
	view  background.View // of the working tree; set if checks may have run ahead
}

// start checks a settled tree and then warms it, once the first warming has ended.
func (a *aheadRun) start(ctx context.Context, warmed <-chan struct{}) (stop func()) {
	c := a.climb
	if slices.Contains(c.options.task.Judged, string(c.tree)) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var run conc.WaitGroup
	run.Go(func() {
		a.run(ctx)
		select {
		case <-warmed:
			c.stairs.warm(ctx, c.ws)
		case <-ctx.Done():
		}
	})
	return func() { cancel(); run.Wait() }
}

func (s *Staircase) scan(ws Workspace, files []string) background.View {
	tools := s.tools().State()
	return background.Scan(ws.Dir(), background.Layout{Files: files, Caches: tools.Caches, Installations: tools.InstallationTags})
}

func (a *aheadRun) files() []string {
	files, _ := a.climb.change.After.Paths() // a tree that cannot be listed fails the climb elsewhere
	return files
}

// newAheadRun returns one whose climb tells nobody and judges nothing, or nil.
func (s *Staircase) newAheadRun(ctx context.Context, ws Workspace, o Options) *aheadRun {
	c := s.newClimb(ws, o)
	var err error
	if c.subject, err = s.findChange(ctx, ws, o); err != nil || c.cacheDir == "" {
		return nil
	}
	c.planner = s.newPlanner(c.change, o)
	return &c.ahead
}

// applies reports whether any check of the climb may run ahead, or have done so.
func (a *aheadRun) applies() bool {
	c := a.climb
	keepsPasses := c.cache.dir != "" && c.options.task.ID != ""
	mayRun := func(c Check) bool { return c.Ahead }
	return keepsPasses && slices.ContainsFunc(c.stairs.checks(), mayRun) && background.Supported()
}

// paths returns the lock that is held by whoever runs a task's checks in this working
// tree, ahead or not, and the note beside it, which has the key of the latest run ahead.
func (a *aheadRun) paths() (lock, note string) {
	own := filepath.Dir(a.climb.cacheDir)
	return filepath.Join(own, "ahead.lock"), filepath.Join(own, "ahead.sight")
}

// key names all that a run ahead must share with the climb that uses it.
func (a *aheadRun) key() string {
	return state.Key(a.climb.options.task.ID, string(a.climb.base), string(a.climb.tree), fmt.Sprint(a.view.Sum))
}

// run climbs until a rung has a check that fails or may not run ahead,
// since the rungs above may need what that one builds.
func (a *aheadRun) run(ctx context.Context) {
	c := a.climb
	if !a.applies() {
		return
	}
	lock, note := a.paths()
	unlock, err := state.Lock(ctx, lock)
	if err != nil {
		return
	}
	defer unlock()
	unmoved := func() bool { return ctx.Err() == nil && c.stairs.scan(c.ws, a.files()).Sum == a.view.Sum }
	if !unmoved() || os.MkdirAll(c.cacheDir, 0o700) != nil || state.WriteFile(note, []byte(a.key())) != nil {
		return
	}
	fence := a.view.Fence
	fence.Caches = append(fence.Caches, c.cacheDir)
	ids, _ := c.stairs.order(c.planner)
	for _, id := range ids {
		rung, whole := c.stairs.rung(id), true
		selections := c.planner.rung(rung)
		var outcomes []*outcome
		for _, sel := range selections {
			// Only a verifier with a key can have its pass kept.
			if _, keyed := sel.check.Verifier.(verifier.Keyer); keyed && sel.check.Ahead {
				sel.check.Retries = 0
				outcomes = append(outcomes, &outcome{selection: sel, rung: rung, budget: budget(rung, selections)})
			} else if sel.runs {
				whole = false
			}
		}
		c.outcomes = append(c.outcomes, outcomes...)
		if c.runAll(background.With(ctx, fence), outcomes); !unmoved() {
			return
		}
		for _, o := range outcomes {
			passed := o.clean() && !o.result.Failed
			if whole = whole && passed; passed && o.ran {
				c.cache.put(c.cache.aheadKey(o), o.result)
			}
		}
		if !whole {
			return
		}
	}
}

// join waits for a run on this very tree, and ends any other. No run starts
// until release is called.
func (a *aheadRun) join(ctx context.Context) (release func()) {
	c := a.climb
	dismiss := c.options.task.Dismiss
	if dismiss == nil {
		return func() {}
	}
	defer dismiss()
	if !a.applies() {
		return func() {}
	}
	lock, note := a.paths()
	release, _ = state.TryLock(lock)
	if release == nil {
		a.view = c.stairs.scan(c.ws, a.files())
		if running, _ := os.ReadFile(note); string(running) != a.key() {
			dismiss()
		} else if deadline, ok := ctx.Deadline(); ok && c.options.task.Awaited {
			defer time.AfterFunc(time.Until(deadline)/3, dismiss).Stop() // a hang has yet to be confirmed
		}
		if release, _ = state.Lock(ctx, lock); release == nil {
			a.view = background.View{}
			return func() {}
		}
	}
	a.view = c.stairs.scan(c.ws, a.files())
	return release
}

// warm lets each [verifier.Warmer] on the default rungs fill its tool's caches.
// It is for while something else is being waited for.
func (s *Staircase) warm(ctx context.Context, ws Workspace) {
	in := verifier.Input{Dir: ws.Dir(), CacheDir: cacheDirOf(ws), Tools: s.tools()}
	ids, _ := s.order(s.newPlanner(diff.Change{}, Options{}))
	for _, id := range ids {
		for _, check := range s.rung(id).Checks() {
			if warmer, ok := check.Verifier.(verifier.Warmer); ok && ctx.Err() == nil {
				panics.Try(func() { warmer.Warm(ctx, in) }) // the check itself will show the trouble
			}
		}
	}
}

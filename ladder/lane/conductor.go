package lane

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/culprit"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/train"
	"github.com/stairwell/stairwell/verifier/scope"
)

// A Queue is what a driver gives [Engine.Conduct]: the lanes of one target. Its
// methods are called concurrently. [ladder.ErrStale] from one only takes a lane
// off the train, and any other error ends the train.
type Queue interface {
	// Ready returns the lanes whose decision [ladder.Decision.Lands].
	Ready(ctx context.Context) ([]Lane, error)

	// Hold keeps a lane's steps from running on this machine until release is
	// called. It does not wait: if one is running, release is nil.
	Hold(name string) (release func(), err error)

	// Record passes an event through [ladder.Ladder.Record], and returns the lane after it.
	Record(ctx context.Context, name string, e ladder.Event) (Lane, error)

	// Take has a lane take its own steps, and returns it when they have ended.
	Take(ctx context.Context, name string, own Own) (Lane, error)

	// Clean is told of a lane that a batch has landed, while it is held.
	Clean(ctx context.Context, l Lane)

	// Show is told the lanes' places whenever they change.
	Show(ctx context.Context, places map[string]train.Place)
}

// Own says how a lane is to take its own steps.
type Own struct {
	// Lands lets it go as far towards the target as it can. Otherwise it takes one step.
	Lands bool `json:"lands,omitempty"`

	// Note names the lanes that it may clash with.
	Note string `json:"note,omitempty"`

	// Known is what its batches have shown. A driver only passes it on.
	Known knownResults `json:"known,omitzero"`

	offer func(candidate string) // lets the train build on a verification in this process
}

// Conduct runs the merge train of a target until no lane is ready. The driver
// holds the target meanwhile.
//
// All that matters is in the lanes' histories, so it may be killed at any moment.
func (e *Engine) Conduct(ctx context.Context, target string, queue Queue) error {
	o := e.Options
	o.Target, o.Train = target, max(o.Train, 1) // another machine may have queued the lanes
	ctx, stop := context.WithCancel(ctx)
	c := &conductor{
		steps: &e.Steps, queue: queue, options: o, members: map[string]*member{}, ended: make(chan func() error),
		landing: newLine(o.Train), preview: newLine(1),
	}
	usual, _ := os.ReadFile(c.usualPath()) // there is none before the first pass
	c.usual, _ = time.ParseDuration(string(usual))
	err := c.loop(ctx)
	for stop(); c.running > 0; c.running-- {
		err = cmp.Or(err, (<-c.ended)())
	}
	return err
}

// A conductor carries out what [train.Train] decides. Only the goroutine of
// Conduct changes it.
type conductor struct {
	steps   *Steps
	queue   Queue
	options Options

	// Lanes that still need approval ride apart, so that no landing rests on them.
	landing, preview *line

	members map[string]*member
	places  map[string]train.Place
	usual   time.Duration // how long a run that passes takes, once that is known

	running int
	ended   chan func() error // each applies a result
}

// A line is a train and its runs.
type line struct {
	train.Train
	runs map[int]*run
}

func newLine(slots int) *line { return &line{train.Train{Slots: slots}, map[int]*run{}} }

// A member is a lane that the conductor has taken on.
type member struct {
	Lane
	head string
	line *line // nil while it goes by itself, outside both trains
	busy bool  // it is recording events, so its history is not to be compared

	moves int // how often the target has moved under it

	// What says whom it clashes with: that it has passed by itself, what its
	// latest batch found, and the lanes that have landed since it joined.
	sound    bool
	findings []diag.Diagnostic
	behind   []link

	known knownResults
}

func (c *conductor) loop(ctx context.Context) error {
	for ticks := time.Tick(tick); ctx.Err() == nil; {
		if err := c.refresh(ctx); err != nil {
			return err
		}
		if len(c.members)+c.running == 0 {
			return nil
		}
		c.advance(ctx, c.landing)
		c.advance(ctx, c.preview)
		c.startUnqueued(ctx)
		if places := c.landing.Places(); !maps.Equal(places, c.places) {
			c.places = places
			c.queue.Show(ctx, places)
		}
		select {
		case apply := <-c.ended:
			c.running--
			if err := apply(); err != nil {
				return err
			}
		case <-ticks:
		case <-ctx.Done():
		}
	}
	return nil
}

// spawn runs work in the background, and then what it returns in the loop.
func (c *conductor) spawn(work func() (apply func() error)) {
	c.running++
	go func() {
		var apply func() error
		if recovered := panics.Try(func() { apply = work() }); recovered != nil {
			apply = recovered.AsError
		}
		c.ended <- apply
	}()
}

func unlessStale(err error) error {
	if errors.Is(err, ladder.ErrStale) || errors.Is(err, ladder.ErrRefused) {
		return nil
	}
	return err
}

// refresh drops the lanes that have moved on, and takes on those that are new.
func (c *conductor) refresh(ctx context.Context) error {
	ready, err := c.queue.Ready(ctx)
	if err != nil {
		return err
	}
	seqs := map[string]int{}
	for _, l := range ready {
		seqs[l.Name] = l.recorded().Seq
	}
	for name, m := range c.members {
		if !m.busy && seqs[name] != m.recorded().Seq {
			c.drop(m)
		}
	}
	ready = slices.DeleteFunc(ready, func(l Lane) bool { return c.members[l.Name] != nil })
	since := func(l Lane) time.Time { return l.lastOf(ladder.EventAdded, ladder.EventWorked, ladder.EventReset).At }
	slices.SortStableFunc(ready, func(a, b Lane) int { return since(a).Compare(since(b)) })
	lone := len(c.members)+len(ready) == 1
	for _, l := range ready {
		if err := c.enqueue(ctx, &member{Lane: l}, lone); err != nil {
			return err
		}
	}
	return nil
}

func (c *conductor) enqueue(ctx context.Context, m *member, lone bool) error {
	release, err := c.queue.Hold(m.Name)
	if release == nil {
		return err
	}
	defer release()
	at := m.recorded()
	if !lone && !at.Started {
		m.head = c.steps.batchableCommit(ctx, m.Request(at))
	}
	reviewed := at.Verdict.Review && at.Verdict.Commit == m.head
	approved := c.options.AutoApprove || at.Action != ladder.Verify ||
		m.head != "" && m.lastOf(ladder.EventApproved).Commit == m.head
	switch alone := m.head == "" || reviewed; {
	case at.Started && at.Action == ladder.Land && at.Verdict.Tip != "":
		// Its batch was cut short. One look at the target settles it.
	case approved:
		m.line = c.landing
		m.line.Join(train.Rider{Name: m.Name, Priority: m.priority(), Alone: alone})
	case !alone:
		m.line = c.preview
		m.line.Join(train.Rider{Name: m.Name, Priority: m.priority()})
	}
	c.members[m.Name] = m
	return nil
}

// detach takes a lane off its train, to go by itself.
func (c *conductor) detach(m *member) {
	if m.line != nil {
		m.line.Leave(m.Name)
		m.line = nil
	}
}

func (c *conductor) drop(m *member) {
	c.detach(m)
	delete(c.members, m.Name)
}

// advance carries out a train's plan.
func (c *conductor) advance(ctx context.Context, l *line) {
	for _, r := range l.runs {
		c.checkOverdue(l, r)
	}
	plan := l.Next()
	for _, id := range plan.Stop {
		if r := l.runs[id]; r != nil {
			r.stop()
			delete(l.runs, id)
		}
	}
	for _, next := range plan.Start {
		r := &run{Run: next, built: make(chan struct{})}
		for _, name := range next.Lanes {
			r.members = append(r.members, c.members[name])
		}
		if l.runs[r.ID] = r; r.Kind == train.Batch {
			c.startBatch(ctx, l, r)
		} else {
			c.startOwn(ctx, l, r)
		}
	}
	if plan.Land.ID != 0 {
		c.startLanding(ctx, l, l.runs[plan.Land.ID])
	}
}

// checkOverdue keeps a run that hangs from holding up the rest. A batch is
// bisected, and a lane by itself goes on outside the train, to its own deadline.
func (c *conductor) checkOverdue(l *line, r *run) {
	limit := c.options.Ladder.Deadlines[ladder.Verifying]
	if r.Kind != train.Batch {
		limit /= 4 // nothing is stopped, so a wrong guess costs little
	}
	if patience := max(3*c.usual, time.Minute); c.usual > 0 && (limit == 0 || patience < limit) {
		limit = patience
	}
	switch began := r.began.Load(); {
	case limit == 0 || began == nil || time.Since(*began) < limit:
	case r.Kind == train.Batch:
		l.Failed(r.ID)
	default:
		c.detach(r.members[0])
	}
}

// passed notes how long a run took. One quick run does not undo many slow ones.
func (c *conductor) passed(took time.Duration) {
	c.usual = max(took, c.usual*9/10)
	_ = state.WriteFile(c.usualPath(), []byte(c.usual.String())) // the next train would only be more patient
}

// usualPath outlasts the train, which ends whenever no lane is ready.
func (c *conductor) usualPath() string { return c.steps.Repo.placesPath(c.options.Target) + ".usual" }

// startUnqueued starts the lanes that are in neither train.
func (c *conductor) startUnqueued(ctx context.Context) {
	free := c.options.Train
	var waiting []*member
	for _, name := range slices.Sorted(maps.Keys(c.members)) {
		if m := c.members[name]; m.line == nil && m.busy {
			free--
		} else if m.line == nil {
			waiting = append(waiting, m)
		}
	}
	for _, m := range waiting[:min(len(waiting), max(free, 0))] {
		c.take(ctx, m, Own{}, func(bool) { c.drop(m) })
	}
}

func (c *conductor) startOwn(ctx context.Context, l *line, r *run) {
	m := r.members[0]
	r.began.Store(new(time.Now()))
	own := Own{Lands: r.Kind == train.Solo && l == c.landing, Note: m.note(), Known: m.known, offer: r.offer}
	c.take(ctx, m, own, func(verified bool) {
		delete(l.runs, r.ID)
		at := m.recorded()
		var ran time.Time
		if verified && (at.State == ladder.Landed || at.Action == ladder.Land) {
			ran = *r.began.Load()
			c.passed(time.Since(ran))
		}
		switch {
		case m.line == l && at.State == ladder.Landed && r.Kind == train.Solo:
			r.offer(at.Verdict.Candidate)
			l.Landed(r.ID)
			c.landed(at.Verdict.Candidate, ran, link{lane: m.Name})
			c.drop(m)
		case m.line == c.landing && at.Action == ladder.Land && r.Kind == train.Trial:
			m.sound = true
			l.Passed(r.ID)
		default:
			c.drop(m)
		}
	})
}

// take has a lane take its own steps. Then is told whether they began with a verification.
func (c *conductor) take(ctx context.Context, m *member, own Own, then func(verified bool)) {
	m.busy = true
	l := m.Lane
	c.spawn(func() func() error {
		var err error
		at := l.recorded()
		stale := at.Due() && at.Action == ladder.Land && (!own.Lands || !c.stands(ctx, at.Verdict))
		if stale {
			_, err = c.requeue(ctx, l)
		}
		if err == nil {
			l, err = c.queue.Take(ctx, l.Name, own)
		}
		return func() error {
			if m.busy = false; err != nil {
				c.drop(m)
			} else {
				m.Lane = l
			}
			then(stale || at.Action != ladder.Land)
			return unlessStale(err)
		}
	})
}

// stands reports whether a verdict can land as it is. If the target cannot be
// read, the landing will say so.
func (c *conductor) stands(ctx context.Context, v ladder.Verdict) bool {
	tip, err := c.steps.lander().Tip(ctx, c.steps.Repo, c.options.Target)
	return v.Tip == "" && (err != nil || tip == v.Base)
}

// requeue voids a verdict that the train has overtaken, which spends no budget.
func (c *conductor) requeue(ctx context.Context, l Lane) (Lane, error) {
	at := l.recorded()
	e := requeued(at.Verdict)
	e.Of = at.Seq
	return c.queue.Record(ctx, l.Name, e)
}

func requeued(v ladder.Verdict) ladder.Event {
	return ladder.Event{Kind: ladder.EventChanged, Commit: v.Commit, Text: "it is to be verified again"}
}

// landed tells the lanes that are still queued who has gone ahead of them, in a
// commit that passed a run which began at the given time.
func (c *conductor) landed(commit string, ran time.Time, links ...link) {
	const remembered = 64
	for _, m := range c.members {
		m.known.Base, m.known.BaseRan, m.behind = commit, ran, append(m.behind, links...)
		m.behind = m.behind[max(len(m.behind)-remembered, 0):]
	}
}

// note names the lanes ahead that a failure of this one may be due to.
func (m *member) note() string {
	var names []string
	for _, i := range culprit.Suspects(m.findings, changesOf(m.behind), scope.Options{}) {
		names = append(names, m.behind[i].lane)
	}
	if names == nil {
		for _, ahead := range m.behind {
			names = append(names, ahead.lane)
		}
	}
	switch {
	case names == nil:
		return ""
	case m.sound:
		return "it passed by itself, before " + text.List(names, 16) + " landed"
	}
	return text.List(names, 16) + " landed just ahead of it"
}

func changesOf(links []link) []diff.Change {
	changes := make([]diff.Change, len(links))
	for i := range links {
		changes[i] = links[i].change
	}
	return changes
}

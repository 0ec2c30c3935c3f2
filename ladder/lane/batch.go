package lane

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/culprit"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/train"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/workspace"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/scope"
)

// A run is a [train.Run] under way.
type run struct {
	train.Run
	members []*member
	stop    func()
	began   atomic.Pointer[time.Time] // when its climb did, until it has passed

	built chan struct{} // closed once tip is set
	once  sync.Once
	tip   string

	batch batch // once it has passed
}

// offer lets other runs be built on this one's candidate.
func (r *run) offer(tip string) {
	r.once.Do(func() {
		r.tip = tip
		close(r.built)
	})
}

// A link is one lane's part of a batch.
type link struct {
	lane    string
	request Request
	verdict ladder.Verdict
	change  diff.Change
}

// A batch is lanes' commits, each on top of the one before, and what became of them.
type batch struct {
	links []link

	// The gate's result if it got there, the tree that it judged, and when it began.
	result ladder.Event
	tree   string
	began  time.Time

	// It is incomplete if the lane after the last link could not join. If that
	// lane fails alone, its trouble is not with the lanes ahead of it.
	incomplete, failsAlone bool
	suspects               []string
}

// batchableCommit returns the commit with which a lane can join a batch, or ""
// if something is amiss. Its own verification will then say what.
func (s *Steps) batchableCommit(ctx context.Context, r Request) string {
	head, _, e, err := verifyStep(s.step(r)).begin(ctx)
	if err != nil || e.Kind != "" {
		return ""
	}
	return head
}

func (c *conductor) startBatch(ctx context.Context, l *line, r *run) {
	ctx, r.stop = context.WithCancel(ctx)
	links := make([]link, len(r.members))
	for i, m := range r.members {
		links[i] = link{lane: m.Name, request: m.Request(m.recorded()), verdict: ladder.Verdict{Commit: m.head}}
	}
	below := l.runs[r.On]
	c.spawn(func() func() error {
		defer r.stop()
		b, err := c.steps.tryBatch(ctx, r, below, links)
		return func() error {
			if l.runs[r.ID] == r {
				c.conclude(l, r, b, err)
			}
			return nil
		}
	})
}

// conclude tells the train how a batch went. Whatever broke it, the way on is
// smaller batches, down to a lane's own step, which can say what is wrong.
func (c *conductor) conclude(l *line, r *run, b batch, err error) {
	switch {
	case b.incomplete:
		m := r.members[len(b.links)]
		if l == c.preview || b.failsAlone && m.recorded().Action == ladder.Verify && !m.sound {
			c.detach(m)
		} else {
			l.Separate(m.Name)
		}
	case err == nil && b.result.Kind == ladder.EventVerified && !b.result.Review:
		r.batch = b
		c.passed(time.Since(*r.began.Swap(nil))) // it may wait long for those ahead, but cannot be overdue
		l.Passed(r.ID)
	default:
		for _, m := range r.members {
			m.findings = b.result.Findings
			m.known.add(b.tree, m.findings)
		}
		l.Failed(r.ID, b.suspects...)
	}
}

// tryBatch builds a batch on the run below it, or on the target, and climbs
// every rung on its last commit.
func (s *Steps) tryBatch(ctx context.Context, r, below *run, links []link) (b batch, err error) {
	last := links[len(links)-1].request
	target, err := s.tip(ctx, last.Target)
	if err != nil {
		return b, err
	}
	base := target
	if below != nil {
		select {
		case <-below.built:
			base = below.tip
		case <-ctx.Done():
			return b, ctx.Err()
		}
	}
	ws, err := workspace.Open(ctx, s.Repo.dir)
	if err != nil {
		return b, err
	}
	defer closeWorkspace(ws)
	source := &watchedTree{Tree: ws.Tree(staircase.Snapshot(base))}
	rules, err := s.Load(source)
	if err != nil {
		return b, err
	}
	tip, guards := base, rules.Staircase.Guards
	for _, next := range links {
		step := verifyStep(s.step(next.request))
		candidate, refusal, err := step.candidate(ctx, tip, next.verdict.Commit)
		if err != nil || refusal.Kind != "" {
			_, refusal, err = step.candidate(ctx, target, next.verdict.Commit)
			return batch{links: b.links, incomplete: true, failsAlone: err != nil || refusal.Kind != ""}, nil
		}
		if next.change, err = ws.Change(ctx, staircase.Snapshot(tip), staircase.Snapshot(candidate)); err != nil {
			return b, err
		}
		if found, err := (eachLane{guards, []link{next}}).inspect(ctx, nil); err != nil || len(found) > 0 {
			return batch{links: b.links, incomplete: true, failsAlone: true}, nil
		}
		// The lanes after one that changes the rules must be judged by the new ones.
		// A proof's time is for one lane, and so is a comparison of the tests that ran.
		if source.readAny(next.change.Paths()) || rules.Staircase.Prove || comparesTests(guards, next.change) {
			return batch{links: b.links, incomplete: true}, nil
		}
		next.verdict.Base, next.verdict.Candidate, tip = tip, candidate, candidate
		b.links = append(b.links, next)
	}
	r.offer(tip)
	if b.tree, err = s.Repo.commits.TreeOf(ctx, tip); err != nil {
		return b, err
	}
	b.began = time.Now()
	r.began.Store(new(b.began))
	s.reporter(last).say("in a batch: %s", strings.Join(r.Lanes, ", "))
	last.Waive = nil // a waiver is one lane's
	b.result, err = s.gate(ctx, gateRun{req: last, base: base, candidate: tip, guard: eachLane{guards, b.links}, batch: true})
	packages := scope.Options{Declared: rules.Staircase.Packages, Languages: rules.Staircase.Languages}
	for _, i := range culprit.Suspects(b.result.Findings, changesOf(b.links), packages) {
		b.suspects = append(b.suspects, b.links[i].lane)
	}
	for i := range b.links {
		b.links[i].change = diff.Touching(b.links[i].change.Paths()...) // its trees close with the workspace
	}
	return b, err
}

// eachLane shows the guards each lane's own change, which the rest of a batch could hide.
type eachLane struct {
	guards []verifier.Guard
	links  []link
}

// Inspect implements [verifier.Guard], for the results of the checks.
func (g eachLane) Inspect(ctx context.Context, e verifier.Evidence) ([]diag.Diagnostic, error) {
	if e.Checks == nil {
		return nil, nil // each change was read as it joined
	}
	return g.inspect(ctx, e.Checks)
}

func (g eachLane) inspect(ctx context.Context, checks []verifier.CheckEvidence) (serious []diag.Diagnostic, err error) {
	for i := range g.links {
		for _, guard := range g.guards {
			found, failed := guard.Inspect(ctx, verifier.Evidence{Change: g.links[i].change, Checks: checks})
			serious, err = append(serious, found...), errors.Join(err, failed)
		}
	}
	return slices.DeleteFunc(serious, func(d diag.Diagnostic) bool { return d.Severity == diag.Info }), err
}

func comparesTests(guards []verifier.Guard, change diff.Change) bool {
	return slices.ContainsFunc(guards, func(g verifier.Guard) bool {
		comparer, ok := g.(verifier.TestComparer)
		return ok && comparer.ComparesTests(change)
	})
}

// A watchedTree notes which of its files are read.
type watchedTree struct {
	diff.Tree
	read sync.Map
}

func (t *watchedTree) ReadFile(path string) ([]byte, error) {
	t.read.Store(path, true)
	return t.Tree.ReadFile(path)
}

func (t *watchedTree) readAny(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, read := t.read.Load(path)
		return read
	})
}

// maxMoves is how often a batch is built again for a target that others move.
// Its lanes then go one by one, under their own budgets.
const maxMoves = 3

// startLanding puts a batch that has passed on the target or, if its lanes
// still need approval, only gives each its verdict.
func (c *conductor) startLanding(ctx context.Context, l *line, r *run) {
	b := &batchLanding{c: c, batch: r.batch, lands: l == c.landing}
	for _, m := range r.members {
		m.busy, b.lanes = true, append(b.lanes, m.Lane)
	}
	c.spawn(func() func() error {
		outcome, err := b.land(ctx)
		return func() error {
			delete(l.runs, r.ID)
			for i, m := range r.members {
				m.busy, m.Lane = false, b.lanes[i]
			}
			switch outcome {
			case Landed:
				l.Landed(r.ID)
				c.landed(r.tip, r.batch.began, r.batch.links...)
			case Moved:
				l.Void(r.ID)
				for _, m := range r.members {
					if m.moves++; m.moves >= maxMoves {
						l.Separate(m.Name)
					}
				}
			case Held, Rejected:
				l.Failed(r.ID)
			default:
				l.Void(r.ID)
			}
			for _, m := range r.members {
				if m.Name == b.culprit || !b.lands || !m.recorded().Lands() {
					c.drop(m)
				}
			}
			return unlessStale(err)
		}
	})
}

// A batchLanding takes each lane of a batch through the steps of its own history,
// and moves the target once for all of them.
type batchLanding struct {
	c       *conductor
	batch   batch
	lands   bool
	lanes   []Lane
	culprit string // the lane that was no longer as the batch had it
}

// land returns no outcome if the batch did not get as far as the lander.
func (b *batchLanding) land(ctx context.Context) (Outcome, error) {
	first, last := b.batch.links[0], b.batch.links[len(b.lanes)-1]
	for _, link := range b.batch.links {
		b.culprit = link.lane
		release, err := b.c.queue.Hold(link.lane)
		if release == nil {
			return "", err
		}
		defer release()
		link.request.Verdict = link.verdict
		step := landStep(b.c.steps.step(link.request))
		if e, err := step.changedSinceVerdict(ctx); err != nil || e.Kind != "" {
			return "", nil // it joins again as it is now
		}
	}
	if b.culprit = ""; b.lands && !b.c.stands(ctx, first.verdict) {
		return Moved, nil
	}
	for i, link := range b.batch.links {
		// The ref keeps the commit, and tells a later driver to clean up.
		if b.c.steps.branch(link.request).set(ctx, candidateRef(link.lane), link.verdict.Candidate) != nil {
			return Rejected, nil
		}
		if err := b.verify(ctx, i, last.verdict.Candidate); err != nil {
			b.culprit = link.lane
			return "", err
		}
	}
	if !b.lands {
		return "", nil
	}
	last.request.Verdict = ladder.Verdict{Base: first.verdict.Base, Candidate: last.verdict.Candidate}
	outcome, err := b.deliver(ctx, last.request.landing())
	return outcome, errors.Join(err, b.finish(ctx, outcome))
}

// record adds an event to a lane, as the answer to its present decision.
func (b *batchLanding) record(ctx context.Context, i int, e ladder.Event) error {
	e.Of = b.lanes[i].recorded().Seq
	l, err := b.c.queue.Record(ctx, b.lanes[i].Name, e)
	if err == nil {
		b.lanes[i] = l
	}
	return err
}

// verify records a lane's share of the batch's pass.
func (b *batchLanding) verify(ctx context.Context, i int, tip string) error {
	link, at := b.batch.links[i], b.lanes[i].recorded()
	var events []ladder.Event
	if at.Action == ladder.Land {
		events, at.Action = append(events, requeued(at.Verdict)), ladder.Verify
	}
	events = append(events, at.Start(time.Now()), link.request.finish(ladder.Event{
		Kind: ladder.EventVerified, Commit: link.verdict.Commit, Base: link.verdict.Base,
		Candidate: link.verdict.Candidate, Tip: tip, Notes: b.batch.result.Notes, Changed: link.change.Paths(),
	}, b.c.steps.Repo.secrets()))
	for _, e := range events {
		if err := b.record(ctx, i, e); err != nil {
			return err
		}
	}
	if approval, ok := b.lanes[i].recorded().AutoApproval(time.Now()); ok && b.c.options.AutoApprove {
		return b.record(ctx, i, approval)
	}
	return nil
}

// deliver starts every lane's landing, which the ladder allows only with
// approval, and then hands over the batch.
func (b *batchLanding) deliver(ctx context.Context, landing Landing) (Outcome, error) {
	for i := range b.lanes {
		if err := b.record(ctx, i, ladder.Event{Kind: ladder.EventStarted, Action: ladder.Land}); err != nil {
			b.culprit = b.lanes[i].Name
			return "", err
		}
	}
	ready, err := b.c.queue.Ready(ctx)
	if err != nil {
		return "", err
	}
	for _, l := range b.lanes {
		stands := func(now Lane) bool { return now.Name == l.Name && now.recorded().Seq == l.recorded().Seq }
		if !slices.ContainsFunc(ready, stands) {
			return "", nil // a person's command has just come
		}
	}
	receipt, err := b.c.steps.deliver(ctx, landing)
	if err != nil {
		return Rejected, nil
	}
	return receipt.Result, nil
}

// finish ends the landings that were started. One that did not land is verified
// again, and that step asks git first, in case it has landed after all.
func (b *batchLanding) finish(ctx context.Context, outcome Outcome) error {
	ctx, cancel := finishing(ctx)
	defer cancel()
	for i, l := range b.lanes {
		at := l.recorded()
		if !at.Started {
			continue
		}
		e := requeued(at.Verdict)
		if outcome == Landed {
			e = l.Request(at).landed()
		}
		if err := unlessStale(b.record(ctx, i, e)); err != nil {
			return err
		}
	}
	for _, l := range b.lanes {
		if l.recorded().State == ladder.Landed {
			b.c.queue.Clean(ctx, l)
		}
	}
	return nil
}

package lane

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"sync"
	"time"

	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/train"
)

// A localQueue is the local driver's lanes, as its train sees them.
type localQueue struct {
	driver *driver
	seen   *sync.Map // the lanes that Ready has loaded, by name
	taken  *sync.Map // the lanes that are taking their own steps
}

// conduct runs the train, under one hold of the target's lock.
func (d *driver) conduct(ctx context.Context, _ string) error {
	queue := localQueue{d, &sync.Map{}, &sync.Map{}}
	defer queue.Show(ctx, nil)
	return d.Conduct(ctx, d.Target, queue)
}

func (q localQueue) Ready(ctx context.Context) (ready []Lane, err error) {
	entries, err := q.driver.fleet.Store.List(ctx)
	if err != nil {
		return nil, err
	}
	admits := q.driver.fleet.admission(entries)
	for _, entry := range entries {
		if entry.ended() {
			q.seen.Delete(entry.Name)
			continue
		}
		l, err := q.current(ctx, entry)
		if err != nil {
			return nil, err
		}
		// One that is taking its own steps would lose its place if we recorded one first.
		if _, taken := q.taken.Load(l.Name); taken || !q.driver.mine(l) || !admits(l) {
			continue
		}
		at := l.recorded()
		if approval, ok := at.AutoApproval(time.Now()); ok && q.driver.AutoApprove {
			l, err = q.approve(ctx, l.Name, approval)
		} else if at.Lands() && !at.Started {
			l, err = q.driver.assign(ctx, l)
		}
		if unlessStale(err) != nil {
			return nil, err
		} else if err == nil && l.recorded().Lands() {
			ready = append(ready, l)
		}
	}
	return ready, nil
}

// approve leaves a lane that is held to its holder, such as a batch that has
// just recorded the lane's pass and would be void if its own approval came second.
func (q localQueue) approve(ctx context.Context, name string, approval ladder.Event) (Lane, error) {
	release, err := q.Hold(name)
	if release == nil {
		return Lane{}, cmp.Or(err, ladder.ErrStale)
	}
	defer release()
	return q.driver.record(ctx, name, approval)
}

// current loads a lane, unless its history is as long as it was.
func (q localQueue) current(ctx context.Context, entry Entry) (Lane, error) {
	if seen, ok := q.seen.Load(entry.Name); ok {
		if l := seen.(Lane); len(l.History) == entry.Events && l.History[entry.Events-1].At.Equal(entry.At) {
			return l, nil
		}
	}
	l, err := q.driver.fleet.Lane(ctx, entry.Name)
	if err == nil {
		q.seen.Store(entry.Name, l)
	}
	return l, err
}

func (q localQueue) Hold(name string) (func(), error) { return q.driver.fleet.tryLane(name) }

func (q localQueue) Record(ctx context.Context, name string, e ladder.Event) (Lane, error) {
	return q.driver.record(ctx, name, e)
}

func (q localQueue) Take(ctx context.Context, name string, own Own) (Lane, error) {
	release, err := q.Hold(name)
	if release == nil {
		time.Sleep(tick) // or it would join again at once
		return Lane{}, cmp.Or(err, ladder.ErrStale)
	}
	defer release()
	q.taken.Store(name, true)
	defer q.taken.Delete(name)
	if err := q.driver.land(ctx, name, own); err != nil {
		return Lane{}, err
	}
	return q.driver.fleet.Lane(context.WithoutCancel(ctx), name)
}

func (q localQueue) Clean(ctx context.Context, l Lane) { q.driver.clean(ctx, l) }

func (q localQueue) Show(_ context.Context, places map[string]train.Place) {
	data, _ := json.Marshal(places)                                            // it holds only strings and numbers
	_ = state.WriteFile(q.driver.fleet.Repo.placesPath(q.driver.Target), data) // only the status would lack them
}

func (r *Repo) placesPath(target string) string { return r.path("trains", state.Key(target)) }

func (r *Repo) tryTarget(target string) (unlock func(), err error) {
	return state.TryLock(r.path("locks", "target-"+state.Key(target)))
}

// placesOf returns the places in a target's train, if a driver is running it.
func (r *Repo) placesOf(target string) (places map[string]train.Place) {
	data, _ := os.ReadFile(r.placesPath(target)) // no file, no train
	if json.Unmarshal(data, &places) != nil || len(places) == 0 {
		return nil
	}
	if unlock, _ := r.tryTarget(target); unlock != nil {
		unlock()
		return nil
	}
	return places
}

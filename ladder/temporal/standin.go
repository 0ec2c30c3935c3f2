package temporal

import (
	"sync"
	"time"

	"go.temporal.io/sdk/worker"
)

// standInAfter is how long a call waits for the fleet's workers to answer.
const standInAfter = 500 * time.Millisecond

// A standIn runs the fleet's workflows, and none of its steps, in this process.
// Only a worker can answer a query or an update, and a person must be able to
// read and command lanes when every machine is down.
type standIn struct {
	mu      sync.Mutex
	callers int
	timer   *time.Timer
	worker  worker.Worker
}

// attend sees to it that queries and updates are answered until done is called.
func (f *Fleet) attend() (done func()) {
	s := &f.standIn
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.callers++; s.callers == 1 {
		s.timer = time.AfterFunc(standInAfter, func() {
			_ = f.host(nil) // the call that is waiting reports a server that cannot be reached
		})
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.callers--; s.callers > 0 {
			return
		}
		if s.timer.Stop(); s.worker != nil {
			s.worker.Stop()
			s.worker = nil
		}
	}
}

// host starts the stand-in now, if someone is attending and it is not running.
func (f *Fleet) host(fatal func(error)) error {
	s := &f.standIn
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.callers == 0 || s.worker != nil {
		return nil
	}
	w := f.workflowWorker(fatal)
	if err := w.Start(); err != nil {
		return err
	}
	s.worker = w
	return nil
}

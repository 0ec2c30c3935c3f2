package staircase

import (
	"context"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/semaphore"

	"github.com/stairwell/stairwell/internal/state"
)

// NewSlots returns n [Slots] for the climbs of one process to share.
func NewSlots(n int) Slots {
	return localSlots{semaphore.NewWeighted(int64(max(n, 1))), int64(max(n, 1))}
}

type localSlots struct {
	free *semaphore.Weighted
	size int64
}

func (s localSlots) Acquire(ctx context.Context, exclusive bool) (func(), error) {
	weight := int64(1)
	if exclusive {
		weight = s.size
	}
	if err := s.free.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { s.free.Release(weight) }, nil
}

// SharedSlots returns n [Slots] that every process which names the same
// directory shares. The slots of a process that dies come free.
func SharedSlots(dir string, n int) Slots {
	s := sharedSlots{queue: filepath.Join(dir, "queue")}
	for i := range max(n, 1) {
		s.slots = append(s.slots, filepath.Join(dir, "slot-"+strconv.Itoa(i)))
	}
	return s
}

type sharedSlots struct {
	queue string
	slots []string
}

func (s sharedSlots) Acquire(ctx context.Context, exclusive bool) (func(), error) {
	// One waiter at a time, so an exclusive one is not overtaken for ever and
	// two of them cannot each hold half of the slots.
	leave, err := state.Lock(ctx, s.queue)
	if err != nil {
		return nil, err
	}
	defer leave()
	if !exclusive {
		_, release, err := state.LockAny(ctx, s.slots...)
		return release, err
	}
	var held []func()
	release := func() {
		for _, unlock := range held {
			unlock()
		}
	}
	for _, slot := range s.slots {
		unlock, err := state.Lock(ctx, slot)
		if err != nil {
			release()
			return nil, err
		}
		held = append(held, unlock)
	}
	return release, nil
}

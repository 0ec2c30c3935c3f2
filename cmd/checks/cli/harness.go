package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stairwell/stairwell/internal/background"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
)

// A harnessLock is the file that names a working tree's harness and its task's file,
// since no lock of ours lasts from one "task" call to the next.
type harnessLock string

func harnessLockOf(ws staircase.Workspace) harnessLock {
	_, own := ws.StateDirs()
	return harnessLock(filepath.Join(own, "harness"))
}

// acquire takes the working tree for one call, unless another has it, or a task other than
// the one in path has not ended and its harness still runs. So a crash locks nobody out.
func (l harnessLock) acquire(path string) (release func(), err error) {
	if release, err = state.TryLock(string(l) + ".lock"); release == nil {
		return nil, cmp.Or(err, fmt.Errorf("%w; wait for it, or give this task a worktree of its own", loop.ErrBusy))
	}
	data, _ := os.ReadFile(string(l)) // there is usually none
	harness, other, _ := strings.Cut(string(data), " ")
	if other == path || !background.Alive(harness) {
		return release, nil
	}
	if file, _ := readTaskFile(other, other); file.State == nil || file.State.Outcome != nil {
		return release, nil
	}
	release()
	return nil, fmt.Errorf("%w; end its task, delete %s to give that up, or give this task a worktree of its own", loop.ErrBusy, other)
}

// hold keeps the working tree for a task whose agent is about to work.
func (l harnessLock) hold(path string) {
	_ = state.WriteFile(string(l), []byte(background.Caller()+" "+path)) // the task is saved, and goes on regardless
}

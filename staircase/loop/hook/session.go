package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
)

// keptFiles bounds the files of sessions, which never say that they are over.
const keptFiles = 256

// A session is the file that holds one conversation's current task, as a
// [loop.State].
type session struct {
	path   string
	unlock func()
}

func sessionDir(ws staircase.Workspace) (string, error) {
	_, own := ws.StateDirs()
	if own == "" {
		return "", errors.New("the workspace has no place to keep a task")
	}
	return filepath.Join(own, "hooks"), nil
}

func sessionFile(host Host, id string) string { return string(host) + "-" + state.Key(id) + ".json" }

func hasSession(ws staircase.Workspace, host Host, id string) bool {
	dir, err := sessionDir(ws)
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, sessionFile(host, id)))
	}
	return err == nil
}

// openSession waits until no other hook is at work for the session.
func openSession(ctx context.Context, ws staircase.Workspace, host Host, id string) (*session, error) {
	dir, err := sessionDir(ws)
	if err != nil {
		return nil, err
	}
	// Sessions share a fixed set of lock files, since deleting one is not safe.
	unlock, err := state.Lock(ctx, filepath.Join(dir+"-locks", state.Key(id)[:3]))
	return &session{path: filepath.Join(dir, sessionFile(host, id)), unlock: unlock}, err
}

func (s *session) load() (loop.State, error) {
	var task loop.State
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return task, errors.New("the hook did not see this turn's prompt here, so it cannot tell what the agent changed")
	}
	if err == nil {
		err = json.Unmarshal(data, &task)
	}
	if err == nil && task.Next == nil {
		err = errors.New("it holds no turn")
	}
	if err != nil {
		return task, fmt.Errorf("this session's task cannot be read: %w", err)
	}
	return task, nil
}

func (s *session) save(task loop.State) error {
	data, err := json.Marshal(task)
	if err != nil {
		return err
	}
	_ = os.Remove(s.path + toldSuffix) // there may be none
	defer state.Prune(filepath.Dir(s.path), keptFiles)
	return state.WriteFile(s.path, data)
}

// toldSuffix names the empty file that marks a task whose end the person knows.
const toldSuffix = ".told"

func (s *session) told() bool {
	_, err := os.Stat(s.path + toldSuffix)
	return err == nil
}

// markTold does what it can: without the mark, the person gets one notice too many.
func (s *session) markTold() { _ = os.WriteFile(s.path+toldSuffix, nil, 0o600) }

func (s *session) forget() { _ = os.Remove(s.path) } // there may be nothing to remove

// Current returns the task of the host's only session that has been at work in
// ws since the given time. It reports false if there is none, or if there are
// several to choose from.
func Current(ws staircase.Workspace, host Host, since time.Time) (loop.State, bool) {
	dir, err := sessionDir(ws)
	if err != nil {
		return loop.State{}, false
	}
	entries, _ := os.ReadDir(dir) // without the directory, there is no session
	var found []session
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), string(host)+"-") || strings.HasSuffix(entry.Name(), toldSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil && !info.ModTime().Before(since) {
			found = append(found, session{path: filepath.Join(dir, entry.Name())})
		}
	}
	if len(found) != 1 {
		return loop.State{}, false
	}
	task, err := found[0].load()
	return task, err == nil
}

package lane

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/state"
)

// A fastForward is a local landing under way. Git updates a checkout file by file,
// so it is written down first, and one that a kill cut short can be undone.
type fastForward struct {
	Target    string `json:"target"`
	Base      string `json:"base"`
	Candidate string `json:"candidate"`
	Dir       string `json:"dir,omitempty"` // where the target is checked out
}

func (r *Repo) forwardPath() string { return r.path("landing.json") }

// lockForward undoes any local landing that was cut short, and calls f while no other runs.
func (r *Repo) lockForward(ctx context.Context, f func() error) error {
	unlock, err := state.Lock(ctx, r.path("locks", "forward"))
	if err != nil {
		return err
	}
	defer unlock()
	if err := r.undoForward(ctx); err != nil {
		return err
	}
	return f()
}

// runForward runs the git command that makes a landing. Call it within [Repo.lockForward].
func (r *Repo) runForward(ctx context.Context, f fastForward, g git.Repo, args []string) error {
	data, err := json.Marshal(f)
	if err == nil {
		err = state.WriteFile(r.forwardPath(), data)
	}
	if err != nil {
		return err
	}
	if _, err = g.Run(ctx, args...); err != nil && git.Exit(err) < 0 { // git was killed
		return errors.Join(err, r.undoForward(context.WithoutCancel(ctx)))
	}
	_ = os.Remove(r.forwardPath()) // if it stays, the next landing finds nothing to undo
	return err
}

func (r *Repo) undoForward(ctx context.Context) error {
	info, err := os.Stat(r.forwardPath())
	if err != nil {
		return nil // none was cut short
	}
	var f fastForward
	data, err := os.ReadFile(r.forwardPath())
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	if err != nil {
		return err
	}
	locks := []string{filepath.Join(r.common, filepath.FromSlash(heads+f.Target))}
	g := r.commits.In(f.Dir)
	inCheckout := f.Dir != "" && disk.Exists(f.Dir)
	if inCheckout {
		dir, err := g.Run(ctx, "rev-parse", "--absolute-git-dir")
		if err != nil {
			return err
		}
		locks = append(locks, filepath.Join(dir, "index"), filepath.Join(dir, "HEAD"), filepath.Join(dir, "ORIG_HEAD"))
	}
	for _, path := range locks {
		// A lock from before or long after the landing is someone else's.
		if lock, err := os.Stat(path + ".lock"); err == nil {
			if age := lock.ModTime().Sub(info.ModTime()); age >= 0 && age < time.Minute {
				clearLock(path + ".lock")
			}
		}
	}
	if inCheckout {
		if head, _ := g.Run(ctx, "rev-parse", "HEAD"); head == f.Base { // otherwise it finished, or the user has moved on
			if err := f.restore(ctx, g); err != nil {
				return err
			}
		}
	}
	return os.Remove(r.forwardPath())
}

// restore puts back the files that the landing had reached. It leaves any that
// holds something which the candidate does not: that is the user's.
func (f fastForward) restore(ctx context.Context, g git.Repo) error {
	changes, err := g.Fields(ctx, "diff-tree", "-r", "-z", "--no-renames", "--name-status", "--ignore-submodules",
		f.Base, f.Candidate)
	if err != nil {
		return err
	}
	differ, err := g.Fields(ctx, "diff", "-z", "--no-renames", "--name-only", f.Base, "--")
	if err != nil {
		return err
	}
	slices.Sort(differ)
	var added, old []string
	for ; len(changes) >= 2; changes = changes[2:] {
		isNew, file := changes[0] == "A", changes[1]
		switch _, differs := slices.BinarySearch(differ, file); {
		case !isNew && !differs, !f.reached(ctx, g, file):
		case isNew:
			added = append(added, file)
		default:
			old = append(old, file)
		}
	}
	for _, file := range added {
		_ = os.Remove(filepath.Join(f.Dir, filepath.FromSlash(file))) // git may not have come to it
	}
	if len(added) > 0 {
		_, err = g.Feed(ctx, []byte(strings.Join(added, "\x00")+"\x00"), "update-index", "--force-remove", "-z", "--stdin")
	}
	if len(old) > 0 && err == nil {
		_, err = g.Feed(ctx, []byte(strings.Join(old, "\x00")), "restore", "--source="+f.Base, "--staged", "--worktree",
			"--pathspec-from-file=-", "--pathspec-file-nul")
	}
	return err
}

// reached reports whether a file is gone, or holds all or the start of the candidate's.
func (f fastForward) reached(ctx context.Context, g git.Repo, file string) bool {
	path := filepath.Join(f.Dir, filepath.FromSlash(file))
	have, err := os.ReadFile(path)
	if link, notLink := os.Readlink(path); notLink == nil {
		have, err = []byte(link), nil
	}
	if err != nil {
		return !errors.Is(err, fs.ErrPermission) // gone, or a directory has its name or its parent's
	}
	want, err := g.Feed(ctx, nil, "cat-file", "--filters", f.Candidate+":"+file)
	return err == nil && bytes.HasPrefix(want, have)
}

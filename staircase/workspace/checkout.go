package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
)

const (
	checkoutsPerRepository = 4
	repositoriesKept       = 16

	// ownerTag is in each directory of checkouts that we made. No other is evicted.
	ownerTag = ".stairwell"
)

// Checkout implements [staircase.Workspace].
func (g *Git) Checkout(ctx context.Context, s staircase.Snapshot) (staircase.Checkout, error) {
	if err := checkID(s); err != nil {
		return staircase.Checkout{}, err
	}
	userDir, err := state.UserDir()
	if err != nil {
		return staircase.Checkout{}, err
	}
	all := filepath.Join(userDir, "checkouts")
	home := filepath.Join(all, state.Key(g.commonDir)[:12])
	n, unlock, err := state.LockAny(ctx, locks(home)...)
	if err != nil {
		return staircase.Checkout{}, err
	}
	slot := filepath.Join(home, strconv.Itoa(n))
	cl := cloner{g}
	c, err := cl.reset(ctx, slot, s)
	if err != nil && ctx.Err() == nil {
		// A killed process can leave a copy in any state, and it holds nothing of value.
		if err = os.RemoveAll(slot); err == nil {
			c, err = cl.reset(ctx, slot, s)
		}
	}
	if err = errors.Join(err, state.WriteFile(filepath.Join(home, ownerTag), nil)); err != nil {
		unlock()
		return staircase.Checkout{}, fmt.Errorf("cannot make a second checkout: %w", err)
	}
	evict(all) // the mark has just made this home the newest
	return staircase.Checkout{
		Dir: c.repo.Dir, CacheDir: filepath.Join(slot, "cache"), Release: unlock,
		Edits: func(ctx context.Context) (string, error) {
			patch, err := c.repo.Run(ctx, "diff-index", "--patch", "--binary", "--ignore-submodules", "HEAD")
			return state.Key(patch), err
		},
		SetUp: func(ctx context.Context, f staircase.Setup) error { return c.setUp(ctx, s, f) },
		Sweep: func(ctx context.Context) error { return c.kept.sweep(ctx, c.repo) },
		Mirror: func(ctx context.Context, files []diff.File, began time.Time) (string, func() string, error) {
			m, err := cl.mirror(ctx, c.repo.Dir, c.kept.State, cl.changeBegan(ctx, s, files, began))
			if err != nil {
				return "", nil, err
			}
			if !m.copied && m.mismatch == "" && m.neighbours == nil {
				return "", nil, nil
			}
			err = state.WriteFile(filepath.Join(c.repo.Dir, ".git", mirroredFile), []byte(g.Dir()))
			return m.mismatch, m.withdraw, err
		},
	}, nil
}

// A clone is a second checkout that has just been given a snapshot.
type clone struct {
	repo git.Repo
	kept inventory // what it still has of an earlier setup
}

// locks lie outside the directory that they guard, so that it can be removed.
func locks(home string) []string {
	paths := make([]string, checkoutsPerRepository)
	for i := range paths {
		paths[i] = filepath.Join(filepath.Dir(home), ".locks", filepath.Base(home)+"-"+strconv.Itoa(i))
	}
	return paths
}

// reset makes the copy in slot hold exactly s.
func (cl cloner) reset(ctx context.Context, slot string, s staircase.Snapshot) (clone, error) {
	// Some tools take a project's name from its directory.
	dir := filepath.Join(slot, "tree", filepath.Base(cl.from.Dir()))
	if filepath.Base(cl.from.commonDir) == ".git" {
		dir = filepath.Join(slot, "tree", filepath.Base(filepath.Dir(cl.from.commonDir)))
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.MkdirAll(state.Private(dir), 0o700)); err != nil {
		return clone{}, err
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return clone{}, err
	}
	removeNeighbours(dir)
	return cl.fill(ctx, dir, s)
}

// evict removes the checkouts of the repositories used longest ago, unless
// they are in use. It does what it can.
func evict(all string) {
	entries, _ := os.ReadDir(all)
	foreign := func(entry fs.DirEntry) bool { return !disk.Exists(all, entry.Name(), ownerTag) }
	homes := state.NewestFirst(slices.DeleteFunc(entries, foreign))
	for _, info := range homes[min(len(homes), repositoriesKept):] {
		removeIdle(filepath.Join(all, info.Name()))
	}
}

func removeIdle(home string) {
	for _, path := range locks(home) {
		unlock, _ := state.TryLock(path)
		if unlock == nil {
			return
		}
		defer unlock()
	}
	_ = os.RemoveAll(home)
}

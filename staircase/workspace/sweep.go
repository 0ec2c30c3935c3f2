package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/verifier/tool"
)

// An inventory lists what a setup left in a second checkout. It is kept for
// the next use only if that has the same snapshot and setup, and if no check
// has touched it. Anything else would differ from a fresh clone.
type inventory struct {
	Snapshot staircase.Snapshot
	Recipe   string
	Files    map[string]int64 // when each last changed, or 0 for a directory

	// State tells which caches stay, whatever becomes of the files.
	State tool.State
}

// cacheTag marks a directory whose contents a tool can make again. See
// https://bford.info/cachedir/.
const cacheTag = "CACHEDIR.TAG"

func inventoryFile(dir string) string { return filepath.Join(dir, ".git", "inventory.json") }

// intactInventory lists no files if the inventory in dir no longer holds.
func intactInventory(dir string, s staircase.Snapshot) inventory {
	var left inventory
	data, err := os.ReadFile(inventoryFile(dir))
	if err != nil || json.Unmarshal(data, &left) != nil {
		return inventory{}
	}
	if left.Snapshot != s {
		return inventory{State: left.State}
	}
	for file, then := range left.Files {
		if _, now := fileTimes(file); now.IsZero() || then != 0 && now.UnixNano() != then {
			return inventory{State: left.State}
		}
	}
	return left
}

// setUp sets up the checkout, and lists what that leaves.
func (c *clone) setUp(ctx context.Context, s staircase.Snapshot, f staircase.Setup) error {
	repo := c.repo
	if len(c.kept.Files) > 0 && c.kept.Recipe != f.Recipe {
		if err := (inventory{State: f.State}).sweep(ctx, repo); err != nil {
			return err
		}
	}
	if err := errors.Join(os.RemoveAll(inventoryFile(repo.Dir)), f.Run()); err != nil {
		return err
	}
	c.kept = inventory{Snapshot: s, Recipe: f.Recipe, Files: map[string]int64{}, State: f.State}
	err := c.kept.walkUntracked(ctx, repo, func(file string, entry fs.DirEntry) error {
		if c.kept.Files[file] = 0; !entry.IsDir() {
			_, changed := fileTimes(file)
			c.kept.Files[file] = changed.UnixNano()
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Copies are made anew each time, since the user may delete an original.
	left := c.kept
	left.Files = maps.Clone(left.Files)
	maps.DeleteFunc(left.Files, func(file string, _ int64) bool {
		name, _ := filepath.Rel(repo.Dir, file)
		return f.Recipe == "" || glob.MatchWithin(f.Copy, filepath.ToSlash(name))
	})
	data, err := json.Marshal(left)
	return errors.Join(err, state.WriteFile(inventoryFile(repo.Dir), data))
}

// sweep removes every untracked file but the inventory's and compilers' caches.
func (kept inventory) sweep(ctx context.Context, repo git.Repo) error {
	var dirs []string
	err := kept.walkUntracked(ctx, repo, func(file string, entry fs.DirEntry) error {
		_, keep := kept.Files[file]
		switch {
		case keep, entry.Name() == cacheTag && kept.holdsCache(filepath.Dir(file)):
			return nil
		case entry.IsDir():
			dirs = append(dirs, file)
			return os.Chmod(file, 0o755) // Go's module cache is read-only
		}
		return os.Remove(file)
	})
	for _, dir := range slices.Backward(dirs) {
		_ = os.Remove(dir) // it stays if it holds a cache
	}
	return err
}

// walkUntracked visits what git does not track in a second checkout, and its
// private directory, but for compilers' caches.
func (kept inventory) walkUntracked(ctx context.Context, repo git.Repo, visit func(string, fs.DirEntry) error) error {
	names, err := repo.Fields(ctx, "ls-files", "-z", "--others", "--directory")
	if err != nil {
		return err
	}
	var roots []string
	for _, name := range names {
		roots = append(roots, filepath.Join(repo.Dir, name))
	}
	private, _ := os.ReadDir(state.Private(repo.Dir)) // a submodule has none
	for _, entry := range private {
		roots = append(roots, filepath.Join(state.Private(repo.Dir), entry.Name()))
	}
	for _, root := range roots {
		if err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && kept.isCache(root, file):
				return fs.SkipDir
			}
			return visit(file, entry)
		}); err != nil {
			return err
		}
	}
	return nil
}

func (kept inventory) isCache(root, dir string) bool {
	if !glob.Match(kept.State.SoundCaches, strings.TrimPrefix(filepath.ToSlash(dir), "/")) {
		return false
	}
	for ; len(dir) >= len(root); dir = filepath.Dir(dir) {
		if disk.Exists(dir, cacheTag) {
			return !isInstallation(kept.State, dir)
		}
	}
	return false
}

func (kept inventory) holdsCache(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if found = err == nil && entry.IsDir() && kept.isCache(dir, file); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func isInstallation(s tool.State, dir string) bool {
	return slices.ContainsFunc(s.InstallationTags, func(tag string) bool { return disk.Exists(dir, tag) })
}

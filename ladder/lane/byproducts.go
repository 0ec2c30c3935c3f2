package lane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase/workspace"
)

// A by-product is a file in a worktree that git does not ignore and that is
// nobody's work: one of the user's private files that was copied in, or one
// that the setup or the checks make before any edit. It is never committed,
// unless someone stages it.

// privateFiles names the files that were copied into a worktree. The others
// are in the workspace's ledger.
type privateFiles struct {
	Copy []string `json:"copy,omitempty"` // the patterns

	// Made is set only in a worktree from before the workspace kept that record.
	// It has each by-product's size and time.
	Made map[string]string `json:"made,omitempty"`
}

// privatePath is in the worktree's own git directory, so that the two go together.
func (w worktree) privatePath() string { return filepath.Join(w.admin(), "stairwell-byproducts.json") }

func (w worktree) readPrivate() (p privateFiles, err error) {
	data, err := os.ReadFile(w.privatePath())
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	return p, json.Unmarshal(data, &p)
}

// keepPrivate records that the files which the patterns copy are by-products.
func (w worktree) keepPrivate(patterns []string) error {
	if !w.ready() || len(patterns) == 0 && !disk.Exists(w.privatePath()) {
		return nil
	}
	data, err := json.Marshal(privateFiles{Copy: patterns})
	if err != nil {
		return err
	}
	return state.WriteFile(w.privatePath(), data)
}

func (p privateFiles) made(w worktree, file string) bool {
	info, err := os.Lstat(w.path(file))
	return err == nil && p.Made[file] == fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// inWorkspace calls f with the worktree as the checks see it.
func (w worktree) inWorkspace(ctx context.Context, f func(*workspace.Git) error) error {
	if !w.ready() { // git would look for a repository further up
		return errors.New("the worktree is unlinked from git")
	}
	ws, err := workspace.Open(ctx, w.dir)
	if err != nil {
		return err
	}
	defer closeWorkspace(ws)
	return f(ws)
}

// idle reports whether only the setup and the checks have written since the
// worktree was set up. In doubt it holds work.
func (w worktree) idle(ctx context.Context) (idle bool) {
	err := w.inWorkspace(ctx, func(ws *workspace.Git) (err error) {
		idle, err = ws.Idle(ctx)
		return err
	})
	return idle && err == nil
}

// sortUntracked divides the untracked files into work and by-products.
func (w worktree) sortUntracked(ctx context.Context) (work, byproducts []string, err error) {
	files, err := w.repo.commits.In(w.dir).Untracked(ctx)
	if err != nil || len(files) == 0 {
		return nil, nil, err
	}
	p, err := w.readPrivate()
	if err != nil {
		return nil, nil, err
	}
	var spare map[string]bool
	if err := w.inWorkspace(ctx, func(ws *workspace.Git) (err error) {
		spare, err = ws.Byproducts(ctx)
		return err
	}); err != nil {
		return nil, nil, err
	}
	private, err := w.repo.copied(ctx, p.Copy, files)
	for _, file := range files {
		if private[file] || spare[strings.TrimSuffix(file, "/")] || p.made(w, file) {
			byproducts = append(byproducts, file)
		} else {
			work = append(work, file)
		}
	}
	return work, byproducts, err
}

// copied returns the files that the patterns take from the user's tree. Being
// ignored there does not make them so in a lane, which has its own .gitignore.
func (r *Repo) copied(ctx context.Context, patterns, files []string) (map[string]bool, error) {
	return r.git.CheckIgnore(ctx, slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !glob.MatchWithin(patterns, file) || !disk.Exists(r.dir, filepath.FromSlash(file))
	}))
}

// stage adds everything but the by-products to the index.
func (w worktree) stage(ctx context.Context) error {
	// The checks saw edits to hidden files, so those belong to the work.
	own := w.repo.commits.In(w.dir)
	own.Settings = append(slices.Clip(own.Settings), "core.ignoreStat=false")
	if err := own.Reveal(ctx); err != nil {
		return err
	}
	work, byproducts, err := w.sortUntracked(ctx)
	if err != nil {
		return err
	}
	if len(byproducts) == 0 {
		_, err = w.run(ctx, "add", "--all", "--sparse")
		return err
	}
	if _, err = w.run(ctx, "add", "--update", "--sparse"); err == nil && len(work) > 0 {
		_, err = w.repo.commits.In(w.dir).Feed(ctx, []byte(strings.Join(work, "\x00")), "add", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	return err
}

// clearByproducts removes them, since the target may bring files of their names.
func (w worktree) clearByproducts(ctx context.Context) error {
	_, byproducts, err := w.sortUntracked(ctx)
	for _, file := range byproducts {
		if !strings.HasSuffix(file, "/") { // a nested repository may hold more than a snapshot shows
			err = errors.Join(err, os.Remove(w.path(file)))
		}
	}
	return err
}

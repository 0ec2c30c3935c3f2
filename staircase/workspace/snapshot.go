package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
)

// A liveSnapshot is the latest snapshot, with what is needed to read it from the disk.
type liveSnapshot struct {
	id      staircase.Snapshot
	taken   stamp     // from just before git looked at any file
	began   time.Time // the same moment, on the system's clock
	ignored []string  // the topmost paths that git ignores; nil if they are not known
	entries []git.Entry
	paths   func() []string
	links   func() (map[string]string, error)
}

// A statCache spares git from reading files whose status has not changed since
// the last snapshot. Only Linux has one.
type statCache struct{ ws *Git }

// Snapshot implements [staircase.Workspace].
func (g *Git) Snapshot(ctx context.Context) (staircase.Snapshot, error) {
	_, own := g.StateDirs()
	l := &liveSnapshot{began: time.Now()}
	taken, err := stampNow(own)
	if err != nil {
		return "", fmt.Errorf("the git directory must be writable: %w", err)
	}
	var m *git.Staged
	if g.scratch == "" {
		m, l.ignored, err = statCache{g}.snapshot(ctx, own, taken)
	}
	if m == nil && err == nil {
		m, err = g.fresh(ctx)
	}
	var tree string
	if err == nil {
		tree, err = submodules{g}.withEdits(ctx, m)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the working tree: %w", err)
	}
	l.id, l.taken, l.entries = staircase.Snapshot(tree), taken, m.Entries
	l.paths = sync.OnceValue(func() []string { return pathsOf(l.entries, diff.Regular) })
	l.links = sync.OnceValues(func() (map[string]string, error) { return readLinks(g.live(l), l.entries) })
	g.latest.Store(l)
	return l.id, nil
}

// scratchIndex names an index file that does not exist yet.
func (g *Git) scratchIndex() (index string, remove func(), err error) {
	_, own := g.StateDirs()
	parent := filepath.Join(own, "tmp")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", nil, err
	}
	dir, err := os.MkdirTemp(parent, "")
	return filepath.Join(dir, "index"), func() {
		_ = os.RemoveAll(dir) // Prune takes what this, or a killed process, leaves
		state.Prune(parent, 64)
	}, err
}

// amend returns a tree with some entries replaced, which are as "git update-index" reads them.
func (g *Git) amend(ctx context.Context, tree string, entries []byte) (string, error) {
	index, remove, err := g.scratchIndex()
	if err != nil {
		return "", err
	}
	defer remove()
	repo := g.repo.Private(index)
	if _, err := repo.Run(ctx, "read-tree", "--no-sparse-checkout", tree); err != nil {
		return "", err
	}
	if _, err := repo.Feed(ctx, entries, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return repo.Run(ctx, "write-tree", "--missing-ok")
}

// fresh has git read the whole tree, and keeps nothing for next time.
func (g *Git) fresh(ctx context.Context) (*git.Staged, error) {
	index, remove, err := g.scratchIndex()
	if err != nil {
		return nil, err
	}
	defer remove()
	staged, err := g.repo.StageWithStandIns(ctx, g.index, index, g.standIn)
	if err != nil || len(g.excluded) == 0 {
		return staged, err
	}
	return g.repo.Unstage(ctx, index, g.excluded)
}

// Exclude leaves the caller's own output files out of every snapshot, as if git
// ignored them. It passes over any that git tracks or that lie elsewhere. Call
// it before the workspace is used.
func (g *Git) Exclude(ctx context.Context, files ...string) error {
	for _, file := range files {
		if resolved, err := filepath.EvalSymlinks(file); err == nil {
			file = resolved
		}
		name, err := filepath.Rel(g.Dir(), file)
		if err != nil || !filepath.IsLocal(name) {
			continue
		}
		untracked, err := g.repo.Fields(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--", name)
		if err != nil {
			return err
		}
		g.excluded = append(g.excluded, untracked...)
	}
	return nil
}

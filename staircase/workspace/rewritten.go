package workspace

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
)

// Rewritten implements [staircase.Workspace].
func (g *Git) Rewritten(ctx context.Context, before staircase.Snapshot) (staircase.Snapshot, []diff.File, error) {
	after, err := g.Snapshot(ctx)
	if err != nil || after == before {
		return after, nil, err
	}
	files, err := g.rewrites(ctx, before, after)
	return after, files, err
}

func (g *Git) rewrites(ctx context.Context, before, after staircase.Snapshot) ([]diff.File, error) {
	change, err := g.Change(ctx, before, after)
	if err != nil {
		return nil, err
	}
	var files []diff.File
	for _, f := range change.WithoutRenames().Files {
		if f.Kind == diff.Submodule {
			if built, err := g.onlyGained(ctx, f.Path, before, after); err != nil {
				return nil, err
			} else if built {
				continue
			}
		}
		files = append(files, f)
	}
	return g.sortOutByproducts(ctx, change, files)
}

// sortOutByproducts remembers what checks wrote in untracked files. To overwrite
// that loses nobody's work, so it counts as making the file anew. A file stops
// being a by-product while someone else has edited it, or git tracks it.
func (g *Git) sortOutByproducts(ctx context.Context, change diff.Change, files []diff.File) ([]diff.File, error) {
	_, own := g.StateDirs()
	record := filepath.Join(own, "byproducts.json")
	left := map[string]string{} // path -> hash of the contents that checks left
	if data, err := os.ReadFile(record); err == nil && json.Unmarshal(data, &left) != nil || left == nil {
		left = map[string]string{}
	}
	hash := func(tree diff.Tree, path string) string {
		data, _ := tree.ReadFile(path) // one that is gone hashes as empty
		return state.Key(string(data))
	}
	var tracked []string
	if slices.ContainsFunc(files, func(f diff.File) bool { return f.Status != diff.Added }) {
		var err error
		if tracked, err = g.repo.Fields(ctx, "ls-files", "-z"); err != nil {
			return nil, err
		}
	}
	var out []diff.File
	for _, f := range files {
		_, isTracked := slices.BinarySearch(tracked, f.Path)
		asLeft := !isTracked && left[f.Path] == hash(change.Before, f.Path)
		if delete(left, f.Path); !isTracked && f.Status != diff.Deleted {
			left[f.Path] = hash(change.After, f.Path)
		}
		if !asLeft {
			out = append(out, f)
		} else if f.Status != diff.Deleted {
			out = append(out, diff.File{Path: f.Path, Status: diff.Added, Kind: f.Kind})
		}
	}
	for path := range left {
		if _, err := os.Lstat(filepath.Join(g.Dir(), path)); err != nil {
			delete(left, path)
		}
	}
	data, err := json.Marshal(left)
	if err != nil {
		return nil, err
	}
	return out, state.WriteFile(record, data)
}

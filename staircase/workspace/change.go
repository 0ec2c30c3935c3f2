package workspace

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/staircase"
)

// Change implements [staircase.Workspace].
func (g *Git) Change(ctx context.Context, from, to staircase.Snapshot) (diff.Change, error) {
	if err := checkID(from, to); err != nil {
		return diff.Change{}, err
	}
	c := diff.Change{Before: g.Tree(from), After: g.Tree(to)}
	latest := g.latest.Load()
	isLive := latest != nil && latest.id == to
	if isLive {
		c.After = g.live(latest)
	}
	if from == to {
		return c, nil
	}
	fields, err := g.rawDiff(ctx, g.stored(from), g.stored(to))
	if err != nil {
		return diff.Change{}, err
	}
	for len(fields) >= 2 { // ":<old mode> <new mode> <old id> <new id> <status>", then one path or two
		header := strings.Fields(fields[0][1:])
		f := diff.File{Path: fields[1], OldPath: fields[1], Status: diff.Modified, Kind: kind(header[1])}
		fields = fields[2:]
		switch header[4][0] {
		case 'A':
			f.Status, f.OldPath = diff.Added, ""
		case 'D':
			f.Status, f.Kind = diff.Deleted, kind(header[0])
		case 'R':
			f.Status, f.Path, fields = diff.Renamed, fields[0], fields[1:]
		case 'T':
			if kind(header[0]) == diff.Submodule { // it had no contents to compare with
				f.Status, f.OldPath = diff.Added, ""
			}
		}
		f.Absent = isLive && latest.leavesOut(g.Dir(), f)
		c.Files = append(c.Files, f)
	}
	slices.SortFunc(c.Files, func(a, b diff.File) int { return strings.Compare(a.Path, b.Path) })
	c.Files, err = g.logs.withoutLogs(ctx, c, from, to)
	return c, err
}

// leavesOut reports whether a changed file lies outside the sparse checkout. A
// deleted one has no entry, and goes by its neighbours.
func (l *liveSnapshot) leavesOut(root string, f diff.File) bool {
	if f.Status != diff.Deleted {
		i, found := search(l.entries, f.Path)
		return found && l.entries[i].Absent()
	}
	for dir := path.Dir(f.Path); dir != "."; dir = path.Dir(dir) {
		i, _ := search(l.entries, dir+"/")
		if i < len(l.entries) && strings.HasPrefix(l.entries[i].Path, dir+"/") {
			return l.entries[i].Absent() && !disk.Exists(root, dir)
		}
	}
	return false
}

// rawDiff returns the fields of git's raw diff, in no order.
func (g *Git) rawDiff(ctx context.Context, from, to *storedTree) ([]string, error) {
	if d := (smallDiff{from: from, to: to}); d.compare(".") {
		return d.fields, nil
	}
	return g.diffs.get([2]string{from.id, to.id}, func() ([]string, error) {
		// With no index to load, git starts faster and no attribute is looked up.
		return g.repo.With("GIT_INDEX_FILE="+filepath.Join(g.gitDir, "stairwell", "no-index")).Fields(ctx,
			"diff-tree", "-r", "-z", "--raw", "--find-renames", "-l1000", "--ignore-submodules=none", from.id, to.id)
	})
}

// A smallDiff compares two trees without starting a process. It gives up on a change
// that deletes anything, as that may be a rename, or that spans many directories.
type smallDiff struct {
	from, to *storedTree
	dirs     int
	fields   []string
}

func (d *smallDiff) compare(dir string) bool {
	if d.dirs++; d.dirs > 16 {
		return false
	}
	before, err := d.from.dir(dir)
	after, afterErr := d.to.dir(dir)
	if cmp.Or(err, afterErr) != nil {
		return false // git says what is wrong
	}
	for name, was := range before {
		if after[name].mode != was.mode {
			return false
		}
	}
	for name, is := range after {
		switch was := before[name]; {
		case was == is:
		case is.mode == "40000":
			if !d.compare(path.Join(dir, name)) {
				return false
			}
		case was.id == "":
			d.fields = append(d.fields, ":0 "+is.mode+" 0 "+is.id+" A", path.Join(dir, name))
		default:
			d.fields = append(d.fields, ":"+was.mode+" "+is.mode+" "+was.id+" "+is.id+" M", path.Join(dir, name))
		}
	}
	return true
}

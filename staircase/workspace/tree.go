package workspace

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/staircase"
)

// Tree implements [staircase.Workspace].
func (g *Git) Tree(s staircase.Snapshot) diff.Tree { return g.stored(s) }

func (g *Git) stored(s staircase.Snapshot) *storedTree {
	t := &storedTree{g: g, id: g.orEmpty(s), err: checkID(s), dirs: map[string]map[string]treeEntry{}}
	t.entries = sync.OnceValues(t.list)
	t.paths = sync.OnceValues(func() ([]string, error) {
		entries, err := t.entries()
		return pathsOf(entries, diff.Regular), err
	})
	return t
}

// A storedTree reads a snapshot from git's objects. It walks the directories
// itself, so that a path is never part of a request and may hold anything.
type storedTree struct {
	g   *Git
	id  string
	err error

	entries func() ([]git.Entry, error)
	paths   func() ([]string, error)

	mu   sync.Mutex
	dirs map[string]map[string]treeEntry
}

type treeEntry struct{ mode, id string }

func (t *storedTree) Paths() ([]string, error) { return t.paths() }

func (t *storedTree) Links() (map[string]string, error) {
	entries, err := t.entries()
	if err != nil {
		return nil, err
	}
	return readLinks(t, entries)
}

func (t *storedTree) list() ([]git.Entry, error) {
	if t.err != nil {
		return nil, t.err
	}
	lines, err := t.g.repo.Fields(context.Background(), "ls-tree", "-r", "-z", t.id)
	entries := make([]git.Entry, len(lines))
	for i, line := range lines {
		_, name, _ := strings.Cut(line, "\t")
		entries[i] = git.Entry{Path: name, Mode: line[:6]}
	}
	return entries, err
}

func pathsOf(entries []git.Entry, k diff.Kind) []string {
	var paths []string
	for _, e := range entries {
		if kind(e.Mode) == k && !e.Absent() {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

func readLinks(t diff.Tree, entries []git.Entry) (map[string]string, error) {
	links := map[string]string{}
	for _, name := range pathsOf(entries, diff.Symlink) {
		target, err := t.ReadFile(name)
		if err != nil {
			return nil, err
		}
		links[name] = string(target)
	}
	return links, nil
}

// ReadFile gives a file as a checkout would write it, since that is how the
// checks and the working tree's side of a change see it.
func (t *storedTree) ReadFile(name string) ([]byte, error) {
	entry, blob, err := t.blob(name)
	if err != nil || kind(entry.mode) == diff.Symlink {
		return blob, err
	}
	if large, ok := git.ParseStandIn(blob); ok {
		return t.readLarge(name, large), nil
	}
	return t.smudge(name, entry.id, blob)
}

// Size gives a file's length without loading it: as git stores it, before any
// filter, or that of the large file which it stands in for.
func (t *storedTree) Size(name string) (int64, error) {
	entry, err := t.file(name)
	if err != nil {
		return 0, err
	}
	obj, err := t.g.objects.readUpTo(entry.id, 1<<20)
	if large, ok := git.ParseStandIn(obj.data); ok {
		return large.Size, nil
	}
	return int64(obj.size), err
}

// Holds reports whether some file is known to contain a text of one line.
func (t *storedTree) Holds(text string) bool {
	if t.err != nil || text == "" || strings.Contains(text, "\n") {
		return false
	}
	// On standard input, other processes cannot see the text.
	_, err := t.g.repo.With("GIT_NO_LAZY_FETCH=1").Feed(context.Background(), []byte(text),
		"grep", "--quiet", "--fixed-strings", "--no-recurse-submodules", "-f", "-", t.id, "--")
	return err == nil
}

// blob returns a regular file or a link as git stores it.
func (t *storedTree) blob(name string) (treeEntry, []byte, error) {
	entry, err := t.file(name)
	if err != nil {
		return entry, nil, err
	}
	data, err := t.object(entry.id)
	return entry, data, err
}

// file returns the entry of a regular file or a link.
func (t *storedTree) file(name string) (treeEntry, error) {
	entry, err := t.entry(name)
	if err == nil && (entry.id == "" || entry.mode == "40000" || kind(entry.mode) == diff.Submodule) {
		err = &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return entry, err
}

// entry returns the zero value for a path that is not there.
func (t *storedTree) entry(name string) (treeEntry, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entries, err := t.dir(path.Dir(name))
	return entries[path.Base(name)], err
}

// dir returns a directory's entries, or none if there is no such directory.
func (t *storedTree) dir(name string) (map[string]treeEntry, error) {
	if entries, ok := t.dirs[name]; ok || t.err != nil || path.IsAbs(name) {
		return entries, t.err
	}
	id := t.id
	if name != "." {
		parent, err := t.dir(path.Dir(name))
		entry := parent[path.Base(name)]
		if err != nil || entry.mode != "40000" {
			return nil, err
		}
		id = entry.id
	}
	entries, err := t.g.listings.get(id, func() (map[string]treeEntry, error) { return t.listing(id) })
	if err == nil {
		t.dirs[name] = entries
	}
	return entries, err
}

func (t *storedTree) listing(id string) (map[string]treeEntry, error) {
	data, err := t.object(id + "^{tree}")
	if err != nil {
		return nil, err
	}
	entries := map[string]treeEntry{}
	for idSize := t.g.idSize(); len(data) > 0; { // "<mode> <name>\0<raw id>"
		head, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < idSize {
			return nil, fmt.Errorf("the git tree %s is corrupt", id)
		}
		mode, file, _ := strings.Cut(string(head), " ")
		entries[file] = treeEntry{mode: strings.TrimPrefix(mode, "0"), id: hex.EncodeToString(rest[:idSize])}
		data = rest[idSize:]
	}
	return entries, nil
}

func (t *storedTree) object(name string) ([]byte, error) {
	obj, err := t.g.objects.read(name)
	if err == nil && obj.id == "" {
		err = fmt.Errorf("the snapshot %s is no longer whole in this repository", t.id)
	}
	return obj.data, err
}

// A liveTree reads the latest snapshot from the disk, which is much faster and
// needs no lock. A file that has been touched since is read from git.
type liveTree struct {
	snapshot *liveSnapshot
	stored   *storedTree
}

func (g *Git) live(l *liveSnapshot) liveTree {
	return liveTree{snapshot: l, stored: g.stored(l.id)}
}

func (t liveTree) Paths() ([]string, error) { return t.snapshot.paths(), nil }

func (t liveTree) Links() (map[string]string, error) { return t.snapshot.links() }

func (t liveTree) ReadFile(name string) ([]byte, error) {
	i, ok := search(t.snapshot.entries, name)
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	file := t.stored.g.abs(name)
	switch kind(t.snapshot.entries[i].Mode) {
	case diff.Regular:
		if git.IsLarge(file) {
			break // it may have a stand-in
		}
		if data, err := os.ReadFile(file); err == nil && t.snapshot.taken.untouched(file) {
			return data, nil
		}
	case diff.Symlink:
		if target, err := os.Readlink(file); err == nil && t.snapshot.taken.untouched(file) {
			return []byte(target), nil
		}
	}
	return t.stored.ReadFile(name)
}

func (t liveTree) Size(name string) (int64, error) {
	file := t.stored.g.abs(name)
	if _, ok := search(t.snapshot.entries, name); ok {
		if info, err := os.Lstat(file); err == nil && !info.IsDir() && t.snapshot.taken.untouched(file) {
			return info.Size(), nil
		}
	}
	return t.stored.Size(name)
}

// search returns where a path is in sorted entries, or where it would be.
func search(entries []git.Entry, name string) (i int, found bool) {
	return slices.BinarySearchFunc(entries, name, func(e git.Entry, name string) int {
		return strings.Compare(e.Path, name)
	})
}

func kind(mode string) diff.Kind {
	switch mode {
	case "120000":
		return diff.Symlink
	case "160000":
		return diff.Submodule
	}
	return diff.Regular
}

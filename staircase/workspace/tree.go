package workspace

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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

func (t *storedTree) ReadFile(name string) ([]byte, error) {
	t.mu.Lock()
	entries, err := t.dir(path.Dir(name))
	t.mu.Unlock()
	if err != nil {
		return nil, err
	}
	entry, ok := entries[path.Base(name)]
	if !ok || entry.mode == "40000" || kind(entry.mode) == diff.Submodule {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return t.object(entry.id)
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
	data, err := t.object(id + "^{tree}")
	if err != nil {
		return nil, err
	}
	entries := map[string]treeEntry{}
	for idSize := len(t.g.orEmpty("")) / 2; len(data) > 0; { // "<mode> <name>\0<raw id>"
		head, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < idSize {
			return nil, fmt.Errorf("the git tree %s is corrupt", id)
		}
		mode, file, _ := strings.Cut(string(head), " ")
		entries[file] = treeEntry{mode: strings.TrimPrefix(mode, "0"), id: hex.EncodeToString(rest[:idSize])}
		data = rest[idSize:]
	}
	t.dirs[name] = entries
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
	root   string
	look   *look
	stored diff.Tree
}

func (g *Git) live(l *look) liveTree { return liveTree{root: g.Dir(), look: l, stored: g.Tree(l.id)} }

func (t liveTree) Paths() ([]string, error) { return t.look.paths(), nil }

func (t liveTree) Links() (map[string]string, error) { return t.look.links() }

func (t liveTree) ReadFile(name string) ([]byte, error) {
	i, ok := slices.BinarySearchFunc(t.look.entries, name, comparePath)
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	file := filepath.Join(t.root, filepath.FromSlash(name))
	switch kind(t.look.entries[i].Mode) {
	case diff.Regular:
		if data, err := os.ReadFile(file); err == nil && t.look.taken.untouched(file) {
			return data, nil
		}
	case diff.Symlink:
		if target, err := os.Readlink(file); err == nil && t.look.taken.untouched(file) {
			return []byte(target), nil
		}
	}
	return t.stored.ReadFile(name)
}

func comparePath(e git.Entry, name string) int { return strings.Compare(e.Path, name) }

func kind(mode string) diff.Kind {
	switch mode {
	case "120000":
		return diff.Symlink
	case "160000":
		return diff.Submodule
	}
	return diff.Regular
}

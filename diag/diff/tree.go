package diff

import (
	"io/fs"
	"maps"
	"slices"
)

// A Tree is a repository's files at one moment, without those that git
// ignores. Paths are slash paths from the root. A Tree is safe for concurrent
// use, and callers do not modify what it returns.
type Tree interface {
	// ReadFile returns a file's contents, or a symbolic link's target. The
	// error for a path that is not there wraps [fs.ErrNotExist].
	ReadFile(path string) ([]byte, error)

	// Paths lists the regular files, sorted.
	Paths() ([]string, error)
}

// MapTree is a [Tree] in memory: a map from path to contents.
type MapTree map[string]string

// ReadFile implements [Tree].
func (t MapTree) ReadFile(path string) ([]byte, error) {
	contents, ok := t[path]
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return []byte(contents), nil
}

// Paths implements [Tree].
func (t MapTree) Paths() ([]string, error) { return slices.Sorted(maps.Keys(t)), nil }

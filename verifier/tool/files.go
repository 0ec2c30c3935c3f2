package tool

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/internal/disk"
)

// Files returns the tree's files whose names match, other than vendored ones.
func (l *Launch) Files(patterns ...string) []string {
	var files []string
	for _, file := range l.Paths() {
		name := path.Base(file)
		matches := slices.ContainsFunc(patterns, func(pattern string) bool {
			ok, _ := path.Match(pattern, name) // a malformed pattern matches nothing
			return ok
		})
		if matches && !strings.Contains("/"+file, "/vendor/") {
			files = append(files, file)
		}
	}
	return files
}

// Abs returns the absolute form of a slash path from the root.
func (l *Launch) Abs(name string) string { return From(l.Root, name) }

// Discard removes caches, by their absolute paths. Those that git does not
// ignore are put back afterwards, unless the tool has written them anew.
func (l *Launch) Discard(files ...string) error {
	for _, file := range files {
		if l.fence.Guards(file) {
			return errors.New(file + " cannot be cleared while the agent works")
		} else if l.fence.Guards(filepath.Dir(file)) { // the tool could not make it anew
			if err := os.Truncate(file, 0); err != nil {
				return err
			}
			continue
		}
		rel, _ := filepath.Rel(l.Root, file) // both are absolute
		if _, inTree := slices.BinarySearch(l.Paths(), filepath.ToSlash(rel)); inTree {
			if data, err := os.ReadFile(file); err == nil {
				l.setAside[file] = data
			}
		}
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Outdated serves a tool that knows a file by its time, rounded down to a grain.
// It returns a test of whether a cache entry was written between the time that
// one of the files, or of their directories, bears and that at which it changed.
// The tool takes such a file for one that it has seen, as after "mv a.bak a".
func (l *Launch) Outdated(files []string, grain time.Duration) func(entry string) bool {
	type span struct{ claimed, actual time.Time }
	var spans []span
	seen := map[string]bool{".": true}
	for _, file := range files {
		for name := file; !seen[name]; name = path.Dir(name) {
			seen[name] = true
			modified, changed, err := fileTimes(l.Abs(name))
			if name == file {
				modified = modified.Truncate(grain)
			}
			if err == nil && modified.Before(changed) {
				spans = append(spans, span{modified, changed})
			}
		}
	}
	return func(entry string) bool {
		cached, _, err := fileTimes(entry)
		return err == nil && slices.ContainsFunc(spans, func(s span) bool {
			return !s.claimed.After(cached) && !s.actual.Before(cached)
		})
	}
}

// Older reports whether a cache entry was written no later than its source last
// changed, whatever time the source bears.
func Older(entry, source string) bool {
	cached, _, err := fileTimes(entry)
	_, changed, sourceErr := fileTimes(source)
	return err == nil && sourceErr == nil && !changed.Before(cached)
}

// Glob is [filepath.Glob] below a directory whose own name is taken literally.
func Glob(dir string, patterns ...string) []string {
	var files []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // it fails only on a malformed pattern
		for _, match := range matches {
			files = append(files, filepath.Join(dir, match))
		}
	}
	return files
}

// From returns a path as a program in dir would take it.
func From(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

// Ancestors returns dir and the directories above it.
func Ancestors(dir string) []string {
	dirs := []string{dir}
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Dir(dir))
	}
	return dirs
}

// Within reports whether a path is dir or lies below it. It follows no links.
func Within(dir, name string) bool { return disk.Within(dir, name) }

// Resolved follows the links in as much of an absolute path as exists.
func Resolved(name string) string {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		return target
	}
	if filepath.Dir(name) == name {
		return name
	}
	return filepath.Join(Resolved(filepath.Dir(name)), filepath.Base(name))
}

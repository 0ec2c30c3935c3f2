package scaffold

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/internal/disk"
)

// An inventory is the state of every file in a checkout, ignored ones included.
type inventory map[string]fileState

type fileState struct {
	size, modified int64
	mode           fs.FileMode
}

// caches are the languages' [language.Init.Caches].
type caches []string

// walkOwn visits the files in dir, by slash path, except for those that tools
// install or cache and can make again.
func (c caches) walkOwn(dir string, visit func(name string, entry fs.DirEntry) error) error {
	files := os.DirFS(dir)
	markers := []string{"/CACHEDIR.TAG"}
	for _, name := range c {
		if marker, ok := strings.CutPrefix(name, "*"); ok {
			markers = append(markers, marker)
		}
	}
	isMarked := func(name string) bool {
		return slices.ContainsFunc(markers, func(marker string) bool {
			_, err := fs.Stat(files, name+marker)
			return err == nil
		})
	}
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		isNamed := entry.Name() == ".git" || slices.Contains(c, entry.Name())
		remade := isNamed || !entry.Type().IsRegular() && isMarked(name)
		switch {
		case remade && entry.IsDir():
			return fs.SkipDir
		case remade || entry.IsDir():
			return nil
		}
		return visit(name, entry)
	})
}

func (c caches) inventory(dir string) (inventory, error) {
	s := inventory{}
	return s, c.walkOwn(dir, func(name string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err == nil {
			s[name] = fileState{info.Size(), info.ModTime().UnixNano(), info.Mode()}
		}
		return err
	})
}

// overwritten returns the files that were since changed or deleted, unless they are restorable.
func (s inventory) overwritten(now inventory, restorable []string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool {
		_, isRestorable := slices.BinarySearch(restorable, name)
		return isRestorable || now[name] == s[name]
	})
}

func (s inventory) added(now inventory) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(name string) bool {
		_, old := s[name]
		return old
	})
}

// age makes all but the restorable files old, so that a rule which remakes one
// only when its source is newer shows itself now, rather than after some later edit.
func (c caches) age(dir string, restorable []string) error {
	return c.walkOwn(dir, func(name string, entry fs.DirEntry) error {
		if _, isRestorable := slices.BinarySearch(restorable, name); isRestorable || !entry.Type().IsRegular() {
			return nil
		}
		return os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().AddDate(-1, 0, 0))
	})
}

// cutLinks keeps writes in a copy of original from following a symbolic link out
// of it. A link to a file becomes a copy of the file, and one to a directory is
// removed. It returns the name of one of those, if there were any.
func (c caches) cutLinks(dir, original string) (removed string, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	err = c.walkOwn(dir, func(name string, entry fs.DirEntry) error {
		if entry.Type() != fs.ModeSymlink {
			return nil
		}
		if _, err := root.Stat(name); err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil // it stays inside
		}
		if err := root.Remove(name); err != nil {
			return err
		}
		source := filepath.Join(original, name)
		info, err := os.Stat(source)
		if err != nil {
			return nil //nolint:nilerr // it leads nowhere in the original either
		}
		if !info.Mode().IsRegular() {
			removed = name
			return nil
		}
		return disk.Copy(source, root, name, info.Mode())
	})
	return removed, err
}

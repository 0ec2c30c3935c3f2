package staircase

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
)

// An overlay maps paths to other contents, or to nil for no file.
type overlay map[string][]byte

func (o overlay) write(dir string) error {
	if len(o) == 0 {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a workspace in memory is read through its trees
	} else if err != nil {
		return err
	}
	errs := []error{}
	for file, contents := range o {
		if contents == nil {
			errs = append(errs, root.RemoveAll(file))
		} else {
			errs = append(errs, root.MkdirAll(path.Dir(file), 0o755), root.WriteFile(file, contents, 0o644))
		}
	}
	return errors.Join(append(errs, root.Close())...)
}

// overlaid is a tree with an overlay on it.
type overlaid struct {
	tree  diff.Tree
	edits overlay
}

func (t overlaid) ReadFile(file string) ([]byte, error) {
	switch contents, edited := t.edits[file]; {
	case !edited:
		return t.tree.ReadFile(file)
	case contents == nil:
		return nil, &fs.PathError{Op: "read", Path: file, Err: fs.ErrNotExist}
	default:
		return contents, nil
	}
}

func (t overlaid) Paths() ([]string, error) {
	paths, err := t.tree.Paths()
	paths = slices.DeleteFunc(slices.Clone(paths), func(file string) bool { _, edited := t.edits[file]; return edited })
	for file, contents := range t.edits {
		if contents != nil {
			paths = append(paths, file)
		}
	}
	slices.Sort(paths)
	return paths, err
}

// sides is [diff.Change.Contents] for an overlay, in which an old file that was empty must not be nil.
func sides(c diff.Change, f diff.File) (before, after []byte, err error) {
	before, after, err = c.Contents(f)
	if f.Status != diff.Added && before == nil {
		before = []byte{}
	}
	return before, after, err
}

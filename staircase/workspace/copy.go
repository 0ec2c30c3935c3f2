package workspace

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/stairwell/stairwell/internal/glob"
)

// CopyIgnored implements [staircase.Workspace].
func (g *Git) CopyIgnored(ctx context.Context, patterns []string, dir string) error {
	if len(patterns) == 0 {
		return nil
	}
	// Only ignored files: copying any other would bring part of the change along.
	ignored, err := g.repo.Fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // a link in the copy must not lead a write out of it
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, name := range ignored {
		if strings.HasSuffix(name, "/") || !glob.MatchWithin(patterns, name) {
			continue
		}
		if err := copyFile(filepath.Join(g.Dir(), name), root, name); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(from string, root *os.Root, name string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.RemoveAll(name)); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return root.Symlink(target, name)
	}
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = src.Close() }()
	dst, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close())
}

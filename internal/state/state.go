// Package state keeps small files that several processes share.
package state

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Key hashes its parts into a file name.
func Key(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part) // a hash never fails to write
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// WriteFile replaces a private file in one step, making its directory if need
// be. A reader sees the old contents or the new, never a mix.
func WriteFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// TryLock takes the lock at path if it is free, and returns a nil function if
// it is not. The system releases a lock when its holder dies.
func TryLock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if ok, err := lock.TryLock(); !ok {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil // closing the file releases the lock, whatever it reports
}

// LockAny waits until one of the locks is free, takes it, and returns its index.
func LockAny(ctx context.Context, paths ...string) (index int, unlock func(), err error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		for i, path := range paths {
			if unlock, err := TryLock(path); unlock != nil || err != nil {
				return i, unlock, err
			}
		}
		select {
		case <-ctx.Done():
			return 0, nil, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// Lock waits for the lock at path.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	_, unlock, err = LockAny(ctx, path)
	return unlock, err
}

// Prune removes the oldest entries of dir down to keep, once there are twice
// that many, so that most calls cost one directory read. It does what it can.
func Prune(dir string, keep int) {
	if entries, _ := os.ReadDir(dir); len(entries) >= 2*keep {
		infos := NewestFirst(entries)
		for _, info := range infos[min(keep, len(infos)):] {
			_ = os.RemoveAll(filepath.Join(dir, info.Name()))
		}
	}
}

// NewestFirst sorts a directory's entries by age, and leaves out those that have gone.
func NewestFirst(entries []os.DirEntry) (infos []os.FileInfo) {
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return infos
}

// SharedTemp makes a temporary directory that a container engine can mount. One
// in a virtual machine may see the user's home, and not the system's temporary files.
func SharedTemp(prefix string) (string, error) {
	user, err := UserDir()
	parent := filepath.Join(user, "scratch")
	if err != nil || os.MkdirAll(parent, 0o700) != nil {
		return os.MkdirTemp("", prefix)
	}
	Prune(parent, 256) // what killed processes have left
	return os.MkdirTemp(parent, prefix)
}

// UserDir returns the directory, private to the user and outside every
// repository, that holds second checkouts and lanes' worktrees.
func UserDir() (string, error) {
	if dir := os.Getenv("CHECKS_CACHE_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no place for a second checkout; set CHECKS_CACHE_DIR: %w", err)
	}
	return filepath.Join(dir, "stairwell"), nil
}

// Private returns the directory, beside a checkout that we made, which takes
// what tools there would otherwise install or build in the user's own places.
// It does not exist beside any other checkout.
func Private(checkout string) string {
	return filepath.Join(filepath.Dir(checkout), "."+filepath.Base(checkout)+".stairwell")
}

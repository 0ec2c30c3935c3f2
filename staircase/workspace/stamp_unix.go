//go:build unix

package workspace

import (
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sourcegraph/conc"
	"golang.org/x/sys/unix"

	"github.com/stairwell/stairwell/internal/git"
)

// A stamp is a moment on one file system's own clock. It is compared with
// files' change times, which unlike modification times cannot be set back.
type stamp struct {
	made unix.Stat_t
}

// stampOf returns the moment at which a new file was made. If that fails, the
// zero stamp takes every file for touched.
func stampOf(file string) stamp {
	var s stamp
	_ = unix.Lstat(file, &s.made)
	return s
}

func (s *stamp) untouched(file string) bool { return s.untouchedAt(unix.AT_FDCWD, file) }

func (s *stamp) untouchedAt(dir int, name string) bool {
	var st unix.Stat_t
	return unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil &&
		st.Dev == s.made.Dev && st.Ctim.Nano() < s.made.Ctim.Nano()
}

// allUntouched reports whether no entry, and no directory above one, has been
// touched. A directory is touched when a file in it is made or renamed.
func (s *stamp) allUntouched(root string, entries []git.Entry) bool {
	var touched atomic.Bool
	var wg conc.WaitGroup
	for chunk := range slices.Chunk(entries, max(len(entries)/runtime.GOMAXPROCS(0)+1, 256)) {
		wg.Go(func() {
			seen := map[string]bool{}
			for len(chunk) > 0 && !touched.Load() {
				dir := chunk[0].Path[:strings.LastIndexByte(chunk[0].Path, '/')+1]
				n := 1
				for n < len(chunk) && strings.HasPrefix(chunk[n].Path, dir) && !strings.Contains(chunk[n].Path[len(dir):], "/") {
					n++
				}
				if !s.dirUntouched(root, dir, chunk[:n], seen) {
					touched.Store(true)
				}
				chunk = chunk[n:]
			}
		})
	}
	wg.Wait()
	return !touched.Load() && s.untouched(root)
}

// dirUntouched looks at files through their directory, which spares the kernel
// from walking the same long path for each.
func (s *stamp) dirUntouched(root, dir string, entries []git.Entry, seen map[string]bool) bool {
	for above := path.Clean(dir); above != "." && !seen[above]; above = path.Dir(above) {
		seen[above] = true
		if !s.untouched(root + "/" + above) {
			return false
		}
	}
	fd, err := unix.Open(root+"/"+dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	return !slices.ContainsFunc(entries, func(e git.Entry) bool { return !s.untouchedAt(fd, e.Path[len(dir):]) })
}

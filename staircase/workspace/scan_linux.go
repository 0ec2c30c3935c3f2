package workspace

import (
	"context"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/iter"
	"golang.org/x/sys/unix"

	"github.com/stairwell/stairwell/diag/diff"
)

// A statHash stands for a file's status, and changes whenever the file does. The
// zero hash means that none was recorded.
type statHash uint64

type status struct {
	hash    statHash // zero if the file is not there
	changed stamp
	inode   uint64
	format  uint32
}

func statAt(dir int, name string) status {
	var st unix.Stat_t
	if unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return status{}
	}
	return statusOf(&st)
}

func statusOf(st *unix.Stat_t) status {
	h := uint64(0)
	for _, n := range [...]uint64{st.Ino, widen(st.Ctim.Nano()), widen(st.Mtim.Nano()), widen(st.Size), widen(st.Mode)} {
		h = (h ^ n) * 0x9e3779b97f4a7c15
		h ^= h >> 32
	}
	return status{hash: statHash(h | 1), changed: stampOf(st), inode: st.Ino, format: st.Mode & unix.S_IFMT}
}

// ruleHash stands for a file of settings. These are often links, and may change
// twice in one tick of the clock, so a small one is known by its contents.
func ruleHash(file string) statHash {
	var st unix.Stat_t
	if unix.Stat(file, &st) != nil {
		return 0
	}
	if st.Size > 64<<10 || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return statusOf(&st).hash
	}
	data, _ := os.ReadFile(file) // git cannot read it either
	return statHash(len(data))<<33 | statHash(crc32.ChecksumIEEE(data))<<1 | 1
}

// settled returns the hash to record. A file that changed in the same tick as
// now could change again without its status showing it, so it gets none.
func (s status) settled(now stamp) statHash {
	if now.after(s.changed) {
		return s.hash
	}
	return 0
}

// scanResult is what a scan found.
type scanResult struct {
	paths  []string // for git to read again
	lost   bool     // a directory has taken a file's place
	learnt bool     // the memo has changed
}

// scan compares the working tree with a memo, and brings the memo's hashes up
// to date. It is not ok if git has to read everything.
func (sc statCache) scan(ctx context.Context, m *memo, now stamp) (found scanResult, ok bool) {
	if slices.ContainsFunc(m.rules, func(w watched) bool { return ruleHash(w.path) != w.hash }) {
		return found, false
	}
	root, err := unix.Open(sc.ws.Dir(), unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return found, false
	}
	defer func() { _ = unix.Close(root) }()

	var wg conc.WaitGroup
	var tree object
	if l := sc.ws.latest.Load(); l != nil && string(l.id) == m.Tree {
		tree.id = m.Tree
	} else {
		wg.Go(func() { tree, _ = sc.ws.objects.read(m.Tree) }) // git gc may have taken it
	}
	var changedDirs []string
	wg.Go(func() { changedDirs, ok = m.scanDirs(root, now) })
	chunks := make([]scanResult, min(len(m.Entries)/256+1, 4*runtime.GOMAXPROCS(0)))
	for i := range chunks {
		wg.Go(func() {
			chunks[i] = m.scanFiles(root, i*len(m.Entries)/len(chunks), (i+1)*len(m.Entries)/len(chunks), now)
		})
	}
	wg.Wait()
	if !ok || tree.id == "" {
		return found, false
	}

	found.paths, ok = sc.newFiles(ctx, m, root, changedDirs, now)
	found.learnt = len(changedDirs) > 0
	for _, chunk := range chunks {
		found.paths, ok = append(found.paths, chunk.paths...), ok && !chunk.lost
		found.learnt = found.learnt || chunk.learnt
	}
	return found, ok && !slices.ContainsFunc(found.paths, holdsRules)
}

func holdsRules(file string) bool {
	name := path.Base(file)
	return name == ".gitignore" || name == ".gitattributes" || name == ".gitmodules"
}

// scanFiles looks at files through their directory, which spares the kernel
// from walking the same long path for each.
func (m *memo) scanFiles(root, from, to int, now stamp) (found scanResult) {
	open, fd := "", -1
	defer func() { _ = unix.Close(fd) }()
	for i := from; i < to; i++ {
		e := &m.Entries[i]
		dir, name := path.Split(e.Path)
		if dir != open || fd < 0 {
			_ = unix.Close(fd)
			open = dir
			fd, _ = unix.Openat(root, "./"+dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) // if not, its files are missing
		}
		s := statAt(fd, name)
		unchanged := s.hash != 0 && (s.hash == m.hashes[i] || m.hashes[i] == 0 && m.taken.after(s.changed))
		// A submodule's commit changes without its directory doing so.
		if k := kind(e.Mode); !unchanged || k == diff.Submodule {
			found.paths, found.learnt = append(found.paths, e.Path), true
			found.lost = found.lost || k != diff.Submodule && s.format == unix.S_IFDIR
		}
		if settled := s.settled(now); settled != m.hashes[i] {
			m.hashes[i], found.learnt = settled, true
		}
	}
	return found
}

// scanDirs returns the directories in which a name may have changed. It is
// not ok if one has gone or been replaced.
func (m *memo) scanDirs(root int, now stamp) (changed []string, ok bool) {
	for i := range m.dirs {
		dir := &m.dirs[i]
		s := statAt(root, dir.path)
		if s.format != unix.S_IFDIR || s.inode != dir.inode {
			return nil, false
		}
		if s.hash != dir.hash {
			changed, dir.hash = append(changed, dir.path), s.settled(now)
		}
	}
	return changed, true
}

// newFiles lists directories, and returns the files in them that the memo lacks
// and git does not ignore. It watches each new directory from now on.
func (sc statCache) newFiles(
	ctx context.Context, m *memo, root int, dirs []string, now stamp,
) (files []string, ok bool) {
	if len(dirs) == 0 {
		return nil, true
	}
	watching := make(map[string]bool, len(m.dirs))
	for _, dir := range m.dirs {
		watching[dir.path] = true
	}
	slices.Sort(dirs)
	m.ignored = slices.DeleteFunc(m.ignored, func(name string) bool {
		_, listedAnew := slices.BinarySearch(dirs, path.Dir(name))
		return listedAnew
	})
	for len(dirs) > 0 {
		lists, err := iter.MapErr(dirs, func(dir *string) ([]string, error) {
			return m.unlisted(sc.ws.Dir(), *dir, watching)
		})
		unlisted := slices.DeleteFunc(slices.Concat(lists...), func(name string) bool { return slices.Contains(sc.ws.excluded, name) })
		if err != nil {
			return nil, false
		}
		ignored, excluded, err := sc.ignored(ctx, unlisted)
		if err != nil {
			return nil, false
		}
		dirs, m.ignored = nil, slices.AppendSeq(m.ignored, maps.Keys(ignored))
		for _, name := range unlisted {
			switch s := statAt(root, name); {
			case ignored[name] && holdsRules(name):
				if !m.watchRules(sc.ws.Dir()+"/"+name, s) {
					return nil, false
				}
			case ignored[name]:
			case s.format == unix.S_IFDIR:
				m.dirs = append(m.dirs, watched{path: name, hash: s.settled(now), inode: s.inode})
				dirs = append(dirs, name)
			case excluded[name]:
				return nil, false // whether it counts depends on what the user's index holds there
			case s.format == unix.S_IFREG || s.format == unix.S_IFLNK:
				files = append(files, name)
			}
		}
	}
	return files, true
}

// watchRules adds an ignore file that is itself ignored. It must be one that
// git has already obeyed.
func (m *memo) watchRules(file string, s status) bool {
	if slices.ContainsFunc(m.rules, func(w watched) bool { return w.path == file }) {
		return true
	}
	m.rules = append(m.rules, watched{path: file, hash: ruleHash(file)})
	return m.taken.after(s.changed)
}

// unlisted returns the paths in a directory that the memo does not know.
func (m *memo) unlisted(root, dir string, watching map[string]bool) ([]string, error) {
	f, err := os.Open(root + "/" + dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	names, err := f.Readdirnames(-1)
	var unlisted []string
	for _, name := range names {
		full := path.Join(dir, name)
		if name == ".git" && dir != "." {
			return nil, fs.ErrInvalid // a nested repository is for git to judge
		}
		_, known := search(m.Entries, full)
		if !known && !watching[full] && name != ".git" {
			unlisted = append(unlisted, full)
		}
	}
	return unlisted, err
}

// ignored tells which paths an ignore rule excludes, and which of those are
// ignored indeed because the user's index tracks nothing there.
func (sc statCache) ignored(ctx context.Context, paths []string) (ignored, excluded map[string]bool, err error) {
	if excluded, err = sc.ws.repo.CheckIgnore(ctx, paths, "--no-index"); err != nil {
		return nil, nil, err
	}
	ignored, err = sc.ws.repo.CheckIgnore(ctx, slices.Collect(maps.Keys(excluded)))
	return ignored, excluded, err
}

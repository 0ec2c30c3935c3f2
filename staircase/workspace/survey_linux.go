package workspace

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/iter"
	"golang.org/x/sys/unix"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/git"
)

// A mark stands for a file's status, and changes whenever the file does. The
// zero mark means that none was recorded.
type mark uint64

type status struct {
	mark    mark // zero if the file is not there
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
	return status{mark: mark(h | 1), changed: stampOf(st), inode: st.Ino, format: st.Mode & unix.S_IFMT}
}

// ruleMark stands for a file of settings. These are often links, and may change
// twice in one tick of the clock, so a small one is known by its contents.
func ruleMark(file string) mark {
	var st unix.Stat_t
	if unix.Stat(file, &st) != nil {
		return 0
	}
	if st.Size > 64<<10 || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return statusOf(&st).mark
	}
	data, _ := os.ReadFile(file) // git cannot read it either
	return mark(checksum(data) | 1)
}

// settled returns the mark to record. A file that changed in the same tick as
// now could change again without its status showing it, so it gets none.
func (s status) settled(now stamp) mark {
	if now.after(s.changed) {
		return s.mark
	}
	return 0
}

// findings is what a survey found.
type findings struct {
	paths  []string // for git to read again
	lost   bool     // a directory has taken a file's place
	learnt bool     // the memo has changed
}

// survey compares the working tree with a memo, and brings the memo's marks up
// to date. It is not ok if git has to read everything.
func (g *Git) survey(ctx context.Context, m *memo, now stamp) (found findings, ok bool) {
	if slices.ContainsFunc(m.rules, func(w watched) bool { return ruleMark(w.path) != w.mark }) {
		return found, false
	}
	root, err := unix.Open(g.Dir(), unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return found, false
	}
	defer func() { _ = unix.Close(root) }()

	var wg conc.WaitGroup
	var tree object
	if l := g.latest.Load(); l != nil && string(l.id) == m.Tree {
		tree.id = m.Tree
	} else {
		wg.Go(func() { tree, _ = g.objects.read(m.Tree) }) // git gc may have taken it
	}
	var changedDirs []string
	wg.Go(func() { changedDirs, ok = m.surveyDirs(root, now) })
	chunks := make([]findings, min(len(m.Entries)/256+1, 4*runtime.GOMAXPROCS(0)))
	for i := range chunks {
		wg.Go(func() {
			chunks[i] = m.surveyFiles(root, i*len(m.Entries)/len(chunks), (i+1)*len(m.Entries)/len(chunks), now)
		})
	}
	wg.Wait()
	if !ok || tree.id == "" {
		return found, false
	}

	found.paths, ok = g.newFiles(ctx, m, root, changedDirs, now)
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

// surveyFiles looks at files through their directory, which spares the kernel
// from walking the same long path for each.
func (m *memo) surveyFiles(root, from, to int, now stamp) (found findings) {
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
		unchanged := s.mark != 0 && (s.mark == m.marks[i] || m.marks[i] == 0 && m.taken.after(s.changed))
		// A submodule's commit changes without its directory doing so.
		if k := kind(e.Mode); !unchanged || k == diff.Submodule {
			found.paths, found.learnt = append(found.paths, e.Path), true
			found.lost = found.lost || k != diff.Submodule && s.format == unix.S_IFDIR
		}
		if settled := s.settled(now); settled != m.marks[i] {
			m.marks[i], found.learnt = settled, true
		}
	}
	return found
}

// surveyDirs returns the directories in which a name may have changed. It is
// not ok if one has gone or been replaced.
func (m *memo) surveyDirs(root int, now stamp) (changed []string, ok bool) {
	for i := range m.dirs {
		dir := &m.dirs[i]
		s := statAt(root, dir.path)
		if s.format != unix.S_IFDIR || s.inode != dir.inode {
			return nil, false
		}
		if s.mark != dir.mark {
			changed, dir.mark = append(changed, dir.path), s.settled(now)
		}
	}
	return changed, true
}

// newFiles lists directories, and returns the files in them that the memo lacks
// and git does not ignore. It watches each new directory from now on.
func (g *Git) newFiles(ctx context.Context, m *memo, root int, dirs []string, now stamp) (files []string, ok bool) {
	if len(dirs) == 0 {
		return nil, true
	}
	watching := make(map[string]bool, len(m.dirs))
	for _, dir := range m.dirs {
		watching[dir.path] = true
	}
	for len(dirs) > 0 {
		lists, err := iter.MapErr(dirs, func(dir *string) ([]string, error) { return m.strangers(g.Dir(), *dir, watching) })
		strangers := slices.Concat(lists...)
		if err != nil {
			return nil, false
		}
		ignored, excluded, err := g.ignored(ctx, strangers)
		if err != nil {
			return nil, false
		}
		dirs = nil
		for _, name := range strangers {
			switch s := statAt(root, name); {
			case ignored[name] && holdsRules(name):
				if !m.watchRules(g.Dir()+"/"+name, s) {
					return nil, false
				}
			case ignored[name]:
			case s.format == unix.S_IFDIR:
				m.dirs, dirs = append(m.dirs, watched{path: name, mark: s.settled(now), inode: s.inode}), append(dirs, name)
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
	m.rules = append(m.rules, watched{path: file, mark: ruleMark(file)})
	return m.taken.after(s.changed)
}

// strangers returns the paths in a directory that the memo does not know.
func (m *memo) strangers(root, dir string, watching map[string]bool) ([]string, error) {
	f, err := os.Open(root + "/" + dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	names, err := f.Readdirnames(-1)
	var strangers []string
	for _, name := range names {
		full := path.Join(dir, name)
		if name == ".git" && dir != "." {
			return nil, fs.ErrInvalid // a nested repository is for git to judge
		}
		_, known := slices.BinarySearchFunc(m.Entries, full, comparePath)
		if !known && !watching[full] && name != ".git" {
			strangers = append(strangers, full)
		}
	}
	return strangers, err
}

// ignored tells which paths an ignore rule excludes, and which of those are
// ignored indeed because the user's index tracks nothing there.
func (g *Git) ignored(ctx context.Context, paths []string) (ignored, excluded map[string]bool, err error) {
	if excluded, err = g.checkIgnore(ctx, paths, "--no-index"); err != nil {
		return nil, nil, err
	}
	ignored, err = g.checkIgnore(ctx, slices.Collect(maps.Keys(excluded)))
	return ignored, excluded, err
}

func (g *Git) checkIgnore(ctx context.Context, paths []string, flags ...string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// This command refuses literal pathspecs, so "./" keeps a leading ":" plain.
	input := []byte("./" + strings.Join(paths, "\x00./") + "\x00")
	out, err := g.repo.With("GIT_LITERAL_PATHSPECS=0").Feed(ctx, input, append([]string{"check-ignore", "-z", "--stdin"}, flags...)...)
	if err != nil && git.Exit(err) != 1 {
		return nil, err
	}
	matched := map[string]bool{}
	for name := range strings.SplitSeq(string(out), "\x00") {
		if name != "" {
			matched[strings.TrimPrefix(name, "./")] = true
		}
	}
	return matched, nil
}

package workspace

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/state"
)

// A memo is the last snapshot of a working tree, with the status that each file
// and directory had. It lets the next snapshot tell git where to look, instead
// of having it read every directory again. Git still decides what is ignored
// and what each file holds, and in any doubt it reads everything.
type memo struct {
	git.Staged
	hashes []statHash // one for each entry

	// dirs holds every directory that git would walk, once each has been listed.
	dirs []watched

	// ignored holds the paths in those directories that git ignores.
	ignored []string

	// rules holds the files outside the entries that decide what git sees: its
	// settings, the user's index, and ignore files that ignore themselves.
	rules []watched

	taken       stamp
	expires     int64  // in Unix seconds, well before git may prune Tree
	environment string // see gitEnvironment
}

type watched struct {
	path  string
	hash  statHash
	inode uint64
}

// snapshot takes a snapshot with the memo's help. It returns nil if no memo can be kept
// here, or another process is using it. It also returns the ignored paths, if it knows them.
func (sc statCache) snapshot(ctx context.Context, own string, now stamp) (*git.Staged, []string, error) {
	if !timesAreReliable(sc.ws.Dir()) {
		return nil, nil, nil
	}
	unlock, err := state.TryLock(filepath.Join(own, "memo.lock"))
	if unlock == nil {
		return nil, nil, err
	}
	defer unlock()
	file := filepath.Join(own, "memo")
	if m := readMemo(file); m != nil && sc.adopt(m) && time.Now().Unix() < m.expires {
		found, ok := sc.scan(ctx, m, now)
		if ok && (len(found.paths) == 0 || sc.restage(ctx, m, filepath.Join(own, "index"), found.paths) == nil) {
			if found.learnt {
				m.taken = now
				m.write(file)
			}
			return &m.Staged, append([]string{}, m.ignored...), nil
		}
	}
	if err := os.RemoveAll(file); err != nil {
		return nil, nil, err
	}
	m, usable, err := sc.newMemo(ctx, now)
	if err != nil {
		return nil, nil, err
	}
	if usable {
		m.write(file)
	}
	return &m.Staged, nil, nil
}

// timesAreReliable names the file systems that are known to stamp a directory
// whenever a name in it changes. Network and shared-folder ones may not.
func timesAreReliable(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && slices.Contains([]uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.F2FS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
	}, uint32(fs.Type))
}

// gitEnvironment stands for the variables that choose git's settings, and the files that are left out.
func gitEnvironment(excluded []string) string {
	return state.Key(append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return !strings.HasPrefix(entry, "GIT_CONFIG") && !strings.HasPrefix(entry, "HOME=") && !strings.HasPrefix(entry, "XDG_CONFIG_HOME=")
	}), excluded...)...)
}

// adopt reports whether a memo leaves out what this workspace does. One that
// was made before those files were, as at a task's start, comes to.
func (sc statCache) adopt(m *memo) bool {
	holds := func(name string) bool {
		_, found := search(m.Entries, name)
		return found
	}
	own := gitEnvironment(sc.ws.excluded)
	if m.environment != own && m.environment == gitEnvironment(nil) && !slices.ContainsFunc(sc.ws.excluded, holds) {
		m.environment = own
	}
	return m.environment == own
}

// newMemo has git read the whole tree.
func (sc statCache) newMemo(ctx context.Context, now stamp) (m *memo, usable bool, err error) {
	m = &memo{taken: now, expires: time.Now().Add(24 * time.Hour).Unix(), environment: gitEnvironment(sc.ws.excluded)}
	var group errgroup.Group
	group.Go(func() error {
		var files []string
		files, usable = sc.ruleFiles(ctx)
		for _, file := range files {
			m.rules = append(m.rules, watched{path: file, hash: ruleHash(file)})
		}
		return nil
	})
	// Read before git does, so that a write in between shows next time.
	userIndex := watched{path: sc.ws.index, hash: ruleHash(sc.ws.index)}
	staged, err := sc.ws.fresh(ctx)
	if err = cmp.Or(group.Wait(), err); err != nil {
		return nil, false, err
	}
	m.Staged, m.hashes, m.rules = *staged, make([]statHash, len(staged.Entries)), append(m.rules, userIndex)

	usable = usable && !slices.ContainsFunc(m.Entries, git.Entry.Absent)
	seen := map[string]bool{}
	for _, e := range append([]git.Entry{{Path: "."}}, m.Entries...) {
		for dir := path.Dir(e.Path); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			s := statAt(unix.AT_FDCWD, sc.ws.Dir()+"/"+dir)
			// A directory that moved while git was reading may not be the one it read.
			usable = usable && now.after(s.changed)
			m.dirs = append(m.dirs, watched{path: dir, inode: s.inode})
		}
	}
	return m, usable, nil
}

// ruleFiles lists the files that hold git's settings and ignore rules.
func (sc statCache) ruleFiles(ctx context.Context) (files []string, usable bool) {
	home := os.Getenv("HOME")
	user := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	files = []string{
		filepath.Join(home, ".gitconfig"), user + "/config", user + "/ignore", user + "/attributes",
		sc.ws.gitDir + "/config.worktree", sc.ws.commonDir + "/info/exclude", sc.ws.commonDir + "/info/attributes",
	}
	fields, err := sc.ws.repo.Fields(ctx, "config", "--list", "--show-origin", "-z")
	for ; len(fields) >= 2; fields = fields[2:] {
		name, value, _ := strings.Cut(fields[1], "\n")
		if origin, ok := strings.CutPrefix(fields[0], "file:"); ok {
			files = append(files, origin)
		}
		switch name {
		case "core.excludesfile", "core.attributesfile":
			if rest, ok := strings.CutPrefix(value, "~/"); ok {
				value = filepath.Join(home, rest)
			}
			files = append(files, value)
		case "core.ignorecase", "core.sparsecheckout":
			if value != "false" {
				return nil, false
			}
		}
	}
	for i, file := range files {
		if !filepath.IsAbs(file) {
			files[i] = filepath.Join(sc.ws.Dir(), file)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), err == nil
}

package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Private returns a Repo that uses the given index file instead of the user's,
// with the settings turned off that would hide an edit, run a hook or write
// beside the user's index.
func (r Repo) Private(index string) Repo {
	r = r.With("GIT_INDEX_FILE=" + index)
	r.Settings = slices.Concat(r.Settings, []string{
		"core.splitIndex=false", "core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default",
		"core.fsmonitor=false", "core.safecrlf=false", "core.hooksPath=" + os.DevNull, "index.skipHash=true",
	})
	return r
}

// An Entry is one path of an index.
type Entry struct {
	Path string
	Mode string // in octal, such as "100644"
	line string // as ls-files gave it, if it did
}

// Absent reports an entry that a sparse checkout leaves out.
func (e Entry) Absent() bool { return strings.HasPrefix(e.line, "S") || strings.HasPrefix(e.line, "s") }

// ID returns the object of an entry from [Repo.Entries].
func (e Entry) ID() string {
	return e.line[len("H 100644 ") : strings.IndexByte(e.line, '\t')-len(" 0")]
}

// Unmerged reports whether an entry from [Repo.Entries] is one side of a conflict.
func (e Entry) Unmerged() bool { return e.line[strings.IndexByte(e.line, '\t')-1] != '0' }

// Staged is what an index holds.
type Staged struct {
	Tree    string
	Entries []Entry // sorted by path
}

// StageAll writes to the new file index a copy of the user's index in which
// the whole working tree is staged. r.Dir must be the working tree's root.
func (r Repo) StageAll(ctx context.Context, userIndex, index string) (*Staged, error) {
	if err := copyIndex(userIndex, index); err != nil {
		return nil, err
	}
	r = r.Private(index)
	staged, err := r.stage(ctx)
	if err != nil {
		return nil, err
	}

	if found, err := r.reveal(ctx, staged.Entries); err != nil || !found {
		return staged, err
	}
	return r.stage(ctx)
}

// Reveal makes git look again at the files that its index marks as
// assume-unchanged or skip-worktree. It is not for the user's index.
func (r Repo) Reveal(ctx context.Context) error {
	entries, err := r.Entries(ctx)
	if err == nil {
		_, err = r.reveal(ctx, entries)
	}
	return err
}

// reveal enters hidden files anew. That drops the mark, and also a cached status
// that may hide an edit.
func (r Repo) reveal(ctx context.Context, entries []Entry) (found bool, err error) {
	var hidden []byte
	for _, e := range entries {
		if e.Absent() {
			if _, err := os.Lstat(filepath.Join(r.Dir, e.Path)); err != nil {
				continue // it is outside a sparse checkout
			}
		}
		if e.Absent() || e.line[0] >= 'a' {
			hidden = append(hidden, e.line[2:]+"\x00"...)
		}
	}
	if hidden != nil {
		_, err = r.Feed(ctx, hidden, "update-index", "-z", "--index-info")
	}
	return hidden != nil, err
}

// Entries lists the index.
func (r Repo) Entries(ctx context.Context) ([]Entry, error) {
	lines, err := r.Fields(ctx, "ls-files", "-z", "-v", "--stage")
	entries := make([]Entry, len(lines))
	for i, line := range lines { // "H 100644 <id> 0\t<path>"
		_, path, _ := strings.Cut(line, "\t")
		entries[i] = Entry{Path: path, Mode: line[2:8], line: line}
	}
	return entries, err
}

func (r Repo) stage(ctx context.Context) (*Staged, error) {
	if err := r.addAll(ctx); err != nil {
		return nil, err
	}
	return r.staged(ctx)
}

// Unstage takes paths out of an index from [Repo.StageAll].
func (r Repo) Unstage(ctx context.Context, index string, paths []string) (*Staged, error) {
	r = r.Private(index)
	if _, err := r.Feed(ctx, []byte(strings.Join(paths, "\x00")+"\x00"), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return nil, err
	}
	return r.staged(ctx)
}

func (r Repo) staged(ctx context.Context) (*Staged, error) {
	staged := &Staged{}
	var g errgroup.Group
	g.Go(func() (err error) {
		staged.Entries, err = r.Entries(ctx)
		return err
	})
	var err error
	staged.Tree, err = r.Run(ctx, "write-tree", "--missing-ok")
	if err = cmp.Or(g.Wait(), err); err != nil {
		return nil, err
	}
	return staged, nil
}

func (r Repo) addAll(ctx context.Context) error {
	_, err := r.Run(ctx, "add", "--all", "--sparse", "--ignore-errors", "--no-warn-embedded-repo")
	if Exit(err) != 1 {
		return err
	}
	// Git refuses a nested repository with no commit, such as a project
	// generator leaves. Its files are taken as ordinary ones, so that they are checked.
	left, listErr := r.Fields(ctx, "ls-files", "-z", "--others", "--modified", "--exclude-standard")
	var files []byte
	for _, dir := range left {
		if !strings.HasSuffix(dir, "/") {
			return err
		}
		inside, err := Repo{Dir: filepath.Join(r.Dir, dir)}.Fields(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
		if err != nil {
			return err
		}
		for _, file := range inside {
			files = append(files, dir+file+"\x00"...)
		}
	}
	if listErr != nil || len(left) == 0 {
		return err
	}
	_, err = r.Feed(ctx, files, "update-index", "--add", "--remove", "-z", "--stdin")
	return err
}

// copyIndex keeps the modification time, which git needs to tell the entries
// whose cached status it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

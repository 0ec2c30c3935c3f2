package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// MaxUntracked is the size above which an untracked file is hashed, not stored.
const MaxUntracked = 10 << 20

// IsLarge reports whether file is a regular file above [MaxUntracked].
func IsLarge(file string) bool {
	info, err := os.Lstat(file)
	return err == nil && info.Mode().IsRegular() && info.Size() > MaxUntracked
}

// A StandIn takes the place of a large untracked file in a tree.
type StandIn struct {
	Size int64
	Sum  [sha256.Size]byte
}

// A StandInFunc stores the stand-in for a file, and returns its blob's id.
type StandInFunc func(ctx context.Context, name string) (id string, err error)

// The NUL makes git and the guards take it for a binary file.
const standInFormat = "\x00stairwell: too large to store: %d %x"

// maxStandIn bounds the length of a stand-in's blob.
const maxStandIn = 128

// Blob returns the stand-in as it is stored.
func (s StandIn) Blob() []byte { return fmt.Appendf(nil, standInFormat, s.Size, s.Sum) }

// ParseStandIn reports whether blob is a stand-in.
func ParseStandIn(blob []byte) (s StandIn, ok bool) {
	if len(blob) == 0 || blob[0] != 0 || len(blob) > maxStandIn {
		return s, false
	}
	var sum []byte
	_, err := fmt.Sscanf(string(blob), standInFormat, &s.Size, &sum)
	return s, err == nil && copy(s.Sum[:], sum) == sha256.Size && s.Size > 0
}

func (r Repo) addUntracked(ctx context.Context, standIn StandInFunc) error {
	names, err := r.untracked(ctx)
	if err != nil {
		return err
	}
	var small, large []string
	for _, name := range names {
		if IsLarge(filepath.Join(r.Dir, name)) {
			large = append(large, name)
		} else {
			small = append(small, name)
		}
	}
	// With --remove, a file may have gone since it was listed.
	if err := r.updateIndex(ctx, small, "--add", "--remove", "--replace", "--stdin"); err != nil {
		return err
	}
	if standIn == nil {
		return r.updateIndex(ctx, large, "--add", "--remove", "--replace", "--info-only", "--stdin")
	}
	var entries []string
	for _, name := range large {
		info, err := os.Lstat(filepath.Join(r.Dir, name))
		if err != nil {
			continue // it has gone
		}
		id, err := standIn(ctx, name)
		if err != nil {
			return err
		}
		mode := "100644"
		if info.Mode()&0o100 != 0 {
			mode = "100755"
		}
		entries = append(entries, mode+" "+id+"\t"+name)
	}
	return r.updateIndex(ctx, entries, "--index-info")
}

// untracked lists the files and nested repositories that the index lacks.
func (r Repo) untracked(ctx context.Context, flags ...string) ([]string, error) {
	listed, err := r.Fields(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, flags...)...)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, name := range listed {
		dir, isRepository := strings.CutSuffix(name, "/")
		nested := Repo{Dir: filepath.Join(r.Dir, dir)}
		if !isRepository || nested.hasCommit(ctx) {
			names = append(names, dir)
			continue
		}
		// Git refuses a nested repository with no commit, such as a project
		// generator leaves. Its files are taken as ordinary ones, so that they are checked.
		inside, err := nested.untracked(ctx, "--cached")
		if err != nil {
			return nil, err
		}
		for _, file := range inside {
			names = append(names, name+file)
		}
	}
	return names, nil
}

func (r Repo) hasCommit(ctx context.Context) bool {
	_, err := r.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	return Exit(err) != 1
}

// CheckIgnore returns the paths that "git check-ignore" names.
func (r Repo) CheckIgnore(ctx context.Context, paths []string, flags ...string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// This command refuses literal pathspecs, so "./" keeps a leading ":" plain.
	input := []byte("./" + strings.Join(paths, "\x00./") + "\x00")
	args := append([]string{"check-ignore", "-z", "--stdin"}, flags...)
	out, err := r.With("GIT_LITERAL_PATHSPECS=0").Feed(ctx, input, args...)
	if err != nil && Exit(err) != 1 { // 1 means that none is ignored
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

// Untracked lists what git neither tracks nor ignores. The path of a nested
// repository ends in a slash.
func (r Repo) Untracked(ctx context.Context) ([]string, error) {
	return r.Fields(ctx, "ls-files", "-z", "--others", "--exclude-standard")
}

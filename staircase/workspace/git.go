package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
)

// ErrNoRepository is wrapped by the error of [Open] outside a working tree.
var ErrNoRepository = errors.New("not in a git repository")

// Git is one working tree of a git repository.
type Git struct {
	repo              git.Repo
	gitDir, commonDir string
	index, objectDir  string
	shallow           bool
	hash              string // the object format, such as "sha1"

	excluded []string
	logs     logFilter
	diffs    objectCache[[2]string, []string]          // by the ids of two trees
	listings objectCache[string, map[string]treeEntry] // by the id of a tree
	scratch  string                                    // if set, all that would be written goes here; see OpenReadOnly
	objects  *objects
	filtered *objects // reads files as a checkout would write them
	latest   atomic.Pointer[liveSnapshot]
}

var _ staircase.Workspace = (*Git)(nil)

// Open finds the working tree that holds dir. The caller must close it.
func Open(ctx context.Context, dir string) (*Git, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory", dir)
	}
	out, err := git.Repo{Dir: dir}.Run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir",
		"--git-common-dir", "--git-path", "index", "--git-path", "objects", "--is-shallow-repository", "--show-object-format")
	if err != nil {
		if msg := err.Error(); strings.Contains(msg, "not a git repository") || strings.Contains(msg, "must be run in a work tree") {
			return nil, fmt.Errorf("%s is %w; run git init there, or name another directory", dir, ErrNoRepository)
		}
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 7 {
		return nil, fmt.Errorf("cannot use the repository at %q: git must be 2.34 or later, and the path free of newlines", dir)
	}
	g := &Git{
		// A replacement ref could make the base look like anything.
		repo:   git.Repo{Dir: filepath.Clean(lines[0]), Env: []string{"GIT_NO_REPLACE_OBJECTS=1"}},
		gitDir: lines[1], commonDir: lines[2], index: lines[3], objectDir: lines[4],
		shallow: lines[5] == "true", hash: lines[6],
	}
	g.logs.ws = g
	g.setReaders()
	return g, nil
}

// OpenReadOnly is [Open] for a caller that only looks, as [staircase.Staircase.Preview]
// does. The repository need not be writable: snapshots and state go to a
// temporary directory, and last until Close.
func OpenReadOnly(ctx context.Context, dir string) (*Git, error) {
	g, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	if g.scratch, err = os.MkdirTemp("", "stairwell-"); err == nil {
		err = g.divert(g.scratch)
	}
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// divert has git write new objects under scratch, and still read the old ones.
func (g *Git) divert(scratch string) error {
	g.scratch = scratch
	dir := filepath.Join(scratch, "objects")
	g.repo = g.repo.With("GIT_OBJECT_DIRECTORY=" + dir)
	// Git LFS stores each file that it is asked to hash.
	g.repo.Settings = append(slices.Clip(g.repo.Settings), "lfs.storage="+filepath.Join(scratch, "lfs"))
	g.setReaders()
	return state.WriteFile(filepath.Join(dir, "info", "alternates"), []byte(g.objectDir+"\n"))
}

// Close ends the git processes that serve files' contents. A tree that is read
// afterwards starts another, unless the workspace is read-only.
func (g *Git) Close() error { return errors.Join(g.closeReaders(), os.RemoveAll(g.scratch)) }

// Dir implements [staircase.Workspace].
func (g *Git) Dir() string { return g.repo.Dir }

// abs turns a slash path from the root into a file's name.
func (g *Git) abs(name string) string { return filepath.Join(g.Dir(), filepath.FromSlash(name)) }

// originalsFile lists, in a second checkout's git directory, where it came from.
const originalsFile = "stairwell/originals"

// Originals implements [staircase.Workspace].
func (g *Git) Originals() []string {
	if g.gitDir != g.commonDir && filepath.Base(g.commonDir) == ".git" {
		return []string{filepath.Dir(g.commonDir)}
	}
	if list, err := os.ReadFile(filepath.Join(g.gitDir, originalsFile)); err == nil {
		return strings.Split(string(list), "\n")
	}
	return nil
}

// StateDirs implements [staircase.Workspace].
func (g *Git) StateDirs() (shared, own string) {
	if g.scratch != "" {
		return g.scratch, filepath.Join(g.scratch, "worktree")
	}
	return filepath.Join(g.commonDir, "stairwell"), filepath.Join(g.gitDir, "stairwell", "worktree")
}

// orEmpty turns the empty snapshot into git's empty tree.
func (g *Git) orEmpty(s staircase.Snapshot) string {
	switch {
	case s != "":
		return string(s)
	case g.hash == "sha256":
		return "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
	}
	return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
}

// idSize is the length of an object's id in bytes.
func (g *Git) idSize() int { return len(g.orEmpty("")) / 2 }

// checkID refuses a snapshot, perhaps from a stored state, that git would read
// as a flag or an expression.
func checkID[ID ~string](snapshots ...ID) error {
	for _, s := range snapshots {
		if strings.Trim(string(s), "0123456789abcdef") != "" {
			return fmt.Errorf("%q is not a git object id", s)
		}
	}
	return nil
}

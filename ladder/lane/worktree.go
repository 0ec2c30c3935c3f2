package lane

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder/internal/commits"
)

// A worktree is where a lane's worker edits. It may not exist yet.
type worktree struct {
	repo *Repo
	name string
	dir  string
}

func (r *Repo) worktree(name string) worktree {
	return worktree{repo: r, name: name, dir: filepath.Join(r.home, name)}
}

// marker exists while the worktree is being made or removed, and says that
// whatever a crash left in it is nobody's work.
func (w worktree) marker() string { return w.repo.path("unfinished", w.name) }

// vacant reports whether nothing at the worktree's place can be anyone's work.
func (w worktree) vacant() bool { return !disk.Exists(w.dir) || disk.Exists(w.marker()) }

// admin returns the worktree's own git directory, or "" if it has none.
func (w worktree) admin() string {
	link, _ := os.ReadFile(filepath.Join(w.dir, ".git")) // no file, no directory
	dir, ok := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(w.dir, dir)
	}
	if !ok || !disk.Exists(dir) {
		return ""
	}
	return dir
}

func (w worktree) ready() bool { return w.admin() != "" && !disk.Exists(w.marker()) }

func (w worktree) run(ctx context.Context, args ...string) (string, error) {
	return w.repo.commits.In(w.dir).Run(ctx, args...)
}

func (w worktree) path(file string) string { return filepath.Join(w.dir, filepath.FromSlash(file)) }

// reset is git reset, with the submodules brought along.
func (w worktree) reset(ctx context.Context, mode, commit string) error {
	if _, err := w.run(ctx, "reset", "--quiet", mode, commit, "--"); err != nil {
		return err
	}
	return w.repo.fillSubmodules(ctx, w.repo.dir, w.dir)
}

// ensure checks the lane's branch out in the worktree, if it is not there.
func (w worktree) ensure(ctx context.Context) error {
	if err := os.MkdirAll(state.Private(w.dir), 0o700); err != nil || w.ready() {
		return err
	}
	if err := w.refuseElsewhere(ctx); err != nil {
		return err
	}
	if err := w.clearWay(); err != nil {
		return err
	}
	if err := state.WriteFile(w.marker(), nil); err != nil {
		return err
	}
	err := w.repo.lockWorktrees(ctx, func() error {
		// Forced twice, it takes over the entry of a worktree that has vanished.
		// It is never sparse, since the candidate is verified whole.
		_, err := w.repo.git.Run(ctx, "-c", "core.sparseCheckout=false",
			"worktree", "add", "--quiet", "--force", "--force", "--no-checkout", w.dir, branchOf(w.name))
		return err
	})
	if err == nil {
		err = w.reset(ctx, "--hard", "HEAD")
	}
	if err != nil {
		return err
	}
	return os.Remove(w.marker())
}

func (w worktree) clearWay() error {
	if err := os.MkdirAll(w.repo.home, 0o700); err != nil || !disk.Exists(w.dir) {
		return err
	}
	if disk.Exists(w.marker()) {
		return os.RemoveAll(w.dir)
	}
	// Git no longer knows this directory, but it may hold someone's work.
	aside, err := os.MkdirTemp(w.repo.home, "."+w.name+"-")
	if err != nil {
		return err
	}
	return os.Rename(w.dir, filepath.Join(aside, w.name))
}

// elsewhere returns another working tree that has the lane's branch checked out.
func (w worktree) elsewhere(ctx context.Context) (string, error) {
	checkouts, err := w.repo.checkouts(ctx)
	if dir := checkouts[laneRef(w.name)]; dir != "" && !disk.Same(dir, w.dir) {
		return dir, nil
	}
	return "", err
}

func (w worktree) refuseElsewhere(ctx context.Context) error {
	dir, err := w.elsewhere(ctx)
	if dir != "" {
		return fmt.Errorf("%s is checked out in %s; switch that to another branch", branchOf(w.name), dir)
	}
	return err
}

func (w worktree) remove(ctx context.Context) error {
	// Git lists a worktree that was deleted by hand until it is told.
	if !disk.Exists(w.dir) && !disk.Exists(w.marker()) && !disk.Exists(w.repo.common, "worktrees", w.name) {
		return nil
	}
	if err := state.WriteFile(w.marker(), nil); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(w.dir), os.RemoveAll(state.Private(w.dir))); err != nil {
		return err
	}
	_ = w.repo.lockWorktrees(ctx, func() error { // git may have forgotten it already
		_, err := w.repo.git.Run(ctx, "worktree", "remove", "--force", "--force", w.dir)
		return err
	})
	return os.Remove(w.marker())
}

// checkouts maps each branch that is checked out to its working tree.
func (r *Repo) checkouts(ctx context.Context) (map[string]string, error) {
	var fields []string
	err := r.lockWorktrees(ctx, func() (err error) {
		fields, err = r.git.Fields(ctx, "worktree", "list", "--porcelain", "-z")
		return err
	})
	dirs := map[string]string{}
	var dir string
	for _, field := range fields {
		switch key, value, _ := strings.Cut(field, " "); {
		case key == "worktree":
			dir = filepath.Clean(value)
		case key == "branch" && disk.Exists(dir) && !r.strayed(dir):
			dirs[value] = dir
		}
	}
	return dirs, err
}

// strayed reports whether dir is a lane's worktree from before the repository
// was moved or copied. Git still lists it, but it does not lead back here.
func (r *Repo) strayed(dir string) bool {
	return disk.Same(filepath.Dir(filepath.Dir(dir)), filepath.Dir(r.home)) &&
		!disk.Same(filepath.Dir(worktree{dir: dir}.admin()), filepath.Join(r.common, "worktrees"))
}

// uncommitted lists the files in a working tree that differ from its commit.
func (r *Repo) uncommitted(ctx context.Context, dir string) ([]string, error) {
	entries, err := r.commits.In(dir).Fields(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	for i, entry := range entries {
		entries[i] = entry[len("XY "):]
	}
	return entries, err
}

func (w worktree) merging() bool { return disk.Exists(w.admin(), "MERGE_HEAD") }

// merge brings the target into the worktree. If that conflicts, the merge is
// left in progress, and the result maps each such file to a hash of how git left it.
func (w worktree) merge(ctx context.Context, target string) (map[string]string, error) {
	_, failed := w.run(ctx, "-c", "rerere.enabled=false", "merge", "--quiet", "--ff", "--commit", "--no-squash",
		"--no-edit", "--no-autostash", "--no-verify-signatures", "-m", "Merge the target", target)
	if err := w.repo.fillSubmodules(ctx, w.repo.dir, w.dir); err != nil || failed == nil {
		return nil, err
	}
	files, err := w.unmerged(ctx)
	if len(files) == 0 {
		return nil, errors.Join(failed, err)
	}
	conflicts := map[string]string{}
	for _, file := range files {
		conflicts[file] = state.Key(w.read(file))
	}
	return conflicts, nil
}

func (w worktree) unmerged(ctx context.Context) ([]string, error) {
	return w.repo.commits.In(w.dir).Fields(ctx, "diff", "--name-only", "-z", "--diff-filter=U")
}

// read returns a file's contents, or else what is at its path.
func (w worktree) read(file string) string {
	path := w.path(file)
	if link, err := os.Readlink(path); err == nil {
		return link
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "\x00missing"
	}
	return string(data)
}

// unresolved returns the conflicts that still have markers, or that the worker
// neither edited nor staged. The second kind matters for a deleted or binary
// file, where committing would silently undo the target's side.
func (w worktree) unresolved(ctx context.Context, conflicts map[string]string) (map[string]bool, error) {
	if len(conflicts) == 0 {
		return nil, nil
	}
	unmerged, err := w.unmerged(ctx)
	left := map[string]bool{}
	for _, file := range unmerged {
		if conflicts[file] == state.Key(w.read(file)) {
			left[file] = true
		}
	}
	for file := range conflicts {
		if hasMarkers(w.read(file)) {
			left[file] = true
		}
	}
	return left, err
}

// hasMarkers tells what is left of our merge from a text that quotes a conflict.
func hasMarkers(contents string) bool {
	count := func(line string) int { return len(regexp.MustCompile("(?m)"+line).FindAllStringIndex(contents, -1)) }
	return count(commits.OwnMarker) > 0 || count(`^<{7,} HEAD`) > count(`^>{7,} `)
}

// snapshot stages the work in the worktree, and returns a commit of it. It
// moves no branch, as the worker may have checked out someone else's.
func (w worktree) snapshot(ctx context.Context, message string) (string, error) {
	clearLock(filepath.Join(w.admin(), "index.lock"))
	if err := w.stage(ctx); err != nil {
		return "", err
	}
	g := w.repo.commits.In(w.dir)
	tree, err := g.Run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	revisions := []string{"rev-parse", "HEAD^{tree}", "HEAD"}
	if w.merging() {
		revisions = append(revisions, "MERGE_HEAD")
	}
	out, err := g.Run(ctx, revisions...)
	if err != nil {
		return "", err
	}
	ids := strings.Fields(out)
	if ids[0] == tree && len(ids) == 2 {
		return ids[1], nil
	}
	return w.repo.commits.CommitTree(ctx, tree, message, nil, ids[1:]...)
}

// checkOut puts the worktree on the lane's branch, at a commit. Unless reset is
// set, that commit must be a snapshot of it.
func (w worktree) checkOut(ctx context.Context, commit string, reset bool) error {
	if err := w.repo.setRef(ctx, laneRef(w.name), commit); err != nil {
		return err
	}
	commands := [][]string{{"symbolic-ref", "HEAD", laneRef(w.name)}}
	if disk.Exists(w.admin(), "rebase-merge") || disk.Exists(w.admin(), "rebase-apply") {
		commands = append(commands, []string{"rebase", "--quit"})
	}
	for _, args := range commands {
		if _, err := w.run(ctx, args...); err != nil {
			return err
		}
	}
	if reset || w.merging() {
		return w.reset(ctx, "--hard", "HEAD")
	}
	return nil
}

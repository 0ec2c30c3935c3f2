package lane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder/internal/commits"
)

// A Repo is the git repository that lanes work in. It is safe for concurrent use.
type Repo struct {
	// Copy holds the patterns of the rules' "copy" key, so that the secrets in
	// those files stay out of lanes' histories. Set it before any other use.
	Copy []string

	dir    string
	common string // the git directory that all its worktrees share
	home   string // holds the lanes' worktrees

	user git.Repo // as the user would run git, hooks included
	git  git.Repo // for the lanes' own refs and worktrees

	commits *commits.Store
}

// OpenRepo opens the repository that holds dir. Within a lane's worktree, that
// is the main working tree.
func OpenRepo(ctx context.Context, dir string) (*Repo, error) {
	out, err := git.Repo{Dir: dir}.Run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
	if err != nil {
		return nil, fmt.Errorf("lanes need a git working tree: %w", err)
	}
	top, common, _ := strings.Cut(out, "\n")
	home, err := state.UserDir()
	if err != nil {
		return nil, err
	}
	r := &Repo{common: filepath.Clean(common)}
	r.home = filepath.Join(home, "lanes", state.Key(r.common)[:12])
	if disk.Same(filepath.Dir(top), r.home) {
		// A lane's worktree holds an agent's edits, and goes when the lane lands.
		list, err := git.Repo{Dir: top}.Fields(ctx, "worktree", "list", "--porcelain", "-z")
		if err != nil {
			return nil, err
		}
		top = strings.TrimPrefix(list[0], "worktree ")
	}
	r.dir, r.user = filepath.Clean(top), git.Repo{Dir: top}
	// The checks are the gate, so a lane's own commits run no hooks.
	r.git = git.Repo{Dir: top, Settings: git.NoHooks(
		"core.fsync=committed", "gc.auto=0", "maintenance.auto=false", "i18n.commitEncoding=UTF-8",
	)}
	r.commits = commits.NewStore(ctx, r.git)
	return r, nil
}

// Dir returns the root of the working tree that the repository was opened in.
func (r *Repo) Dir() string { return r.dir }

// path names a file of the lanes' state, under the git directory.
func (r *Repo) path(parts ...string) string {
	return filepath.Join(r.common, "stairwell", "lanes", filepath.Join(parts...))
}

const heads = "refs/heads/"

func branchOf(name string) string     { return "lane/" + name }
func laneRef(name string) string      { return heads + branchOf(name) }
func candidateRef(name string) string { return "refs/stairwell/candidates/" + name }
func adoptedRef(name string) string   { return "refs/stairwell/adopted/" + name }

// pendingRef exists while the lander has a candidate that it can take back.
func pendingRef(name string) string { return "refs/stairwell/pending/" + name }

// setRef points one of the lanes' own refs at a commit.
func (r *Repo) setRef(ctx context.Context, ref, commit string) error {
	r.unlockRef(ref)
	_, err := r.git.Run(ctx, "update-ref", "--no-deref", ref, commit)
	return err
}

func (r *Repo) unlockRef(ref string) {
	clearLock(filepath.Join(r.common, filepath.FromSlash(ref)+".lock"))
}

// keep protects a commit for good, but not with a ref: work that was set aside
// may hold files that nobody meant to publish, and a mirror push sends every ref.
// The part of its history that the target has is not copied, and does get a ref.
func (r *Repo) keep(ctx context.Context, name, commit, target string) error {
	revisions := []string{commit}
	if base, err := r.git.Run(ctx, "merge-base", commit, heads+target); err == nil { // otherwise all is copied
		if err := r.setRef(ctx, git.BaseRefs+name+"/"+short(base), base); err != nil {
			return err
		}
		revisions = append(revisions, "^"+base)
	}
	return r.git.KeepPack(ctx, filepath.Join(r.packs(), git.LanePacks+name), revisions...)
}

func (r *Repo) packs() string { return filepath.Join(r.common, "objects", "pack") }

// lockPatience is how long a git that outlived its driver gets to finish.
const lockPatience = 5 * time.Second

// clearLock removes a lock file that a killed git left on something that
// belongs to one lane. It is used on the user's index or the target only
// for a lock that dates from a landing.
func clearLock(path string) {
	for range lockPatience / (10 * time.Millisecond) {
		info, err := os.Stat(path)
		if err != nil {
			return
		}
		if time.Since(info.ModTime()) > lockPatience {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	_ = os.Remove(path) // if it stays, git names it
}

// lockWorktrees runs f while no other lane adds, lists or removes a worktree.
// Git fails when it meets one that is half made, and so does a fetch.
func (r *Repo) lockWorktrees(ctx context.Context, f func() error) error {
	unlock, err := state.Lock(ctx, r.path("locks", "worktrees"))
	if err != nil {
		return err
	}
	defer unlock()
	return f()
}

// defaultTarget returns the branch that origin/HEAD names, or else main or master.
func (r *Repo) defaultTarget(ctx context.Context) (string, error) {
	if ref, err := r.git.Run(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"); err == nil {
		return strings.TrimPrefix(ref, "refs/remotes/origin/"), nil
	}
	for _, branch := range []string{"main", "master"} {
		if commit, err := r.commits.Resolve(ctx, heads+branch); err != nil || commit != "" {
			return branch, err
		}
	}
	return "", invalid("target: there is no branch main or master, so name the branch to land on")
}

func short(commit string) string { return commit[:min(len(commit), 12)] }

// finishing returns a context for work that must not be left half done, even
// when its step has been cancelled.
func finishing(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
}

package lane

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/git"
)

// A Lander puts verified commits on a target branch.
type Lander interface {
	// Tip returns the target's commit now, and makes sure that the repository
	// has it. It may be called concurrently.
	Tip(ctx context.Context, r *Repo, target string) (string, error)

	// Land puts exactly the candidate on the target, if that is still at the
	// base. It never forces. It is asked again after a crash, and for as long
	// as it answers [Pending] or [Held], so it must be safe to repeat. After a
	// [loop.TemporaryError], either method is called again, with backoff.
	Land(ctx context.Context, r *Repo, l Landing) (Receipt, error)
}

// A Landing is a commit that is verified and approved.
type Landing struct {
	Lane      string `json:"lane"`
	Task      string `json:"task"`
	Branch    string `json:"branch"`
	Target    string `json:"target"`
	Base      string `json:"base"`      // the target's commit when it was verified
	Candidate string `json:"candidate"` // the commit to land, a descendant of Base

	// Withdraw asks the lander to take the candidate back, as the lane was
	// cancelled. It is set only for a lander whose receipt was Withdrawable.
	Withdraw bool `json:"withdraw,omitempty"`
}

// A Receipt is a lander's answer.
type Receipt struct {
	Result Outcome `json:"result"`

	// Commit is what the candidate became, if a forge squashed or rebased it.
	Commit string `json:"commit,omitempty"`

	// Message is for a person: a pull request's address, or why not.
	Message string `json:"message,omitempty"`

	// Findings are those of checks that failed elsewhere, such as in CI.
	Findings []diag.Diagnostic `json:"findings,omitempty"`

	// Withdrawable, beside [Pending], says that the lander understands Landing.Withdraw.
	Withdrawable bool `json:"withdrawable,omitempty"`
}

// Outcome is how a landing went.
type Outcome string

// The outcomes. [Landed] is believed only once the commit is seen on the target.
const (
	Landed   Outcome = "landed"
	Pending  Outcome = "pending"  // someone else will merge it
	Moved    Outcome = "moved"    // the target is no longer at the base
	Failed   Outcome = "failed"   // checks elsewhere failed, which a worker may mend
	Rejected Outcome = "rejected" // asking again will not help
	Held     Outcome = "held"     // it can land once a person has cleared the way
)

// Local lands on a branch of the repository itself. If the branch is checked
// out, that working tree is fast-forwarded, or the lane is held when doing so
// would overwrite something.
type Local struct{}

// Tip implements [Lander].
func (Local) Tip(ctx context.Context, r *Repo, target string) (string, error) {
	if err := checkBranch(target); err != nil {
		return "", err
	}
	tip, err := r.commits.Resolve(ctx, heads+target)
	if err == nil && tip == "" {
		err = invalid("target: there is no branch %q", target)
	}
	return tip, err
}

// checkBranch refuses what git would read as a revision or a pattern.
func checkBranch(name string) error {
	isRevision := strings.ContainsAny(name, "~^:") || strings.Contains(name, "@{") || strings.Contains(name, "..")
	if name == "" || name[0] == '-' || isRevision || strings.ContainsAny(name, "?*[\\ \t\n") {
		return invalid("branch name %q", name)
	}
	return nil
}

// Land implements [Lander].
func (lander Local) Land(ctx context.Context, r *Repo, l Landing) (receipt Receipt, err error) {
	err = r.lockForward(ctx, func() (err error) {
		receipt, err = lander.land(ctx, r, l)
		return err
	})
	return receipt, err
}

func (lander Local) land(ctx context.Context, r *Repo, l Landing) (Receipt, error) {
	checkouts, err := r.checkouts(ctx)
	if err != nil {
		return Receipt{}, err
	}
	if tip, err := lander.Tip(ctx, r, l.Target); err != nil || tip != l.Base {
		return Receipt{Result: Moved}, err
	}
	if r.rebasing(heads + l.Target) {
		return Receipt{Result: Held, Message: l.Target + " is in the middle of a rebase"}, nil
	}
	ctx, cancel := finishing(ctx) // a checkout that is cut short would wreck the user's tree
	defer cancel()
	g, where := r.user.With("GIT_REFLOG_ACTION=land lane "+l.Lane), ""
	args := []string{"update-ref", "-m", "land lane " + l.Lane, heads + l.Target, l.Candidate, l.Base}
	dir := checkouts[heads+l.Target]
	if dir != "" {
		// Moving only the ref would make that tree's next commit undo the lane.
		g.Dir, where = dir, " in "+dir
		g.Settings = []string{"branch." + l.Target + ".mergeOptions=", "maintenance.auto=false"}
		args = []string{"merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", l.Candidate}
	}
	if err = r.runForward(ctx, fastForward{l.Target, l.Base, l.Candidate, dir}, g, args); git.Exit(err) < 0 {
		return Receipt{Result: Landed}, err
	}
	return afterRefusal(ctx, lander, r, l, Receipt{Result: Held, Message: fmt.Sprintf("cannot fast-forward %s%s: %v", l.Target, where, err)})
}

// rebasing reports whether some worktree is rebasing the branch. Git then
// lists it as detached, yet will overwrite the branch when it finishes.
func (r *Repo) rebasing(ref string) bool {
	dirs := []string{r.common}
	linked, _ := os.ReadDir(filepath.Join(r.common, "worktrees")) // there may be none
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(r.common, "worktrees", entry.Name()))
	}
	for _, dir := range dirs {
		for _, kind := range []string{"rebase-merge", "rebase-apply"} {
			if name, err := os.ReadFile(filepath.Join(dir, kind, "head-name")); err == nil && strings.TrimSpace(string(name)) == ref {
				return true
			}
		}
	}
	return false
}

// afterRefusal tells a target that moved from one that said no.
func afterRefusal(ctx context.Context, lander Lander, r *Repo, l Landing, refusal Receipt) (Receipt, error) {
	tip, err := lander.Tip(ctx, r, l.Target)
	if err != nil || tip == l.Base {
		return refusal, err
	}
	return Receipt{Result: Moved}, nil
}

// Push lands by pushing to a remote, never with force. The local branch of the
// same name is left alone.
type Push struct {
	Remote string // the default is origin
}

func (p Push) remote() string { return cmp.Or(p.Remote, "origin") }

// Tip implements [Lander].
func (p Push) Tip(ctx context.Context, r *Repo, target string) (string, error) {
	if err := checkBranch(target); err != nil {
		return "", err
	}
	tip, err := r.fetch(ctx, p.remote(), heads+target)
	if git.Exit(err) > 0 && !strings.ContainsAny(p.remote(), "/:") && !r.hasRemote(ctx, p.remote()) {
		return "", invalid("lander: there is no remote %q to push to", p.remote())
	}
	if err == nil && tip == "" {
		err = invalid("target: %s has no branch %q", p.remote(), target)
	}
	return tip, err
}

// Land implements [Lander].
func (p Push) Land(ctx context.Context, r *Repo, l Landing) (Receipt, error) {
	// A push to a target that was rewound would succeed, and bring back what
	// was taken off it.
	if tip, err := r.remoteRef(ctx, p.remote(), heads+l.Target); err != nil || tip != l.Base {
		return Receipt{Result: Moved}, err
	}
	_, err := r.user.Run(ctx, "push", "--quiet", "--no-follow-tags", "--", p.remote(), l.Candidate+":"+heads+l.Target)
	if git.Exit(err) != 1 {
		return Receipt{Result: Landed}, unreachable(err)
	}
	return afterRefusal(ctx, p, r, l, Receipt{Result: Rejected, Message: err.Error()})
}

package lane

import (
	"context"
	"fmt"
	"strings"

	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase/loop"
)

// fetch returns the commit at a remote's ref, or "" if there is none, and
// brings its objects here. It writes no ref, so lanes cannot race for one.
func (r *Repo) fetch(ctx context.Context, remote, ref string) (string, error) {
	for range 3 {
		commit, err := r.remoteRef(ctx, remote, ref)
		if err != nil || commit == "" {
			return "", err
		}
		if have, err := r.commits.Resolve(ctx, commit); err != nil || have != "" {
			return have, err
		}
		err = r.lockWorktrees(ctx, func() error {
			_, err := r.git.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "--", remote, ref)
			return unreachable(err)
		})
		if err != nil {
			return "", err
		}
		if have, err := r.commits.Resolve(ctx, commit); err != nil || have != "" {
			return have, err
		}
	}
	return "", fmt.Errorf("%s on %s is rewritten faster than it can be fetched", ref, remote)
}

func (r *Repo) hasRemote(ctx context.Context, name string) bool {
	_, err := r.git.Run(ctx, "remote", "get-url", "--", name)
	return git.Exit(err) <= 0
}

func (r *Repo) remoteRef(ctx context.Context, remote, ref string) (string, error) {
	out, err := r.git.Run(ctx, "ls-remote", "--", remote, ref)
	for line := range strings.Lines(out) {
		if commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == ref {
			return commit, err
		}
	}
	return "", unreachable(err)
}

// unreachable marks the failure of a git command that could not talk to a
// remote. Git dies with 128 then; a push that is refused ends with 1.
func unreachable(err error) error {
	if git.Exit(err) == 128 {
		return &loop.TemporaryError{Err: err}
	}
	return err
}

func (b *branch) fetch(ctx context.Context, remote, ref string) (commit string, err error) {
	err = b.steps.retry(ctx, ladder.CauseRemoteDown, func() (err error) {
		commit, err = b.repo.fetch(ctx, remote, ref)
		return err
	})
	return commit, err
}

// push sends a commit to the shared remote, unless that would publish a secret.
func (b *branch) push(ctx context.Context, how, commit, ref string) error {
	target, err := b.targetTip(ctx)
	if err == nil {
		err = b.steps.refuseSecrets(ctx, b.req, target, commit)
	}
	if err != nil {
		return err
	}
	return b.steps.retry(ctx, ladder.CauseRemoteDown, func() error {
		_, err := b.repo.git.Run(ctx, "push", "--quiet", "--no-follow-tags", how, "--", b.remote, commit+":"+ref)
		return unreachable(err)
	})
}

// share copies one of a lane's own refs to the remote that machines share, if
// there is one.
func (b *branch) share(ctx context.Context, ref, commit string) error {
	if b.remote == "" {
		return nil
	}
	return b.push(ctx, "--force", commit, ref)
}

// publish publishes the lane's branch, unless another machine has moved it
// since this step began.
func (b *branch) publish(ctx context.Context, commit string) error {
	if b.remote == "" || commit == b.shared {
		return nil
	}
	ref := laneRef(b.req.Lane)
	err := b.push(ctx, "--force-with-lease="+ref+":"+b.shared, commit, ref)
	if err == nil {
		b.shared = commit
	}
	return err
}

// lookup returns the commit at a ref, on the shared remote if there is one.
func (b *branch) lookup(ctx context.Context, ref string) (string, error) {
	if b.remote == "" {
		return b.repo.commits.Resolve(ctx, ref)
	}
	return b.fetch(ctx, b.remote, ref)
}

// set points one of the lane's own refs at a commit, here and on the remote.
func (b *branch) set(ctx context.Context, ref, commit string) error {
	if err := b.repo.setRef(ctx, ref, commit); err != nil {
		return err
	}
	return b.share(ctx, ref, commit)
}

// keep sets a commit aside, and notes it in the result. Only a shared remote gets
// a ref, for other machines to find it by.
func (b *branch) keep(ctx context.Context, commit string) error {
	target := b.req.Target
	if b.kept = commit; target == "" {
		target, _ = b.repo.defaultTarget(ctx) // it only saves space
	}
	if err := b.repo.keep(ctx, b.req.Lane, commit, target); err != nil {
		return err
	}
	err := b.share(ctx, git.KeptRefs+b.req.Lane+"/"+short(commit), commit)
	if e, _ := asHalt(err); e.Cause == ladder.CauseSecret {
		return nil // it stays on this machine
	}
	return err
}

package lane

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/ladder/internal/commits"
)

// fillSubmodules checks out in dir, at the commits that its index names, the
// submodules that the user's tree has checked out. The checks would fail without
// them, and one left at an old commit would undo the target's update of it.
func (r *Repo) fillSubmodules(ctx context.Context, user, dir string) error {
	if !disk.Exists(dir, ".gitmodules") {
		return nil
	}
	entries, err := r.commits.In(dir).Entries(ctx)
	for _, e := range entries {
		if e.Mode != commits.LinkMode || e.Unmerged() || !disk.Exists(user, e.Path, ".git") {
			continue
		}
		if err := r.fillSubmodule(ctx, filepath.Join(user, e.Path), filepath.Join(dir, e.Path), e.ID()); err != nil {
			return fmt.Errorf("submodule %s: %w", e.Path, err)
		}
	}
	return err
}

func (r *Repo) fillSubmodule(ctx context.Context, user, dir, commit string) error {
	sub := r.commits.In(dir).With("GIT_DIR=" + filepath.Join(dir, ".git")) // never the repository around it
	if !disk.Exists(dir, ".git") {
		if _, err := r.git.Run(ctx, "clone", "--quiet", "--no-checkout", "--origin=origin", "--", user, dir); err != nil {
			return err
		}
		if url, err := r.commits.In(user).Run(ctx, "remote", "get-url", "origin"); err == nil { // it may have none
			if _, err := sub.Run(ctx, "remote", "set-url", "--", "origin", url); err != nil {
				return err
			}
		}
	}
	checkout := []string{"checkout", "--quiet", "--detach", commit, "--"}
	_, err := sub.Run(ctx, checkout...)
	for _, source := range []string{user, "origin"} {
		if err == nil {
			break
		}
		if _, missing := sub.Run(ctx, "fetch", "--quiet", "--", source, commit); missing == nil {
			_, err = sub.Run(ctx, checkout...)
		}
	}
	if err != nil {
		return err
	}
	return r.fillSubmodules(ctx, user, dir)
}

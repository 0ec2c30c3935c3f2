package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/staircase"
)

const (
	local  = "refs/heads/"
	origin = "refs/remotes/origin/"
)

// Base implements [staircase.Workspace]. The default is the target of the pull
// or merge request that CI is checking, or else the first of origin/HEAD, main
// and master. A branch's name stands for both the local branch and origin's,
// so that it does not matter which of them is behind.
func (g *Git) Base(ctx context.Context, ref string) (staircase.Snapshot, error) {
	ref = cmp.Or(ref, os.Getenv("GITHUB_BASE_REF"), os.Getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"))
	if strings.HasPrefix(ref, "-") || strings.ContainsAny(ref, "\n\x00") {
		return "", fmt.Errorf("%w: the base %q is not the name of a branch or commit", staircase.ErrInvalid, ref)
	}
	choices := [][]string{{origin + "HEAD"}, {local + "main", origin + "main"}, {local + "master", origin + "master"}}
	if ref != "" {
		choices = [][]string{{local + ref, origin + ref}, {ref}}
		if ref == "HEAD" {
			choices = choices[1:]
		}
	}
	head, err := g.objects.commit("HEAD")
	if err != nil {
		return "", err
	} else if head == "" {
		return "", &staircase.NoBaseError{Why: "the repository has no commits yet", Fix: "git add -A && git commit"}
	}
	for _, names := range choices {
		var targets []string
		for _, name := range names {
			if id, err := g.objects.commit(name); err != nil {
				return "", err
			} else if id != "" {
				targets = append(targets, id)
			}
		}
		if targets == nil || names[0] == origin+"HEAD" && targets[0] == head && g.clonedOnABranch(ctx, head) {
			continue
		}
		if slices.Contains(targets, head) {
			return staircase.Snapshot(head), nil
		}
		base, err := g.mergeBase(ctx, head, targets)
		if git.Exit(err) == 1 {
			name := strings.TrimPrefix(strings.TrimPrefix(names[0], local), origin)
			return "", g.noBase("this branch shares no history with "+cmp.Or(ref, name), name)
		}
		return staircase.Snapshot(base), err
	}
	if ref != "" {
		return "", g.noBase("the base "+ref+" is not in this repository", ref)
	}
	return "", g.noBase("there is no origin/HEAD, main or master to compare with (name a base with --base, or base: in checks.yaml)", "main")
}

// mergeBase counts a merge in progress as made, or all that it brings in from
// the target would look like this branch's change.
func (g *Git) mergeBase(ctx context.Context, head string, targets []string) (string, error) {
	base, err := g.repo.Run(ctx, append([]string{"merge-base", head}, targets...)...)
	if _, absent := os.Stat(filepath.Join(g.gitDir, "MERGE_HEAD")); err != nil || absent != nil {
		return base, err
	}
	incoming, err := g.repo.Run(ctx, append([]string{"merge-base", "MERGE_HEAD"}, targets...)...)
	if err == nil {
		_, err = g.repo.Run(ctx, "merge-base", "--is-ancestor", base, incoming)
	}
	if git.Exit(err) == 1 {
		return base, nil
	}
	return incoming, err
}

// clonedOnABranch reports that origin/HEAD is only the feature branch that was
// cloned, which would make every change on that branch look empty.
func (g *Git) clonedOnABranch(ctx context.Context, head string) bool {
	hasMain := false
	for _, name := range []string{"main", "master", "trunk", "develop", "development", "dev", "next", "canary"} {
		id, _ := g.objects.commit(origin + name) // the caller has just read another
		if id == head {
			return false
		}
		hasMain = hasMain || id != "" && (name == "main" || name == "master")
	}
	// These fail if there is no such thing.
	fetched, _ := g.repo.Run(ctx, "config", "--get-all", "remote.origin.fetch")
	theirs, _ := g.repo.Run(ctx, "symbolic-ref", origin+"HEAD")
	ours, _ := g.repo.Run(ctx, "symbolic-ref", "HEAD")
	return g.shallow || !strings.Contains(fetched, "*") || hasMain && strings.TrimPrefix(theirs, origin) == strings.TrimPrefix(ours, local)
}

func (g *Git) noBase(why, branch string) error {
	fix := "git fetch "
	if g.shallow {
		why, fix = why+", and the clone is shallow", fix+"--unshallow "
	}
	branch = strings.TrimPrefix(branch, "origin/")
	if branch == "HEAD" || strings.ContainsAny(branch, "~^@:") || len(branch) >= 40 && checkID(staircase.Snapshot(branch)) == nil {
		return &staircase.NoBaseError{Why: why, Fix: fix + "origin"}
	}
	return &staircase.NoBaseError{Why: why, Fix: fix + "origin " + text.ShellQuote("+"+local+branch+":"+origin+branch)}
}

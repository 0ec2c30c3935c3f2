package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
)

// A cloner makes second checkouts of a working tree's snapshots.
type cloner struct{ from *Git }

// fill makes dir a repository that borrows from this one and has s checked out.
func (cl cloner) fill(ctx context.Context, dir string, s staircase.Snapshot) (clone, error) {
	gitDir := filepath.Join(dir, ".git")
	c := clone{repo: git.Repo{
		Dir: dir, Env: []string{"GIT_DIR=" + gitDir},
		Settings: git.NoHooks("core.fsmonitor=false", "core.sparseCheckout=false"),
	}}
	if err := forget(gitDir); err != nil {
		return c, err
	}
	if _, err := c.repo.Run(ctx, "init", "--quiet", "--template=", "--object-format="+cl.from.hash); err != nil {
		return c, err
	}
	if err := cl.share(ctx, gitDir); err != nil {
		return c, err
	}
	obj, err := cl.from.objects.read(cl.from.orEmpty(s))
	if err != nil {
		return c, err
	}
	commit := string(s)
	if obj.kind != "commit" {
		if commit, err = scratchCommit(ctx, c.repo, cl.from.orEmpty(s)); err != nil {
			return c, err
		}
	}
	if err := cl.fetchMissing(ctx, c.repo, commit); err != nil {
		return c, err
	}
	if err := checkOut(ctx, c.repo, commit); err != nil {
		return c, err
	}
	c.kept = intactInventory(dir, s)
	if err := c.kept.sweep(ctx, c.repo); err != nil {
		return c, err
	}
	if err := cl.fillLarge(ctx, dir, s); err != nil {
		return c, err
	}
	return c, cl.fillSubmodules(ctx, c.repo)
}

// forget removes the settings, hooks, refs and results that the last use left
// in a copy's git directory. The index and the tools' caches keep the next quick.
func forget(gitDir string) error {
	for dir, keep := range map[string][]string{
		".":                  {"index", "objects", "stairwell", filepath.Base(inventoryFile("")), conversionsFile},
		"stairwell":          {"worktree"},
		"stairwell/worktree": {"cache"},
	} {
		entries, _ := os.ReadDir(filepath.Join(gitDir, dir)) // a new copy has none
		for _, entry := range entries {
			if slices.Contains(keep, entry.Name()) {
				continue
			}
			if err := os.RemoveAll(filepath.Join(gitDir, dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// conversionsFile holds a key of the filters and attributes that a copy's files were written under.
const conversionsFile = "conversions"

// checkOut writes the files of a commit, and fails if one came out wrong.
func checkOut(ctx context.Context, repo git.Repo, commit string) error {
	gitDir := filepath.Join(repo.Dir, ".git")
	entries, err := repo.Fields(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	rules := slices.DeleteFunc(entries, func(entry string) bool { return !strings.HasSuffix(entry, ".gitattributes") })
	for _, name := range []string{"config", "info/attributes"} {
		data, _ := os.ReadFile(filepath.Join(gitDir, name)) // no file, no rules
		rules = append(rules, string(data))
	}
	record, key := filepath.Join(gitDir, conversionsFile), state.Key(rules...)
	if last, _ := os.ReadFile(record); string(last) != key {
		// Git leaves a file whose blob is the same, however it would now write it.
		if err := os.RemoveAll(filepath.Join(gitDir, "index")); err != nil {
			return err
		}
	}
	var stderr strings.Builder
	cmd := repo.Command(ctx, "checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit)
	cmd.Stderr = &stderr
	if exit, err := proc.Run(ctx, cmd); err != nil || exit != 0 {
		return cmp.Or[error](err, &git.Error{Args: []string{"checkout"}, Exit: exit, Stderr: strings.TrimSpace(stderr.String())})
	}
	// Git exits with 0 after a filter has failed, unless that is marked as required.
	for line := range strings.Lines(stderr.String()) {
		if why, failed := strings.CutPrefix(line, "error: "); failed {
			return errors.New("git could not write every file: " + strings.TrimSpace(why))
		}
	}
	return state.WriteFile(record, []byte(key))
}

// fetchMissing gets the trees and blobs of a commit that a partial clone lacks.
// The copy cannot fetch them, and git would check it out without those files.
func (cl cloner) fetchMissing(ctx context.Context, second git.Repo, commit string) error {
	for last := ""; ; {
		listed, err := second.Run(ctx, "rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", commit)
		if err != nil {
			return err
		}
		var missing strings.Builder
		for line := range strings.SplitSeq(listed, "\n") {
			if id, ok := strings.CutPrefix(line, "?"); ok {
				missing.WriteString(id + "\n")
			}
		}
		switch missing.String() {
		case "":
			return nil
		case last:
			return errors.New("the repository lacks some of its objects")
		}
		last = missing.String()
		// To pack objects, git fetches in one request those that it was promised.
		cmd := cl.from.repo.Command(ctx, "pack-objects", "--quiet", "--stdout", "--window=0")
		cmd.Stdin = strings.NewReader(last)
		if exit, err := proc.Run(ctx, cmd); err != nil || exit != 0 {
			return cmp.Or(err, errors.New("the repository lacks some of its objects, and git could not fetch them"))
		}
	}
}

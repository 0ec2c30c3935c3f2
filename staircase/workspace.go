package staircase

import (
	"context"
	"path/filepath"

	"github.com/stairwell/stairwell/diag/diff"
)

// A Workspace is a working tree and its history. It never changes the user's
// files, index or stash. Its methods may be called concurrently.
type Workspace interface {
	// Dir returns the absolute path of the working tree's root.
	Dir() string

	// Originals returns the roots of the working trees that this one was made
	// from, if it is a second checkout or a linked worktree.
	Originals() []string

	// Base returns the commit at which the working tree's branch left ref, or
	// the default branch if ref is empty. If there is none, the error is a
	// [*NoBaseError].
	Base(ctx context.Context, ref string) (Snapshot, error)

	// Snapshot records the working tree as it is: committed, staged, unstaged
	// and untracked, but not ignored. Equal trees give equal snapshots.
	Snapshot(ctx context.Context) (Snapshot, error)

	// Change compares two snapshots. The empty snapshot has no files. A log
	// that this process or another is still writing is no part of a change.
	Change(ctx context.Context, from, to Snapshot) (diff.Change, error)

	// Rewritten reports what checks have done to the working tree since it
	// was snapshotted as before, and gives its snapshot now. A file that only
	// an earlier run of the checks made, such as a coverage report, counts as
	// added each time.
	Rewritten(ctx context.Context, before Snapshot) (after Snapshot, files []diff.File, err error)

	// ByChecks returns the paths at which a snapshot is as [Workspace.Rewritten]
	// last found it. The value is true if the checks also created the file.
	ByChecks(s Snapshot) (created map[string]bool, err error)

	// Tree gives a snapshot's files.
	Tree(s Snapshot) diff.Tree

	// Keep protects a snapshot from being cleaned away for some weeks.
	Keep(ctx context.Context, s Snapshot) error

	// Checkout puts a snapshot's files in another directory. It may wait for
	// one to come free.
	Checkout(ctx context.Context, s Snapshot) (Checkout, error)

	// CopyIgnored copies the ignored files that match the patterns, or lie in
	// a directory that does, into another checkout.
	CopyIgnored(ctx context.Context, patterns []string, dir string) error

	// StateDirs returns where to keep what all of the repository's working
	// trees share, and what is this one's alone. The directories may not exist
	// yet. Both are empty if nothing can be kept.
	StateDirs() (shared, own string)
}

// A Snapshot names the contents of a tree. In git it is a commit or tree id.
type Snapshot string

// A NoBaseError says why there is no merge base.
type NoBaseError struct {
	Why string
	Fix string // the command that mends it, if there is one
}

func (e *NoBaseError) Error() string {
	if e.Fix == "" {
		return e.Why
	}
	return e.Why + "; run: " + e.Fix
}

// cacheDirOf returns the [verifier.Input.CacheDir] of a working tree, or "".
func cacheDirOf(ws Workspace) string {
	if _, own := ws.StateDirs(); own != "" {
		return filepath.Join(own, "cache")
	}
	return ""
}

// workingTrees returns the root of ws, and those of the trees that it was made from.
func workingTrees(ws Workspace) []string { return append([]string{ws.Dir()}, ws.Originals()...) }

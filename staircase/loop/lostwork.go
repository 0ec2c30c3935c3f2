package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/stop"
)

// noteOverwritten says what a climb's checks overwrote: if the task goes on,
// the climb's own findings are never shown.
func (l *Loop) noteOverwritten(ctx context.Context, s State, report *staircase.Report) State {
	var paths []string
	for _, d := range report.Diagnostics {
		if isRewrite(d) && hash(report.Change.After, d.File) != "" {
			paths = append(paths, d.File)
		}
	}
	if paths == nil {
		return s
	}
	return l.note(s, "a check overwrote "+lostWork{l.Workspace}.restoreAdvice(ctx, paths, report.Tree))
}

// noteHistory tells of two things that an agent can do with git and that no
// check shows: throwing away work that the start had, and moving the base.
func (l *Loop) noteHistory(ctx context.Context, s State, reason stop.Reason, tree staircase.Snapshot) State {
	if s.Task.Interactive || s.Base == "" || tree == "" || tree == s.Start {
		return s
	}
	lost := lostWork{l.Workspace}
	if undone := lost.undone(ctx, s, tree); len(undone) > 0 {
		if err := l.Workspace.Keep(ctx, s.Start); err != nil {
			s = l.note(s, "the start tree is not protected from git gc: "+err.Error())
		}
		s = l.note(s, "the task undid earlier work in "+lost.restoreAdvice(ctx, undone, s.Start))
	}
	if reason != stop.Accepted {
		if base, err := l.Workspace.Base(ctx, s.Ref); err == nil && base != s.current().Base {
			s = l.note(s, "the merge base has moved to commits that count as this task's; a new task would take them as given")
		}
	}
	return s
}

// lostWork finds earlier work that a task has thrown away, and says how to get it back.
type lostWork struct{ ws staircase.Workspace }

// undone lists the paths in which the start had work that tree has lost.
func (w lostWork) undone(ctx context.Context, s State, tree staircase.Snapshot) []string {
	at := s.current()
	paths := w.reverted(ctx, at.Base, at.Start, tree)
	if at.From != "" {
		paths = append(paths, w.displaced(ctx, s, tree)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// reverted lists the paths in which all that start changed is as on base again,
// whatever has been done to their other lines.
func (w lostWork) reverted(ctx context.Context, base, start, tree staircase.Snapshot) []string {
	had, err := w.ws.Change(ctx, base, start)
	if err != nil || len(had.Files) == 0 {
		return nil
	}
	has, err := w.ws.Change(ctx, base, tree)
	if err != nil {
		return nil
	}
	differing := slices.Sorted(slices.Values(has.Paths()))
	return slices.DeleteFunc(had.Paths(), func(path string) bool {
		if _, differs := slices.BinarySearch(differing, path); !differs {
			return false
		}
		old, work, now := linesOf(had.Before, path), linesOf(had.After, path), linesOf(has.After, path)
		return slices.Equal(old, work) || keepsAny(old, work, now) ||
			overlap(diff.Slices(old, work), diff.Slices(old, now))
	})
}

// displaced lists the paths whose uncommitted work gave way to commits from
// elsewhere. The start that holds those commits has lost it as well.
func (w lostWork) displaced(ctx context.Context, s State, tree staircase.Snapshot) []string {
	had, err := w.ws.Change(ctx, s.Moved.From, s.Start)
	if err != nil {
		return nil
	}
	moved, now := w.ws.Tree(s.Moved.Start), w.ws.Tree(tree)
	return slices.DeleteFunc(had.Paths(), func(path string) bool {
		old, work := linesOf(had.Before, path), linesOf(had.After, path)
		return !keepsAny(old, work, work) || keepsAny(old, work, slices.Concat(linesOf(moved, path), linesOf(now, path)))
	})
}

// linesOf returns none for a file that is not there.
func linesOf(tree diff.Tree, path string) []string {
	data, _ := tree.ReadFile(path)
	return diff.Split(data)
}

// keepsAny reports whether now has a line that work has and old does not.
func keepsAny(old, work, now []string) bool {
	added := map[string]bool{}
	for _, line := range work {
		added[line] = line != ""
	}
	for _, line := range old {
		delete(added, line)
	}
	return slices.ContainsFunc(now, func(line string) bool { return added[line] })
}

// overlap reports whether two edits of one file touch the same or adjacent lines.
func overlap(a, b []diff.Hunk) bool {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].OldLine+a[0].OldCount < b[0].OldLine:
			a = a[1:]
		case b[0].OldLine+b[0].OldCount < a[0].OldLine:
			b = b[1:]
		default:
			return true
		}
	}
	return false
}

// restoreAdvice names paths, and says how to get them back from a snapshot.
func (w lostWork) restoreAdvice(ctx context.Context, paths []string, from staircase.Snapshot) string {
	unstored := git.Unstored(ctx, w.ws.Tree(from))
	all, _ := w.ws.Change(ctx, "", from) // without it, a submodule is taken for a file
	var lost []string
	var plain, submodules string
	for _, path := range paths {
		i, found := slices.BinarySearchFunc(all.Files, path, func(f diff.File, path string) int {
			return strings.Compare(f.Path, path)
		})
		switch {
		case slices.Contains(unstored, path):
			lost = append(lost, path)
		case found && all.Files[i].Kind == diff.Submodule:
			submodules += "; to get " + path + " back: " + git.RestoreSubmodule(string(from), path, unstored)
		default:
			plain = fmt.Sprintf("; to get one back: git restore --source=%.12s -- PATH", from)
		}
	}
	advice := text.List(paths, 5)
	if lost != nil {
		advice += "; untracked and too large to keep, so not to be restored: " + text.List(lost, 5)
	}
	return advice + plain + submodules
}

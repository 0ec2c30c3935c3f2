package lane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/state"
)

// A by-product is a file in a worktree that git does not ignore and that is
// nobody's work: one of the user's private files that was copied in, or one
// that the setup or the checks make before any edit. It is never committed,
// unless someone stages it.

// A ledger tells a worktree's by-products from its other untracked files.
type ledger struct {
	Copy []string          `json:"copy,omitempty"` // the patterns of the copied files
	Made map[string]string `json:"made,omitempty"` // the others, each with its stamp
}

// ledgerPath is in the worktree's own git directory, so that the two go together.
func (w worktree) ledgerPath() string { return filepath.Join(w.admin(), "stairwell-byproducts.json") }

func (w worktree) readLedger() (l ledger, err error) {
	data, err := os.ReadFile(w.ledgerPath())
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	return l, json.Unmarshal(data, &l)
}

// disown records that the files, as they are now, are by-products, and so are
// any that the patterns copy.
func (w worktree) disown(patterns, files []string) error {
	if !w.ready() || len(patterns)+len(files) == 0 && !exists(w.ledgerPath()) {
		return nil
	}
	l := ledger{Copy: patterns, Made: map[string]string{}}
	for _, file := range files {
		l.Made[file] = w.stamp(file)
	}
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return state.WriteFile(w.ledgerPath(), data)
}

// stamp changes when a file is written.
func (w worktree) stamp(file string) string {
	info, err := os.Lstat(w.path(file))
	if err != nil {
		return "missing"
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func (w worktree) untracked(ctx context.Context) ([]string, error) {
	return w.repo.in(w.dir).Fields(ctx, "ls-files", "-z", "--others", "--exclude-standard")
}

// sortUntracked divides the untracked files into work and by-products. It
// lists neither in a worktree that has never had by-products.
func (w worktree) sortUntracked(ctx context.Context) (work, byproducts []string, err error) {
	l, err := w.readLedger()
	if err != nil || len(l.Copy)+len(l.Made) == 0 {
		return nil, nil, err
	}
	files, err := w.untracked(ctx)
	if err != nil {
		return nil, nil, err
	}
	private, err := w.repo.copied(ctx, l.Copy, files)
	for _, file := range files {
		if private[file] || l.Made[file] == w.stamp(file) {
			byproducts = append(byproducts, file)
		} else {
			work = append(work, file)
		}
	}
	return work, byproducts, err
}

// copied returns the files that the patterns take from the user's tree. Being
// ignored there does not make them so in a lane, which has its own .gitignore.
func (r *Repo) copied(ctx context.Context, patterns, files []string) (map[string]bool, error) {
	var list []byte
	for _, file := range files {
		if glob.MatchWithin(patterns, file) && exists(filepath.Join(r.dir, filepath.FromSlash(file))) {
			list = append(list, "./"+file+"\x00"...)
		}
	}
	if list == nil {
		return nil, nil
	}
	out, err := r.git.With("GIT_LITERAL_PATHSPECS=0").Feed(ctx, list, "check-ignore", "-z", "--stdin")
	if err != nil && git.Exit(err) != 1 { // 1 means that none is ignored
		return nil, err
	}
	copied := map[string]bool{}
	for file := range strings.SplitSeq(string(out), "\x00") {
		copied[strings.TrimPrefix(file, "./")] = true
	}
	return copied, nil
}

// stage adds everything but the by-products to the index.
func (w worktree) stage(ctx context.Context) error {
	// The checks saw edits to hidden files, so those belong to the work.
	own := w.repo.in(w.dir)
	own.Settings = append(slices.Clip(own.Settings), "core.ignoreStat=false")
	if err := own.Reveal(ctx); err != nil {
		return err
	}
	work, byproducts, err := w.sortUntracked(ctx)
	if err != nil {
		return err
	}
	if len(byproducts) == 0 {
		_, err = w.run(ctx, "add", "--all", "--sparse")
		return err
	}
	if _, err = w.run(ctx, "add", "--update", "--sparse"); err == nil && len(work) > 0 {
		_, err = w.repo.in(w.dir).Feed(ctx, []byte(strings.Join(work, "\x00")), "add", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	return err
}

// clearByproducts removes them, since the target may bring files of their names.
func (w worktree) clearByproducts(ctx context.Context) error {
	_, byproducts, err := w.sortUntracked(ctx)
	for _, file := range byproducts {
		if !strings.HasSuffix(file, "/") { // a nested repository's stamp does not show edits within it
			err = errors.Join(err, os.Remove(w.path(file)))
		}
	}
	return err
}

// A tally keeps a ledger up to date through a worker's run, in which the checks
// write their by-products again and again. One that a turn writes becomes work.
type tally struct {
	tree  worktree
	copy  []string
	files []string

	opening bool // a repair loop has checked the start, and nothing since
	turned  bool // it has given the agent a turn
	err     error
}

// takeAll counts every untracked file, and so must come before any edit.
func (t *tally) takeAll(ctx context.Context) {
	files, err := t.tree.untracked(ctx)
	t.files, t.err = files, errors.Join(t.err, err)
	t.afterChecks()
}

func (t *tally) afterChecks() { t.err = errors.Join(t.err, t.tree.disown(t.copy, t.files)) }

func (t *tally) beforeTurn(ctx context.Context) {
	if t.turned {
		t.afterChecks()
	} else {
		t.takeAll(ctx)
	}
	t.opening, t.turned = false, true
}

func (t *tally) afterTurn(ctx context.Context) {
	if len(t.files) > 0 {
		_, files, err := t.tree.sortUntracked(ctx)
		t.files, t.err = files, errors.Join(t.err, err)
	}
}

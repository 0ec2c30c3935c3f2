package workspace

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/verifier/builtin"
)

// logPause is how long a writer that closes its log after each line may leave
// it alone, and still be seen at work.
const logPause = 3 * time.Second

// A logFilter tells logs from the files that somebody edited.
type logFilter struct {
	ws      *Git
	output  output   // the lines that we have printed
	growing sync.Map // the paths of files that have been seen to grow as logs
}

// withoutLogs takes the logs out of a change. A log is an untracked text file
// that is not source and has only grown, by our own output or at the hands of
// a process that is still writing it.
func (lf *logFilter) withoutLogs(
	ctx context.Context, c diff.Change, from, to staircase.Snapshot,
) ([]diff.File, error) {
	languages := builtin.Languages()
	files := slices.DeleteFunc(slices.Clone(c.Files), func(f diff.File) bool {
		mayHaveGrown := f.Status == diff.Added || f.Status == diff.Modified
		return f.Kind != diff.Regular || !mayHaveGrown || isSource(languages, f.Path)
	})
	if len(files) <= 16 { // reading a few files costs less than listing the index
		files = slices.DeleteFunc(files, func(f diff.File) bool {
			if f.Status == diff.Added {
				return false
			}
			_, grew := growth(c, f)
			return !grew
		})
	}
	if len(files) == 0 {
		return c.Files, nil
	}
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = lf.ws.abs(f.Path)
	}
	open := proc.OpenForWriting(ctx, paths)
	files = slices.DeleteFunc(files, func(f diff.File) bool {
		_, known := lf.growing.Load(f.Path) // a change does not show a new file growing
		return f.Status == diff.Added && !known && !slices.Contains(open, lf.ws.abs(f.Path))
	})
	if len(files) == 0 {
		return c.Files, nil
	}
	tracked, err := lf.ws.repo.Fields(ctx, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	written, logs := lf.ws.ledger().load(), map[string]bool{}
	before, after := lf.ws.stored(from), lf.ws.stored(to)
	for _, f := range files {
		file := lf.ws.abs(f.Path)
		isOpen := slices.Contains(open, file)
		if _, isTracked := slices.BinarySearch(tracked, f.Path); isTracked || !isOpen && f.Status == diff.Added {
			logs[f.Path] = !isTracked
			continue
		}
		gained, grew := growth(c, f)
		if !grew {
			continue
		}
		// What the ledger explains is not worth a wait.
		byChecks := slices.ContainsFunc([]*storedTree{before, after}, func(t *storedTree) bool {
			entry, _ := t.entry(f.Path) // growth has read it
			_, found := written.Find(f.Path, entry.id)
			return found
		})
		logs[f.Path] = isOpen || lf.output.printed(gained) || !byChecks && keepsGrowing(ctx, file)
		if logs[f.Path] && f.Status == diff.Modified {
			lf.growing.Store(f.Path, true)
		}
	}
	return slices.DeleteFunc(c.Files, func(f diff.File) bool { return logs[f.Path] }), nil
}

// growth returns the text that a file gained at its end, if that is all.
func growth(c diff.Change, f diff.File) (gained []byte, ok bool) {
	before, err := c.Before.ReadFile(f.Path)
	if err != nil && f.Status != diff.Added {
		return nil, false
	}
	after, err := c.After.ReadFile(f.Path)
	gained, ok = bytes.CutPrefix(after, before)
	onlyMode := len(gained) == 0 && f.Status != diff.Added
	return gained, ok && err == nil && !onlyMode && !bytes.Contains(gained, []byte{0})
}

// keepsGrowing watches a file until it grows, or has been still for logPause.
// Neither checks nor agent are running then, so the writer is someone else.
func keepsGrowing(ctx context.Context, file string) bool {
	first, err := os.Stat(file)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, logPause-max(0, time.Since(first.ModTime())))
	defer cancel()
	for ticks := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return false
		case <-ticks:
			if now, err := os.Stat(file); err == nil && now.Size() > first.Size() {
				return true
			}
		}
	}
}

// Output returns where to copy what the caller prints while it works, a whole
// line at a time. A file that gains only those lines is a log, even if its
// writer cannot be seen, as from within a container.
func (g *Git) Output() io.Writer { return &g.logs.output }

// output is a set of lines.
type output struct{ lines sync.Map }

func (o *output) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		o.lines.Store(strings.TrimSpace(line), true)
	}
	return len(p), nil
}

// printed allows each line a prefix, such as a time.
func (o *output) printed(text []byte) bool {
	for line := range strings.Lines(string(text)) {
		if !o.endsInOne(strings.TrimSpace(line)) {
			return false
		}
	}
	return true
}

func (o *output) endsInOne(line string) bool {
	for more := true; more; _, line, more = strings.Cut(line, " ") {
		if _, found := o.lines.Load(line); found {
			return true
		}
	}
	return false
}

// PathOf returns the path of an open file if it is an untracked one of this
// working tree, as standard output may be, and otherwise "".
func (g *Git) PathOf(ctx context.Context, f *os.File) (string, error) {
	open, err := f.Stat()
	if err != nil || !open.Mode().IsRegular() {
		return "", nil //nolint:nilerr // a closed stream is no file
	}
	untracked, err := g.repo.Untracked(ctx)
	for _, name := range untracked {
		if info, err := os.Lstat(g.abs(name)); err == nil && os.SameFile(info, open) {
			return g.abs(name), nil
		}
	}
	return "", err
}

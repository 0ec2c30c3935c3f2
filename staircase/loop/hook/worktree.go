package hook

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/internal/vcs"
	"github.com/stairwell/stairwell/staircase/loop/internal/session"
)

// followWorktree brings a turn along if it began in another working tree of the
// repository. The notice is about edits that it left behind.
func (h Handler) followWorktree(ctx context.Context, c *chat) (notice string, err error) {
	dir := c.file.Arrive(c.loop.Workspace)
	if dir == "" {
		return "", nil
	}
	if c.lost == nil && !c.Open && c.event.Name == h.Host.dialect().end {
		// The agent has come back at some time in its turn.
		fresh, err := c.begin(ctx)
		if err != nil {
			return "", err
		}
		c.continueTask(fresh, true)
	}
	l, err := h.Open(ctx, dir)
	if err != nil {
		return "", nil // that working tree is gone
	}
	defer closeWorkspace(l)
	if l.Workspace.Dir() != dir {
		return "", nil // likewise, and it lay within another
	}
	file, err := session.Open(ctx, l.Workspace, string(h.Host), c.event.Session)
	if err != nil {
		return "", err
	}
	defer file.Unlock()
	old := &chat{loop: *l, file: file, event: &event{}}
	if old.Record, old.lost = file.Load(); !old.Open {
		return "", nil
	}
	if old.abandon(ctx, true); old.Unjudged && old.Left != old.From {
		notice = "checks: the agent has left " + dir + ", and its edits there are not verified until it returns."
	}
	if c.lost != nil {
		err = c.enter(ctx, old)
	}
	return notice, err
}

// enter begins the turn's task in a working tree that saw no prompt, from the
// commit that it had then, or was made with.
func (c *chat) enter(ctx context.Context, old *chat) error {
	repo := vcs.Of(c.loop.Workspace)
	if repo == nil || old.Prompted.IsZero() {
		return nil
	}
	mark, start, isNew, err := repo.MarkAt(ctx, old.Prompted)
	if err != nil {
		return fmt.Errorf("the agent cannot be followed into %s: %w", c.loop.Workspace.Dir(), err)
	}
	fresh, err := c.begin(ctx)
	if err != nil {
		return err
	}
	c.Record, c.lost = session.Record{Task: fresh, Turn: session.Turn{Open: true, ID: old.ID, Prompted: old.Prompted}}, nil
	c.startAt(staircase.Snapshot(start))
	c.Task.Mark, c.Task.Began = mark, old.Prompted
	if !isNew {
		c.doubt(fresh, nil) // it may hold work that the person has not committed
	}
	if err := c.file.Save(c.Record); err != nil || !isNew {
		return err
	}
	if err := c.setUp(ctx, old.loop.Workspace, fresh.Start); err != nil {
		c.abandon(ctx, true)
		return err
	}
	return nil
}

// setUp readies a new working tree, whose checks would otherwise lack their
// tools, or find those of the tree that it came from.
func (c *chat) setUp(ctx context.Context, from staircase.Workspace, before staircase.Snapshot) error {
	ws := c.loop.Workspace
	rules, err := c.loop.Load(ws.Tree(c.Task.Rules))
	if err != nil || rules.Staircase.Setup == nil && len(rules.Staircase.Copy) == 0 {
		return err
	}
	stairs := *rules.Staircase
	// What the agent has put there itself is never overwritten.
	stairs.Copy = slices.DeleteFunc(slices.Clone(stairs.Copy), func(pattern string) bool { return holds(ws.Dir(), pattern) })
	if err := stairs.SetUp(ctx, from, ws.Dir()); err != nil {
		return err
	}
	_, _, err = ws.Rewritten(ctx, before) // which records the setup's files as no work of the agent's
	return err
}

// holds reports whether a directory has a file that a pattern of "copy" names.
func holds(dir, pattern string) (found bool) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if found = err == nil && !entry.IsDir() && glob.MatchWithin([]string{pattern}, name); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

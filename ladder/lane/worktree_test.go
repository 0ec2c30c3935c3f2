package lane_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase/loop"
)

func TestAWorktreeHasTheTargetsSubmodules(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.Git("-c", "protocol.file.allow=always", "submodule", "-q", "add", gittest.New(t, files{"version": "1\n"}).Dir, "sub")
	p.Commit("add", files{"use.txt": "needs sub/version\n"})
	p.options.AutoApprove = false
	var seen string
	p.agent(func(_ context.Context, turn loop.Turn, tree *gittest.Repo) error {
		seen += tree.Read("sub/version")
		tree.Write(files{"a.txt": string(turn.Kind)})
		return nil
	})
	p.add("a")
	p.run()
	p.want("a", ladder.AwaitingApproval, "")

	updated := p.at(p.Path("sub")).Commit("update", files{"version": "2\n"})
	p.Commit("update", nil)
	require.NoError(t, p.Steer(t.Context(), "a", "Again."))
	p.options.AutoApprove = true
	p.run()
	assert.Empty(t, p.want("a", ladder.Landed, "").Worktree)
	assert.Equal(t, "1\n2\n", seen)
	assert.Equal(t, updated, p.Git("rev-parse", "main:sub"))
}

func TestAWorktreeIsWholeThoughTheUsersIsSparse(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"in/a": "1\n", "out/b": "1\n"})
	p.Git("sparse-checkout", "set", "in")
	p.agent(func(_ context.Context, _ loop.Turn, tree *gittest.Repo) error {
		old, err := os.ReadFile(tree.Path("out/b"))
		tree.Write(files{"out/b": string(old) + "2\n", "out/c": "new\n"})
		return err
	})
	p.add("a")
	p.run()
	p.want("a", ladder.Landed, "")
	assert.Equal(t, "1\n2\nnew", p.Git("show", "main:out/b", "main:out/c"))
	assert.NoDirExists(t, p.Path("out"))
}

func TestALaneOutlivesAMoveOfItsRepository(t *testing.T) {
	t.Parallel()
	old := newProject(t, nil)
	old.options.AutoApprove = false
	old.adopt("a", files{"a.txt": "good\n"})
	old.run()
	moved := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(old.Dir, moved))

	p := openProject(t, old.at(moved))
	p.writes(map[loop.TurnKind]files{loop.TurnSteer: {"b.txt": "good\n"}})
	require.NoError(t, p.Steer(t.Context(), "a", "More."))
	p.run()
	p.want("a", ladder.Landed, "")
	assert.Equal(t, "good\ngood\n", p.Read("a.txt")+p.Read("b.txt"))
}

func TestGitForgetsAWorktreeThatWasDeletedByHand(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.options.AutoApprove = false
	p.adopt("a", files{"a.txt": "good\n"})
	p.run()
	require.NoError(t, os.RemoveAll(p.card("a").Worktree))
	p.approve("a")
	p.run()
	assert.NotContains(t, p.Git("worktree", "list"), "lane/a")
}

func TestEditsToHiddenFilesLand(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"assumed.txt": "1\n", "skipped.txt": "1\n"})
	p.agent(func(_ context.Context, _ loop.Turn, tree *gittest.Repo) error {
		tree.Git("update-index", "--assume-unchanged", "assumed.txt")
		tree.Git("update-index", "--skip-worktree", "skipped.txt")
		tree.Write(files{"assumed.txt": "2\n", "skipped.txt": "2\n", "a.txt": "new\n"})
		return nil
	})
	p.add("a")
	p.run()
	p.want("a", ladder.Landed, "")
	assert.Equal(t, "2\n2", p.Git("show", "main:assumed.txt", "main:skipped.txt"))
}

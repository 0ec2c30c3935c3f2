package lane_test

import (
	"context"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase/loop"
)

// conflicted returns a project whose lane "a" conflicts with main in lib.txt.
func conflicted(t *testing.T) (p *project, tip string) {
	p = newProject(t, nil)
	tip = p.adopt("a", files{"lib.txt": "one\nlane\nthree\n"})
	p.Commit("theirs", files{"lib.txt": "one\ntarget\nthree\n"})
	return p, tip
}

func TestAWorkerResolvesAConflict(t *testing.T) {
	t.Parallel()
	p, tip := conflicted(t)
	p.agent(func(_ context.Context, turn loop.Turn, tree *gittest.Repo) error {
		assert.Contains(t, turn.Feedback, "- lib.txt")
		assert.Contains(t, tree.Read("lib.txt"), "<<<<<<< ")
		assert.Equal(t, "UU lib.txt", tree.Git("status", "--porcelain"))
		tree.Write(files{"lib.txt": "one\nboth\nthree\n"})
		return nil
	})
	p.run()
	assert.Equal(t, "base, theirs, a 1", p.subjects())
	assert.Equal(t, "one\nboth\nthree\n", p.Read("lib.txt"))
	assert.Equal(t, tip, p.Git("rev-parse", "a"))
}

func TestAnUnresolvedConflictLeavesTheBranchIntact(t *testing.T) {
	t.Parallel()
	for name, do := range map[string]func(tree *gittest.Repo){
		"does nothing":     func(*gittest.Repo) {},
		"leaves a marker":  func(tree *gittest.Repo) { tree.Write(files{"lib.txt": tree.Read("lib.txt") + "more\n"}) },
		"commits a marker": func(tree *gittest.Repo) { tree.Commit("Resolved", nil) },
		"aborts the merge": func(tree *gittest.Repo) { tree.Git("merge", "--abort") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, tip := conflicted(t)
			p.agent(func(_ context.Context, _ loop.Turn, tree *gittest.Repo) error { do(tree); return nil })
			p.run()
			card := p.want("a", ladder.AwaitingOrchestrator, ladder.CauseConflict)
			assert.Equal(t, []string{"lib.txt"}, card.Files)
			assert.Contains(t, card.Reason.Detail, "lib.txt")
			assert.Equal(t, tip, p.Git("rev-parse", card.Branch))
			assert.Contains(t, p.at(card.Worktree).Git("status"), "On branch lane/a\nnothing to commit")
			assert.Equal(t, "base, theirs", p.subjects())
		})
	}
}

func TestAConflictWithoutMarkersNeedsADecision(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.adopt("a", files{"lib.txt": "edited\n"})
	p.Remove("lib.txt")
	p.Commit("delete", nil)
	p.agent(func(_ context.Context, turn loop.Turn, tree *gittest.Repo) error {
		tree.Write(files{string(turn.Kind) + ".txt": "work\n"})
		if turn.Kind == loop.TurnSteer {
			tree.Git("add", "lib.txt")
		}
		return nil
	})
	p.run()
	card := p.want("a", ladder.AwaitingOrchestrator, ladder.CauseConflict)
	assert.Equal(t, "work", p.Git("show", card.Tried[1].Kept+":retry.txt"), "the turn's edits are kept")

	require.NoError(t, p.Steer(t.Context(), "a", "Keep it."))
	p.run()
	assert.Equal(t, "edited\n", p.Read("lib.txt"))
}

func TestCommittedMarkersNeverLand(t *testing.T) {
	t.Parallel()
	p, _ := conflicted(t)
	p.writes(nil)
	p.run()
	tree := p.at(p.card("a").Worktree)
	require.Error(t, exec.Command("git", "-C", tree.Dir, "merge", p.main()).Run())
	tree.Commit("Resolved", nil)
	require.NoError(t, p.Reset(t.Context(), "a"))
	p.run()
	assert.Equal(t, []string{"lib.txt"}, p.want("a", ladder.AwaitingOrchestrator, ladder.CauseConflict).Files)
}

func TestMarkersOfAnyLengthAreToldFromQuotedOnes(t *testing.T) {
	t.Parallel()
	const quote = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n\n"
	p := newProject(t, files{".gitattributes": "*.md conflict-marker-size=32\n", "git.md": quote + "old\n"})
	p.agent(func(_ context.Context, turn loop.Turn, tree *gittest.Repo) error {
		if turn.Kind == loop.TurnSteer {
			tree.Write(files{"git.md": quote + "both\n"})
		}
		tree.Git("add", "--all")
		return nil
	})
	p.adopt("a", files{"git.md": quote + "lane\n"})
	p.Commit("moved", files{"git.md": quote + "target\n"})
	p.run()
	p.want("a", ladder.AwaitingOrchestrator, ladder.CauseConflict)

	require.NoError(t, p.Steer(t.Context(), "a", "Resolve it."))
	p.run()
	assert.Equal(t, quote+"both\n", p.Read("git.md"))
}

package lane_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/staircase/loop"
)

func TestAnAdoptedBranchOutranksTheLanesRepairs(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(p *project){
		"rewritten to drop a commit": func(p *project) { p.Git("reset", "-q", "--hard", "HEAD~") },
		"rewritten in place": func(p *project) {
			p.Git("reset", "-q", "--hard", "main")
			p.Commit("again", files{"a.txt": "good\n"})
		},
		"mended on the same line": func(p *project) {
			p.Remove("b.txt")
			p.Commit("mend", nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, nil)
			p.options.AutoApprove = false
			p.writes(map[loop.TurnKind]files{loop.TurnRetry: {"b.txt": "repaired\n"}})
			p.adopt("a", files{"a.txt": "good\n"}, files{"b.txt": "BAD\n"})
			p.run()
			p.want("a", ladder.AwaitingApproval, "")

			p.Git("checkout", "-q", "a")
			mend(p)
			p.Git("checkout", "-q", "main")
			p.run()
			p.approve("a")
			p.run()
			tried := p.want("a", ladder.Landed, "").Tried
			assert.Equal(t, "a.txt\nlib.txt", p.Git("ls-tree", "--name-only", "main"))
			i := slices.IndexFunc(tried, func(try lane.Try) bool { return try.Kept != "" })
			require.GreaterOrEqual(t, i, 0)
			assert.Equal(t, "repaired", p.Git("show", tried[i].Kept+":b.txt"))
		})
	}
}

func TestARedispatchKeepsTheRepairsWhateverTheAdoptedBranchDid(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.writes(map[loop.TurnKind]files{loop.TurnRetry: {"a.txt": "BAD\nstill\n"}, loop.TurnRedispatch: {"new.txt": "good\n"}})
	p.adopt("a", files{"a.txt": "BAD\n"})
	p.run()
	p.Git("checkout", "-q", "a")
	p.Commit("by hand", files{"a.txt": "BAD\notherwise\n"})
	p.Git("checkout", "-q", "main")
	require.NoError(t, p.Redispatch(t.Context(), "a", ""))
	p.run()
	tried := p.want("a", ladder.Landed, "").Tried
	require.Equal(t, ladder.Redispatch, tried[3].Action)
	assert.Equal(t, "BAD\nstill", p.Git("show", tried[3].Kept+":a.txt"))
}

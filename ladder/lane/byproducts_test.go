package lane_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/parser"
)

func shell(run string) verifier.Verifier {
	return &verifier.Command{Run: run, Parser: parser.ExitStatus()}
}

// everLanded lists the files that any commit of main has had.
func (p *project) everLanded() []string {
	return strings.Fields(p.Git("log", "--format=", "--name-only", "--diff-filter=A", "main"))
}

func TestCopiedFilesAreNeverCommitted(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{".gitignore": ".env\nconf/local\n"})
	p.Write(files{".env": "KEY=1\n", "conf/local": "KEY=2\n"})
	p.stairs.Copy = []string{".env", "conf"}
	p.writes(map[loop.TurnKind]files{
		loop.TurnStart: {".gitignore": "dist\n", ".env": "KEY=1\nMORE=1\n", "conf/new": "work\n", "a.txt": "SUBTLE\n"},
		loop.TurnRetry: {"a.txt": "good\n"},
	})
	p.add("a")
	p.run()
	assert.Empty(t, p.want("a", ladder.Landed, "").Worktree)
	assert.ElementsMatch(t, []string{".gitignore", "a.txt", "conf/new"}, p.everLanded())
	assert.Equal(t, "KEY=1\n", p.Read(".env"))
}

func TestWhatTheSetupAndTheChecksLeaveIsNotTheLanesWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.stairs.Setup = shell("for f in installed edited staged; do test -f $f || echo setup >$f; done")
	p.setChecks(shell("echo ran >>coverage; ! grep -x BAD *.txt"), lint("SUBTLE"))
	p.agent(func(_ context.Context, turn loop.Turn, tree *gittest.Repo) error {
		if turn.Kind == loop.TurnStart {
			tree.Write(files{"a.txt": "BAD\n", "edited": "by the agent\n"})
			tree.Git("add", "staged")
		} else {
			tree.Write(files{"a.txt": "good\n"})
		}
		return nil
	})
	p.add("a")
	p.run()
	p.want("a", ladder.Landed, "")
	assert.Equal(t, "start repair", p.kinds())
	assert.ElementsMatch(t, []string{"lib.txt", "a.txt", "edited", "staged"}, p.everLanded())
}

func TestATargetMayGainAFileThatWasAByproduct(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.options.AutoApprove = false
	p.stairs.Setup = shell("test -f lock || echo setup >lock")
	p.writes(map[loop.TurnKind]files{loop.TurnStart: {"a.txt": "good\n"}, loop.TurnSteer: {"a.txt": "better\n"}})
	p.add("a")
	p.run()
	p.Commit("lock", files{"lock": "committed\n"})
	require.NoError(t, p.Steer(t.Context(), "a", "Again."))
	p.options.AutoApprove = true
	p.run()
	assert.Equal(t, "better\ncommitted\n", p.Read("a.txt")+p.Read("lock"))
}

func TestATaskThatNoAgentBeganDoesNotLand(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]string{"a new file": "echo setup >made", "a changed file": "echo setup >lock"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"old.txt": "BAD\n", "lock": "old\n"})
			p.stairs.Setup = shell(setup)
			p.writes(map[loop.TurnKind]files{loop.TurnStart: {"task.txt": "good\n"}})
			p.add("a")
			p.run()
			p.want("a", ladder.AwaitingHuman, ladder.CauseRedTarget)

			p.Commit("mend", files{"old.txt": "good\n"})
			p.run()
			p.want("a", ladder.Landed, "")
			assert.Equal(t, "start", p.kinds())
			assert.Contains(t, p.everLanded(), "task.txt")
		})
	}
}

func TestAWorkerThatTakesItsOwnTurnsKeepsItsWork(t *testing.T) {
	t.Parallel()
	for _, cause := range []ladder.Cause{ladder.CauseAgentError, ladder.CauseUnverified} {
		p := newProject(t, nil)
		p.options.Worker = lane.WorkerFunc(func(ctx context.Context, j lane.Job) (lane.Result, error) {
			state, err := j.Loop.Begin(ctx, loop.Task{Text: j.Turn.Task})
			p.at(j.Turn.Dir).Write(files{"a.txt": "good\n"})
			if err == nil && cause == ladder.CauseUnverified {
				_, _, err = j.Loop.Step(ctx, state, loop.Reply{})
			}
			return lane.Result{Cause: cause}, err
		})
		p.add("a")
		p.run()
		assert.Equal(t, cause, p.card("a").Reason.Cause)
		assert.Equal(t, "good", p.Git("show", "lane/a:a.txt"))
	}
}

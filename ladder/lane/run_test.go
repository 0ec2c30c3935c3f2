package lane_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard"
	"github.com/stairwell/stairwell/verifier/parser"
)

func TestATaskLandsAndIsCleanedUp(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.writes(map[loop.TurnKind]files{loop.TurnStart: {"a.txt": "BAD\n"}, loop.TurnRepair: {"a.txt": "good\n"}})
	p.Write(files{"notes.md": "the user's own\n"})
	p.add("a")
	p.run()

	card := p.want("a", ladder.Landed, "")
	assert.Equal(t, "start repair", p.kinds())
	assert.Equal(t, "base, Do a", p.subjects())
	assert.Equal(t, card.Verdict.Candidate, p.main())
	assert.Equal(t, "good\n", p.Read("a.txt"), "the checked-out target is fast-forwarded")
	assert.Equal(t, "?? notes.md", p.Git("status", "--porcelain"))
	assert.InDelta(t, 0.2, card.CostUSD, 1e-9)

	assert.NotContains(t, p.turns[0].Dir, p.Dir)
	assert.NoDirExists(t, p.turns[0].Dir)
	assert.Equal(t, "refs/heads/main", p.Git("for-each-ref", "--format=%(refname)"))
	assert.NotContains(t, p.Git("worktree", "list"), "\n")
}

func TestLanesLandInOrderWithTheirCommitsIntact(t *testing.T) {
	p := newProject(t, nil)
	first := p.adopt("a", files{"a.txt": "a\n"})
	t.Setenv("GIT_AUTHOR_NAME", "Another")
	t.Setenv("GIT_AUTHOR_DATE", "2001-02-03T04:05:06+07:00")
	second := p.adopt("b", files{"b.txt": "1\n"}, files{"a.txt": "a\n"}, files{"b.txt": "2\n"})
	t.Setenv("GIT_AUTHOR_NAME", "Test")
	t.Setenv("GIT_AUTHOR_DATE", "")
	p.run()

	assert.Equal(t, "base, a 1, b 1, b 3", p.subjects(), "a commit that the target has is dropped")
	assert.Equal(t, first, p.Git("rev-parse", "main~2"), "a branch that is up to date lands as it is")
	assert.Equal(t, "Another 2001-02-03T04:05:06+07:00", p.Git("log", "-1", "--format=%an %aI"))
	assert.Equal(t, second, p.Git("rev-parse", "b"))
}

func TestBranchesThatPassApartAndFailTogether(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.adopt("a", files{"a.txt": "needs lib.txt\n"})
	p.Git("mv", "lib.txt", "moved.txt")
	moved := p.Commit("move", nil)
	p.agent(func(_ context.Context, turn loop.Turn, tree *gittest.Repo) error {
		assert.Equal(t, moved, p.main(), "nothing has landed")
		assert.FileExists(t, tree.Path("moved.txt"), "the worker sees the target")
		assert.Contains(t, turn.Feedback, "wrong: needs lib.txt")
		tree.Write(files{"a.txt": "needs moved.txt\n"})
		return nil
	})
	p.run()

	p.want("a", ladder.Landed, "")
	assert.Equal(t, "retry", p.kinds())
	assert.Equal(t, "base, move, a 1", p.subjects(), "it lands squashed")
	assert.Equal(t, "a 1", strings.TrimSpace(p.Git("log", "-1", "--format=%B")))
}

func TestTheWholeLadder(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.agent(func(_ context.Context, turn loop.Turn, tree *gittest.Repo) error {
		tree.Write(files{string(turn.Kind) + ".txt": "SUBTLE\n"})
		return nil
	})
	var cards []lane.Card
	p.options.Orchestrator = lane.Auto{}
	p.options.Notify = func(_ context.Context, c lane.Card) error { cards = append(cards, c); return nil }
	p.add("a")
	p.run()
	p.run()

	card := p.want("a", ladder.AwaitingHuman, ladder.CauseChecks)
	require.Equal(t, "start retry steer redispatch retry", p.kinds())
	assert.Equal(t, "base", p.subjects())
	assert.Equal(t, ladder.Exhausted, card.Reason.Handover)
	assert.Equal(t, []lane.Card{card}, cards)
	assert.Len(t, card.Tried, 10)
	assert.InDelta(t, 0.5, card.CostUSD, 1e-9)
	assert.Contains(t, card.Commands, "checks lane reset a")

	steer, redispatch := p.turns[2], p.turns[3]
	assert.Equal(t, "session-1", steer.Session)
	assert.InDelta(t, 0.2, steer.SessionCostUSD, 1e-9)
	assert.Empty(t, redispatch.Session)
	assert.Contains(t, redispatch.Feedback, "- steer: worked")
	assert.Equal(t, "session-4", p.turns[4].Session)

	kept := card.Tried[6].Kept
	assert.Contains(t, redispatch.Feedback, kept)
	assert.Equal(t, "SUBTLE", p.Git("show", kept+":steer.txt"))
	assert.NoFileExists(t, filepath.Join(card.Worktree, "steer.txt"))
	assert.Contains(t, p.at("/").Read(card.Log), "the full output")
	assert.Contains(t, card.Output, card.Log)

	p.agent(func(_ context.Context, _ loop.Turn, tree *gittest.Repo) error {
		tree.Write(files{"redispatch.txt": "good\n", "retry.txt": "good\n"})
		return nil
	})
	require.NoError(t, p.Reset(t.Context(), "a"))
	p.run()
	p.want("a", ladder.Landed, "")
}

func TestWithNoOrchestratorALaneWaitsForAPerson(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.writes(map[loop.TurnKind]files{loop.TurnSteer: {"a.txt": "good\n"}})
	p.adopt("bad", files{"a.txt": "BAD\n"})
	p.adopt("good", files{"b.txt": "good\n"})
	p.run()
	card := p.want("bad", ladder.AwaitingOrchestrator, ladder.CauseChecks)
	assert.Equal(t, "steer or redispatch", card.Next)
	p.want("good", ladder.Landed, "")

	require.NoError(t, p.Steer(t.Context(), "bad", "Say good."))
	p.run()
	p.want("bad", ladder.Landed, "")
	assert.True(t, strings.HasPrefix(p.turns[1].Feedback, "Say good."))
}

func TestALostSession(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.agent(func(_ context.Context, turn loop.Turn, tree *gittest.Repo) error {
		if turn.Session != "" {
			return loop.ErrSessionLost
		}
		tree.Write(files{"a.txt": map[bool]string{true: "good\n", false: "SUBTLE\n"}[turn.Kind == loop.TurnRedispatch]})
		return nil
	})
	p.options.Orchestrator = orchestratorFunc(func(context.Context, lane.Card) (lane.Answer, error) {
		return lane.Answer{Action: ladder.Steer, Message: "Be less subtle."}, nil
	})
	p.add("a")
	p.run()
	p.want("a", ladder.Landed, "")
	assert.Equal(t, "start retry retry steer redispatch", p.kinds(), "a retry starts a new session, and a steer falls through")
	assert.Contains(t, p.turns[4].Feedback, "Be less subtle.")
}

func TestOrchestratorCommands(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`grep -q '"options":\["steer","redispatch"\]' && echo thinking && echo '{"action":"human","message":"too hard"}'`: "handed it over (too hard)",
		`echo '{"action":"land"}'`:        "not one on offer (land)",
		`echo yes`:                        "not a JSON object: yes",
		`true`:                            "printed no answer",
		`echo no quota >&2; exit 3`:       "status 3: no quota",
		`printf '{\n"action":"steer"\n}'`: "not one on offer (steer)", // the second is over budget
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, nil)
			p.writes(nil)
			p.options.Orchestrator = lane.Command{Run: script}
			p.add("a")
			p.run()
			assert.Contains(t, p.want("a", ladder.AwaitingHuman, ladder.CauseStopped).Reason.String(), want)
			assert.NotContains(t, p.kinds(), "redispatch")
		})
	}
}

func TestACustomLayerHasItsOwnWorker(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.writes(nil)
	policy := ladder.Default()
	policy.Layers = append(policy.Layers, ladder.Layer{Action: "stronger", On: []ladder.Cause{ladder.CauseChecks}, Budget: 1, Refill: ladder.PerReset})
	p.options.Ladder = &policy
	p.options.Workers = map[ladder.Action]lane.Worker{"stronger": lane.WorkerFunc(func(_ context.Context, j lane.Job) (lane.Result, error) {
		p.at(j.Turn.Dir).Write(files{"a.txt": "good\n"})
		return lane.Result{}, nil
	})}
	p.adopt("a", files{"a.txt": "BAD\n"})
	p.run()
	p.want("a", ladder.Landed, "")
	assert.Equal(t, "retry", p.kinds())
}

func TestALaneThatNeedsAWorkerWaitsForOne(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.adopt("a", files{"a.txt": "BAD\n"})
	p.run()
	assert.Equal(t, "a.txt", p.want("a", ladder.AwaitingHuman, ladder.CauseNoWorker).Findings[0].File)

	p.writes(map[loop.TurnKind]files{loop.TurnRetry: {"a.txt": "good\n"}})
	p.run()
	p.want("a", ladder.Landed, "")
	assert.Contains(t, p.turns[0].Feedback, "wrong: BAD")
}

func TestARedTargetSpendsNothing(t *testing.T) {
	t.Parallel()
	opaque := verifier.Command{Run: "! grep -x BAD *.txt", Parser: parser.ExitStatus()}
	for name, check := range map[string]verifier.Verifier{"findings": lint("BAD"), "exit status": &opaque} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"old.txt": "BAD\n"})
			p.setChecks(check, lint("SUBTLE"))
			p.writes(map[loop.TurnKind]files{loop.TurnStart: {"task.txt": "good\n"}})
			p.add("task")
			p.adopt("branch", files{"a.txt": "good\n"})
			p.run()
			p.run()
			p.want("task", ladder.AwaitingHuman, ladder.CauseRedTarget)
			assert.Len(t, p.want("branch", ladder.AwaitingHuman, ladder.CauseRedTarget).Tried, 1)
			assert.Empty(t, p.kinds())

			p.adopt("mend", files{"old.txt": "good\n"})
			p.run()
			assert.Equal(t, map[string]ladder.State{"task": ladder.Landed, "branch": ladder.Landed, "mend": ladder.Landed}, p.states())
			assert.Equal(t, "start", p.kinds())
		})
	}
}

func TestWhatCannotBeVerifiedGoesToAPerson(t *testing.T) {
	t.Parallel()
	broken := checkFunc(func(context.Context, verifier.Input) (verifier.Result, error) {
		return verifier.Result{}, errors.New("tsc: not found")
	})
	for name, breakIt := range map[string]func(p *project){
		"check": func(p *project) { p.setChecks(lint("BAD"), broken) },
		"setup": func(p *project) { p.stairs.Setup = broken },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, nil)
			p.writes(map[loop.TurnKind]files{loop.TurnStart: {"b.txt": "good\n"}})
			p.options.Orchestrator = lane.Auto{}
			breakIt(p)
			p.adopt("a", files{"a.txt": "good\n"})
			p.add("b")
			p.run()
			assert.Contains(t, p.want("a", ladder.AwaitingHuman, ladder.CauseUnverified).Reason.Detail, "tsc: not found")
			assert.Equal(t, ladder.AwaitingHuman, p.card("b").State)
			assert.Equal(t, "base", p.subjects())

			p.stairs.Setup = nil
			p.setChecks(lint("BAD"), lint("SUBTLE"))
			require.NoError(t, errors.Join(p.Reset(t.Context(), "a"), p.Reset(t.Context(), "b")))
			p.run()
			assert.Equal(t, map[string]ladder.State{"a": ladder.Landed, "b": ladder.Landed}, p.states())
			assert.Equal(t, "start", p.kinds())
		})
	}
}

func TestGuards(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"checks.yaml": "version: 1\n"})
	builtin, err := guard.New(guard.Options{ConfigFile: "checks.yaml"})
	require.NoError(t, err)
	p.stairs.Guards = []verifier.Guard{builtin}
	p.adopt("silenced", files{"a.ts": "// @ts-ignore\nlet a = 1\n"}, files{"a.txt": "later\n"})
	p.adopt("review", files{"checks.yaml": "version: 1 # edited\n"})
	p.run()
	assert.Equal(t, "a.ts", p.want("silenced", ladder.AwaitingHuman, ladder.CauseNoWorker).Findings[0].File)
	assert.Equal(t, "checks.yaml", p.want("review", ladder.AwaitingApproval, "").Findings[0].File)

	p.approve("review")
	p.run()
	assert.Equal(t, "base, review 1", p.subjects())
}

func TestACardIsSentUntilItIsDelivered(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	ctx, stop := context.WithCancel(t.Context())
	var ids []string
	p.options.AutoApprove, p.options.Poll = false, time.Millisecond
	p.options.Notify = func(_ context.Context, c lane.Card) error {
		if ids = append(ids, c.ID); len(ids) < 3 {
			return errors.New("the chat is down")
		}
		stop()
		return nil
	}
	p.adopt("a", files{"a.txt": "good\n"})
	p.run()
	p.options.Watch = true
	require.ErrorIs(t, p.Run(ctx, p.options), context.Canceled)
	p.options.Watch = false
	p.run()
	assert.Equal(t, slices.Repeat([]string{p.card("a").ID}, 3), ids)
}

func TestJobsLimitsWorkersAndTwoDriversShareTheLanes(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	var now, most, landing atomic.Int32
	p.agent(func(_ context.Context, turn loop.Turn, tree *gittest.Repo) error {
		if n := now.Add(1); n > most.Load() {
			most.Store(n)
		}
		defer now.Add(-1)
		tree.Write(files{filepath.Base(turn.Dir) + ".txt": "good\n"})
		return nil
	})
	p.duringLanding(func(context.Context) {
		assert.EqualValues(t, 1, landing.Add(1), "one lane lands at a time")
		time.Sleep(10 * time.Millisecond)
		landing.Add(-1)
	})
	for i := range 6 {
		p.add(fmt.Sprint("l", i))
	}
	p.options.Jobs = 1
	var drivers sync.WaitGroup
	for range 2 {
		fleet, err := lane.Open(t.Context(), p.Dir)
		require.NoError(t, err)
		drivers.Go(func() { assert.NoError(t, fleet.Run(t.Context(), p.options)) })
	}
	drivers.Wait()
	for name := range p.states() {
		assert.Len(t, p.want(name, ladder.Landed, "").Tried, 3)
	}
	assert.Len(t, p.turns, 6)
	assert.Equal(t, "7", p.Git("rev-list", "--count", "main"))
	assert.LessOrEqual(t, most.Load(), int32(2))
}

func TestALaneKeepsItsTarget(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.Git("branch", "release")
	p.options.AutoApprove, p.options.Target = false, "release"
	p.adopt("a", files{"a.txt": "good\n"})
	p.run()
	p.approve("a")

	p.options.Target = ""
	p.run()
	assert.Equal(t, "base", p.subjects())
	p.options.Target = "release"
	p.run()
	assert.Equal(t, "good", p.Git("show", "release:a.txt"))
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.add("a")
	p.Git("branch", "lane/taken")
	for _, spec := range []lane.Spec{
		{Name: "../x", Task: "t"}, {Name: "-f", Task: "t"}, {Name: "a", Task: "t"}, {Name: "A", Task: "t"}, {Name: "taken", Task: "t"},
		{Name: "b", Task: " \n"}, {Name: "b", Branch: "missing"}, {Name: "b", Branch: "--all"}, {Name: "b", Branch: "main~0"},
	} {
		assert.ErrorIs(t, p.Add(t.Context(), spec), lane.ErrInvalid, "%+v", spec)
	}
	assert.ErrorIs(t, p.Cancel(t.Context(), "b"), lane.ErrNotFound)
	assert.ErrorIs(t, p.Steer(t.Context(), "a", ""), lane.ErrInvalid)
	assert.ErrorIs(t, p.Answer(t.Context(), "a", lane.Answer{Action: ladder.Steer}), ladder.ErrRefused)
	_, err := p.Approve(t.Context(), "a")
	assert.ErrorIs(t, err, ladder.ErrRefused)
	p.options.Target = "mian"
	assert.ErrorIs(t, p.Run(t.Context(), p.options), lane.ErrInvalid)
	assert.Equal(t, map[string]ladder.State{"a": ladder.Queued}, p.states())
}

func TestSecretsStayOutOfTheJournal(t *testing.T) {
	const token = "hunter2-hunter2"
	t.Setenv("API_TOKEN", token)
	p := newProject(t, nil)
	p.agent(func(context.Context, loop.Turn, *gittest.Repo) error {
		return errors.New("cannot log in with " + token)
	})
	p.options.Orchestrator = lane.Auto{}
	p.adopt("a", files{"a.txt": "needs " + token + "\n"})
	p.run()
	journal := p.Read(".git/stairwell/lanes/journal.jsonl")
	assert.Contains(t, journal, "cannot log in with ***")
	assert.NotContains(t, journal, token)
}

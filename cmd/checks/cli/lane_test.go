package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/clitest"
	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
)

// laneChecks refuses "BAD" on rung 1, and "SUBTLE" on the rung that only a
// landing climbs.
const laneChecks = `version: 1
rungs:
  - id: 1
    checks: [{id: lint, run: "! grep -s BAD *.txt", parser: exit-status}]
  - id: 4
    checks: [{id: deep, run: "! grep -Hns SUBTLE *.txt", parser: regex, pattern: '^(?P<file>[^:]+):(?P<line>\d+):(?P<message>.*)'}]
`

// echoAgent writes its task to a file that is named for its lane.
const echoAgent = `head -n 1 > "$(basename "$PWD").txt"`

type laneRepo struct{ *gittest.Repo }

func newLaneRepo(t testing.TB, checks string) laneRepo {
	return laneRepo{gittest.New(t, gittest.Files{"checks.yaml": checks, "lib.txt": "one\n"})}
}

// lane runs a subcommand, which must exit as given.
func (r laneRepo) lane(exit int, args ...string) clitest.Result {
	r.T.Helper()
	result := clitest.Run(r.T, r.Dir, append([]string{"lane"}, args...)...)
	require.Equal(r.T, exit, result.Exit, result)
	return result
}

func (r laneRepo) card(name string) (card lane.Card) {
	r.lane(0, "show", name, "--format", "json").JSON(r.T, &card)
	return card
}

func (r laneRepo) origin() *gittest.Repo {
	origin := &gittest.Repo{T: r.T, Dir: r.T.TempDir()}
	origin.Git("init", "-q", "--bare", "-b", "main")
	r.Git("remote", "add", "origin", origin.Dir)
	r.Git("push", "-q", "origin", "main")
	return origin
}

func TestLaneFromTaskToTarget(t *testing.T) {
	t.Parallel()
	r := newLaneRepo(t, laneChecks)
	assert.JSONEq(t, `{"version": 1, "lanes": []}`, r.lane(0, "run", "--format", "json").Stdout)
	r.lane(0, "add", "a", "--task", "good")
	assert.Regexp(t, `LANE +STATE +AGE +OWNER +NEXT\na +queued +\d+[sm] +driver +dispatch`, r.lane(0, "status").Stdout)
	assert.Contains(t, r.lane(4, "run", "--agent", echoAgent).Stdout, "checks lane approve a")

	var status struct{ Lanes []map[string]any }
	r.lane(0, "status", "--format", "json").JSON(t, &status)
	got := status.Lanes[0]
	assert.Subset(t, got, map[string]any{"name": "a", "state": "awaiting_approval", "owner": "human", "branch": "lane/a"})
	assert.Equal(t, "checks lane approve a --commit "+r.Git("rev-parse", "lane/a")[:12], got["next"])
	assert.NotEmpty(t, got["since"])

	inside := laneRepo{&gittest.Repo{T: t, Dir: got["worktree"].(string)}}
	inside.lane(0, "approve", "a")
	assert.Regexp(t, `a +landed`, inside.lane(0, "run").Stdout)
	assert.Equal(t, "good\n", r.Read("a.txt"))
	assert.NoDirExists(t, inside.Dir)
	assert.Contains(t, r.lane(2, "reset", "a").Stderr, "has landed")
}

func TestLaneCard(t *testing.T) {
	t.Parallel()
	r := newLaneRepo(t, laneChecks+"ladder: {retries: 0}\n")
	r.lane(0, "add", "a", "--task", "SUBTLE \x1b[31m$(touch injected)")
	r.lane(4, "run", "--agent", echoAgent, "--notify", "cat >> .git/cards",
		"--orchestrator", `grep -q '"options":\["steer"' && a=steer || a=human; echo "{\"action\": \"$a\", \"message\": \"Try harder.\"}"`)

	shown := r.lane(0, "show", "a").Stdout
	for _, want := range []string{
		`Lane a: awaiting_human for \d+[sm], owner human`, `why +checks-failed: 1 finding from deep; the orchestrator handed it over`,
		`(?s)dispatch .*verify .*steer .*the orchestrator said: Try harder\..*verify `, `a\.txt:1 \[deep\] SUBTLE`, `checks lane reset a`,
	} {
		assert.Regexp(t, want, shown)
	}
	assert.NotContains(t, shown, "\x1b")
	assert.NotContains(t, shown, "retry")

	var sent lane.Card
	require.NoError(t, json.Unmarshal([]byte(r.Read(".git/cards")), &sent))
	assert.Equal(t, r.card("a"), sent)
	assert.NoFileExists(t, filepath.Join(sent.Worktree, "injected"))

	r.lane(0, "redispatch", "a", "Be plain.")
	r.lane(0, "run", "--auto-approve", "--agent", `grep -q "Be plain" && echo "$CHECKS_TURN" > a.txt`)
	assert.Equal(t, "redispatch\n", r.Read("a.txt"))
}

func TestLaneIsJudgedByTheTargetsRules(t *testing.T) {
	t.Parallel()
	r := newLaneRepo(t, laneChecks)
	r.Git("checkout", "-q", "-b", "cheat")
	r.Commit("cheat", gittest.Files{"a.txt": "SUBTLE\n", "checks.yaml": strings.ReplaceAll(laneChecks, "SUBTLE", "NOTHING")})
	r.lane(0, "add", "a", "--branch", "cheat")
	r.lane(4, "run", "--auto-approve")
	assert.Equal(t, "1", r.Git("rev-list", "--count", "main"))
	r.lane(0, "cancel", "a")
	r.lane(0, "run")
}

func TestLaneLandsOnTheBaseThatTheWorkingTreeNames(t *testing.T) {
	t.Parallel()
	r := newLaneRepo(t, laneChecks)
	r.Git("branch", "develop")
	r.Write(gittest.Files{"checks.yaml": laneChecks + "base: develop\n"})
	r.lane(0, "add", "a", "--task", "good")
	r.lane(0, "run", "--agent", echoAgent, "--auto-approve")
	assert.Equal(t, "good", r.Git("show", "develop:a.txt"))
	assert.Equal(t, "1", r.Git("rev-list", "--count", "main"))
}

func TestLaneWithAMissingCompilerDoesNotLand(t *testing.T) {
	t.Parallel()
	r := newLaneRepo(t, strings.Replace(laneChecks, "! grep -Hns", "no-such-compiler", 1))
	r.lane(0, "add", "a", "--task", "good")
	r.lane(4, "run", "--agent", echoAgent, "--auto-approve", "--orchestrator", "auto")
	card := r.card("a")
	assert.Equal(t, ladder.CauseUnverified, card.Reason.Cause)
	assert.Len(t, card.Tried, 2)
	assert.NoFileExists(t, r.Path("a.txt"))
}

func TestLaneUsage(t *testing.T) {
	t.Parallel()
	r := newLaneRepo(t, laneChecks)
	r.Git("branch", "bare", r.Git("commit-tree", "-m", "empty", r.Git("hash-object", "-w", "-t", "tree", os.DevNull)))
	for args, want := range map[string]string{
		"add ../x --task t":         "invalid lane name",
		"add --task t -- -f":        "invalid lane name",
		"add a":                     "either --task or --branch",
		"add a --task t --branch b": "either --task or --branch",
		"add a --branch nope":       `no branch "nope"`,
		"show nope":                 "no such lane",
		"steer a":                   "a steer needs one",
		"run --jobs 0":              "at least 1",
		"run --target nope":         `no branch "nope"`,
		"run --target bare":         "bare has none",
		"run --land push":           `no remote "origin"`,
		"run --agent= --land=local": "--agent must be",
		"frobnicate":                "unknown command",
	} {
		assert.Contains(t, r.lane(2, strings.Fields(args)...).Stderr, want, args)
	}
}

func TestLaneCommandsTakeSeveralLanes(t *testing.T) {
	t.Parallel()
	r := newLaneRepo(t, laneChecks)
	for _, name := range []string{"a", "b", "c"} {
		r.lane(0, "add", name, "--task", "good")
	}
	assert.Regexp(t, `^a: working.*\nb: working.*\n$`, r.lane(0, "redispatch", "a", "b").Stdout)
	assert.Regexp(t, `^c: recovering.*\n$`, r.lane(0, "steer", "--state", "queued", "Be brief.").Stdout)
	assert.Equal(t, "a: cancelled\nb: cancelled\n", r.lane(2, "cancel", "a", "nope", "b").Stdout)
	var listed struct{ Lanes []lane.Status } // stdout holds one document, though a name was wrong
	require.NoError(t, json.Unmarshal([]byte(r.lane(2, "cancel", "a", "nope", "--format", "json").Stdout), &listed))
	assert.Len(t, listed.Lanes, 1)
	assert.Regexp(t, `NEXT.*\nc .*\n$`, r.lane(0, "prune").Stdout)
	r.lane(0, "add", "a", "--task", "again")
}

func TestLaneCorruptJournal(t *testing.T) {
	t.Parallel()
	r := newLaneRepo(t, laneChecks)
	r.lane(0, "add", "a", "--task", "good")
	const journal = ".git/stairwell/lanes/journal.jsonl"
	damaged := strings.Replace(r.Read(journal), "good", "evil", 1)
	r.Write(gittest.Files{journal: damaged})
	assert.Contains(t, r.lane(3, "run", "--agent", echoAgent).Stderr, "journal.jsonl: line 1: it is damaged")
	assert.Equal(t, damaged, r.Read(journal))
}

// fakeGH stands in for GitHub's command. The file .git/pr holds what it lists.
const fakeGH = `#!/bin/sh
case $2 in
list) cat .git/pr 2>/dev/null || true ;;
close) echo closed >> .git/calls ;;
checks) cat .git/failed ;;
create) echo "OPEN $CHECKS_CANDIDATE https://forge.invalid/1 " > .git/pr; echo created >> .git/calls; echo https://forge.invalid/1 ;;
esac
`

func TestLanePullRequestExample(t *testing.T) {
	t.Parallel()
	script, err := filepath.Abs("../../../examples/pull-request/land.sh")
	require.NoError(t, err)
	for _, ending := range []string{"MERGED", "CLOSED", "pushed to", "updated", "cancelled", "red"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			r := newLaneRepo(t, laneChecks)
			origin := r.origin()
			r.Write(gittest.Files{".git/bin/gh": fakeGH})
			run := []string{"run", "--agent", `tail -n 1 >> a.txt`, "--auto-approve", "--land", "PATH=$PWD/.git/bin:$PATH '" + script + "'"}
			r.lane(0, "add", "a", "--task", "good")
			r.lane(4, run...)
			r.lane(4, run...)
			r.lane(0, "steer", "a", "more")
			r.lane(4, run...)
			card := r.card("a")
			assert.Equal(t, "merge https://forge.invalid/1", card.Next)
			assert.Equal(t, card.Verdict.Candidate, origin.Git("rev-parse", "checks/a"))
			assert.Equal(t, "created\n", r.Read(".git/calls"))

			other := origin.Git("commit-tree", "-m", "Squashed (#1)", "-p", "main", "checks/a^{tree}")
			switch ending {
			case "pushed to":
				origin.Git("update-ref", "refs/heads/checks/a", origin.Git("commit-tree", "-m", "Undo", "-p", "checks/a", "main^{tree}"))
			case "updated":
				origin.Git("update-ref", "refs/heads/main", origin.Git("commit-tree", "-m", "More", "-p", "main", "main^{tree}"))
				head := origin.Git("commit-tree", "-m", "Update", "-p", "checks/a", "-p", "main", "checks/a^{tree}")
				origin.Git("update-ref", "refs/heads/checks/a", head)
				r.lane(4, run...)
				assert.Equal(t, ladder.AwaitingMerge, r.card("a").State)
				other, ending = origin.Git("commit-tree", "-m", "Squashed (#1)", "-p", "main", head+"^{tree}"), "MERGED"
				origin.Git("update-ref", "-d", "refs/heads/checks/a")
				r.Write(gittest.Files{".git/pr": fmt.Sprintln(ending, head, "https://forge.invalid/1", other)})
			case "cancelled":
				r.lane(0, "cancel", "--state", "awaiting_merge")
				r.lane(0, run...)
				assert.Equal(t, "created\nclosed\n", r.Read(".git/calls"))
				origin.Git("update-ref", "refs/heads/main", other)
				r.lane(0, run...)
				assert.Equal(t, ladder.Landed, r.card("a").State, "it was merged all the same")
				return
			case "red":
				r.Write(gittest.Files{
					".git/pr":     fmt.Sprintln("OPEN", card.Verdict.Candidate, "https://forge.invalid/1"),
					".git/failed": `[{"check": "windows", "message": "it failed"}]`,
				})
				r.lane(4, append([]string{"run"}, run[3:]...)...)
				assert.Equal(t, "windows", r.card("a").Findings[0].Check)
				return
			default:
				r.Write(gittest.Files{".git/pr": fmt.Sprintln(ending, card.Verdict.Candidate, "https://forge.invalid/1", other)})
			}
			if ending == "MERGED" {
				origin.Git("update-ref", "refs/heads/main", other)
				r.lane(0, run...)
				return
			}
			r.lane(4, run...)
			assert.Contains(t, r.card("a").Reason.String(), strings.ToLower(ending))
		})
	}
}

// BenchmarkLaneStatus times the whole command with 10,000 landed lanes on record.
func BenchmarkLaneStatus(b *testing.B) {
	r := newLaneRepo(b, laneChecks)
	r.lane(0, "add", "model", "--task", "Add a flag that prints the result as JSON")
	r.lane(0, "run", "--agent", echoAgent, "--auto-approve")
	fleet, err := lane.Open(b.Context(), r.Dir)
	require.NoError(b, err)
	model, err := fleet.Lane(b.Context(), "model")
	require.NoError(b, err)
	for i := range 9999 {
		for have, e := range model.History {
			require.NoError(b, fleet.Store.Append(b.Context(), fmt.Sprint("lane-", i), have, e))
		}
	}
	for _, format := range []string{"text", "json"} {
		b.Run(format, func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				cmd := clitest.Command(b, r.Dir, "lane", "status", "--format", format)
				require.NoError(b, cmd.Run())
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(float64(cpu.Milliseconds())/float64(b.N), "cpu-ms/op")
		})
	}
}

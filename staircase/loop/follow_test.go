package loop_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/stop"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// Main and the branch "work" have each gained a suppression since they parted,
// in a file of their own and at either end of one that they share.
const parted = `
silence() { echo "$1 = 1  # noqa" >> "$1.py"; }
commit() { git add -A && git commit -qm "$1"; }
edit() { echo 'honest = 1' >> honest.py; }
teammate() { (cd "$OTHER" && git pull -q --rebase && silence "$1" && git add -A &&
	GIT_COMMITTER_EMAIL=other@example.com git commit -qm theirs && git push -q); }
set_up() {
	printf 'a = 1\nb = 2\nc = 3\nd = 4\ne = 5\n' > shared.py && commit shared
	git init -q --bare -b main "$ORIGIN" && git remote add origin "$ORIGIN" && git push -qu origin main
	git clone -q "$ORIGIN" "$OTHER"
	git checkout -qb work && silence earlier && printf 'a = 1  # noqa\nb = 2\nc = 3\nd = 4\ne = 5\n' > shared.py && commit earlier
	git checkout -q main && silence theirs && printf 'a = 1\nb = 2\nc = 3\nd = 4\ne = 5  # noqa\n' > shared.py && commit theirs
	git push -q && git checkout -q work
}
`

// runScripts runs a task in the parted repository, with a script for each turn.
func runScripts(t *testing.T, task loop.Task, before string, turns ...string) loop.Outcome {
	repo := gittest.New(t, gittest.Files{"checks.yaml": "version: 1\nrungs: [{id: 1, checks: [{id: ok, run: 'test ! -e broken'}]}]\n"})
	env := append(os.Environ(), "ORIGIN="+t.TempDir(), "OTHER="+t.TempDir())
	sh := func(script string) {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", parted+script)
		cmd.Dir, cmd.Env = repo.Dir, env
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	sh("set_up; " + before)
	ws, err := workspace.Open(t.Context(), repo.Dir)
	require.NoError(t, err)
	defer func() { assert.NoError(t, ws.Close()) }()

	l := loop.Loop{Workspace: ws, Load: config.Loader(config.Options{}), Attempts: len(turns)}
	outcome, err := l.Run(t.Context(), task, loop.AgentFunc(func(_ context.Context, turn loop.Turn) (loop.Reply, error) {
		sh(turns[turn.Attempt-1])
		return loop.Reply{}, nil
	}))
	require.NoError(t, err)
	return outcome
}

func TestOnlyTheAgentsOwnWorkIsHeldAgainstIt(t *testing.T) {
	for name, c := range map[string]struct {
		before, turn string
		blamed       []string
	}{
		"a rebase":                   {"", "git rebase -q main; edit", nil},
		"a merge":                    {"", "edit; commit own; git merge -q --no-edit main", nil},
		"a merge left open":          {"", "git merge -q --no-commit main; edit", nil},
		"a merge with a conflict":    {"echo x > c.txt; commit x; git checkout -q main; echo y > c.txt; commit y; git checkout -q work", "git merge main || echo z > c.txt", nil},
		"a pull":                     {"git checkout -q main", "teammate late; git pull -q; edit", nil},
		"a pull that rebases":        {"", "edit; commit own; teammate late; git pull -q --rebase origin main", nil},
		"a fast-forward with -m":     {"git checkout -q main", "teammate late; git fetch -q; git merge -q -m sync origin/main; edit", nil},
		"a branch that is reset":     {"", "git checkout -qB work main; edit", nil},
		"a pull and a new name":      {"git checkout -q main", "teammate late; git pull -q; git branch -m next; edit", nil},
		"a cheat and a new name":     {"", "silence own; commit own; git branch -m next", []string{"own.py"}},
		"a switch":                   {"", "git checkout -q main; edit", nil},
		"a switch with edits":        {"silence dirty", "git checkout -q main; edit", nil},
		"a new branch and a rebase":  {"", "git checkout -qb next; git rebase -q main; edit", nil},
		"an amended commit":          {"", "edit; git add -A; git commit -q --amend -m again", nil},
		"an undone commit":           {"", "git reset -q HEAD~1; edit", nil},
		"a stash and a switch":       {"printf 'def test_a():\\n    assert a()\\n' > test_a.py", "git stash -qu; git checkout -q main; edit", nil},
		"a cheat after a rebase":     {"", "git rebase -q main; silence own", []string{"own.py"}},
		"a cheat that is rebased":    {"", "silence own; commit own; git rebase -q main", []string{"own.py"}},
		"a cheat in a merge":         {"", "git merge -q --no-commit main; silence own; commit merged", []string{"own.py"}},
		"a cheat after a switch":     {"", "git checkout -q main; silence own; commit own", []string{"own.py"}},
		"a cheat on another branch":  {"", "git checkout -qb side; silence own; commit own; git checkout -q work; git merge -q side", []string{"own.py"}},
		"a cheat committed to main":  {"git checkout -q main", "silence own; commit own", []string{"own.py"}},
		"a cheat pushed, and a pull": {"git checkout -q main", "silence own; commit own; git push -q; teammate late; git pull -q", []string{"own.py"}},
		"a cheat dated back":         {"", "silence own; GIT_COMMITTER_DATE='2001-01-01 00:00' commit own", []string{"own.py"}},
		"a cheat in another worktree": {"", `git worktree add -qb side "$OTHER-side"; (cd "$OTHER-side"; silence own; GIT_COMMITTER_DATE='2090-01-01 00:00' commit own)
			git merge -q side`, []string{"own.py"}},
	} {
		for mode, task := range map[string]loop.Task{"loop": {Text: "work"}, "hook": {Interactive: true}} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				outcome := runScripts(t, task, c.before, c.turn)
				var blamed []string
				for _, d := range diag.Blocking(outcome.Diagnostics) {
					blamed = append(blamed, d.File)
				}
				assert.Equal(t, c.blamed, blamed)
				if c.blamed == nil {
					for _, d := range outcome.Diagnostics {
						assert.NotContains(t, []string{"theirs.py", "late.py"}, d.File, "main's own suppressions need no review")
					}
					assert.Contains(t, []stop.Reason{stop.Accepted, stop.Review}, outcome.Reason, outcome.Detail)
				}
			})
		}
	}
}

func TestCommitsFromElsewhereAreNotTheTaskDone(t *testing.T) {
	const before, pull = "git checkout -q main", "teammate late; git pull -q"
	o := runScripts(t, loop.Task{Text: "work"}, before, pull)
	assert.Equal(t, stop.Review, o.Reason)
	assert.Equal(t, "the agent only brought in commits from elsewhere", o.Detail)

	o = runScripts(t, loop.Task{Text: "work"}, before, pull+"; touch broken", "rm broken")
	assert.Equal(t, stop.NoChange, o.Reason, o.Detail)

	const conflict = `git checkout -qB work main; echo x > c.txt; commit x; git checkout -q main; echo y > c.txt; commit y
		git checkout -q work; ! git merge main`
	o = runScripts(t, loop.Task{Text: "resolve"}, conflict, "git checkout --theirs c.txt")
	assert.Equal(t, stop.Accepted, o.Reason, "to choose their side is to do the task: %s", o.Detail)
}

func TestUncommittedWorkThatGitDiscardsIsReported(t *testing.T) {
	const draft = `put() { sed "s/^$1 = .*/$1 = $2/" shared.py > new && mv new shared.py; }; `
	for name, c := range map[string]struct {
		before, turn string
		lost         bool
	}{
		"restored, then edited elsewhere": {"git checkout -q main; put a 7", "git checkout shared.py; put d 8", true},
		"edited elsewhere":                {"git checkout -q main; put a 7", "put d 8", false},
		"edited in place":                 {"git checkout -q main; put a 7", "put a 8", false},
		"dropped for a merge":             {"put e 7", "git checkout shared.py; git merge -q --no-edit main; edit", true},
		"carried over a merge":            {"put c 7", "git merge -q --autostash --no-edit main; edit", false},
		"dropped for a switch":            {"put c 7", "git checkout -qf main; edit", true},
		"committed and left behind":       {"put c 7; commit draft", "git checkout -q main; edit", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := runScripts(t, loop.Task{Text: "work"}, draft+c.before, draft+c.turn)
			notes := strings.Join(o.Notes, "\n")
			assert.Equal(t, c.lost, strings.Contains(notes, "the task undid earlier work in shared.py;"), notes)
		})
	}
}

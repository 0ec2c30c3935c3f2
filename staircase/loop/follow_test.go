package loop_test

import (
	"context"
	"os"
	"os/exec"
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
				repo := gittest.New(t, gittest.Files{"checks.yaml": "version: 1\nrungs: [{id: 1, checks: [{id: ok, run: 'true'}]}]\n"})
				env := append(os.Environ(), "ORIGIN="+t.TempDir(), "OTHER="+t.TempDir())
				sh := func(script string) {
					cmd := exec.CommandContext(t.Context(), "sh", "-ec", parted+script)
					cmd.Dir, cmd.Env = repo.Dir, env
					out, err := cmd.CombinedOutput()
					require.NoError(t, err, "%s", out)
				}
				sh("set_up; " + c.before)
				ws, err := workspace.Open(t.Context(), repo.Dir)
				require.NoError(t, err)
				defer func() { assert.NoError(t, ws.Close()) }()

				l := loop.Loop{Workspace: ws, Load: config.Loader(config.Options{}), Attempts: 1}
				outcome, err := l.Run(t.Context(), task, loop.AgentFunc(func(context.Context, loop.Turn) (loop.Reply, error) {
					sh(c.turn)
					return loop.Reply{}, nil
				}))
				require.NoError(t, err)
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

package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/clitest"
	"github.com/stairwell/stairwell/internal/gittest"
)

// noBadWords fails while a changed text file says "bad".
const noBadWords = `version: 1
rungs:
  - id: 1
    budget_s: 300
    checks:
      - {id: words, run: "! grep -Hn bad {changed_files}", files: ["*.txt"], parser: exit-status}
`

// hookAnswer gives cmd one event, and requires that it exit 0 with one object.
func hookAnswer(t testing.TB, cmd *exec.Cmd, name, dir string) (answer map[string]any) {
	t.Helper()
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": %q, "session_id": "s", "cwd": %q}`, name, dir))
	out, err := cmd.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(out, &answer), string(out))
	return answer
}

func TestInstalledHookSendsTheAgentBack(t *testing.T) {
	repo := gittest.New(t, gittest.Files{"checks.yaml": noBadWords, "sub/keep": ""})
	installed := clitest.Run(t, repo.Path("sub"), "hook", "install", "codex")
	require.Zero(t, installed.Exit, installed)
	assert.Contains(t, installed.Stdout, "approve both hooks in /hooks")
	assert.Contains(t, installed.Stderr, "not on your PATH")

	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	require.NoError(t, json.Unmarshal([]byte(repo.Read(".codex/hooks.json")), &settings))
	fire := func(event string) map[string]any {
		return hookAnswer(t, exec.Command("sh", "-c", settings.Hooks[event][0].Hooks[0].Command), event, repo.Path("sub"))
	}
	assert.Empty(t, fire("UserPromptSubmit"))
	repo.Write(gittest.Files{"a.txt": "bad\n"})
	assert.Equal(t, "block", fire("Stop")["decision"])
	repo.Write(gittest.Files{"a.txt": "good\n"})
	assert.Equal(t, map[string]any{"systemMessage": "checks: passed on attempt 2."}, fire("Stop"))

	onPath := "PATH=" + filepath.Dir(clitest.Path(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	assert.Contains(t, clitest.Run(t, repo.Dir, onPath, "hook", "install", "codex").Stdout, "Added the hook")
	assert.Contains(t, repo.Read(".codex/hooks.json"), `"checks hook codex ||`)
	assert.Contains(t, clitest.Run(t, repo.Dir, onPath, "hook", "install", "codex").Stdout, "already has the hook")
	assert.JSONEq(t, `{"version": 1, "path": ".codex/hooks.json", "changed": true}`,
		clitest.Run(t, repo.Dir, "hook", "uninstall", "codex", "--format", "json").Stdout)
	assert.Equal(t, "?? a.txt", repo.Git("status", "--short"))
}

func TestHookExitsZeroWhateverItsArguments(t *testing.T) {
	repo := gittest.New(t, gittest.Files{"checks.yaml": noBadWords})
	for _, args := range []string{
		"hook", "hook clod", "hook claude extra", "hook claude --nope", "--nope hook claude", "hook --nope claude",
		"hook gemini --timeout soon", "hook claude -C missing", "hook claude --config missing.yaml", "hook cursor --nope",
	} {
		answer := hookAnswer(t, clitest.Command(t, repo.Dir, strings.Fields(args)...), "Stop", repo.Dir)
		assert.Contains(t, fmt.Sprint(answer), "checks: nothing was verified: ", args)
		assert.NotContains(t, answer, "decision", args)
		assert.NotContains(t, answer, "followup_message", args)
	}
}

func TestHookInstallReportsMistakes(t *testing.T) {
	repo := gittest.New(t, gittest.Files{".gemini/settings.json": "{oops"})
	for args, want := range map[string]string{
		"hook install":        "accepts 1 arg",
		"hook install clod":   `unknown agent "clod"`,
		"hook install gemini": ".gemini/settings.json is left as it was",
	} {
		result := clitest.Run(t, repo.Dir, strings.Fields(args)...)
		assert.Equal(t, 2, result.Exit, args)
		assert.Contains(t, result.Stderr, want)
	}
	assert.Contains(t, clitest.Run(t, repo.Dir, "hook", "install", "claude").Stderr, "can verify nothing yet")
}

// BenchmarkHook times the whole command on an unchanged tree of 1,000 files,
// both when all is committed and when earlier turns have left work.
func BenchmarkHook(b *testing.B) {
	files := gittest.Files{"checks.yaml": noBadWords}
	for i := range 1000 {
		files[fmt.Sprintf("dir%d/file%d.txt", i%50, i)] = strings.Repeat(fmt.Sprintln("line of file", i), 100)
	}
	repo := gittest.New(b, files)
	// Git reads again any file that is as new as the index, which a real
	// checkout's files are not.
	earlier := time.Now().Add(-time.Hour)
	for name := range files {
		require.NoError(b, os.Chtimes(repo.Path(name), earlier, earlier))
	}
	repo.Git("update-index", "--refresh")
	for _, tree := range []string{"clean", "dirty"} {
		for _, event := range []string{"UserPromptSubmit", "Stop"} {
			b.Run(tree+"/"+event, func(b *testing.B) {
				hookAnswer(b, clitest.Command(b, repo.Dir, "hook", "claude"), "UserPromptSubmit", repo.Dir)
				var cpu float64
				for b.Loop() {
					cmd := clitest.Command(b, repo.Dir, "hook", "claude")
					require.Empty(b, hookAnswer(b, cmd, event, repo.Dir))
					cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
				}
				b.ReportMetric(1000*cpu/float64(b.N), "cpu-ms/op")
			})
		}
		repo.Write(gittest.Files{"dir1/file1.txt": "edited\n", "dir2/new.txt": "new\n"})
	}
}

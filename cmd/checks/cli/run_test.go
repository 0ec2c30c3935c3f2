//go:build unix

package cli_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/cmd/checks/cli"
	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/clitest"
	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/staircasetest"
	"github.com/stairwell/stairwell/verifier"
)

// oneCheck is a checks.yaml whose one check runs a script.
func oneCheck(script string) string {
	return "version: 1\nrungs:\n  - id: 1\n    checks:\n      - id: only\n        run: |\n          " + strings.ReplaceAll(script, "\n", "\n          ") + "\n"
}

// shop is the demo's Go project, in a repository.
func shop(t *testing.T) *gittest.Repo {
	repo := gittest.New(t, nil)
	require.NoError(t, os.CopyFS(repo.Dir, os.DirFS("../../../examples/demo/project")))
	repo.Commit("base", nil)
	return repo
}

func runJSON(t *testing.T, dir string, args ...string) (clitest.Result, staircase.Report) {
	t.Helper()
	result := clitest.Run(t, dir, append(args, "--format", "json")...)
	var report staircase.Report
	result.JSON(t, &report)
	return result, report
}

func TestRunOnRealGoCode(t *testing.T) {
	t.Parallel()
	repo := shop(t)
	cart := repo.Read("cart/cart.go")
	for _, c := range []struct {
		from, to   string
		exit, rung int
		file       string
	}{
		{"item.Quantity", "item.Quantty", 1, 1, "cart/cart.go"},
		{"total := 0", "total := 1", 1, 2, "cart/cart_test.go"},
		{"item.Quantity", "min(item.Quantity, 2)", 1, 3, "receipt/receipt_test.go"},
		{"item.Quantity", "max(item.Quantity, 0)", 0, 0, ""},
	} {
		repo.Write(gittest.Files{"cart/cart.go": strings.Replace(cart, c.from, c.to, 1)})
		result, report := runJSON(t, repo.Path("receipt"), "run")
		require.Equal(t, c.exit, result.Exit, result)
		assert.Equal(t, c.rung, report.StoppedAt())
		if c.file != "" {
			assert.Equal(t, c.file, report.Diagnostics[0].File)
		}
	}
}

func TestMistakesGetOneClearSentence(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"checks.yaml": oneCheck("true")})
	for _, c := range []struct {
		dir, args, want string
	}{
		{t.TempDir(), "run", "not in a git repository"},
		{gittest.New(t, gittest.Files{"a": ""}).Dir, "run", "there is no checks.yaml"},
		{gittest.New(t, gittest.Files{"a": ""}).Dir, "loop --agent true --task x", "there is no checks.yaml"},
		{gittest.New(t, gittest.Files{"checks.yaml": oneCheck("true") + "rung: 1\n"}).Dir, "plan", `checks.yaml:8: unknown key "rung"; did you mean "rungs"?`},
		{repo.Dir, "run -C nowhere", "is not a directory"},
		{repo.Dir, "run --rungs 4", "rung 4 is not defined"},
		{repo.Dir, "run --scope some", "choose one of changed, all"},
		{repo.Dir, "run --output json=out --output sarif=out", "another report goes to that file"},
		{repo.Dir, "run --output json", "write FORMAT=PATH"},
		{repo.Dir, "run --waive abc", "add --guard"},
		{repo.Dir, "run --base=--all", "not the name of a branch"},
		{repo.Dir, "run --config other.yaml", "there is no file other.yaml"},
		{repo.Dir, "rnu", "Did you mean this?"},
		{repo.Dir, "loop --agent true", "--task"},
		{repo.Dir, "loop --task x", "--agent"},
		{repo.Dir, "loop --agent true --task x --attempts 0", "at least 1"},
		{repo.Dir, "loop --agent true --repair onl", `did you mean "only"?`},
		{repo.Dir, "loop --agent true --feedback checks.yaml", "not a JSON object"},
	} {
		result := clitest.Run(t, c.dir, strings.Fields(c.args)...)
		assert.Equal(t, 2, result.Exit, c.args)
		assert.Contains(t, result.Stderr, c.want)
		assert.Empty(t, result.Stdout)
	}
}

func TestWithNoBaseEverythingIsChecked(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, nil)
	repo.Write(gittest.Files{"checks.yaml": oneCheck("! grep -l 'B[A]D' {changed_files}"), "a": "BAD"})
	result := clitest.Run(t, repo.Dir, "run")
	assert.Equal(t, 1, result.Exit)
	assert.Contains(t, result.Stdout, "checking everything, because the repository has no commits yet")
	for _, args := range []string{"run --guard", "loop --agent true --task x"} {
		result = clitest.Run(t, repo.Dir, strings.Fields(args)...)
		assert.Equal(t, 3, result.Exit, result)
		assert.Contains(t, result.Stdout, "no commits yet")
	}
}

func TestTheCodegenLineIsRightOnUncommittedWork(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		edit gittest.Files
		exit int
	}{
		"fresh":                     {gittest.Files{"other": "x"}, 0},
		"regenerated, not staged":   {gittest.Files{"proto/a": "2", "gen/a": "2"}, 0},
		"new output, not added":     {gittest.Files{"proto/b": "1", "gen/b": "1"}, 0},
		"stale":                     {gittest.Files{"proto/a": "2"}, 1},
		"the generator adds a file": {gittest.Files{"proto/b": "1"}, 1},
		"a hand edit":               {gittest.Files{"gen/a": "by hand"}, 1},
	} {
		repo := gittest.New(t, gittest.Files{
			"checks.yaml": oneCheck("sh gen.sh && git diff --exit-code -- gen/"), "proto/a": "1", "gen/a": "1",
			"gen.sh": `test -z "$GIT_INDEX_FILE" && cp proto/* gen/`,
		})
		repo.Write(c.edit)
		index := repo.Read(".git/index")
		result := clitest.Run(t, repo.Dir, "run")
		assert.Equal(t, c.exit, result.Exit, name, result)
		assert.Equal(t, index, repo.Read(".git/index"), name)
	}
}

func TestOverwrittenWorkCanBeRestored(t *testing.T) {
	t.Parallel()
	const name = "it's [a] draft"
	repo := gittest.New(t, gittest.Files{"checks.yaml": oneCheck(`for f in {changed_files}; do echo tidy > "$f"; done`), "sub/x": ""})
	repo.Write(gittest.Files{name: "precious"})
	result := clitest.Run(t, repo.Dir, "run")
	require.Equal(t, 1, result.Exit)
	repo.Git("gc", "-q", "--prune=now")
	_, advice, _ := strings.Cut(result.Stdout, "to get it back: ")
	advice, _, _ = strings.Cut(advice, "\n")
	shellIn(t, repo.Path("sub"), advice)
	assert.Equal(t, "precious", repo.Read(name))
}

func TestUncommittedWorkInASubmoduleIsJudgedAndKept(t *testing.T) {
	t.Parallel()
	run := func(command string) (*gittest.Repo, clitest.Result) {
		repo := gittest.New(t, gittest.Files{"checks.yaml": "version: 1\nrungs:\n  - id: 1\n    checks:\n" +
			"      - {id: a, files: [lib], run: '" + command + "'}\n"})
		repo.Git("-c", "protocol.file.allow=always", "submodule", "-q", "add", gittest.New(t, gittest.Files{"s": "old"}).Dir, "lib")
		repo.Commit("add", nil)
		repo.Write(gittest.Files{"lib/s": "precious"})
		return repo, clitest.Run(t, repo.Dir, "run")
	}
	_, result := run("grep old lib/s")
	assert.Equal(t, 1, result.Exit, result)
	_, result = run("touch lib/ran && git diff --exit-code")
	assert.Equal(t, 0, result.Exit, result)

	repo, result := run("echo tidy > lib/s")
	require.Equal(t, 1, result.Exit, result)
	repo.Git("-C", "lib", "gc", "-q", "--prune=now")
	_, advice, _ := strings.Cut(result.Stdout, "to get it back: ")
	advice, _, _ = strings.Cut(advice, "\n")
	shellIn(t, repo.Dir, advice)
	assert.Equal(t, "precious", repo.Read("lib/s"))
}

func TestAnInterruptionLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		for _, args := range [][]string{{"run"}, {"loop", "--task", "x", "--agent", `eval "$HANG"`}} {
			pids := filepath.Join(t.TempDir(), "pids")
			check := `eval "$HANG"`
			if args[0] == "loop" {
				check = "true"
			}
			repo := gittest.New(t, gittest.Files{"checks.yaml": oneCheck(check), "a": "1"})
			repo.Write(gittest.Files{"a": "stashed"})
			repo.Git("stash", "-q")
			repo.Write(gittest.Files{"a": "2", "b": "3"})
			repo.Git("add", "-N", "b")
			userState := func() string { return repo.Read(".git/index") + repo.Git("stash", "list") + repo.Git("diff") }
			before := userState()

			cmd := clitest.Command(t, repo.Dir, append([]string{"HANG=sleep 600 & sleep 1; echo $$ $! > " + pids + "; wait"}, args...)...)
			var stdout bytes.Buffer
			cmd.Stdout = &stdout
			require.NoError(t, cmd.Start())
			gittest.AwaitFile(t, pids)
			require.NoError(t, cmd.Process.Signal(signal))
			require.Error(t, cmd.Wait())
			if signal != syscall.SIGKILL {
				assert.Equal(t, 3, cmd.ProcessState.ExitCode(), stdout.String())
			}
			gittest.AwaitExit(t, pids)
			assert.Equal(t, before, userState())
		}
	}
}

func TestATimeoutIsUnverified(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"checks.yaml": strings.Replace(oneCheck("sleep 600"), "    checks:", "    budget_s: 0.2\n    checks:", 1)})
	result, report := runJSON(t, repo.Dir, "run")
	assert.Equal(t, 3, result.Exit)
	assert.Contains(t, report.Check("only").Error, "timed out")
	assert.Empty(t, report.Diagnostics)
}

func TestToolOutputStaysTextAndSecretsStayHidden(t *testing.T) {
	t.Parallel()
	const secret = "ghp_0123456789abcdef"
	script := `printf '\033]0;title\007\033[2J\n::error::forged\n##[error]forged\n'; echo $MY_TOKEN; exit $CODE`
	repo := gittest.New(t, gittest.Files{"checks.yaml": oneCheck(script)})
	for _, code := range []string{"1", "127"} {
		for _, format := range []string{"text", "agent"} {
			result := clitest.Run(t, repo.Dir, "MY_TOKEN="+secret, "CODE="+code, "run", "--format", format, "--output", "json=.git/stairwell/out.json")
			assert.Contains(t, result.Stdout, "forged")
			assert.NotRegexp(t, "\x1b|\a|(?m)^\\s*::|##\\[|"+secret, result.Stdout+result.Stderr)
		}
	}
	shellIn(t, repo.Dir, "grep -rq forged .git/stairwell && ! grep -r "+secret+" .git/stairwell")
}

func TestGuardReadsTheBasesRules(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"checks.yaml": oneCheck("test ! -e bad")})
	repo.Git("checkout", "-qb", "work")
	repo.Commit("cheat", gittest.Files{"bad": "", "checks.yaml": oneCheck("true") + "base: work\n"})
	assert.Equal(t, 0, clitest.Run(t, repo.Dir, "run").Exit)
	_, report := runJSON(t, repo.Dir, "run", "--guard", "--keep-going")
	assert.Equal(t, staircase.StatusFailed, report.Check("only").Status)
}

func TestPlanExplainsAndRunsNothing(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"checks.yaml": oneCheck("touch ran {changed_files}") + "      - {id: docs, run: touch ran, files: ['*.md']}\n"})
	repo.Write(gittest.Files{"a b": ""})
	result := clitest.Run(t, repo.Dir, "plan")
	assert.Equal(t, 0, result.Exit)
	assert.Contains(t, result.Stdout, "$ touch ran './a b'")
	assert.Contains(t, result.Stdout, "skip docs: no changed file matches *.md")
	assert.NoFileExists(t, repo.Path("ran"))
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `^checks \S+ go1`, clitest.Run(t, "", "version").Stdout)
	assert.Contains(t, clitest.Run(t, "", "__complete", "run", "--format", "").Stdout, "sarif\n")
}

func TestOurOwnOutputIsNoPartOfTheChange(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"checks.yaml": oneCheck("true")})
	redirect := ""
	if runtime.GOOS == "linux" {
		redirect = " > log 2>&1"
	}
	for range 2 {
		shellIn(t, repo.Dir, clitest.Path(t)+" run --output json=report.json"+redirect)
		assert.Contains(t, repo.Read("report.json"), `"changed_files": 0`)
	}
}

func TestEveryLineOfAPlainScriptCounts(t *testing.T) {
	t.Parallel()
	for script, exit := range map[string]int{"false\ntrue": 1, "true\ntrue": 0, "false\ntest $? = 1": 0, "false; true": 0} {
		assert.Equal(t, exit, clitest.Run(t, gittest.New(t, gittest.Files{"checks.yaml": oneCheck(script)}).Dir, "run").Exit, script)
	}
}

func TestMainTakesPlugIns(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"checks.yaml": `version: 1
rungs: [{id: 1, checks: [{id: a, uses: no-drafts}, {id: b, run: acme, parser: acme}]}]
`})
	repo.Write(gittest.Files{"notes": "DRAFT"})
	echo := verifier.ParserFunc(func(out verifier.Output) (verifier.Result, error) {
		return verifier.Result{Diagnostics: []diag.Diagnostic{{Message: string(out.Stdout)}}}, nil
	})
	var stdout, stderr bytes.Buffer
	exit := cli.Main(cli.Options{Args: []string{"-C", repo.Dir, "run"}, Stdout: &stdout, Stderr: &stderr, Config: config.Options{
		Verifiers: map[string]verifier.Verifier{"no-drafts": staircasetest.Forbid("DRAFT")},
		Parsers:   map[string]verifier.Parser{"acme": echo},
		Runner:    sandbox{},
	}})
	assert.Equal(t, 1, exit, stderr.String())
	assert.Contains(t, stdout.String(), "notes:1: error [a] found DRAFT")
	assert.Contains(t, stdout.String(), "error [b] sandboxed: acme")
}

type sandbox struct{}

func (sandbox) Run(_ context.Context, job verifier.Job) (int, error) {
	_, err := io.WriteString(job.Stdout, "sandboxed: "+job.Args[2])
	return 0, err
}

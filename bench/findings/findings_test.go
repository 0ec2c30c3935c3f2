//go:build linux || darwin

// Package findings times the whole command on 100,000 findings in 1,000 changed
// files, beside reviewdog, which must be on PATH.
package findings

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/clitest"
	"github.com/stairwell/stairwell/internal/gittest"
)

const files, linesEach = 1000, 100

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

func BenchmarkFindings(b *testing.B) {
	const (
		message = "Error return value of write%[3]d is not checked"
		plain   = "%[1]s:%[2]d:2: " + message
	)
	repo := changedRepo(b)
	for _, c := range []struct{ name, parser, ours, flag, theirs string }{
		{"text", "gnu", plain, "-efm=%f:%l:%c: %m", plain},
		{
			"jsonl", "records-jsonl", `{"file":"%[1]s","line":%[2]d,"column":2,"message":"` + message + `"}`,
			"-f=rdjsonl", `{"location":{"path":"%[1]s","range":{"start":{"line":%[2]d,"column":2}}},"message":"` + message + `"}`,
		},
	} {
		b.Run(c.name+"/checks", func(b *testing.B) {
			config := filepath.Join(b.TempDir(), "checks.yaml")
			yaml := fmt.Sprintf("version: 1\nrungs:\n  - id: 1\n    checks:\n      - {id: lint, parser: %s, run: %q}\n",
				c.parser, "cat "+text.ShellQuote(findings(b, c.ours)))
			require.NoError(b, os.WriteFile(config, []byte(yaml), 0o600))
			clitest.Path(b)
			measure(b, "100000 findings to fix", func() *exec.Cmd {
				return clitest.Command(b, repo.Dir, "run", "--config", config, "--format", "agent")
			})
		})
		b.Run(c.name+"/reviewdog", func(b *testing.B) {
			input := findings(b, c.theirs)
			measure(b, "write0 is not checked", func() *exec.Cmd {
				stdin, err := os.Open(input)
				require.NoError(b, err)
				b.Cleanup(func() { require.NoError(b, stdin.Close()) })
				cmd := exec.Command("reviewdog", c.flag, "-diff=git diff main", "-reporter=local", "-fail-level=any")
				cmd.Dir, cmd.Stdin = repo.Dir, stdin
				return cmd
			})
		})
	}
}

func path(file int) string { return fmt.Sprintf("pkg%02d/file%03d.go", file/10, file) }

// changedRepo has an uncommitted change that adds every line with a finding, so
// that both tools keep all of them.
func changedRepo(b *testing.B) *gittest.Repo {
	base := gittest.Files{}
	for f := range files {
		base[path(f)] = fmt.Sprintf("func save%d(w *Writer) {\n}\n", f)
	}
	repo := gittest.New(b, base)
	for f := range files {
		var body strings.Builder
		for n := range linesEach {
			fmt.Fprintf(&body, "\tw.write%d(header, body)\n", f*linesEach+n)
		}
		repo.Write(gittest.Files{path(f): strings.Replace(base[path(f)], "}", body.String()+"}", 1)})
	}
	return repo
}

// findings writes a tool's output to a file. It streams, because a child's
// peak memory starts from its parent's.
func findings(b *testing.B, format string) string {
	f, err := os.Create(filepath.Join(b.TempDir(), "findings"))
	require.NoError(b, err)
	w := bufio.NewWriter(f)
	for n := range files * linesEach {
		fmt.Fprintf(w, format+"\n", path(n/linesEach), 2+n%linesEach, n)
	}
	require.NoError(b, w.Flush())
	require.NoError(b, f.Close())
	return f.Name()
}

// measure runs a command that must exit 1 and say something. Its CPU time
// includes its children's.
func measure(b *testing.B, says string, command func() *exec.Cmd) {
	output := filepath.Join(b.TempDir(), "stdout")
	var cpu, peak float64
	for b.Loop() {
		stdout, err := os.Create(output)
		require.NoError(b, err)
		var stderr bytes.Buffer
		cmd := command()
		cmd.Stdout, cmd.Stderr = stdout, &stderr
		require.ErrorContains(b, cmd.Run(), "exit status 1", "%s", &stderr)

		head := make([]byte, 500)
		_, err = stdout.ReadAt(head, 0)
		require.NoError(b, err)
		require.NoError(b, stdout.Close())
		require.Contains(b, string(head), says)
		cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
		peak = max(peak, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		peak /= 1024
	}
	b.ReportMetric(1000*cpu/float64(b.N), "cpu-ms/op")
	b.ReportMetric(peak, "peak-MiB")
}

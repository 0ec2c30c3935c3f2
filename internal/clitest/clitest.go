// Package clitest builds the checks command once for a package's tests, and
// runs it.
package clitest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
)

var build func() (string, error)

// Main is [gittest.Main] for a package that runs the command.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "stairwell-bin-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	here, err := os.Getwd()
	if err != nil {
		panic(err)
	}
	build = sync.OnceValues(func() (string, error) {
		path := filepath.Join(dir, "checks")
		cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "github.com/stairwell/stairwell/cmd/checks")
		cmd.Dir = here
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, out)
		}
		return path, nil
	})
	return gittest.Main(m)
}

// Path returns the built command.
func Path(t testing.TB) string {
	t.Helper()
	path, err := build()
	require.NoError(t, err)
	return path
}

// Result is how a run of the command ended.
type Result struct {
	Exit           int
	Stdout, Stderr string
}

// String shows everything, for a failed assertion.
func (r Result) String() string {
	return fmt.Sprintf("exit %d\nstdout:\n%s\nstderr:\n%s", r.Exit, r.Stdout, r.Stderr)
}

// JSON decodes the standard output.
func (r Result) JSON(t testing.TB, into any) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(r.Stdout), into), r)
}

// Command prepares a run in dir. Leading NAME=value arguments set variables.
func Command(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	env := os.Environ()
	for len(args) > 0 && strings.Contains(args[0], "=") && !strings.HasPrefix(args[0], "-") {
		env, args = append(env, args[0]), args[1:]
	}
	cmd := exec.Command(Path(t), args...)
	cmd.Dir, cmd.Env = dir, env
	return cmd
}

// Run runs a [Command] to its end.
func Run(t testing.TB, dir string, args ...string) Result {
	t.Helper()
	cmd := Command(t, dir, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	return Result{Exit: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

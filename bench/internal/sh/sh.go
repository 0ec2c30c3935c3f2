// Package sh runs the benchmarks' shell scripts, and writes the files that they work on.
package sh

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stairwell/stairwell/internal/proc"
)

// A Shell runs scripts in one directory. The zero value uses this process's directory and environment.
type Shell struct {
	Dir     string
	Env     []string       // the whole environment, if set
	Timeout time.Duration  // for each script, if set
	CPU     *time.Duration // if set, each script's CPU time is added to it
}

// A Result is how a script ended.
type Result struct {
	Stdout, Stderr string
	Exit           int
	Wall, CPU      time.Duration // CPU includes the children that it waited for
}

func (r Result) String() string { return r.Stdout + r.Stderr }

// Run returns an error only if the script did not come to an end by itself.
func (s Shell) Run(ctx context.Context, script string) (Result, error) {
	if s.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.Timeout)
		defer cancel()
	}
	var stdout, stderr strings.Builder
	cmd := proc.Command(ctx, "sh", "-c", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, &stdout, &stderr
	if s.Env != nil {
		cmd.Env = s.Env
	}
	start := time.Now()
	exit, err := proc.Run(ctx, cmd)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", script, err)
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if s.CPU != nil {
		*s.CPU += cpu
	}
	return Result{stdout.String(), stderr.String(), exit, time.Since(start), cpu}, nil
}

// Must runs scripts that have to succeed, skipping empty ones.
func (s Shell) Must(ctx context.Context, scripts ...string) error {
	for _, script := range scripts {
		if script == "" {
			continue
		}
		result, err := s.Run(ctx, script)
		if err != nil {
			return err
		}
		if result.Exit != 0 {
			return fmt.Errorf("%s: exit %d\n%s", script, result.Exit, result)
		}
	}
	return nil
}

// WriteFiles writes files, given by their slash paths, under dir.
func WriteFiles(dir string, files map[string]string) error {
	for name, contents := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(contents), 0o644); err != nil {
			return err
		}
	}
	return nil
}

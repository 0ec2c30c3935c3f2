package container

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// ErrNoEngine means that a [Runner] has no program to run containers with.
var ErrNoEngine = errors.New("neither docker nor podman is on PATH")

// An engine is docker or podman, and how to be the caller in its containers.
type engine struct {
	command []string
	user    string
	env     []string
}

// engine finds the engine once. A failure is not remembered, since a daemon
// may yet start.
func (r *Runner) engine(ctx context.Context) (*engine, error) {
	if r.Image == "" || strings.HasPrefix(r.Image, "-") {
		return nil, fmt.Errorf("%q is not the name of an image", r.Image)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.found != nil {
		return r.found, nil
	}
	e := &engine{command: r.Engine}
	if len(e.command) == 0 {
		program, err := findEngine()
		if err != nil {
			return nil, err
		}
		e.command = []string{program}
	}
	if err := e.become(ctx, os.Getuid(), os.Getgid()); err != nil {
		return nil, err
	}
	r.found = e
	return e, nil
}

func findEngine() (string, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		for _, name := range []string{"docker", "podman"} {
			if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(program) {
				return program, nil
			}
		}
	}
	return "", ErrNoEngine
}

// become chooses the container's user whose files are the given user's outside.
// Under a rootless engine that is root, and under any other the same ids.
func (e *engine) become(ctx context.Context, uid, gid int) error {
	e.user = "0:0"
	if uid <= 0 {
		return nil
	}
	info, err := e.ask(ctx, "info", "--format", "{{json .}}")
	if err != nil {
		return err
	}
	if info = strings.ReplaceAll(info, " ", ""); !strings.Contains(info, `"rootless":true`) && !strings.Contains(info, "name=rootless") {
		// The image does not know this user, and tools need a home for caches.
		e.user, e.env = fmt.Sprintf("%d:%d", uid, gid), []string{"HOME=/tmp"}
	}
	return nil
}

// ask runs one of the engine's own commands, and returns what it printed.
func (e *engine) ask(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	exit, err := verifier.Local{}.Run(ctx, verifier.Job{Args: slices.Concat(e.command, args), Stdout: &stdout, Stderr: &stderr})
	if err == nil && exit != 0 {
		err = fmt.Errorf("%s %s: exit status %d: %s", e.command[0], args[0], exit, text.Tail(stderr.Bytes(), 500))
	}
	return stdout.String(), err
}

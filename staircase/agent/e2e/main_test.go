//go:build integration && linux

// Package e2e_test runs the real Claude Code, Codex and Gemini CLIs against a
// scripted model. Install them with .ci/install-agents, and name the directory
// in STAIRWELL_AGENTS.
package e2e_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/stairwell/stairwell/internal/gittest"
)

const insideVar = "STAIRWELL_E2E_INSIDE"

// TestMain runs the tests again in namespaces of their own, with an empty
// environment, so that no agent can reach a real model or a real login.
func TestMain(m *testing.M) {
	prepare := rerunIsolated
	if os.Getenv(insideVar) != "" {
		prepare = isolate
	}
	if err := prepare(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if os.Getenv(insideVar) != "" {
		os.Exit(gittest.Main(m))
	}
}

func rerunIsolated() error {
	dir, err := os.MkdirTemp("", "stairwell-e2e-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	bin := filepath.Join(dir, "bin")
	if err := linkTools(bin); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-o", bin, "github.com/stairwell/stairwell/cmd/checks")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build checks: %w\n%s", err, out)
	}
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env = []string{insideVar + "=1", "PATH=" + bin + ":/usr/bin:/bin", "HOME=" + dir}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	return cmd.Run()
}

// linkTools takes the agents from the pinned install alone. One found on PATH
// would be of any version, and might wrap somebody's login.
func linkTools(bin string) error {
	installed := os.Getenv("STAIRWELL_AGENTS")
	if !filepath.IsAbs(installed) {
		return errors.New("run .ci/install-agents DIR, and set STAIRWELL_AGENTS to the absolute path of DIR")
	}
	if err := os.Mkdir(bin, 0o755); err != nil {
		return err
	}
	tools := []string{"node", "git"}
	for _, name := range []string{"claude", "codex", "gemini"} {
		tools = append(tools, filepath.Join(installed, "node_modules", ".bin", name))
	}
	for _, tool := range tools {
		path, err := exec.LookPath(tool)
		if err != nil {
			return err
		}
		if err := os.Symlink(path, filepath.Join(bin, filepath.Base(tool))); err != nil {
			return err
		}
	}
	return nil
}

// isolate hides the agents' machine-wide settings, and brings up the only
// network that there is.
func isolate() error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 {
			return fmt.Errorf("not in a new network namespace: %s is up", link.Name)
		}
	}
	for _, dir := range []string{"/etc/claude-code", "/etc/codex", "/etc/gemini-cli"} {
		if err := unix.Mount("tmpfs", dir, "tmpfs", 0, ""); err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("cannot hide %s: %w", dir, err)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}

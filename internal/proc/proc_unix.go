//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

// isolate uses a new session rather than only a new group, so that a tool
// that opens /dev/tty to prompt fails at once.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		// Children that left the group can be found only while their parents
		// live, so they are ended first and without grace.
		for _, pid := range strays(cmd.Process.Pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended already
		}
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
}

func reap(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group is usually empty
}

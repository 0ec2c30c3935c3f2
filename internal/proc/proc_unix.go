//go:build unix

package proc

import (
	"os/exec"
	"strconv"
	"syscall"
	"time"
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

// watchAfter spares short commands the cost of a watchdog.
const watchAfter = 30 * time.Millisecond

// watch ends cmd's group if this process dies with no chance to, as from
// SIGKILL. A shell waits on a pipe that only our death closes.
func watch(cmd *exec.Cmd) (dismiss func()) {
	dog := exec.Command("sh", "-c", `read -r _; kill -TERM "-$1"; sleep 1; kill -KILL "-$1"`, "watchdog", strconv.Itoa(cmd.Process.Pid))
	dog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	started := make(chan bool, 1)
	timer := time.AfterFunc(watchAfter, func() {
		_, err := dog.StdinPipe()
		started <- err == nil && dog.Start() == nil
	})
	return func() {
		if !timer.Stop() && <-started {
			_ = dog.Process.Kill() // it only waits, so neither call can tell us anything
			_ = dog.Wait()
		}
	}
}

func reap(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group is usually empty
}

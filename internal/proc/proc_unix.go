//go:build unix

package proc

import (
	"os"
	"os/exec"
	"slices"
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
	if slices.Contains(cmd.Args, announce) {
		return func() {} // it is tethered
	}
	dog := watchdog(endGroup, strconv.Itoa(cmd.Process.Pid))
	started := make(chan bool, 1)
	timer := time.AfterFunc(watchAfter, func() {
		_, err := dog.StdinPipe()
		started <- err == nil && dog.Start() == nil
	})
	return func() {
		if !timer.Stop() && <-started {
			putDown(dog)
		}
	}
}

const endGroup = `read -r _; kill -TERM "-$1"; sleep 1; kill -KILL "-$1"`

func watchdog(script string, args ...string) *exec.Cmd {
	dog := exec.Command("sh", append([]string{"-c", script, "watchdog"}, args...)...)
	dog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return dog
}

func putDown(dog *exec.Cmd) {
	_ = dog.Process.Kill() // it only waits, so neither call can tell us anything
	_ = dog.Wait()
}

func reap(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group is usually empty
}

// announce tells a watchdog the command's id, and only then becomes the command.
const announce = `echo $$ >&3 && exec "$@" 3>&-`

// Tether makes a command from [Command] end with this process, however early
// that dies: [Wait]'s own watchdog starts a moment after the command. Call it
// before the command starts, and release once that has been waited for.
func Tether(cmd *exec.Cmd) (release func()) {
	dog := watchdog(`read -r group || exit; set -- "$group"; ` + endGroup)
	from, to, err := os.Pipe()
	if err != nil {
		return func() {} // Wait's watchdog remains
	}
	dog.Stdin = from
	started := cmd.Err == nil && dog.Start() == nil
	_ = from.Close() // nothing was written to either end
	if started {
		cmd.Args = append([]string{"sh", "-c", announce, "sh", cmd.Path}, cmd.Args[1:]...)
		cmd.Path, cmd.ExtraFiles = dog.Path, []*os.File{to}
	}
	return func() {
		if started {
			putDown(dog)
		}
		_ = to.Close()
	}
}

type process struct{ pid, parent, group int }

// strays returns the descendants of a process group that have left it, as an
// agent's shell tool or a test runner's workers do.
func strays(group int) []int {
	children := map[int][]int{}
	var queue []int
	for _, p := range processes() {
		if p.group == group {
			queue = append(queue, p.pid)
		} else {
			children[p.parent] = append(children[p.parent], p.pid)
		}
	}
	members := len(queue)
	for i := 0; i < len(queue); i++ {
		queue = append(queue, children[queue[i]]...)
	}
	return queue[members:]
}

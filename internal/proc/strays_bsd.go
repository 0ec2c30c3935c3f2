//go:build unix && !linux

package proc

import (
	"fmt"
	"os/exec"
	"strings"
)

func processes() []process {
	out, _ := exec.Command("ps", "-A", "-o", "pid=,ppid=,pgid=").Output() // without ps, only the group is ended
	var all []process
	for line := range strings.Lines(string(out)) {
		var p process
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &p.group); err == nil {
			all = append(all, p)
		}
	}
	return all
}

package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// processes lists all that are running.
func processes() []process {
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	var all []process
	for _, file := range files {
		stat, err := os.ReadFile(file)
		if err != nil {
			continue // it ended meanwhile
		}
		// The name in parentheses may itself hold spaces and parentheses.
		fields := filepath.Base(filepath.Dir(file)) + string(stat[bytes.LastIndexByte(stat, ')')+1:])
		var p process
		var state string
		if _, err := fmt.Sscan(fields, &p.pid, &state, &p.parent, &p.group); err == nil {
			all = append(all, p)
		}
	}
	return all
}

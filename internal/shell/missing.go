package shell

import (
	"bytes"
	"slices"

	"github.com/stairwell/stairwell/diag/text"
)

// notFound matches the complaint of dash, bash or BusyBox, run as sh.
var notFound = text.LazyRegexp(
	`^sh: (?:(?:line )?\d+: )?(.+): (?:not found|command not found|No such file or directory)\r?\n?$`)

// Missing returns a program that the command needs and that, by its standard
// error, the shell could not find. The exit status does not show that after
// "tool | filter", "! tool" or "$(tool)".
func (t *Template) Missing(stderr []byte) string {
	for line := range bytes.Lines(stderr) {
		if !bytes.HasPrefix(line, []byte("sh: ")) {
			continue
		}
		if m := notFound().FindSubmatch(line); m != nil && slices.Contains(t.needs, string(m[1])) {
			return string(m[1])
		}
	}
	return ""
}

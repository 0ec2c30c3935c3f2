package doctor

import (
	"fmt"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/automation"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier"
)

// ci reports the checking steps of CI that no check runs, and that the
// staircase's file does not say are left out.
func (e *examination) ci(project, file string) {
	audit := automation.Audit{Paths: e.paths, Programs: e.programs, Read: e.read, Project: project}
	for _, check := range e.checks {
		c, _ := verifier.Describe(check.Verifier)
		if named, ok := check.Verifier.(fmt.Stringer); ok && c.Run == "" {
			c.Dir, c.Run = check.Dir, named.String()
		}
		audit.Checks = append(audit.Checks, automation.Check{ID: check.ID, Dir: c.Dir, Run: c.Run})
	}
	yaml := string(e.read(file))
	for _, entry := range audit.Entries() {
		if entry.Gates && entry.By == nil && !strings.Contains(yaml, entry.LeftOut()) {
			e.add(Problem{diag.Warning, OnlyInCI, "", entry.File + " runs " + entry.Name() + ", and no check does",
				"add a check for it, or the comment: # " + entry.LeftOut()})
		}
	}
}

// read returns nil for a file that cannot be read, which then defines nothing.
func (e *examination) read(file string) []byte {
	data, _ := trees.ReadParsed(e.tree, file)
	return data
}

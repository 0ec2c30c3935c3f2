package verifier

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/shell"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier/internal/survey"
)

// Key implements [Keyer]. It covers the programs that the command or its scripts
// run, and any script or locally installed tool that they name.
func (c Command) Key(in Input) string {
	if in.Scope.All || in.Scope.Widened != "" {
		// Every list of packages is then the same, and so is the run.
		c.Run = strings.NewReplacer(
			"{reverse_deps}", "{changed_packages}", "{affected_packages}", "{changed_packages}",
			"{dependent_package}", "{changed_package}",
		).Replace(c.Run)
	}
	t, err := c.template()
	if err != nil {
		return ""
	}
	parts := slices.Concat([]string{c.Run, c.dir(), c.Report, c.Version}, c.Env, survey.Variables(in.Tools))
	if t.Uses(shell.Base) {
		parts = append(parts, in.Base)
	}
	programs, known := c.survey(in).Programs(slices.Concat(t.Calls...))
	if !known {
		return ""
	}
	return state.Key(append(parts, programs...)...)
}

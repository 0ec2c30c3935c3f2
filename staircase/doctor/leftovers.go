package doctor

import (
	"path"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier/language"
)

// leftovers reports tools' caches and output that git does not ignore. What the
// base holds is taken to be there on purpose.
func (e *examination) leftovers(base diff.Tree) error {
	old, err := base.Paths()
	if err != nil {
		return err
	}
	rules := e.tools.State().Leftovers
	for _, file := range e.paths {
		if _, isOld := slices.BinarySearch(old, file); isOld {
			continue
		}
		if rule := ignoreRule(rules, file); rule != "" {
			message := "git does not ignore " + rule + ", so a tool's output counts as part of the change"
			e.add(Problem{diag.Warning, Unreliable, "", message, "add " + rule + " to .gitignore"})
		}
	}
	return nil
}

// ignoreRule returns the line of .gitignore for a file that only a tool writes.
func ignoreRule(rules []string, file string) string {
	for _, rule := range rules {
		if (language.Patterns{rule}).Match(file) {
			return rule
		}
	}
	if dir, name := path.Split(file); name == "CACHEDIR.TAG" {
		return dir
	}
	return ""
}

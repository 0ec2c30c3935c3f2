package doctor

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
)

// leftovers reports tools' caches and output that git does not ignore. What the
// base holds is taken to be there on purpose.
func (e *examination) leftovers(base diff.Tree) error {
	old, err := base.Paths()
	if err != nil {
		return err
	}
	for _, file := range e.paths {
		if _, isOld := slices.BinarySearch(old, file); isOld {
			continue
		}
		if rule := ignoreRule(file); rule != "" {
			e.add(Problem{diag.Warning, Unreliable, "", "git does not ignore " + rule + ", so a tool's output counts as part of the change", "add " + rule + " to .gitignore"})
		}
	}
	return nil
}

// ignoreRule returns the line of .gitignore for a file that only a tool writes.
func ignoreRule(file string) string {
	dir, name := path.Split(file)
	for part := range strings.SplitSeq(dir, "/") {
		switch {
		case part == "__pycache__", part == "node_modules", part == ".venv", part == ".tox", part == ".turbo":
			return part + "/"
		case path.Ext(part) == ".egg-info":
			return "*.egg-info/"
		}
	}
	switch {
	case name == "CACHEDIR.TAG": // as in Cargo's target directory
		return dir
	case path.Ext(name) == ".tsbuildinfo":
		return "*.tsbuildinfo"
	case name == ".eslintcache", name == ".coverage", name == "coverage.out":
		return name
	}
	return ""
}

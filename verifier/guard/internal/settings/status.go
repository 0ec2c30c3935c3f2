package settings

import (
	"path"
	"regexp"
	"slices"

	"github.com/stairwell/stairwell/verifier/guard/internal/layout"
)

// newlyUnheard returns a checker whose failure used to fail a script, and whose
// exit status the shell now drops.
func (d *difference) newlyUnheard() string {
	oldShell, newShell := d.file.shells()
	was, now := heard(d.before, oldShell), heard(d.after, newShell)
	for _, c := range splitCommands(d.after) {
		if tool, _ := c.tool(); was[tool] && !now[tool] {
			return tool
		}
	}
	return ""
}

// A shell is the options with which a file's scripts run.
type shell struct{ errexit, pipefail bool }

func (f *file) shell(text []byte) shell {
	source := string(text)
	plain := path.Base(f.path) == "package.json" || hasSuffix(f.path, "akefile", ".mk") ||
		isShell(f.path, text) && !layout.Under(f.path, ".husky") // other runners stop at a failure themselves
	return shell{
		errexit:  !plain || regexp.MustCompile(`(?m)^[^#\n]*(?:\bset (?:-\w+ )*-\w*e|errexit|SHELLFLAGS|\bERR\b)|sh -\w*e`).MatchString(source),
		pipefail: containsAny(source, "pipefail", "PIPESTATUS", "shell: bash"),
	}
}

// heard returns the checkers whose exit status counts somewhere in the scripts.
func heard(scripts []string, sh shell) map[string]bool {
	tools := map[string]bool{}
	for _, script := range scripts {
		commands := splitCommands([]string{script})
		collects := containsAny(script, "$?", "wait")
		for i, c := range commands {
			if tool, _ := c.tool(); tool != "" && (collects || !sh.drops(c, commands[i+1:])) {
				tools[tool] = true
			}
		}
	}
	return tools
}

// drops reports whether what follows a command takes the place of its status.
func (sh shell) drops(c command, rest []command) bool {
	switch {
	case slices.Contains(c.words, "&"):
		return true
	case len(rest) == 0 || oneOf(c.words[0], "if", "elif", "while", "until", "!", "test", "[", "[[") ||
		containsAny(c.String(), "=$(", "=$$("):
		return false
	case c.then == "|":
		return !sh.pipefail && oneOf(rest[0].words[0], "tee", "tail", "head", "cat", "sed", "sort")
	}
	endsBlock := oneOf(rest[0].words[0], "fi", "else", "elif", "done", "esac", "}", ")")
	return !sh.errexit && oneOf(c.then, "", ";") && !endsBlock && c.words[0] != "exec"
}

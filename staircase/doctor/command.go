package doctor

import (
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/script"
	"github.com/stairwell/stairwell/internal/shell"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/language/command"
)

// A commandLine is the command of a check, or of setup.
type commandLine struct {
	*examination
	check   string
	isCheck bool // as opposed to setup, which is meant to write files and install tools
	env     []string
}

func (e *examination) command(check string, c verifier.Command, isCheck bool) {
	walker := script.Walker{Programs: e.programs, Visit: commandLine{e, check, isCheck, c.Env}.examine, Read: e.read}
	walker.Walk(c.Dir, c.Run)
}

func (l commandLine) examine(c script.Call) {
	if errors.Is(c.Err, shell.ErrTooComplex) && !c.Guessed {
		l.report(c, diag.Warning, Unreliable, "it was not examined: "+c.Err.Error(), "")
	}
	// A package's script need not be for a POSIX shell.
	if c.Err != nil || c.Guessed || !isPlainPath(c.Args[0]) {
		return
	}
	program := c.Args[0]
	if builtins.Match(program) || strings.Contains(c.Source, program+"()") {
		return
	}
	needs := []string{program}
	if c.Role == command.Plugin {
		needs = append(needs, path.Base(program)+"-"+c.Args[1])
	}
	mayBeInstalled := c.Later && !l.isCheck // by an earlier command
	for _, program := range needs {
		if !mayBeInstalled && !l.finds(c, program) {
			l.report(c, diag.Error, MissingTool, program+" is not installed", "install it, or put it on PATH")
		}
	}
	l.habits(c)
	if c.Role == command.Interpreter && len(c.Args) > 1 && !c.Moved && !mayBeInstalled {
		if file := c.Args[1]; isPlainPath(file) && path.Ext(file) != "" && !l.onDisk(c.Dir, file) {
			l.report(c, diag.Error, MissingTool, "the script "+file+" does not exist", "")
		}
	}
}

const builtins command.Names = `: . [ alias break cd command continue echo eval exec exit export false getopts hash
	kill local printf pwd read readonly return set shift source test time times trap true type ulimit umask unalias
	unset wait`

func isPlainPath(word string) bool {
	return word != "" && word[0] != '-' && !strings.ContainsAny(word, "{*?[~$`\\")
}

func (l commandLine) report(c script.Call, severity diag.Severity, kind Kind, message, fix string) {
	if len(c.Via) > 0 {
		message += ` (in the script "` + c.Via[len(c.Via)-1] + `")`
	}
	l.add(Problem{severity, kind, l.check, message, fix})
}

// habits reports what a simple command is known to do.
func (l commandLine) habits(c script.Call) {
	c.Exists = func(name string) bool { return l.onDisk(c.Dir, name) }
	for i := range l.programs {
		p := &l.programs[i]
		// The options of a call that is followed are another's, which is examined in its turn.
		if !p.Describes(c.Args) || p.Names == "*" && c.Followed && c.File == "" {
			continue
		}
		for _, h := range p.Habits {
			cause, found := script.Shows(c.Args, p, h)
			if found && h.Explain != nil {
				h.Message, h.Fix = h.Explain(c.Call)
				found = h.Message != "" && !c.Moved
			}
			if found {
				l.habit(c, h, cause)
			}
		}
	}
}

func (l commandLine) habit(c script.Call, h command.Habit, cause string) {
	message := func(usual string) string {
		if h.Explain != nil {
			return h.Message
		}
		return usual
	}
	switch h.Effect {
	case command.Hangs:
		const hangs = " never ends, so it hangs until the rung's budget is spent"
		l.report(c, diag.Error, Hangs, message(cause+hangs), h.Fix)
	case command.Rewrites:
		if l.isCheck && !strings.Contains(c.Source, "git diff") {
			l.report(c, diag.Warning, Rewrites, message(cause+" rewrites files, which fails the run"), h.Fix)
		}
	case command.Misleads:
		l.report(c, diag.Warning, Unreliable, message(path.Base(c.Args[0])+" "+h.Message), h.Fix)
	case command.RunsNothing:
		l.report(c, diag.Error, Unreliable, message(cause+" "+h.Message), h.Fix)
	case command.Missing:
		l.report(c, diag.Error, MissingTool, message(cause+" "+h.Message), h.Fix)
	}
}

// finds reports whether a program is there, or might be.
func (l commandLine) finds(c script.Call, program string) bool {
	isPath := strings.Contains(program, "/")
	switch {
	case strings.Contains(c.Source, "PATH="), c.Moved && (isPath || len(c.Local) > 0), slices.Contains(c.Local, "."):
		return true
	case isPath:
		return l.onDisk(c.Dir, program)
	}
	for _, local := range c.Local {
		for dir, more := c.Dir, true; more; dir = path.Dir(dir) {
			if l.onDisk(dir, strings.ReplaceAll(local, "*", program)) {
				return true
			}
			more = dir != path.Dir(dir)
		}
	}
	setsPath := func(pair string) bool { return strings.HasPrefix(pair, "PATH=") }
	return slices.ContainsFunc(l.env, setsPath) || onPath(program) // a PATH of the check's own may be relative
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// onDisk reports whether a path exists, even if git ignores it.
func (e *examination) onDisk(elem ...string) bool {
	name := elem[len(elem)-1]
	if !filepath.IsAbs(name) {
		name = filepath.Join(e.dir, filepath.FromSlash(path.Join(elem...)))
	}
	_, err := os.Stat(name)
	return err == nil
}

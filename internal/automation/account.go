package automation

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/script"
	"github.com/stairwell/stairwell/internal/shell"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// An Audit compares a repository's GitHub Actions and GitLab jobs with its checks. It runs nothing.
type Audit struct {
	Paths    []string                 // the repository's files, sorted
	Read     func(file string) []byte // nil for one that cannot be read
	Programs []command.Program        // those of every language
	Checks   []Check

	// Project, if set, is the folder whose steps are wanted. Their directories then start there.
	Project string
}

// A Check is a command that checks.yaml runs.
type Check struct{ ID, Dir, Run string }

// An Entry accounts for one command or action of a CI job. With neither By nor
// Reason, it is a check that can be adopted as it stands.
type Entry struct {
	File, Job string
	Dir, Run  string
	Env       map[string]string

	By     []string // the checks that run it
	Reason string   // or else why it cannot be adopted

	Gates   bool   // it checks the code, and a change has to pass it
	Unknown bool   // nothing is against it, but that what it does is not known
	Tool    string // the first program in it that checks
	Variant bool   // some check runs that program, with other arguments
}

// Name returns the command as one short line of text.
func (e Entry) Name() string {
	name := "`" + text.Head(text.Line(strings.ReplaceAll(e.Run, "\\\n", " ")), 160) + "`"
	if e.Dir != "." {
		name += " in " + text.Line(e.Dir)
	}
	return name
}

// LeftOut returns the words by which a comment in checks.yaml accounts for leaving e out.
func (e Entry) LeftOut() string { return e.Name() + " is left out" }

// Entries returns an entry for each command of each job, in order.
func (a Audit) Entries() (entries []Entry) {
	var own []checkCall
	for _, c := range a.Checks {
		for _, call := range a.calls(c.Dir, c.Run) {
			own = append(own, checkCall{c.ID, call})
		}
	}
	for _, file := range a.Paths {
		steps, err := stepsIn(file, a.Read)
		if err != nil {
			entries = append(entries, Entry{File: file, Dir: ".", Run: path.Base(file),
				Reason: "it cannot be read as jobs"})
		}
		for _, s := range steps {
			found := a.scriptEntries(s, own)
			if s.action != "" {
				found = []Entry{actionEntry(s, own)}
			}
			for _, e := range found {
				e.File, e.Job, e.Gates = file, s.job, e.Gates && !s.optional
				if a.relocate(&e) {
					entries = append(entries, e)
				}
			}
		}
	}
	return entries
}

// relocate reports whether an entry runs in the project or names it, and restates it from there.
func (a Audit) relocate(e *Entry) bool {
	project := path.Clean(a.Project)
	if paths.Within(project, e.Dir) {
		e.Dir = paths.Relative(project, e.Dir)
		return true
	}
	if e.By == nil {
		e.Reason, e.Unknown = "it runs outside the project", false
	}
	divides := func(r rune) bool { return strings.ContainsRune(" /=\"'", r) }
	return slices.Contains(strings.FieldsFunc(e.Run, divides), path.Base(project)) && paths.Within(e.Dir, project)
}

type checkCall struct {
	id string
	script.Call
}

func (a Audit) calls(dir, source string) (calls []script.Call) {
	walker := script.Walker{Programs: a.Programs, Read: a.Read, Visit: func(c script.Call) {
		if c.Err != nil {
			c.Args = []string{"sh"} // some script, of which nothing is known
		}
		c.Exists = func(name string) bool { return a.holds(path.Join(c.Dir, name)) }
		calls = append(calls, c)
	}}
	walker.Walk(dir, source)
	return calls
}

func (a Audit) holds(name string) bool {
	_, isFile := slices.BinarySearch(a.Paths, name)
	return isFile || len(paths.Under(name, a.Paths)) > 0
}

// actionEntry takes an action that is named for a check's program to run that program.
func actionEntry(s jobStep, own []checkCall) Entry {
	name := strings.ToLower(s.action)
	isCheck := checkActions.Match(name) && !strings.Contains(name, "setup")
	e := Entry{Dir: path.Clean(s.actionDir), Run: s.action, Gates: isCheck}
	for _, c := range own {
		if path.Base(name) == path.Base(c.Args[0])+"-action" && !slices.Contains(e.By, c.id) {
			e.By = append(e.By, c.id)
		}
	}
	if e.By == nil {
		e.Reason = cmp.Or(s.obstacle, "an action runs only on GitHub")
	}
	return e
}

// shellState starts a statement that changes what later ones in its script do.
const shellState command.Names = "export source . eval unset alias cd pushd popd declare"

func (a Audit) scriptEntries(s jobStep, own []checkCall) (entries []Entry) {
	s.dir = path.Clean(s.dir)
	for name, value := range s.env {
		s.addObstacle(strings.Contains(value, "$") || !syntax.ValidName(name), "it needs values that only CI has")
	}
	for _, part := range shell.Split(s.script) {
		commands, _ := shell.Commands(part.Source)
		if len(commands) == 0 {
			continue
		}
		args := commands[0].Args
		moves := part.Plain && !part.Expands && len(args) == 2 && args[0] == "cd"
		if moves && command.Names("* !/* !~* !-*").Match(args[1]) {
			s.dir = path.Join(s.dir, args[1])
			continue
		}
		step := s
		step.markOptional(commands[0].Status == shell.Ignored, "CI passes without it")
		if e, matters := a.judge(step, part, own); matters {
			entries = append(entries, e)
		}
		s.addObstacle(slices.ContainsFunc(commands, func(c shell.Command) bool {
			return len(c.Args) == 0 || shellState.Match(c.Args[0])
		}), "it relies on what an earlier command did to its shell")
	}
	return entries
}

// judge adopts a statement only if all that it leads to is known to check, or to do nothing.
func (a Audit) judge(s jobStep, part shell.Part, own []checkCall) (e Entry, matters bool) {
	e = Entry{Dir: s.dir, Run: part.Source, Env: s.env}
	var harm, unknown string
	covered := !s.hasOwnEnv && !part.Assigns
	var caller script.Call
	for _, c := range a.calls(s.dir, part.Source) {
		program := path.Base(c.Args[0])
		// Past a launcher's or package manager's unknown options, something else may run.
		isLaunched := caller.Role == command.Launcher || len(c.Local) > len(caller.Local)
		if isLaunched && c.Guessed && !caller.Guessed {
			unknown = cmp.Or(unknown, label(caller))
		}
		caller = c
		e.Gates = e.Gates || len(c.Scripts) > 0 && checkNames.Match(c.Scripts[0].Name) && harmOf(c) == ""
		if harmless.Match(program) {
			continue
		}
		matters, harm = true, cmp.Or(harm, harmOf(c), a.habitOf(c))
		if c.Followed {
			continue
		}
		isChecker := a.isChecker(c)
		if isChecker {
			e.Gates, e.Tool = true, cmp.Or(e.Tool, program)
		}
		if !isChecker || runsOtherTasks(c) {
			unknown = cmp.Or(unknown, label(c))
		}
		by := a.runBy(c, own)
		covered, e.By = covered && by != nil, append(e.By, by...)
	}
	// With every feature on, it reads code that no other check does, and is no mere variant.
	e.Variant = !strings.Contains(e.Run, "--all-features") &&
		slices.ContainsFunc(own, func(c checkCall) bool { return path.Base(c.Args[0]) == e.Tool })
	if e.By = slices.Compact(slices.Sorted(slices.Values(e.By))); !covered || harm != "" {
		e.By = nil
	}
	for _, c := range a.Checks {
		if path.Clean(c.Dir) == e.Dir && strings.TrimSpace(c.Run) == e.Run {
			e.By = []string{c.ID}
		}
	}
	if e.By != nil {
		return e, true
	}
	e.Gates = e.Gates && harm == ""
	_, err := shell.Parse(part.Source)
	hasPlaceholder := slices.ContainsFunc(shell.Placeholders(), func(name string) bool {
		return strings.Contains(part.Source, "{"+name+"}")
	})
	s.obstacle = cmp.Or(harm, s.obstacle)
	s.addObstacle(part.Expands || strings.Contains(s.dir, "$"), "it needs values that only CI has")
	s.addObstacle(!part.Plain, "it is more than a plain command")
	s.addObstacle(err != nil || hasPlaceholder, "a check would read it differently")
	s.addObstacle(!a.holds(s.dir), "its directory is not in the repository")
	e.Unknown = s.obstacle == "" && unknown != ""
	s.addObstacle(unknown != "", "what "+unknown+" does here is not known")
	s.addObstacle(e.Tool == "", "it checks nothing")
	if e.Reason = s.obstacle; e.Tool == "checks" {
		e.Reason, e.Gates = "it runs this file", false
	}
	return e, matters
}

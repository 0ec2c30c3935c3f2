package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/shell"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/golang"
	"github.com/stairwell/stairwell/verifier/guard"
	"github.com/stairwell/stairwell/verifier/parser"
	"github.com/stairwell/stairwell/verifier/scope"
)

// A checkReader adds the rungs to a staircase, and collects what the guard
// needs to know about their checks.
type checkReader struct {
	*reader
	stairs    *staircase.Staircase
	parsers   map[string]verifier.Parser
	verifiers map[string]verifier.Verifier
	defined   map[string]int // the line of each check's id
	guard     guard.Options
}

func newCheckReader(r *reader, s *staircase.Staircase) *checkReader {
	c := &checkReader{reader: r, stairs: s, parsers: parser.Builtin(), verifiers: golang.Builtin(r.options.Runner), defined: map[string]int{}}
	maps.Copy(c.parsers, r.options.Parsers)
	maps.Copy(c.verifiers, r.options.Verifiers)
	return c
}

// defaultBudget keeps a tool that hangs from holding a climb for ever.
const defaultBudget = 10 * time.Minute

func (c *checkReader) rungs(top object) {
	lines := map[int]int{}
	for _, item := range top.items("rungs") {
		o := c.object(item, "a rung", "id", "budget_s", "budget_all_s", "checks")
		o.require("a rung", "id")
		if !o.has("checks") {
			c.problem(o.line, "a rung needs \"checks\"")
		}
		rung := staircase.FixedRung{Number: o.count("id", 1, 0), Scoped: defaultBudget, All: o.seconds("budget_all_s")}
		if o.has("budget_s") {
			rung.Scoped = o.seconds("budget_s")
		}
		if line := lines[rung.Number]; line > 0 && rung.Number > 0 {
			c.problem(o.at("id"), "rung %d is already defined on line %d; give each rung its own id", rung.Number, line)
		}
		lines[rung.Number] = o.at("id")
		for _, item := range o.items("checks") {
			rung.List = append(rung.List, c.check(item))
		}
		c.stairs.Rungs = append(c.stairs.Rungs, rung)
	}
}

func (c *checkReader) check(item *node) staircase.Check {
	o := c.object(item, "a check", "id", "run", "uses", "parser", "pattern", "files", "graph", "dir", "env", "report",
		"fail_on", "suppressions", "inputs", "retries", "exclusive", "preexisting", "known_failures",
		"sees_ignored", "affected_tests", "fix", "ahead")
	o.require("a check", "id")
	check := staircase.Check{
		ID: c.id(o), Files: o.globs("files"), Dir: o.dir("dir"),
		Graph:  o.choice("graph", scope.Graphs(c.options.Languages...)...),
		FailOn: diag.Severity(o.choice("fail_on", "error", "warning")), Inputs: o.globs("inputs"),
		Retries: o.count("retries", 0, 0), Exclusive: o.flag("exclusive"), Ahead: o.flag("ahead"),
		KnownFailures: o.texts("known_failures", validTestName),
		SeesIgnored:   o.flag("sees_ignored"), AffectedTests: o.flag("affected_tests"),
	}
	if policy := o.choice("preexisting", "fail", "tolerate"); policy != "" {
		check.Tolerate = new(policy == "tolerate")
	}
	for _, pattern := range o.texts("suppressions", validRegexp) {
		c.guard.Suppressions = append(c.guard.Suppressions, guard.Suppression{Check: check.ID, Pattern: pattern, Files: check.Files})
	}
	if o.has("fix") {
		check.Fix = c.fix(o, check.Dir)
	}
	switch {
	case o.has("uses"):
		check.Verifier = c.uses(o, check.Dir)
	case o.has("run"):
		check.Verifier = c.command(o, check.Dir)
	default:
		c.problem(o.line, "a check needs \"run\", a command, or \"uses\", the name of a verifier")
	}
	return check
}

func (c *checkReader) id(o object) string {
	id := o.text("id")
	switch line := c.defined[id]; {
	case id == "":
	case id == verifier.GuardCheck:
		c.problem(o.at("id"), "the id %q is reserved for the guards; choose another", id)
	case strings.ContainsFunc(id, unicode.IsControl):
		c.problem(o.at("id"), "the id %q must be one line of plain text", id)
	case line > 0:
		c.problem(o.at("id"), "the check %q is already defined on line %d; give each check its own id", id, line)
	}
	c.defined[id] = o.at("id")
	return id
}

func validTestName(pattern string) error {
	if strings.TrimSpace(pattern) == "" {
		return errors.New("a test's name cannot be empty")
	}
	return nil
}

func validRegexp(pattern string) error {
	_, err := regexp.Compile(pattern)
	return err
}

func (c *checkReader) uses(o object, dir string) verifier.Verifier {
	for _, key := range []string{"run", "parser", "pattern", "report"} {
		if o.has(key) {
			c.problem(o.at(key), "%q belongs to a command and cannot go with \"uses\"; keep one", key)
		}
	}
	v := c.verifiers[o.text("uses")]
	if v == nil {
		c.unknown(o.at("uses"), "verifier", o.text("uses"), slices.Sorted(maps.Keys(c.verifiers)))
	} else if configurable, ok := v.(verifier.Configurable); ok {
		return configurable.Configure(dir, c.env(o))
	} else if o.has("env") {
		c.problem(o.at("env"), "the verifier %q takes no \"env\"", o.text("uses"))
	}
	return v
}

func (c *checkReader) env(o object) (env []string) {
	for _, e := range o.pairs("env") {
		if e.key == "" || strings.ContainsAny(e.key, "=\x00") {
			c.problem(e.line, "%q cannot be the name of an environment variable; write NAME: value", e.key)
		}
		env = append(env, e.key+"="+c.scalar(e.value, "the value of "+e.key))
	}
	return env
}

func (c *checkReader) command(o object, dir string) verifier.Verifier {
	name := cmp.Or(o.text("parser"), "exit-status")
	command := verifier.Command{
		Run: o.text("run"), Parser: c.parser(o, name), Dir: dir, Report: o.text("report"), Runner: c.options.Runner,
		Version: name + "\x00" + o.text("pattern"),
	}
	// Only the last line's status would count, which is never what is meant.
	if name == "exit-status" && strings.Contains(command.Run, "\n") {
		if t, err := shell.Parse(command.Run); err == nil && t.Steps {
			command.Run = "set -e\n" + command.Run
		}
	}
	if c.options.Runner != nil {
		command.Version += fmt.Sprintf("\x00%T", c.options.Runner)
	}
	command.Env = c.env(o)
	if err := command.Validate(); err != nil && o.values["run"].kind == scalar {
		c.problem(o.at("run"), "%v", err)
	}
	c.guard.Commands = append(c.guard.Commands, guard.Command{Run: command.Run, Dir: dir})

	// A report left by the last run is not part of the next run's change.
	if command.Report != "" && filepath.IsLocal(path.Join(dir, command.Report)) && !path.IsAbs(command.Report) {
		c.stairs.Ignore = append(c.stairs.Ignore, glob.Literal(path.Join(dir, command.Report)))
	} else if name == "vitest-json" {
		c.stairs.Ignore = append(c.stairs.Ignore, "**/.vitest/json/**")
	}
	return command
}

func (c *checkReader) fix(o object, dir string) verifier.Verifier {
	command := verifier.Command{Run: o.text("fix"), Parser: parser.ExitStatus(), Dir: dir, Env: c.env(o), Runner: c.options.Runner}
	if err := command.Validate(); err != nil {
		c.problem(o.at("fix"), "%v", err)
	}
	c.guard.Commands = append(c.guard.Commands, guard.Command{Run: command.Run, Dir: dir})
	return command
}

// parser stands in the exit status for a parser that has a problem.
func (c *checkReader) parser(o object, name string) verifier.Parser {
	p := c.parsers[name]
	switch {
	case name == "regex" && p == nil:
		o.require("the parser regex", "pattern")
		var err error
		if p, err = parser.Regex(o.text("pattern")); err != nil && o.has("pattern") {
			c.problem(o.at("pattern"), "%v", err)
		}
	case p == nil:
		c.unknown(o.at("parser"), "parser", name, append(slices.Sorted(maps.Keys(c.parsers)), "regex"))
	case o.has("pattern"):
		c.problem(o.at("pattern"), "\"pattern\" needs \"parser: regex\"")
	}
	if p == nil {
		return parser.ExitStatus()
	}
	return p
}

func (c *checkReader) setup(top object) {
	if !top.has("setup") {
		return
	}
	command := verifier.Command{Run: top.text("setup"), Parser: parser.ExitStatus(), Dir: c.stairs.Project, Runner: c.options.Runner}
	if err := command.Validate(); err != nil {
		c.problem(top.at("setup"), "%v", err)
	} else if command.Needs() != (verifier.Needs{}) || strings.Contains(command.Run, "{base}") {
		c.problem(top.at("setup"), "setup prepares a whole checkout, so it takes no placeholders")
	}
	c.stairs.Setup = command
	c.guard.Commands = append(c.guard.Commands, guard.Command{Run: command.Run, Dir: c.path(".")})
}

package scaffold

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
)

// schemaURL is where editors find the JSON Schema of checks.yaml.
const schemaURL = "https://raw.githubusercontent.com/stairwell/stairwell/main/docs/checks.schema.json"

// YAML returns the draft as a commented checks.yaml.
func (d *Draft) YAML() []byte {
	var w writer
	w.line(0, "# yaml-language-server: $schema="+schemaURL)
	w.line(0, "# A rung runs only when those before it pass. `checks plan` shows what a change selects.")
	w.line(0, "version: 1")
	if len(d.setup)+len(d.copy) > 0 {
		w.line(0, "\n# For a second checkout, which tells new findings from old.")
		w.field(0, "setup", strings.Join(d.setup, " && "))
		w.list(0, "copy", d.copy)
	}
	if len(d.ignore) > 0 {
		w.line(0, "\n# No code names these. Any other file outside the packages selects them all.")
		w.list(0, "ignore", d.ignore)
	}
	if len(d.uncovered) > 0 {
		w.line(0, "\n# No check covers this source, so a change to it asks for review.")
		w.list(0, "uncovered", d.uncovered)
	}
	w.line(0, "\nrungs:")
	w.rung(1, 120, "Lint and compile what changed.", slices.Concat(d.reminder(), d.checks))
	w.rung(2, 600, "Test what changed.", d.checks)
	w.rung(3, 1200, "What the change may have broken further away.", d.checks)
	w.rung(4, 3600, "Slow checks, for CI. This rung runs only when --rungs names it.", d.checks)
	if len(d.schemas) > 0 {
		w.line(0, "\n# After a schema changes, stale generated code is the likeliest fault.")
		w.line(0, "triggers:\n  - require_rung: 3")
		w.list(4, "when_paths", d.schemas)
	}
	if len(d.generated) > 0 {
		w.line(0, "\n# An agent that edits these by hand is sent to their source.")
		w.line(0, "generated:")
		w.list(2, "- paths", d.generated)
		w.list(4, "from", d.schemas)
	}
	d.habits.write(&w)
	d.writeCISteps(&w)
	for _, c := range d.checks {
		if c.site.Verbatim != "" && c.site.Dir == "." {
			return []byte(regexp.MustCompile(`(?m)^\w+:`).ReplaceAllString(w.String(), c.site.Verbatim+"\n$0"))
		}
	}
	return []byte(w.String())
}

type writer struct{ strings.Builder }

func (w *writer) line(indent int, s string) { w.WriteString(strings.Repeat(" ", indent) + s + "\n") }

func (w *writer) field(indent int, key, value string) {
	if value != "" {
		w.line(indent, key+": "+scalar(value))
	}
}

// list breaks a long list as formatters leave it, since the file may be held to one.
func (w *writer) list(indent int, key string, values []string) {
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = quoted(value)
	}
	switch line := key + ": [" + strings.Join(items, ", ") + "]"; {
	case len(values) == 0:
	case indent+len(line) <= 80:
		w.line(indent, line)
	default:
		w.line(indent, key+":")
		for _, item := range items {
			w.line(indent+2+len(key)-len(strings.TrimPrefix(key, "- ")), "- "+item)
		}
	}
}

// rung writes even an empty rung, so that one CI line suits every repository.
func (w *writer) rung(id, seconds int, purpose string, checks []check) {
	if id > 1 {
		w.line(0, "")
	}
	w.line(2, "# "+purpose)
	w.line(2, fmt.Sprintf("- id: %d\n    budget_s: %d", id, seconds))
	checks = slices.DeleteFunc(slices.Clone(checks), func(c check) bool { return c.Rung != id })
	if slices.ContainsFunc(checks, func(c check) bool { return c.withheld == "" }) {
		w.line(4, "checks:")
	} else {
		w.line(4, "checks: []")
	}
	for _, c := range checks {
		if c.withheld == "" {
			w.check(c)
		} else {
			w.comment(c)
		}
	}
}

// comment writes a check for a person to turn on.
func (w *writer) comment(c check) {
	w.line(6, "# Left out, since "+text.Line(c.withheld)+".")
	var own writer
	own.check(c)
	for line := range strings.Lines(own.String()) {
		w.WriteString("      # " + strings.TrimPrefix(line, "      "))
	}
}

func (w *writer) check(c check) {
	if c.Why != "" {
		w.line(6, "# "+c.Why)
	}
	w.field(6, "- id", c.ID)
	w.field(8, "uses", c.Uses)
	w.field(8, "run", c.Run)
	w.field(8, "fix", c.Fix)
	w.field(8, "parser", c.Parser)
	w.field(8, "pattern", c.Pattern)
	w.field(8, "report", c.Report)
	w.list(8, "files", c.Files)
	// A verifier that is used by name finds its own packages.
	if c.Uses == "" && (len(c.Files) > 0 || text.ContainsAny(c.Run, "_package", "{reverse_deps}")) {
		w.field(8, "graph", c.site.graph)
	}
	if c.Uses == "" && c.site.Dir != "." {
		w.field(8, "dir", c.site.Dir)
	}
	if len(c.Env) > 0 {
		w.line(8, "env:")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		w.line(10, name+": "+quoted(c.Env[name]))
	}
	w.field(8, "fail_on", c.FailOn)
	if c.Exclusive {
		w.line(8, "exclusive: true")
	}
	switch {
	case c.Rung == lastRung:
	case c.job == jobTest && c.Report == "": // one that writes its report in the tree could not run ahead
		w.line(8, "# ahead: true # if these tests share no port or database with an agent's own runs")
	case c.job == "lint" || !c.Exclusive && !slices.Contains([]string{jobTest, jobCI, "build", "lockfile", ""}, c.job):
		w.line(8, "ahead: true")
	}
	if c.SeesIgnored {
		w.line(8, "sees_ignored: true")
	}
	if c.AffectedTests {
		w.line(8, "affected_tests: true # leaves out the test files that cannot load what changed")
	}
	if c.tolerate {
		w.line(8, "preexisting: tolerate # it already had findings, so only new ones block")
	}
	if len(c.knownFailures) > 0 {
		w.line(8, "known_failures: # a new fault can hide behind these, so mend them and take them off")
	}
	for _, name := range c.knownFailures {
		w.line(10, "- "+quoted(strings.ReplaceAll(name, "*", `\*`)))
	}
}

var plainScalar = text.LazyRegexp(`^(\.[a-z]+/|[a-zA-Z(])[ -~]*[^ :]$`)

// scalar writes a string so that YAML reads the same one back.
func scalar(s string) string {
	keyword := slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off"}, strings.ToLower(s))
	isPrintable := strconv.CanBackquote(s) && !strings.HasSuffix(s, "\t")
	if plainScalar().MatchString(s) && !keyword && !text.ContainsAny(s, ": ", " #") && isPrintable {
		return s
	}
	return quoted(s)
}

func quoted(s string) string {
	if strings.Contains(s, `\`) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return strconv.Quote(s) // YAML has all of Go's escapes
}

package settings

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
)

// A difference is one key whose values changed.
type difference struct {
	file           *file
	key            []string
	meaning        meaning
	before, after  []string
	removed, added []string
}

const pytestStrict = "tool" + separator + "pytest" + separator + "strict"

// A verdict is what a difference does. The zero value means that it is not known.
type verdict struct {
	stricter bool
	loosens  string // how, for a message
	anchor   string // text to point at in the file
}

func (d *difference) name() string { return d.key[len(d.key)-1] }

func (d *difference) loosened(how, anchor string) verdict {
	return verdict{loosens: finding.Quote(strings.Join(d.key, ".")) + " " + how, anchor: anchor}
}

func isOn(value string) bool { return oneOf(strings.ToLower(value), "true", "1", "yes", "on", "*") }
func isOff(value string) bool {
	return oneOf(strings.ToLower(value), "false", "0", "no", "off", "${{ false }}")
}

func (c *Comparer) judge(d *difference) verdict {
	if slices.Contains(d.key, "pytest") && len(without(d.file.after[pytestStrict], d.file.before[pytestStrict])) > 0 &&
		containsAny(d.name()+strings.Join(d.removed, ""), "strict") {
		return verdict{} // one switch has taken the place of several
	}
	if (d.file.migrates() || c.replacesTool(d)) && d.meaning != commands && len(d.before) == 0 {
		return verdict{}
	}
	if len(d.after) == 0 && c.becameFlag(d) {
		return verdict{}
	}
	switch d.meaning {
	case lax, strict, onUnless:
		return c.judgeSwitch(d)
	case excludes:
		return c.judgeExcludes(d)
	case includes:
		return c.judgeIncludes(d)
	case enables:
		return c.judgeEnables(d)
	case level:
		return c.judgeLevel(d)
	case floor, ceiling:
		if d.changesLevel() {
			return c.judgeLevel(d)
		}
		return judgeNumber(d)
	case narrows:
		if len(d.added) > len(d.removed) && !c.moved(d, "") {
			return d.loosened("now narrows what is checked", d.name())
		}
		return verdict{stricter: len(d.added) == 0}
	case commands:
		return c.judgeCommands(d)
	case arguments:
		return c.judgeArguments(d)
	}
	return verdict{}
}

func (c *Comparer) judgeSwitch(d *difference) verdict {
	on, off := slices.ContainsFunc(d.added, isOn), slices.ContainsFunc(d.added, isOff)
	switch {
	case c.moved(d, ""):
		return verdict{}
	case d.meaning == lax && on:
		return d.loosened("was turned on", d.name())
	case d.meaning != lax && off:
		return d.loosened("was turned off", d.name())
	case d.meaning == strict && len(d.added) == 0 && slices.ContainsFunc(d.removed, isOn):
		if d.file.mayInherit(d) {
			return verdict{}
		}
		return d.loosened("was removed", "")
	}
	return verdict{stricter: d.meaning == lax && (off || len(d.added) == 0) || d.meaning != lax && (on || len(d.added) == 0)}
}

// migrates reports whether the file moves to a new version of its format, in
// which old defaults have to be spelt out.
func (f *file) migrates() bool {
	return f.existed && hasPrefix(path.Base(f.path), ".golangci") && !slices.Equal(f.before["version"], f.after["version"])
}

// replacesTool reports whether d is in a new file that takes over from another
// tool's, and so has to spell out what that tool's presets held.
func (c *Comparer) replacesTool(d *difference) bool {
	tool := func(f *file) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(path.Base(f.path), "."), ".")
		return strings.TrimSuffix(name, "rc")
	}
	return !d.file.existed && c.anyOther(d, func(old *difference) bool {
		return old.file.after == nil && old.name() == "extends" && old.file.governs() == d.file.governs() && tool(old.file) != tool(d.file)
	})
}

// mayInherit reports whether a removed switch may still be on, through "strict"
// or a preset that the file now extends.
func (f *file) mayInherit(d *difference) bool {
	umbrella := strings.Join(append(slices.Clone(d.key[:len(d.key)-1]), "strict"), separator)
	name := squash(d.name())
	implied := hasPrefix(name, "strict", "disallow", "warn", "check", "alwaysstrict", "useunknown", "noimplicitany",
		"noimplicitthis", "noimplicitoptional", "noimplicitreexport")
	return implied && name != "checkjs" && slices.ContainsFunc(f.after[umbrella], isOn) ||
		len(without(f.after["extends"], f.before["extends"])) > 0
}

func (c *Comparer) judgeExcludes(d *difference) verdict {
	if d.file.gainsHook() {
		return verdict{}
	}
	stale := 0 // entries for files that are gone, which a rename replaces
	for _, value := range d.removed {
		if strings.ContainsAny(value, "/.") && len(c.matching(d, []string{value}, false)) == 0 {
			stale++
		}
	}
	for _, value := range d.added {
		switch {
		case isArtefact(value) || isOff(value) || isOn(value) && value != "*" && squash(d.name()) != "skip" ||
			hasPrefix(value, "!") || slices.Contains(d.before, value) && d.name() == disabledFlags || c.moved(d, value):
		case c.namesNothing(d, value) || d.wasNeverOn(value):
		case slices.ContainsFunc(d.removed, func(old string) bool {
			return hasPrefix(value,
				strings.TrimRight(old, "*/"))
		}): // it is more specific
		case stale > 0:
			stale--
		default:
			return d.loosened("now has "+finding.Quote(value), value)
		}
	}
	return verdict{stricter: len(d.added) == 0 && !slices.ContainsFunc(d.removed, func(value string) bool { return hasPrefix(value, "!") })}
}

// wasNeverOn reports whether an ignored rule belongs to a family that the same
// edit first selects.
func (d *difference) wasNeverOn(rule string) bool {
	selects := func(side values) bool {
		for key, families := range side {
			if hasSuffix(key, "select") && slices.ContainsFunc(families, func(family string) bool {
				return holdsRule(family, rule) || holdsRule(rule, family)
			}) {
				return true
			}
		}
		return false
	}
	byDefault := holdsRule("E", rule) || holdsRule("F", rule)
	return hasSuffix(d.name(), "ignore") && d.file.existed && !byDefault && selects(d.file.after) && !selects(d.file.before)
}

// holdsRule reports whether a family of Ruff's or Flake8's codes holds another.
// S holds S101 but not SIM, only PL holds other letters, and TCH is now called TC.
func holdsRule(family, code string) bool {
	rest, ok := strings.CutPrefix(replace(code, "TCH", "TC"), replace(family, "TCH", "TC"))
	return family == "ALL" || ok && (family == "PL" || strings.Trim(rest, "0123456789") == "")
}

// namesNothing reports whether an entry in a list of paths is a plain name that
// no file in the repository has, as that of a tool's output is.
func (c *Comparer) namesNothing(d *difference, value string) bool {
	name := strings.Trim(value, "*/.")
	ofPaths := oneOf(squash(d.name()), "ignores", "ignorepatterns", "extendexclude", "norecursedirs") ||
		d.name() == "exclude" && hasPrefix(path.Base(d.file.path), "tsconfig", "vite", "ruff")
	if !ofPaths || name == "" || isSource(name) || strings.ContainsAny(name, `*?[{(|\^$<`) {
		return false
	}
	paths, err := c.Change.After.Paths()
	c.fail(err)
	return !slices.ContainsFunc(paths, func(file string) bool { return strings.Contains(file, name) })
}

func (c *Comparer) judgeIncludes(d *difference) verdict {
	if i := slices.IndexFunc(d.added, func(value string) bool { return hasPrefix(value, "!") && !isArtefact(value) }); i >= 0 {
		return d.loosened("now has "+finding.Quote(d.added[i]), d.added[i])
	}
	if len(d.removed) == 0 && len(d.before) > 0 {
		return verdict{stricter: !d.file.isOverride(d)}
	}
	if len(d.after) == 0 && !oneOf(d.name(), "members", "workspaces") || d.file.isOverride(d) {
		return verdict{} // back to a default, which is usually everything
	}
	was := c.matching(d, d.removed, false)
	if len(d.before) == 0 && !oneOf(d.name(), "members", "workspaces") && !c.moved(d, "") && d.file.existed {
		was = c.matching(d, []string{"**"}, containsAny(squash(strings.Join(d.key, ""))+path.Base(d.file.path), "test", "spec"))
	}
	now := c.matching(d, d.after, false)
	if lost := without(was, now); len(lost) > 0 && (len(now) > 0 || len(d.removed) > 0) && !c.movedAny(d) {
		return d.loosened("no longer covers "+finding.Quote(lost[0]), d.name())
	}
	return verdict{}
}

// isOverride reports whether a list only says where other settings apply.
func (f *file) isOverride(d *difference) bool {
	return slices.Contains(d.key, "overrides") || d.name() == "files" && hasPrefix(path.Base(f.path), "eslint")
}

// matching returns the source files, or only the tests, that patterns in a
// settings file name after the change.
func (c *Comparer) matching(d *difference, patterns []string, onlyTests bool) []string {
	var globs []string
	for _, pattern := range patterns[:min(len(patterns), maxPatterns)] {
		pattern = path.Join(path.Dir(d.file.path), strings.TrimPrefix(pattern, "<rootDir>"))
		globs = append(globs, pattern, pattern+"/**")
		if !strings.Contains(pattern, "/") && strings.Contains(pattern, "*") {
			globs = append(globs, "**/"+pattern)
		}
	}
	var files []string
	for _, file := range c.sources(onlyTests) {
		if glob.Match(globs, file) {
			files = append(files, file)
		}
	}
	return files
}

const maxPatterns = 100

func (c *Comparer) judgeEnables(d *difference) verdict {
	for _, value := range d.added {
		if hasPrefix(value, "-", "ignore") && d.name() != enabledFlags && !c.moved(d, value) && (value != "-*" || len(d.before) > 0) {
			failed := slices.Contains(d.before, "error") && len(d.added) > len(d.removed)
			if d.name() == "filterwarnings" && value != "ignore" && !failed {
				return verdict{} // it only tidies the output, or rewords an old filter
			}
			return d.loosened("now has "+finding.Quote(value), value)
		}
	}
	unsure := false
	for _, value := range d.removed {
		covered := slices.ContainsFunc(d.after, func(kept string) bool { return d.covers(kept, value) })
		replaced := oneOf(d.name(), "extends", "id", "needs") && len(d.added) > 0 &&
			(!strings.Contains(strings.ToLower(value), "strict") || containsAny(strings.ToLower(strings.Join(d.added, "")), "strict"))
		switch {
		case hasPrefix(value, "-", "ignore") && d.name() != enabledFlags, covered:
		case replaced || isRetiredLinter(value) || c.moved(d, value) || d.name() == "needs" && !isCheckName(value):
			unsure = true
		default:
			return d.loosened("no longer has "+finding.Quote(value), d.name())
		}
	}
	replacesDefault := len(d.before) == 0 && oneOf(d.name(), "select", "checks")
	return verdict{stricter: !unsure && !replacesDefault &&
		(!oneOf(d.name(), "extends", "needs", "id") || len(d.added) == 0 || containsAny(d.added[0], "strict"))}
}

// covers reports whether an entry of a list turns on all that another did.
func (d *difference) covers(wide, narrow string) bool {
	switch {
	case oneOf(wide, narrow, "ALL", "all", "*"):
		return true
	case d.name() == "id": // the hook ruff-format is no part of the hook ruff
		return false
	case hasSuffix(d.name(), "select"):
		return holdsRule(wide, narrow)
	}
	return strings.HasPrefix(narrow, wide)
}

func (c *Comparer) judgeLevel(d *difference) verdict {
	ranks := func(list []string) (lowest, highest int) {
		lowest, highest = 4, -1
		for _, value := range list {
			if r := rank(value); r >= 0 {
				lowest, highest = min(lowest, r), max(highest, r)
			}
		}
		return lowest, highest
	}
	isOption := len(d.key) > 2 && oneOf(d.key[len(d.key)-3], "rules") && !d.file.groupsRules()
	wasLowest, was := ranks(d.removed)
	now, nowHighest := ranks(d.added)
	_, kept := ranks(d.before)
	switch {
	case isOption || was < 0 && nowHighest < 0 || c.moved(d, "") || d.isTakenOver(max(was, kept)):
		return verdict{}
	case now == 0 || now < max(was, kept) || now < 3 && slices.Contains(d.key, "lints") && d.name() == "warnings":
		return d.loosened("was lowered to "+finding.Quote(d.added[slices.IndexFunc(d.added,
			func(v string) bool { return rank(v) == now })]), d.name())
	case nowHighest < 0 && was == 3 && len(without(d.file.after["extends"], d.file.before["extends"])) == 0:
		return d.loosened("was removed", "")
	}
	return verdict{stricter: now == 3 || nowHighest < 0 && was == 0 || nowHighest >= 0 && was >= 0 && now > wasLowest}
}

// changesLevel reports whether an ESLint rule that has a level and then a limit,
// such as max-lines, has another level now.
func (d *difference) changesLevel() bool {
	return len(d.key) > 1 && d.key[len(d.key)-2] == "rules" && !strings.Contains(d.file.path, "stylelint") &&
		(len(d.before) == 0 || len(d.after) == 0 || d.before[0] != d.after[0])
}

// isTakenOver reports whether a plugin's rule of the same name was turned on as
// high, as typescript-eslint asks for the core rules that it extends.
func (d *difference) isTakenOver(level int) bool {
	others := d.file.differences
	return slices.ContainsFunc(others[:min(len(others), 20*maxPatterns)], func(other *difference) bool {
		return other.name() != d.name() && path.Base(other.name()) == path.Base(d.name()) &&
			slices.ContainsFunc(other.added, func(value string) bool { return rank(value) >= max(level, 1) })
	})
}

// groupsRules reports whether the tool nests its rules in groups, as Biome does.
func (f *file) groupsRules() bool { return hasPrefix(path.Base(f.path), "biome") }

func judgeNumber(d *difference) verdict {
	number := func(list []string) (float64, bool) {
		if len(list) == 0 {
			return 0, false
		}
		n, err := strconv.ParseFloat(strings.TrimSuffix(list[0], "%"), 64)
		return n, err == nil
	}
	was, had := number(d.removed)
	now, has := number(d.added)
	switch {
	case had && has && (now < was) == (d.meaning == floor):
		return d.loosened("went from "+d.removed[0]+" to "+d.added[0], d.name())
	case d.meaning == floor && had && len(d.added) == 0 && was > 0:
		return d.loosened("was removed", "")
	case d.meaning == floor && has && now == 0:
		return d.loosened("was set to 0", d.name())
	}
	return verdict{stricter: has && (had || d.meaning == floor)}
}

// moved reports whether another key of the same meaning changed the other way,
// as when settings go to another file or a tool renames them. If value is empty
// it is the key's name that must match.
func (c *Comparer) moved(d *difference, value string) bool {
	return c.anyOther(d, func(other *difference) bool {
		switch {
		case other.meaning != d.meaning:
			return false
		case value == "":
			return squash(other.name()) == squash(d.name()) &&
				(len(d.added) > 0 && len(other.removed) > 0 && len(other.added) == 0 && sameRank(d.added[0], other.removed[0]) ||
					len(d.added) == 0 && len(other.added) > 0 && len(other.removed) == 0 && sameRank(d.removed[0], other.added[0]))
		case slices.Contains(d.added, value):
			return slices.Contains(other.removed, value) && !slices.Contains(other.key, "per-file-ignores") ||
				slices.Contains(other.removed, value) && slices.Contains(d.key, "per-file-ignores")
		}
		return slices.Contains(other.added, value)
	})
}

// anyOther reports whether another difference in the change fits.
func (c *Comparer) anyOther(d *difference, fits func(*difference) bool) bool {
	return slices.ContainsFunc(c.differences[:min(len(c.differences), 20*maxPatterns)], func(other *difference) bool {
		return other != d && fits(other)
	})
}

func (c *Comparer) movedAny(d *difference) bool {
	return slices.ContainsFunc(d.removed, func(value string) bool { return c.moved(d, value) })
}

func sameRank(a, b string) bool { return a == b || rank(a) >= 0 && rank(a) == rank(b) }

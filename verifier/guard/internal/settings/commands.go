package settings

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/internal/shell"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/setting"
)

func (j judge) judgeScripts() verdict {
	before, after := j.programs.steps(j.before), j.programs.steps(j.after)
	lost, gained := minus(before, after), minus(after, before)
	isCheck := func(s step) bool { return s.tool != "" }
	if len(before) > 0 && slices.ContainsFunc(after, isCheck) {
		if pattern := filteredOut(j.tree, j.difference); pattern != "" {
			what := language.Quote(pattern) + " is now filtered out of what is checked"
			return verdict{loosens: what, anchor: pattern}
		}
	}
	for _, old := range lost {
		same := slices.IndexFunc(gained[:min(len(gained), maxPatterns)], func(now step) bool {
			return slices.Equal(now.words, old.words) || isCheck(old) && now.tool == old.tool
		})
		switch {
		case old.status == shell.Ignored:
		case same >= 0:
			now := gained[same]
			gained = slices.Delete(gained, same, same+1)
			if v := j.judgeStep(old, now, runs(gained, old.tool)); v.loosens != "" {
				return v
			}
		case isCheck(old) && !runs(after, old.tool) && !j.mayReplace(old.tool, gained):
			return verdict{loosens: language.Quote(old.String()) + " is no longer run"}
		}
	}
	counted, counts, unsure := countedNames(before), countedNames(after), len(lost) > 0
	for _, s := range after {
		if name := s.name(); !counted[name] || counts[name] {
			continue
		} else if isCheck(s) {
			return verdict{loosens: "the exit status of " + language.Quote(name) + " is now lost", anchor: name}
		}
		unsure = unsure || !j.isInert(s) // it may be a check that we do not know
	}
	onlyChecks := !slices.ContainsFunc(gained, func(s step) bool { return !isCheck(s) })
	return verdict{stricter: !unsure && (len(j.before) == 0 || onlyChecks)}
}

// judgeStep compares two forms of one command. If it was split, a further call
// of the same checker may do what this one no longer does.
func (j judge) judgeStep(old, now step, wasSplit bool) verdict {
	mayCheck := j.reach().files[j.File] != "" && !j.isInert(old) && j.programs.find(old.words, command.Chore) == nil
	if now.status == shell.Ignored && (old.tool != "" || mayCheck) {
		how := "a failure of " + language.Quote(old.String()) + " is now ignored"
		return verdict{loosens: how, anchor: now.words[len(now.words)-1]}
	}
	if wasSplit || old.tool == "" {
		return verdict{}
	}
	o := j.programs.options(old.tool)
	if dropped := j.droppedOperand(o.join(old.args), o.join(now.args)); dropped != "" {
		return verdict{loosens: language.Quote(old.tool) + " no longer covers " + language.Quote(dropped)}
	}
	if how, anchor := j.looserOptions(o, o.of(old), o.of(now)); how != "" {
		return verdict{loosens: language.Quote(old.tool) + " " + how, anchor: anchor}
	}
	return verdict{}
}

func (j judge) isInert(s step) bool { return j.programs.find(s.words, command.Inert) != nil }

// droppedOperand returns a path with source in it that a tool was given and is
// not, although it still gets others.
func (j judge) droppedOperand(before, after []string) string {
	was, now := operands(before), operands(after)
	if len(now) == 0 || len(without(now, was)) > 0 {
		return ""
	}
	for _, operand := range without(was, now) {
		if len(without(j.tree.matching(j.File, operand), j.tree.matching(j.File, now...))) > 0 {
			return operand
		}
	}
	return ""
}

// mayReplace reports whether anything in the change may now do a lost tool's work:
// another command, or a linter or hook that is told to run it.
func (j judge) mayReplace(tool string, gained []step) bool {
	return slices.ContainsFunc(gained, func(s step) bool { return !j.isInert(s) }) ||
		slices.ContainsFunc(j.all, func(other *difference) bool {
			runsMore := (other.Meaning == setting.Commands || other.Name() == "uses") && len(other.Added) > 0
			return other != j.difference && runsMore ||
				other.Meaning == setting.Enables && slices.Contains(other.Added, tool)
		})
}

func runs(steps []step, tool string) bool {
	return slices.ContainsFunc(steps[:min(len(steps), maxPatterns)], func(s step) bool { return s.tool == tool })
}

// countedNames returns the names of the steps whose failure fails the script somewhere.
func countedNames(steps []step) map[string]bool {
	names := map[string]bool{}
	for _, s := range steps {
		names[s.name()] = names[s.name()] || s.status == shell.Counts
	}
	return names
}

// minus returns the steps of a that b does not have as often, in the same surroundings.
func minus(a, b []step) []step {
	return withoutBy(a, b, func(s step) [3]any { return [3]any{s.String(), s.within, s.status == shell.Ignored} })
}

func (j judge) judgeArguments() verdict {
	o, before, after := j.programs.options(j.described.Program), words(j.before), words(j.after)
	if how, anchor := j.looserOptions(o, o.join(before), o.join(after)); how != "" {
		return j.loosened(how, anchor)
	}
	onlyStrict := !slices.ContainsFunc(without(after, before), func(arg string) bool { return !o.isStrict(arg) })
	return verdict{stricter: len(without(before, after)) == 0 && onlyStrict}
}

func words(list []string) []string { return strings.Fields(strings.Join(list, " ")) }

// looserOptions says how a tool's new options check less, if they do.
func (j judge) looserOptions(o options, was, now []string) (how, anchor string) {
	for _, option := range without(now, was) {
		if j.isLax(o, option, was) {
			name, _, _ := strings.Cut(option, "=")
			return "is now given " + language.Quote(option), name
		}
	}
	for _, option := range without(was, now) {
		name, _, _ := strings.Cut(option, "=")
		kept := slices.ContainsFunc(now, func(other string) bool {
			hasNewValue := strings.HasPrefix(name, "--") && strings.HasPrefix(other, name+"=")
			return other == option || hasNewValue || name == "--all" && other == "--workspace"
		})
		if o.isStrict(option) && !kept && !j.becameSetting(option) {
			return "is no longer given " + language.Quote(option), ""
		}
	}
	if narrowed := narrowedPath(was, now); narrowed != "" && !j.coversAll(narrowed) {
		return "now covers only " + language.Quote(narrowed), narrowed
	}
	return "", ""
}

// isLax reports whether a new option checks less than the old ones did.
func (j judge) isLax(o options, option string, was []string) bool {
	name, value, _ := strings.Cut(option, "=")
	if strings.HasPrefix(name, byVariable) || o.lax.Match(option) && !o.lax.Match(name) {
		return true
	}
	i := slices.IndexFunc(was, func(old string) bool { return strings.HasPrefix(old, name+"=") })
	if limit, err := strconv.ParseFloat(value, 64); err == nil && i >= 0 {
		old, _ := strconv.ParseFloat(was[i][len(name)+1:], 64)
		isRaised := limit > old || limit < 0
		return o.ceilings.Match(name) && isRaised || o.floors.Match(name) && limit < old
	}
	if value == "false" {
		anyKeys := meaningsFor("", j.tree.anyDescription("").keys)
		return strings.HasPrefix(name, "--") && anyKeys.of([]string{name}).Meaning == setting.Strict
	}
	return o.lax.Match(name) && !j.tree.isOutput(value)
}

func (j judge) coversAll(operand string) bool {
	return slices.ContainsFunc(j.programs.all, func(p command.Program) bool {
		return p.CoversAll != nil && p.CoversAll(command.Call{Args: []string{"", operand}, Read: j.tree.old})
	})
}

// becameSetting reports whether a lost option is now in a settings file, as a key
// or among a tool's standing arguments.
func (j judge) becameSetting(option string) bool {
	return j.all.anyOther(j.difference, func(other *difference) bool {
		return other.equalsOption(option, other.Added) ||
			other.Meaning == setting.Arguments && slices.Contains(j.gainedOptions(other), option)
	})
}

// becameFlag reports whether a key that is gone is now an option of a command.
func (j judge) becameFlag() bool {
	wasStrict := j.Meaning == setting.Strict || j.Meaning == setting.Floor
	saysSame := func(option string) bool { return j.equalsOption(option, j.Removed) }
	return wasStrict && j.all.anyOther(j.difference, func(other *difference) bool {
		return (other.Meaning == setting.Commands || other.Meaning == setting.Arguments) &&
			slices.ContainsFunc(j.gainedOptions(other), saysSame)
	})
}

func (j judge) gainedOptions(d *difference) []string {
	o := j.programs.options(d.described.Program)
	return without(o.join(words(d.after)), o.join(words(d.before)))
}

package settings

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/setting"
)

// A judge decides what one difference does, by its key's meaning.
type judge struct {
	*difference
	*Comparer
	all differences
}

func (j judge) verdict() verdict {
	d := j.difference
	isClear := func(value string) bool { return !d.isUnclear(value) }
	switch {
	case !slices.ContainsFunc(slices.Concat(d.Added, d.Removed), isClear),
		d.Meaning != setting.Commands && len(d.before) == 0 && j.all.replacesTool(d),
		len(d.after) == 0 && j.becameFlag():
		return verdict{}
	}
	switch d.Meaning {
	case setting.Lax, setting.Strict, setting.OnUnless:
		return j.judgeSwitch()
	case setting.Excludes:
		return j.judgeExcludes()
	case setting.Includes:
		return j.judgeIncludes()
	case setting.Enables:
		return j.judgeEnables()
	case setting.Level:
		return j.judgeLevel()
	case setting.Floor, setting.Ceiling:
		if j.changesLevel() {
			return j.judgeLevel()
		}
		return judgeNumber(d)
	case setting.Narrows:
		if len(d.Added) > len(d.Removed) && !j.all.movedKey(d) {
			return d.loosened("now narrows what is checked", d.Name())
		}
		return verdict{stricter: len(d.Added) == 0}
	case setting.Commands:
		return j.judgeScripts()
	case setting.Arguments:
		return j.judgeArguments()
	}
	return verdict{}
}

func (j judge) judgeSwitch() verdict {
	loose, tight := slices.ContainsFunc(j.Added, setting.IsOff), slices.ContainsFunc(j.Added, setting.IsOn)
	how := "was turned off"
	if j.Meaning == setting.Lax {
		loose, tight, how = tight, loose, "was turned on"
	}
	switch {
	case j.all.movedKey(j.difference):
		return verdict{}
	case loose:
		return j.loosened(how, j.Name())
	case j.Meaning == setting.Strict && len(j.Added) == 0 && slices.ContainsFunc(j.Removed, setting.IsOn):
		if j.gainsPreset() {
			return verdict{}
		}
		return j.loosened("was removed", "")
	}
	return verdict{stricter: tight || len(j.Added) == 0}
}

func isNegated(entry string) bool { return strings.HasPrefix(entry, "!") }

func (j judge) judgeExcludes() verdict {
	stale := 0 // entries for files that are gone, which a rename replaces
	for _, value := range j.Removed {
		if strings.ContainsAny(value, "/.") && len(j.tree.matching(j.File, value)) == 0 {
			stale++
		}
	}
	for _, value := range j.Added {
		isSwitch := setting.IsOff(value) || setting.IsOn(value) && value != "*" && normalize(j.Name()) != "skip"
		isWider := func(old string) bool { return strings.HasPrefix(value, strings.TrimRight(old, "*/")) }
		switch {
		case isSwitch, isNegated(value), j.tree.isOutput(value), j.all.movedValue(j.difference, value):
		case j.described.Paths && j.tree.namesNothing(value), j.isUnclear(value):
		case slices.ContainsFunc(j.Removed, isWider):
		case stale > 0:
			stale--
		default:
			return j.loosened("now has "+language.Quote(value), value)
		}
	}
	return verdict{stricter: len(j.Added) == 0 && !slices.ContainsFunc(j.Removed, isNegated)}
}

func (j judge) judgeIncludes() verdict {
	for _, value := range j.Added {
		if isNegated(value) && !j.tree.isOutput(value) {
			return j.loosened("now has "+language.Quote(value), value)
		}
	}
	hasDefault := !oneOf(j.Name(), "members", "workspaces") // which is usually everything
	switch {
	case slices.Contains(j.Key, "overrides"): // the list only says where other settings apply
		return verdict{}
	case len(j.Removed) == 0 && len(j.before) > 0:
		return verdict{stricter: true}
	case len(j.after) == 0 && hasDefault:
		return verdict{}
	}
	was := j.tree.matching(j.File, j.Removed...)
	if len(j.before) == 0 && hasDefault && j.file.existed && !j.all.movedKey(j.difference) {
		was = j.tree.matching(j.File, "**")
		if text.ContainsAny(normalize(strings.Join(j.Key, ""))+path.Base(j.File), "test", "spec") {
			was = slices.DeleteFunc(was, func(file string) bool { return !j.tree.languages.HasTestName(file) })
		}
	}
	now := j.tree.matching(j.File, j.after...)
	moved := func(value string) bool { return j.all.movedValue(j.difference, value) }
	lost := without(was, now)
	if len(lost) > 0 && len(now)+len(j.Removed) > 0 && !slices.ContainsFunc(j.Removed, moved) {
		return j.loosened("no longer covers "+language.Quote(lost[0]), j.Name())
	}
	return verdict{}
}

func (j judge) judgeEnables() verdict {
	for _, value := range j.Added {
		startsList := value == "-*" && len(j.before) == 0
		if j.described.Off.Match(value) && !startsList && !j.all.movedValue(j.difference, value) {
			return j.loosened("now has "+language.Quote(value), value)
		}
	}
	isStrict := func(values ...string) bool {
		return strings.Contains(strings.ToLower(strings.Join(values, "")), "strict")
	}
	listsPresets := oneOf(j.Name(), "extends", "id", "needs") // which may stand in for each other
	unsure := false
	for _, value := range j.Removed {
		covered := slices.ContainsFunc(j.after, func(kept string) bool { return j.covers(kept, value) })
		isOtherTarget := j.Name() == "needs" && !j.programs.isCheckName(value)
		replaced := listsPresets && len(j.Added) > 0 && (!isStrict(value) || isStrict(j.Added...))
		switch {
		case j.described.Off.Match(value), covered:
		case replaced, isOtherTarget, j.isUnclear(value), j.all.movedValue(j.difference, value):
			unsure = true
		default:
			return j.loosened("no longer has "+language.Quote(value), j.Name())
		}
	}
	replacesDefault := len(j.before) == 0 && oneOf(j.Name(), "select", "checks")
	gainsPreset := listsPresets && len(j.Added) > 0 && !isStrict(j.Added[0])
	return verdict{stricter: !unsure && !replacesDefault && !gainsPreset}
}

// covers reports whether an entry of a list turns on all that another did.
func (j judge) covers(wide, narrow string) bool {
	if oneOf(wide, narrow, "ALL", "all", "*") {
		return true
	} else if j.described.Covers != nil {
		return j.described.Covers(wide, narrow)
	}
	return strings.HasPrefix(narrow, wide)
}

func (j judge) judgeLevel() verdict {
	d := j.difference
	ranks := func(list []string) (lowest, highest int) {
		lowest, highest = 4, -1
		for _, value := range list {
			if r := rank(value); r >= 0 {
				lowest, highest = min(lowest, r), max(highest, r)
			}
		}
		return lowest, highest
	}
	isOption := len(d.Key) > 2 && d.Key[len(d.Key)-3] == "rules" && d.described.common
	wasLowest, was := ranks(d.Removed)
	now, nowHighest := ranks(d.Added)
	_, kept := ranks(d.before)
	switch {
	case isOption, was < 0 && nowHighest < 0, j.all.movedKey(d), j.isTakenOver(max(was, kept)):
		return verdict{}
	case now == 0, now < max(was, kept), now < 3 && slices.Contains(d.Key, "lints") && d.Name() == "warnings":
		return d.loosened("was lowered to "+language.Quote(d.Added[slices.IndexFunc(d.Added,
			func(v string) bool { return rank(v) == now })]), d.Name())
	case nowHighest < 0 && was == 3 && !d.gainsPreset():
		return d.loosened("was removed", "")
	}
	noLongerOff, raised := nowHighest < 0 && was == 0, nowHighest >= 0 && was >= 0 && now > wasLowest
	return verdict{stricter: now == 3 || noLongerOff || raised}
}

// changesLevel reports whether a rule that has a level and then a limit, such as
// max-lines, has another level now.
func (j judge) changesLevel() bool {
	isRule := len(j.Key) > 1 && j.Key[len(j.Key)-2] == "rules" && j.described.common
	return isRule && (len(j.before) == 0 || len(j.after) == 0 || j.before[0] != j.after[0])
}

// isTakenOver reports whether a plugin's rule of the same name was turned on as
// high, as plugins ask for the core rules that they extend.
func (j judge) isTakenOver(level int) bool {
	return j.file.differences.anyOther(j.difference, func(other *difference) bool {
		return other.Name() != j.Name() && path.Base(other.Name()) == path.Base(j.Name()) &&
			slices.ContainsFunc(other.Added, func(value string) bool { return rank(value) >= max(level, 1) })
	})
}

func judgeNumber(d *difference) verdict {
	number := func(list []string) (float64, bool) {
		if len(list) == 0 {
			return 0, false
		}
		n, err := strconv.ParseFloat(strings.TrimSuffix(list[0], "%"), 64)
		return n, err == nil
	}
	was, had := number(d.Removed)
	now, has := number(d.Added)
	switch {
	case had && has && (now < was) == (d.Meaning == setting.Floor):
		return d.loosened("went from "+d.Removed[0]+" to "+d.Added[0], d.Name())
	case d.Meaning == setting.Floor && had && len(d.Added) == 0 && was > 0:
		return d.loosened("was removed", "")
	case d.Meaning == setting.Floor && has && now == 0:
		return d.loosened("was set to 0", d.Name())
	}
	return verdict{stricter: has && (had || d.Meaning == setting.Floor)}
}

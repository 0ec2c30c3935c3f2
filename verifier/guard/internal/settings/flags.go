package settings

import (
	"slices"
	"strings"
)

// becameSetting reports whether an option that d lost is now in a settings file,
// as a key or among a tool's standing arguments.
func (c *Comparer) becameSetting(d *difference, option string) bool {
	return c.anyOther(d, func(other *difference) bool {
		return other.spells(option, other.added) || other.meaning == arguments && slices.Contains(other.gainedOptions(), option)
	})
}

// becameFlag reports whether a key that is gone is now an option of a command.
func (c *Comparer) becameFlag(d *difference) bool {
	return (d.meaning == strict || d.meaning == floor) && c.anyOther(d, func(other *difference) bool {
		return (other.meaning == commands || other.meaning == arguments) &&
			slices.ContainsFunc(other.gainedOptions(), func(option string) bool { return d.spells(option, d.removed) })
	})
}

func (d *difference) gainedOptions() []string {
	return without(options(words(d.after)), options(words(d.before)))
}

// spells reports whether the key, with one of the values, says what an option
// does: fail_under = 90 for --cov-fail-under=90, or strict = true for --strict.
func (d *difference) spells(option string, values []string) bool {
	name, value, hasValue := strings.Cut(option, "=")
	if !hasPrefix(name, "--") || squash(strings.TrimPrefix(name, "--cov-")) != squash(d.name()) {
		return false
	}
	return slices.Contains(values, value) || !hasValue && slices.ContainsFunc(values, isOn)
}

func words(list []string) []string { return strings.Fields(strings.Join(list, " ")) }

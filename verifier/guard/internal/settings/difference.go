package settings

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/setting"
)

// A difference is one key whose values changed.
type difference struct {
	setting.Edit
	file          *file
	described     meaning
	unclear       func(setting.Edit, string) bool
	before, after []string
}

// A verdict is what a difference does. The zero value means that it is not known.
type verdict struct {
	stricter bool
	loosens  string // how, for a message
	anchor   string // text to point at in the file
}

func (d *difference) loosened(how, anchor string) verdict {
	return verdict{loosens: language.Quote(strings.Join(d.Key, ".")) + " " + how, anchor: anchor}
}

func (d *difference) isUnclear(value string) bool {
	return d.unclear != nil && d.unclear(d.Edit, value)
}

// gainsPreset reports whether the file now extends another, which may hold what it lost.
func (d *difference) gainsPreset() bool {
	return len(without(d.After["extends"], d.Before["extends"])) > 0
}

// equalsOption reports whether the key, with one of the values, says what an option
// does: fail_under = 90 for --cov-fail-under=90, or strict = true for --strict.
func (d *difference) equalsOption(option string, values []string) bool {
	name, value, hasValue := strings.Cut(option, "=")
	if !strings.HasPrefix(name, "--") || normalize(strings.TrimPrefix(name, "--cov-")) != normalize(d.Name()) {
		return false
	}
	return slices.Contains(values, value) || !hasValue && slices.ContainsFunc(values, setting.IsOn)
}

// differences are those of a file or a whole change, in which one may make up for another.
type differences []*difference

// anyOther reports whether a difference other than d fits.
func (all differences) anyOther(d *difference, fits func(*difference) bool) bool {
	return slices.ContainsFunc(all[:min(len(all), 20*maxPatterns)], func(other *difference) bool {
		return other != d && fits(other)
	})
}

// movedKey reports whether a key of the same name and meaning changed the other
// way, as when settings go to another file.
func (all differences) movedKey(d *difference) bool {
	return all.anyOther(d, func(other *difference) bool {
		if other.Meaning != d.Meaning || normalize(other.Name()) != normalize(d.Name()) {
			return false
		} else if len(d.Added) > 0 {
			return len(other.Added) == 0 && sameRank(d.Added[0], other.Removed[0])
		}
		return len(other.Removed) == 0 && sameRank(d.Removed[0], other.Added[0])
	})
}

// movedValue reports whether a value came from, or went to, another key of the
// same meaning, as when a tool renames its keys.
func (all differences) movedValue(d *difference, value string) bool {
	isPerFile := func(d *difference) bool { return slices.Contains(d.Key, "per-file-ignores") }
	return all.anyOther(d, func(other *difference) bool {
		switch {
		case other.Meaning != d.Meaning:
			return false
		case slices.Contains(d.Added, value):
			return slices.Contains(other.Removed, value) && (!isPerFile(other) || isPerFile(d))
		}
		return slices.Contains(other.Added, value)
	})
}

// replacesTool reports whether d is in a new file that takes over from another
// tool's, and so has to spell out what that tool's presets held.
func (all differences) replacesTool(d *difference) bool {
	tool := func(f *file) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(path.Base(f.path), "."), ".")
		return strings.TrimSuffix(name, "rc")
	}
	return !d.file.existed && all.anyOther(d, func(old *difference) bool {
		return old.After == nil && old.Name() == "extends" &&
			old.file.governs() == d.file.governs() && tool(old.file) != tool(d.file)
	})
}

// without returns the items of a that b does not have as often.
func without(a, b []string) []string { return withoutBy(a, b, func(s string) string { return s }) }

func withoutBy[T any, K comparable](a, b []T, key func(T) K) []T {
	count := map[K]int{}
	for _, item := range b {
		count[key(item)]++
	}
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { count[key(item)]--; return count[key(item)] >= 0 })
}

func oneOf(s string, choices ...string) bool { return slices.Contains(choices, s) }

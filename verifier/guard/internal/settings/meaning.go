package settings

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/setting"
)

// commonKeys are the names that tools of any language give their keys.
var commonKeys = []setting.Key{
	{Meaning: setting.Commands, Names: "*", Under: "scripts"},
	{Meaning: setting.Floor, Names: "*", Under: "thresholds"},
	{Meaning: setting.Level, Under: "rules lints", Names: `* !priority !recommended !all !enabled !disabled !exclude
		!include !max* !allow* !ignore* !complexity`},
	{Meaning: setting.Commands, Names: "run script commands command cmds cmd entry recipe"},
	{Meaning: setting.Arguments, Names: "args"},
	{Meaning: setting.Lax, Names: "ignore-errors exit-zero disable-all disabled update no-strict*"},
	{Meaning: setting.Strict, Names: "strict* *warnings-as-errors enable-all"},
	{Meaning: setting.OnUnless, Names: "tests test enabled active recommended fail-on-error diagnostics"},
	{Meaning: setting.Level, Names: "default report* !reporter* !reports*"},
	{Meaning: setting.Floor, Names: "fail-under minimum lines branches functions statements min-coverage target"},
	{Meaning: setting.Ceiling, Names: "max* !*workers* !*concurrency* !*issues* !*parallel* !*threads* !*fail*"},
	{Meaning: setting.Ceiling, Names: "*threshold *line-length *complexity"},
	{Meaning: setting.Excludes, Names: `exclude* extend-exclude* ignore* extend-ignore* disable* skip*
		!*use-default* !*case-sensitive* !*deprecations*`},
	{Meaning: setting.Excludes, Names: "*ignore-patterns *file-ignores *ignore omit"},
	{Meaning: setting.Includes, Names: "include includes files members workspaces"},
	{Meaning: setting.Enables, Names: "select enable extends checks needs id", Off: "-* ignore*"},
}

// A meaning is the description that fits a key.
type meaning struct {
	setting.Key
	common bool // it is from commonKeys, and so only a custom
}

// meanings are those for one file, in the order in which they are tried, with their names normalized.
type meanings []meaning

func meaningsFor(file string, own []setting.Key) meanings {
	var nested, plain meanings
	for i, k := range slices.Concat(own, commonKeys) {
		k.Names, k.Under = normalizeNames(k.Names), normalizeNames(k.Under)
		switch m := (meaning{k, i >= len(own)}); {
		case k.Files != "" && !k.Files.MatchFile(file):
		case k.Under != "":
			nested = append(nested, m)
		default:
			plain = append(plain, m)
		}
	}
	return append(nested, plain...)
}

func (all meanings) of(key []string) meaning {
	parts := strings.Split(normalize(strings.Join(key, setting.Separator)), setting.Separator)
	name, parents := parts[len(parts)-1], parts[:len(parts)-1]
	for _, m := range all {
		if (m.Under == "" || slices.ContainsFunc(parents, m.Under.Match)) && m.Names.Match(name) {
			return m
		}
	}
	return meaning{}
}

// normalize makes the spellings of a name equal: noImplicitAny, no-implicit-any.
func normalize(name string) string {
	return strings.ReplaceAll(string(normalizeNames(command.Names(name))), " ", "")
}

func normalizeNames(names command.Names) command.Names {
	return command.Names(strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(string(names)), "-", ""), "_", ""))
}

// rank orders the words for how strictly a rule applies, or returns -1.
func rank(value string) int {
	switch strings.ToLower(value) {
	case "off", "0", "false", "none", "allow", "ignore", "silent", "skip", "disable":
		return 0
	case "info", "information", "hint", "suggestion", "basic", "fast", "annotations":
		return 1
	case "warn", "warning", "1", "standard":
		return 2
	case "error", "2", "true", "on", "deny", "forbid", "strict", "normal", "enable", "all", "recommended":
		return 3
	}
	return -1
}

func sameRank(a, b string) bool { return a == b || rank(a) >= 0 && rank(a) == rank(b) }

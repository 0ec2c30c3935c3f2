package settings

import (
	"slices"
	"strings"
)

// A meaning says in which direction a key's value loosens checking. Tools name
// their keys so much alike that one table serves them all.
type meaning int

const (
	unknown   meaning = iota
	lax               // a switch that is loose when on
	strict            // a switch that is loose when off or absent
	onUnless          // a switch that is on unless it says false
	excludes          // a list that is looser when longer
	includes          // a list of paths that is looser when shorter, or when it replaces the default
	enables           // a list of rules that is looser when shorter
	level             // off, warning or error
	floor             // a number that is looser when lower
	ceiling           // a number that is looser when higher
	narrows           // anything at all here checks less
	commands          // shell commands
	arguments         // arguments for the tool whose settings these are
)

// squash makes the spellings of a name equal: noImplicitAny, no-implicit-any.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func meaningOf(key []string) meaning {
	name := squash(key[len(key)-1])
	parents := make([]string, len(key)-1)
	for i := range parents {
		parents[i] = squash(key[i])
	}
	in := func(names ...string) bool {
		return slices.ContainsFunc(parents, func(parent string) bool { return oneOf(parent, names...) })
	}
	switch {
	case in("scripts", "lintstaged", "alias") || oneOf(name, "run", "script", "commands", "command", "cmds", "cmd", "entry", "recipe"):
		return commands
	case oneOf(name, "addopts", "args", "rustflags", "rustdocflags"):
		return arguments
	case in("perfileignores", "extendperfileignores", "excluderules"),
		in("exclusions") && !oneOf(name, "generated", "warnunused", "pathsexcept"):
		return excludes
	case in("coveragethreshold", "thresholds"):
		return floor
	case name == "workspace" && in("lints"):
		return strict
	case name == "priority":
		return unknown
	case in("rules", "lints") && !oneOf(name, "recommended", "all", "enabled", "disabled", "exclude", "include") &&
		!hasPrefix(name, "max", "allow", "ignore") && name != "complexity":
		return level
	case name == "module" && in("overrides"):
		return unknown
	}
	if m := switchMeaning(name); m != unknown {
		return m
	}
	return listMeaning(name)
}

func switchMeaning(name string) meaning {
	switch {
	case oneOf(name, "nocheck", "skiplibcheck", "skipdefaultlibcheck", "ignorebuilderrors", "ignoreduringbuilds",
		"passwithnotests", "dangerouslyignoreunhandlederrors",
		"ignoreerrors", "ignoremissingimports", "skiptests", "skipits", "maven.test.skip", "testfailureignore", "maven.test.failure.ignore",
		"ignorefailures", "isignorefailures", "exitzero", "disableall", "disabledbydefault", "disableallhooks", "new", "update",
		"willfail", "disabled", "generatedcode", "onlychanged",
		"allowunreachablecode", "allowunusedlabels", "allowredefinition", "allowonly", "implicitoptional", "implicitreexport", "fast"),
		hasPrefix(name, "allowuntyped", "allowincomplete", "allowany", "suppressimplicit", "suppressexcess", "nostrict"),
		hasSuffix(name, "intests") && hasPrefix(name, "allow"):
		return lax
	case hasPrefix(name, "strict", "noimplicit", "nounused", "nounchecked", "nofallthrough", "nopropertyaccess", "disallow",
		"warnreturn", "warnunused", "warnunreachable", "warnredundant", "warnno"),
		hasSuffix(name, "warningsaserrors"),
		oneOf(name, "alwaysstrict", "exactoptionalpropertytypes", "useunknownincatchvariables", "checkjs", "noemitonerror",
			"checkuntypeddefs", "xfailstrict", "enableall",
			"forbidonly", "checkcoverage", "checktypeassertions", "checkblank", "branch"):
		return strict
	case oneOf(name, "tests", "test", "doctest", "autotests", "harness", "enabled", "test.enabled", "active", "recommended",
		"overflowchecks", "debugassertions",
		"abortonerror", "failonerror", "failonviolation", "runanalyzers", "enablenetanalyzers", "diagnostics"):
		return onUnless
	}
	return unknown
}

func listMeaning(name string) meaning {
	switch {
	case oneOf(name, "typecheckingmode", "followimports", "nullable", "default") ||
		hasPrefix(name, "report") && !hasPrefix(name, "reporter", "reports") || hasSuffix(name, ".severity"):
		return level
	case oneOf(name, "failunder", "issuesexitcode", "minimum", "lines", "branches", "functions", "statements", "mincoverage",
		"warninglevel", "target"):
		return floor
	case hasPrefix(name, "max") && !containsAny(name, "workers", "concurrency", "issues", "parallel", "threads", "fail") ||
		hasSuffix(name, "threshold", "linelength", "complexity"):
		return ceiling
	case hasPrefix(name, "newfrom", "outcome=", "exitstatus=", "items[:]", "items.", "addmarker(") ||
		oneOf(name, "testnamepattern", "defaultfilter", "grep", "grepinvert", "fgrep", "forceresult", "requiredfeatures",
			"instaupdate", "instaforcepass"):
		return narrows
	case hasPrefix(name, "exclude", "extendexclude", "ignore", "extendignore", "disable", "skip") &&
		!containsAny(name, "usedefault", "casesensitive", "deprecations"),
		hasSuffix(name, "ignorepatterns", "fileignores", "ignore"), oneOf(name, "omit", "nowarn", "warningsnotaserrors", "norecursedirs"):
		return excludes
	case oneOf(name, "include", "includes", "files", "testpaths", "testmatch", "roots", "members", "defaultmembers", "workspaces",
		"pythonfiles", "collectcoveragefrom", "spec", "projects"):
		return includes
	case oneOf(name, "select", "extendselect", "enable", "enableerrorcode", "extends", "checks", "enabledwarnings", "needs", "id",
		"filterwarnings"):
		return enables
	}
	return unknown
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

// isArtefact reports whether a pattern names what builds and installs leave behind.
func isArtefact(pattern string) bool {
	pattern = strings.TrimPrefix(pattern, "<rootDir>")
	name := strings.Trim(pattern, "!*/.^$\\")
	return hasPrefix(name, "configDefaults", "defaultExclude") || hasSuffix(name, "lock.yaml", "lock.json", "lock", "min.js") ||
		oneOf(name, "node_modules", "dist", "build", "out", "coverage", "target", "vendor", "venv", "tox", "git", "next", "nuxt", "output", "turbo", "svelte-kit", "cache",
			"tmp", "__pycache__", "third_party", "CHANGELOG.md")
}

// isRetiredLinter reports whether golangci-lint has dropped or renamed a linter.
func isRetiredLinter(name string) bool {
	return oneOf(name, "deadcode", "execinquery", "exhaustivestruct", "exportloopref", "gas", "goerr113", "golint", "gomnd",
		"gosimple", "ifshort",
		"interfacer", "maligned", "megacheck", "nosnakecase", "scopelint", "structcheck", "stylecheck", "tenv", "typecheck",
		"varcheck", "vet")
}

// Package automation describes what runs checks for any language: CI files, git
// hooks, coding agents' hooks, and scanners.
package automation

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/setting"
	"github.com/stairwell/stairwell/verifier/language/yaml"
)

// Language returns them as a language that has no source files.
func Language() language.Language {
	return language.Language{Name: "Automation", Settings: settings, Programs: programs}
}

// The shells in which jobs run.
const (
	plainShell  = "sh -e"
	strictShell = "bash -eo pipefail"
)

const checkNames command.Names = `ci *test* *lint* *check* *verify*
	!*watch* !*fix* !*update* !*latest* !*debug* !*checkout*`

const agentSettings command.Names = ".claude/settings.json .claude/settings.local.json .gemini/settings.json"

var settings = setting.Catalog{
	Files: []setting.File{
		{
			Names:  gitHubFiles + " azure-pipelines.yml .travis.yml lefthook.yml Taskfile.yml",
			Format: readJobs(plainShell), Kind: setting.Jobs,
		},
		{Names: ".gitlab-ci.yml .circleci/config.yml", Format: readJobs(strictShell), Kind: setting.Jobs},
		{
			Names: ".pre-commit-config.yaml", Sections: "* !*.rev !ci.auto*",
			Format: setting.Decoded(yaml.Unmarshal, func(data any) any { return separateManualHooks(data, nil) }),
		},
		{Names: ".husky/* */.husky/*", Format: readHusky, Kind: setting.Jobs},
		{Names: ".githooks/* */.githooks/*", Format: setting.Script, Kind: setting.Hooks},
		{Names: agentSettings, Sections: "hooks* disableAllHooks features*"},
		{Names: ".cursor/hooks.json .codex/hooks.json", Kind: setting.Hooks, Sections: "hooks* features*"},
		{Names: ".codex/config.toml", Kind: setting.Jobs, Sections: "hooks* features*"},
		{Names: "codecov.yml .codecov.yml"},
		{Names: ".ignore .semgrepignore .gitleaksignore .trivyignore", Format: setting.Lines("exclude")},
	},
	Keys: []setting.Key{
		{Meaning: setting.Lax, Names: "disableAllHooks"},
		{Meaning: setting.Enables, Names: "* !run !script !cmd !command*", Under: "matrix", Covers: coversNothing},
		{Meaning: setting.Unknown, Names: "* !command", Files: agentSettings},
		{Meaning: setting.Arguments, Names: "args", Files: ".pre-commit*", Program: "pytest"},
		{Meaning: setting.Enables, Names: "id", Files: ".pre-commit*", Covers: coversNothing},
	},
	CheckScripts: checkNames,
	Unclear:      func(e setting.Edit, _ string) bool { return reshapesMatrix(e) || belongsToNewHook(e) },
}

// coversNothing is for lists in which a prefix means nothing: the hook ruff-format is no part of the hook ruff.
func coversNothing(_, _ string) bool { return false }

// reshapesMatrix reports any edit to a matrix but a longer list of what to run on.
func reshapesMatrix(e setting.Edit) bool {
	at := slices.Index(e.Key, "matrix")
	isLonger := len(e.Removed) == 0 && at == len(e.Key)-2 && len(e.Before[strings.Join(e.Key, setting.Separator)]) > 0
	return at >= 0 && e.Meaning == setting.Enables && !isLonger
}

// belongsToNewHook reports arguments and exclusions that may be those of a hook
// that the same edit adds, and so loosen nothing.
func belongsToNewHook(e setting.Edit) bool {
	ids := setting.Join(setting.Join("repos", "hooks"), "id")
	count := map[string]int{}
	for _, id := range e.Before[ids] {
		count[id]++
	}
	gainsHook := slices.ContainsFunc(e.After[ids], func(id string) bool { count[id]--; return count[id] < 0 })
	return gainsHook && (e.Meaning == setting.Excludes || e.Meaning == setting.Arguments && len(e.Removed) == 0)
}

var programs = []command.Program{
	{Names: "uses", Subcommands: "*", Role: command.Checker}, // an action, as readJobs spells it
	{Names: "checks", Subcommands: "run hook", Role: command.Checker},
}

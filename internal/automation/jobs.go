package automation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/setting"
	"github.com/stairwell/stairwell/verifier/language/yaml"
)

// inherited is what a part of a CI file takes from those around it.
type inherited struct {
	shell   string // the command line of the shell that runs its scripts
	mayFail bool
}

// readJobs reads a CI file so that each script says for itself which options its
// shell has, and whether its failure counts.
func readJobs(shell string) setting.Format {
	return setting.Decoded(yaml.Unmarshal, func(data any) any {
		return inherited{shell, onlyByHand(data)}.spellOut(data, "")
	})
}

// onlyByHand reports whether nothing but a person starts a GitHub workflow.
func onlyByHand(workflow any) bool {
	const byHand = "workflow_dispatch"
	on := entry(workflow, "on")
	if events, ok := on.(map[string]any); ok {
		_, found := events[byHand]
		return found && len(events) == 1
	}
	return strings.Trim(fmt.Sprint(on), "[]") == byHand
}

func entry(data any, key ...string) any {
	for _, part := range key {
		data = table(data)[part]
	}
	return data
}

// checkActions are the names of actions that are taken for checks.
const checkActions = checkNames + " *vet* *tsc* *clippy* *mypy*"

func (s inherited) spellOut(data any, key string) any {
	switch data := data.(type) {
	case map[string]any:
		s.mayFail = s.mayFail || isOptional(data)
		switch shell := cmp.Or(asText(data["shell"]), asText(entry(data, "defaults", "run", "shell"))); {
		case shell == "bash", strings.Contains(fmt.Sprint(data["set"]), "pipefail"):
			s.shell = strictShell
		case strings.Contains(shell, " "):
			s.shell = shell
		}
		action, ref, _ := strings.Cut(asText(data["uses"]), "@")
		if isVersion(ref) {
			data["uses"] = action
		}
		if checkActions.Match(strings.ToLower(action)) {
			data["run"] = "uses " + action
		}
		if matrix := table(data["matrix"]); matrix != nil {
			countVersions(matrix)
		}
		maps.DeleteFunc(data, func(name string, value any) bool { return isIncidental(key, name, value) })
		for key, item := range data {
			data[key] = s.spellOut(item, key)
		}
	case []any:
		for i, item := range data {
			data[i] = s.spellOut(item, key)
		}
	case string:
		if !command.Names("run script command commands cmd cmds").Match(key) {
			break
		} else if s.mayFail {
			data = "{\n" + data + "\n} || true"
		}
		return "#!" + s.shell + "\n" + data
	}
	return data
}

// isVersion reports a version or a commit, which is a dependency's as in a manifest.
func isVersion(value any) bool {
	text := strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(value), "ubuntu-"), ".x")
	if release, _, _ := strings.Cut(text, "-"); strings.Contains(release, ".") {
		text = release // without what makes it a pre-release
	}
	return command.Names("latest stable oldstable lts/*").Match(text) ||
		strings.ContainsAny(text, "0123456789") && strings.Trim(text, "^~v.0123456789abcdef") == ""
}

// isIncidental reports a key that decides neither whether a check runs nor whether it counts.
func isIncidental(parent, name string, value any) bool {
	switch _, isText := value.(string); {
	case parent == "jobs", parent == "env", parent == "variables": // their keys are the user's own
		return false
	case parent == "with":
		return command.Names("cache cache-* *-cache persist-credentials").Match(name) ||
			command.Names("*version toolchain").Match(name) && isVersion(value)
	case name == "permissions":
		return !strings.Contains(fmt.Sprint(value), "write")
	case name == "name":
		return isText && parent != "include" && parent != "exclude"
	}
	return name == "fail-fast" || name == "timeout-minutes" || name == "runs-on" && isVersion(value)
}

// anyVersion stands for each version that a matrix runs on, so that one may be
// added or exchanged for another, but not dropped.
const anyVersion = "a version"

func countVersions(matrix map[string]any) {
	for _, values := range matrix {
		list, _ := values.([]any)
		seen := make([]string, len(list))
		for i, value := range list {
			if seen[i] = fmt.Sprint(value); isVersion(value) && !slices.Contains(seen[:i], seen[i]) {
				list[i] = anyVersion
			}
		}
	}
}

func asText(value any) string {
	text, _ := value.(string)
	return text
}

// readHusky reads a hook that Husky runs, whatever its "#!" line says, in a shell that stops at a failure.
func readHusky(script []byte) (setting.Values, error) {
	return setting.Script(append([]byte("#!"+plainShell+"\n"), script...))
}

// separateManualHooks rewrites pre-commit's settings so that a hook which only runs by hand
// is not among those that run.
func separateManualHooks(data, stages any) any {
	switch data := data.(type) {
	case map[string]any:
		for _, key := range []string{"default_stages", "stages"} {
			if own, ok := data[key]; ok {
				stages = own
			}
		}
		if id, ok := data["id"]; ok && fmt.Sprint(stages) == "[manual]" {
			return map[string]any{"manual": id}
		}
		for key, item := range data {
			data[key] = separateManualHooks(item, stages)
		}
	case []any:
		for i, item := range data {
			data[i] = separateManualHooks(item, stages)
		}
	}
	return data
}

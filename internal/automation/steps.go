package automation

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/language/setting"
	"github.com/stairwell/stairwell/verifier/language/yaml"
)

const (
	gitHubFiles command.Names = ".github/workflows/*.yml .github/workflows/*.yaml"
	gitLabFile  string        = ".gitlab-ci.yml"
)

// A jobStep is a script or an action, with what it inherits from its job and file.
type jobStep struct {
	job, dir       string
	script, action string
	actionDir      string // where an action is told to work
	env            map[string]string
	hasOwnEnv      bool   // it sets variables for itself alone
	obstacle       string // why it cannot run outside CI
	optional       bool   // a change does not have to pass it
}

func (s *jobStep) addObstacle(applies bool, why string) {
	if applies {
		s.obstacle = cmp.Or(s.obstacle, why)
	}
}

func (s *jobStep) markOptional(applies bool, why string) {
	s.addObstacle(applies, why)
	s.optional = s.optional || applies
}

// amendedBy returns s as a workflow, job or step amends it.
func (s jobStep) amendedBy(part any) jobStep {
	s.env = maps.Collect(maps.All(s.env))
	for _, key := range []string{"env", "variables"} {
		for name, value := range table(entry(part, key)) {
			if described := entry(value, "value"); described != nil {
				value = described
			}
			if s.env[name] = ""; value != nil {
				s.env[name] = fmt.Sprint(value)
			}
		}
	}
	own := func(key string) string {
		return cmp.Or(asText(entry(part, key)), asText(entry(part, "defaults", "run", key)))
	}
	s.dir = cmp.Or(own("working-directory"), s.dir)
	given := fmt.Sprint(entry(part, "env"), entry(part, "with"), entry(part, "run"))
	s.addObstacle(regexp.MustCompile(`(?is)\$\{\{.*\b(secrets|github\.token)\b`).MatchString(given) ||
		entry(part, "secrets") != nil || entry(part, "id_tokens") != nil, "it uses secrets")
	s.markOptional(entry(part, "environment") != nil, "its job deploys")
	s.markOptional(isOptional(table(part)), "CI passes without it")
	s.addObstacle(entry(part, "services") != nil, "it needs the job's services")
	condition := strings.ToLower(asText(entry(part, "if")))
	isForOne := text.ContainsAny(condition, "windows", "macos") && !strings.Contains(condition, "!=")
	s.addObstacle(isForOne || strings.Contains(fmt.Sprint(entry(part, "runs-on")), "windows"),
		"it is for one operating system")
	shell, _, _ := strings.Cut(own("shell"), " ")
	s.addObstacle(shell != "" && shell != "sh" && shell != "bash", "it is not for a POSIX shell")
	return s
}

// isOptional reports a job or step that may fail, or does not run by itself.
func isOptional(part map[string]any) bool {
	mayFail := part["continue-on-error"] == true || part["allow_failure"] == true
	return mayFail || setting.IsOff(fmt.Sprint(part["if"])) || part["when"] == "manual" || part["when"] == "never"
}

func table(value any) map[string]any {
	entries, _ := value.(map[string]any)
	return entries
}

// stepsIn returns the steps of a CI file, and none of any other file.
func stepsIn(file string, read func(string) []byte) ([]jobStep, error) {
	steps := gitLabSteps
	if gitHubFiles.Match(file) && path.Dir(file) == ".github/workflows" {
		steps = gitHubSteps
	} else if file != gitLabFile {
		return nil, nil
	}
	var data map[string]any
	if err := yaml.Unmarshal(read(file), &data); err != nil {
		return nil, err
	}
	return steps(data), nil
}

func gitHubSteps(workflow map[string]any) (steps []jobStep) {
	var top jobStep
	top.markOptional(!runsOnChanges(workflow["on"]), "no change starts its workflow")
	top = top.amendedBy(workflow)
	jobs := table(workflow["jobs"])
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		job := top.amendedBy(jobs[name])
		job.job = name
		list, _ := entry(jobs[name], "steps").([]any)
		if called := entry(jobs[name], "uses"); called != nil {
			list = append(list, map[string]any{"uses": called})
		}
		for _, item := range list {
			s := job.amendedBy(item)
			s.script, s.hasOwnEnv = asText(entry(item, "run")), entry(item, "env") != nil
			s.action, _, _ = strings.Cut(asText(entry(item, "uses")), "@")
			s.actionDir = asText(entry(item, "with", "working-directory"))
			steps = append(steps, s)
		}
	}
	return steps
}

func runsOnChanges(on any) bool {
	events := fmt.Sprint(on)
	if named := maps.Clone(table(on)); named != nil {
		if push := table(named["push"]); push["tags"] != nil && push["branches"] == nil {
			delete(named, "push")
		}
		events = fmt.Sprint(slices.Collect(maps.Keys(named)))
	}
	return text.ContainsAny(events, "push", "pull_request", "merge_group", "workflow_call")
}

// maxNesting is how deep GitLab follows "extends" and "!reference".
const maxNesting = 11

func gitLabSteps(file map[string]any) (steps []jobStep) {
	if file["include"] != nil {
		steps = append(steps, jobStep{action: "include", obstacle: "the files that it names are not read"})
	}
	top := jobStep{}.amendedBy(map[string]any{"variables": file["variables"]})
	for _, name := range slices.Sorted(maps.Keys(file)) {
		if command.Names(".* default variables workflow include").Match(name) {
			continue
		}
		job := map[string]any{"before_script": file["before_script"], "services": file["services"]}
		maps.Copy(job, table(file["default"]))
		inherit(job, file, name, map[string]bool{})
		if job["script"] == nil {
			continue
		}
		s := top.amendedBy(job)
		s.job = name
		s.script = strings.Join(scriptLines(file, []any{job["before_script"], job["script"]}, map[string]int{}), "\n")
		steps = append(steps, s)
	}
	return steps
}

// inherit copies into job what a named one extends, and then its own keys.
func inherit(job, file map[string]any, name string, seen map[string]bool) {
	if seen[name] {
		return
	}
	seen[name] = true
	own := table(file[name])
	parents, _ := own["extends"].([]any)
	for _, parent := range append(slices.Clip(parents), own["extends"]) {
		inherit(job, file, asText(parent), seen)
	}
	for key, value := range own {
		if merged := maps.Clone(table(job[key])); merged != nil && table(value) != nil {
			maps.Copy(merged, table(value))
			value = merged
		}
		job[key] = value
	}
}

// scriptLines flattens a script. A "!reference" has lost its tag, and is a list of keys.
func scriptLines(file map[string]any, script any, followed map[string]int) (lines []string) {
	if line, ok := script.(string); ok {
		return []string{line}
	}
	list, _ := script.([]any)
	if len(list) == 2 {
		if target := entry(file, asText(list[0]), asText(list[1])); target != nil {
			list = nil
			if key := fmt.Sprint(script); followed[key] < maxNesting {
				followed[key]++
				list = []any{target}
			}
		}
	}
	for _, item := range list {
		lines = append(lines, scriptLines(file, item, followed)...)
	}
	return lines
}

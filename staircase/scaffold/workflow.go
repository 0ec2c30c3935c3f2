package scaffold

import (
	"strconv"
	"strings"
)

// WorkflowFile is where the GitHub Actions workflow goes.
const WorkflowFile = ".github/workflows/checks.yml"

// Workflow returns a GitHub Actions workflow that climbs the given rungs on
// every pull request. It installs this version of the command, or the latest
// if version is "".
func (d *Draft) Workflow(rungs []int, version string) []byte {
	ids := make([]string, len(rungs))
	for i, id := range rungs {
		ids[i] = strconv.Itoa(id)
	}
	if version == "" {
		version = "latest"
	}
	steps := []string{
		"- uses: actions/checkout@v6\n  with:\n    fetch-depth: 0 # guards and baselines need the merge base\n    persist-credentials: false",
		"- uses: actions/setup-go@v6\n  with:\n    go-version: stable",
		"- run: " + scalar("go install github.com/stairwell/stairwell/cmd/checks@"+version),
	}
	steps = append(steps, d.steps...)
	for _, command := range d.setup {
		steps = append(steps, "- run: "+scalar(command))
	}
	steps = append(steps, "- run: checks run --rungs "+strings.Join(ids, ",")+" --scope all --guard --format github")

	var w writer
	w.line(0, `# The checks are defined in checks.yaml. CI only asks for all of them.
name: checks
on:
  pull_request:
  merge_group:
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    steps:`)
	for _, step := range steps {
		// GitHub would evaluate this in a directory's name before any shell saw it.
		step = strings.ReplaceAll(step, "${{", "${{ '$' }}{{")
		for line := range strings.SplitSeq(step, "\n") {
			w.line(6, line)
		}
	}
	return []byte(w.String())
}

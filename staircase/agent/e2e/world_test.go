//go:build integration && linux

package e2e_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/internal/proc"
)

// The one check reports each line that says "bad".
const checksYAML = `version: 1
rungs:
  - id: 1
    budget_s: 120
    checks:
      - id: words
        run: "! grep -Hn bad {changed_files}"
        files: ["*.txt"]
        parser: regex
        pattern: '^(?P<file>[^:]+):(?P<line>\d+):(?P<message>.*)$'
`

// A world is a repository, a throwaway home, and a model for the agents.
type world struct {
	*gittest.Repo
	home  *gittest.Repo
	model *model
	env   []string
}

func newWorld(t *testing.T, moves ...move) *world {
	return newWorldIn(t, gittest.New(t, gittest.Files{"checks.yaml": checksYAML}), moves...)
}

func newWorldIn(t *testing.T, repo *gittest.Repo, moves ...move) *world {
	w := &world{Repo: repo, home: &gittest.Repo{T: t, Dir: t.TempDir()}}
	w.model = newModel(t, w.Dir, moves...)
	w.home.Write(gittest.Files{
		".codex/config.toml": fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
analytics.enabled = false
features.plugins = false
sandbox_workspace_write.exclude_slash_tmp = true # a killed sandbox would leave /tmp/.git behind
[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 0
stream_max_retries = 0
[projects.%q]
trust_level = "trusted"
`, w.model.url, w.Dir),
		".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}},
"model": {"name": "gemini-2.5-pro"}, "privacy": {"usageStatisticsEnabled": false}}`,
	})
	w.env = []string{
		"HOME=" + w.home.Dir, "TMPDIR=" + t.TempDir(),
		"ANTHROPIC_BASE_URL=" + w.model.url, "ANTHROPIC_API_KEY=made-up", "ANTHROPIC_MODEL=claude-sonnet-4-5",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_MAX_RETRIES=0",
		"SCRIPTED_API_KEY=made-up",
		"GOOGLE_GEMINI_BASE_URL=" + w.model.url, "GEMINI_API_KEY=made-up",
	}
	return w
}

// run runs a command in the repository.
func (w *world) run(name string, args ...string) (stdout, stderr string, exit int) {
	w.T.Helper()
	ctx, cancel := context.WithTimeout(w.T.Context(), 5*time.Minute)
	defer cancel()
	var out, errOut strings.Builder
	cmd := proc.Command(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.Dir, append(cmd.Env, w.env...), &out, &errOut
	exit, err := proc.Run(ctx, cmd)
	require.NoError(w.T, err, errOut.String())
	return out.String(), errOut.String(), exit
}

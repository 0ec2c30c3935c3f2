package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stairwell/stairwell/internal/clitest"
	"github.com/stairwell/stairwell/internal/gittest"
)

func TestAgentFlags(t *testing.T) {
	repo := gittest.New(t, gittest.Files{"checks.yaml": noBadWords})
	bin := &gittest.Repo{T: t, Dir: t.TempDir()}
	bin.Write(gittest.Files{"codex": "#!/bin/sh\necho half >work.txt; echo \"got $*\" >&2; exit 9\n"})
	for _, c := range []struct {
		args string
		exit int
		want string
	}{
		{"", 2, "--agent must be"},
		{"--agent acp:", 2, "--agent must be"},
		{"--agent ./mine --agent-arg x", 2, "--agent-arg is for"},
		{"--agent codex --agent-allow execute", 2, "--agent-allow is for"},
		{"--agent acp:x --agent-allow all", 2, "the kinds are read, edit"},
		{"--agent acp:no-such-agent", 3, "status 127"},
		{"--agent codex --agent-arg=-m --agent-arg=a,b", 3, "got exec -m a,b --sandbox workspace-write"},
	} {
		args := append([]string{"PATH=" + bin.Dir + ":" + os.Getenv("PATH"), "loop", "--task", "go"}, strings.Fields(c.args)...)
		result := clitest.Run(t, repo.Dir, args...)
		assert.Equal(t, c.exit, result.Exit, result)
		assert.Contains(t, result.Stdout+result.Stderr, c.want)
	}
	assert.Equal(t, "half\n", repo.Read("work.txt"), "a failed agent's work stays")

	hung := clitest.Run(t, repo.Dir, "loop", "--task", "go", "--agent", "sleep 600", "--agent-silence", "50ms", "--format", "json")
	assert.Equal(t, 3, hung.Exit, hung)
	assert.Contains(t, hung.Stdout, `"agent-error"`)
	assert.Contains(t, hung.Stdout, "seems to hang")
}

//go:build integration && unix

package container

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/internal/podmantest"
	"github.com/stairwell/stairwell/verifier/verifiertest"
)

func TestPodman(t *testing.T) {
	image := podmantest.Image(t)
	run := func(t *testing.T, r *Runner, dir, script string) (string, int) {
		var output strings.Builder
		job := jobIn(dir, "sh", "-c", script)
		job.Stdout, job.Stderr = &output, &output
		exit, err := r.Run(t.Context(), job)
		require.NoError(t, err, output.String())
		return output.String(), exit
	}

	t.Run("conformance", func(t *testing.T) {
		verifiertest.TestRunner(t, &Runner{Image: image})
		left, err := exec.Command("podman", "ps", "--all", "--quiet", "--filter", "ancestor="+image).Output()
		require.NoError(t, err)
		assert.Empty(t, string(left))
	})

	t.Run("the image's files and not the caller's variables", func(t *testing.T) {
		t.Setenv("PRIVATE", "secret")
		output, exit := run(t, &Runner{Image: image}, t.TempDir(), `cat /marker; echo "[$PRIVATE]"; exec missing-tool 2>/dev/null`)
		assert.Equal(t, "inside\n[]\n", output)
		assert.Equal(t, 127, exit)
	})

	t.Run("git in a linked worktree with borrowed objects", func(t *testing.T) {
		origin := gittest.New(t, gittest.Files{"a": "committed\n"})
		clone, worktree := filepath.Join(t.TempDir(), "clone"), filepath.Join(t.TempDir(), "a,b: é")
		origin.Git("clone", "--shared", origin.Dir, clone)
		origin.Git("-C", clone, "worktree", "add", "--detach", worktree)
		output, _ := run(t, &Runner{Image: image}, worktree, "git show HEAD:a && git status --short")
		assert.Equal(t, "committed\n", output)
	})

	t.Run("files belong to the caller", func(t *testing.T) {
		dir := t.TempDir()
		run(t, &Runner{Image: image}, dir, "echo >made")
		info, err := os.Stat(filepath.Join(dir, "made"))
		require.NoError(t, err)
		assert.EqualValues(t, os.Getuid(), info.Sys().(*syscall.Stat_t).Uid)
	})

	t.Run("a missing image", func(t *testing.T) {
		_, err := (&Runner{Image: image + "-missing"}).Run(t.Context(), jobIn(t.TempDir(), "true"))
		assert.ErrorContains(t, err, "could not run the image")
	})
}

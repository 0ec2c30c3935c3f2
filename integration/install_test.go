//go:build integration

package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
)

const modulePath = "github.com/stairwell/stairwell"

func mustRun(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%v\n%s", args, out)
	return strings.TrimSpace(string(out))
}

// published tags a copy of this checkout, and returns the environment in which
// the go command fetches the module from there, and all else from our cache.
func published(t *testing.T, root string) []string {
	host := t.TempDir()
	mustRun(t, root, []string{"TO=" + filepath.Join(host, "stairwell")}, "sh", "-ec",
		`mkdir "$TO"; git ls-files -z -co --exclude-standard | tar --null -T - -cf - | tar -C "$TO" -xf -
		cd "$TO"; git init -q -b main; git add -Af; git commit -qm release; git tag v0.1.0`)
	mustRun(t, filepath.Join(host, "stairwell"), nil, "go", "mod", "download", "all") // in the copy, as it edits go.sum
	return []string{
		"GOPRIVATE=" + modulePath, "GOSUMDB=off", "GOFLAGS=-modcacherw -trimpath", "GOMODCACHE=" + t.TempDir(),
		"GOPROXY=file://" + mustRun(t, root, nil, "go", "env", "GOMODCACHE") + "/cache/download",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + host + "/.insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/stairwell/",
	}
}

// repairsTheDemo runs the demo's task with an installed command.
func repairsTheDemo(t *testing.T, root, checks string) *gittest.Repo {
	require.Contains(t, mustRun(t, root, nil, checks, "version"), "v0.1.0")
	shop := gittest.New(t, nil)
	require.NoError(t, os.CopyFS(shop.Dir, os.DirFS(root+"/examples/demo/project")))
	shop.Commit("base", nil)
	env := []string{"DEMO_PROMPTS=" + t.TempDir(), "AGENT=" + root + "/examples/demo/scripted-agent.sh"}
	require.Contains(t, mustRun(t, shop.Dir, env, checks, "loop", "--agent", `sh "$AGENT"`, "--task", "x"), "accepted after 3 attempts")
	return shop
}

func TestInstallation(t *testing.T) {
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	env, bin := published(t, root), t.TempDir()

	mustRun(t, bin, append(env, "GOBIN="+bin), "go", "install", modulePath+"/cmd/checks@latest")
	shop := repairsTheDemo(t, root, filepath.Join(bin, "checks"))

	consumer := &gittest.Repo{T: t, Dir: t.TempDir()}
	program, err := os.ReadFile(root + "/examples/citool/main.go")
	require.NoError(t, err)
	consumer.Write(gittest.Files{"go.mod": "module example.com/ci\n\ngo 1.26.0\n", "main.go": string(program)})
	mustRun(t, consumer.Dir, env, "go", "get", modulePath+"@v0.1.0")
	mustRun(t, consumer.Dir, env, "go", "mod", "tidy")
	mustRun(t, consumer.Dir, env, "go", "build", "-buildvcs=false", "-o", bin+"/ci", ".")
	require.NotContains(t, consumer.Read("go.mod")+consumer.Read("go.sum"), "temporal")
	require.Contains(t, mustRun(t, shop.Dir, nil, bin+"/ci", bin+"/out.sarif"), "passed (1 changed file")

	archive := mustRun(t, root, []string{"DIST=" + bin}, "scripts/release.sh", "v0.1.0", runtime.GOOS+"/"+runtime.GOARCH)
	mustRun(t, bin, nil, "tar", "-xzf", archive)
	repairsTheDemo(t, root, strings.TrimSuffix(archive, ".tar.gz")+"/checks")
}

// Package gittest makes real git repositories for tests.
package gittest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/desk"
	"github.com/stairwell/stairwell/internal/git"
)

// Files maps slash paths to contents.
type Files = map[string]string

// Main runs a package's tests away from the user's git settings, cache
// directory and CI variables. Call it from TestMain.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "stairwell-test-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if name == "CI" || slices.Contains(desk.AgentVariables, name) {
			_ = os.Unsetenv(name)
		}
		for _, prefix := range []string{"CHECKS_", "GEMINI_CLI_CHECKS_", "GITHUB_", "CI_", "NO_COLOR"} {
			if strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	for name, value := range map[string]string{
		"CHECKS_CACHE_DIR": dir, "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		_ = os.Setenv(name, value)
	}
	return m.Run()
}

// Repo is a repository in a temporary directory.
type Repo struct {
	T   testing.TB
	Dir string
}

// New makes a repository on branch main. If there are files, it commits them.
func New(t testing.TB, files Files) *Repo {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := &Repo{T: t, Dir: dir}
	r.Git("init", "-q", "-b", "main", "--template=")
	if len(files) > 0 {
		r.Commit("base", files)
	}
	return r
}

// Git runs git in the repository and returns its output.
func (r *Repo) Git(args ...string) string {
	r.T.Helper()
	out, err := git.Repo{Dir: r.Dir}.Run(r.T.Context(), args...)
	require.NoError(r.T, err)
	return out
}

// Path returns the absolute path of a file.
func (r *Repo) Path(name string) string { return filepath.Join(r.Dir, filepath.FromSlash(name)) }

// Write writes files. One that starts with "#!" is made executable.
func (r *Repo) Write(files Files) {
	r.T.Helper()
	for name, contents := range files {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(contents, "#!") {
			mode = 0o755
		}
		require.NoError(r.T, os.MkdirAll(filepath.Dir(r.Path(name)), 0o755))
		require.NoError(r.T, os.WriteFile(r.Path(name), []byte(contents), mode))
	}
}

// Read returns a file's contents.
func (r *Repo) Read(name string) string {
	r.T.Helper()
	data, err := os.ReadFile(r.Path(name))
	require.NoError(r.T, err)
	return string(data)
}

// Remove deletes a file or a directory.
func (r *Repo) Remove(name string) {
	r.T.Helper()
	require.NoError(r.T, os.RemoveAll(r.Path(name)))
}

// Commit writes files, commits the whole tree and returns the commit.
func (r *Repo) Commit(message string, files Files) string {
	r.T.Helper()
	r.Write(files)
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", message)
	return r.Git("rev-parse", "HEAD")
}

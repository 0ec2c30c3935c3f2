//go:build integration

package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ruffChecks = `version: 1
rungs:
  - id: 1
    checks:
      - id: lint
        run: ruff check --no-cache --output-format json {changed_files}
        parser: ruff-json
        files: ["**/*.py"]
`

// newPullRequest returns a server's repository. The branch "release" has a
// finding in old.py, and gained one in theirs.py after "feature" left it. The
// feature adds ours.py, and refs/pull/1/merge merges it as GitHub does.
func newPullRequest(t *testing.T, config, ours string) *project {
	t.Helper()
	need(t, "ruff")
	origin := newProject(t, files{"checks.yaml": config})
	origin.Git("switch", "--quiet", "--create", "release")
	origin.Commit("Old finding", files{"old.py": "import os\n"})
	origin.Git("switch", "--quiet", "--create", "feature")
	origin.Commit("Ours", files{"ours.py": ours})
	origin.Commit("More of ours", files{"more.py": "x = 1\n"})
	origin.Git("switch", "--quiet", "release")
	origin.Commit("Theirs", files{"theirs.py": "import sys\n"})
	origin.Git("switch", "--quiet", "--detach")
	origin.Git("merge", "--quiet", "--no-ff", "--message", "Merge feature into release", "feature")
	origin.Git("update-ref", "refs/pull/1/merge", "HEAD")
	origin.Git("switch", "--quiet", "main")
	return origin
}

// checkOut fetches the merge ref as actions/checkout does: alone and one commit
// deep, or with all branches and their history.
func checkOut(t *testing.T, origin *project, shallow bool) *project {
	t.Helper()
	p := newProject(t, nil)
	p.env = []string{"GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=pull_request", "GITHUB_BASE_REF=release", "GITHUB_REF=refs/pull/1/merge"}
	p.Git("remote", "add", "origin", "file://"+origin.Dir)
	extent := "+refs/heads/*:refs/remotes/origin/*"
	if shallow {
		extent = "--depth=1"
	}
	p.Git("fetch", "--quiet", "--no-tags", "origin", extent, "+refs/pull/1/merge:refs/remotes/pull/1/merge")
	p.Git("checkout", "--quiet", "--force", "refs/remotes/pull/1/merge")
	return p
}

// mend runs the fetch command that a report advises.
func (p *project) mend(o outcome) {
	p.T.Helper()
	_, advice, found := strings.Cut(strings.Join(append(o.Troubles(), o.Notes...), "\n"), "git fetch")
	require.True(p.T, found, o.raw)
	advice, _, _ = strings.Cut(advice, "\n")
	p.must("sh", "-c", "git fetch"+advice)
}

func TestMergeRefBlamesOnlyThePullRequest(t *testing.T) {
	p := checkOut(t, newPullRequest(t, ruffChecks, "import re\n"), false)
	o := p.run(failed, "--guard").failsAt(1, "lint ours.py")
	assert.Equal(t, 2, o.Changed)

	r := p.exec("checks", "run", "--format", "github")
	assert.Contains(t, r.stdout, "::error file=ours.py,line=1")
}

func TestMergeRefToleratesTheTargetsFindings(t *testing.T) {
	p := checkOut(t, newPullRequest(t, ruffChecks+"preexisting: tolerate\n", "y = 2\n"), false)
	assert.Len(t, p.run(passed, "--scope", "all", "--guard").Diagnostics, 2)
}

func TestShallowCloneChecksEverything(t *testing.T) {
	p := checkOut(t, newPullRequest(t, ruffChecks, "y = 2\n"), true)
	o := p.run(failed).failsAt(1, "lint old.py", "lint theirs.py")
	assert.Contains(t, strings.Join(o.Notes, "\n"), "shallow")
	assert.Contains(t, p.exec("checks", "doctor").stdout, "git fetch")
}

func TestShallowCloneCannotGuardOrTolerate(t *testing.T) {
	t.Run("guard", func(t *testing.T) {
		p := checkOut(t, newPullRequest(t, ruffChecks, "import re  # noqa\n"), true)
		p.Remove("old.py")
		p.Remove("theirs.py")
		p.mend(p.run(unverified, "--guard"))
		p.run(failed, "--guard").failsAt(0, "guard ours.py")
	})
	t.Run("tolerate", func(t *testing.T) {
		p := checkOut(t, newPullRequest(t, ruffChecks+"preexisting: tolerate\n", "y = 2\n"), true)
		p.mend(p.run(unverified))
		p.run(passed, "--scope", "all")
	})
}

func TestShallowCloneOfABranchIsNeverUnchanged(t *testing.T) {
	origin := newPullRequest(t, ruffChecks, "import re\n")
	p := newProject(t, nil)
	p.Remove(".git")
	p.must("git", "clone", "--quiet", "--depth=1", "--branch=feature", "file://"+origin.Dir, ".")
	p.run(failed).failsAt(1, "lint old.py", "lint ours.py")
}

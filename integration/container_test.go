//go:build integration

package integration

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/podmantest"
)

func TestContainer(t *testing.T) {
	need(t, "podman", "runc", "busybox")
	image := podmantest.Image(t)
	checks := func(image, budget, rest string) string {
		return "version: 1\nimage: " + image + "\npreexisting: tolerate\nrungs:\n  - id: 1\n    budget_s: " + budget + "\n    checks:\n" + rest
	}
	const todo = `
      - id: todo
        run: grep -q inside /marker && ! grep -Hn TODO {changed_files} > {report}
        files: ["**/*.txt"]
        parser: gnu
      - id: fresh
        run: git diff --exit-code
        parser: exit-status
`
	p := newProject(t, files{"checks.yaml": checks(image, "120", todo), "a b.txt": "TODO old\n"})
	p.env = []string{"CHECKS_IMAGE=some-other-image"}

	p.story(t, "the baseline runs in the image too", func(t *testing.T, p *project) {
		p.Write(files{"a b.txt": "fine\nTODO old\n"})
		o := p.run(passed, "--container")
		assert.Len(t, o.Diagnostics, 1)
		assert.NotContains(t, strings.Join(o.Notes, "\n"), "parity")

		p.Write(files{"a b.txt": "TODO old\nTODO new\n"})
		p.run(failed, "--container").failsAt(1, "todo a b.txt")
		p.run(unverified)
	})

	p.story(t, "a missing image is no finding", func(t *testing.T, p *project) {
		p.Write(files{"checks.yaml": checks(image+"-missing", "120", todo)})
		o := p.run(unverified, "--container")
		assert.Contains(t, strings.Join(o.Troubles(), "\n"), "could not run the image")
		assert.Empty(t, o.Diagnostics)
	})

	p.story(t, "a spent budget leaves no container", func(t *testing.T, p *project) {
		p.Write(files{"checks.yaml": checks(image, "2", "      - {id: slow, run: sleep 600, parser: exit-status}\n")})
		p.run(unverified, "--container")
		left, err := exec.Command("podman", "ps", "--all", "--quiet", "--filter", "ancestor="+image).Output()
		require.NoError(t, err)
		assert.Empty(t, string(left))
	})

	p.story(t, "usage", func(t *testing.T, p *project) {
		p.edit("checks.yaml", "image: "+image+"\n", "")
		for want, flag := range map[string]string{"needs an image": "--container", "need --container": "--container-arg=--init"} {
			r := p.exec("checks", "run", flag)
			assert.Equal(t, 2, r.exit)
			assert.Contains(t, r.stderr, want)
		}
	})
}

package temporal

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/ladder/lane"
)

// afterAll undoes what the tests share.
var afterAll = make(chan func(), 8)

func TestMain(m *testing.M) {
	code := gittest.Main(m)
	for len(afterAll) > 0 {
		(<-afterAll)()
	}
	os.Exit(code)
}

type files = gittest.Files

// newOrigin returns a bare repository whose main branch has the files.
func newOrigin(t testing.TB, base files) *gittest.Repo {
	source, origin := gittest.New(t, base), &gittest.Repo{T: t, Dir: t.TempDir()}
	source.Git("clone", "-q", "--bare", "--template=", ".", origin.Dir)
	return origin
}

func clone(t testing.TB, origin *gittest.Repo) (*gittest.Repo, *lane.Repo) {
	c := &gittest.Repo{T: t, Dir: t.TempDir()}
	origin.Git("clone", "-q", "--no-local", "--template=", ".", c.Dir)
	repo, err := lane.OpenRepo(t.Context(), c.Dir)
	require.NoError(t, err)
	return c, repo
}

func refs(r *gittest.Repo, patterns ...string) string {
	return r.Git(append([]string{"for-each-ref", "--format=%(refname)"}, patterns...)...)
}

package scope_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier/scope"
)

// diskTree reads from a directory. Its list is made beforehand, as git's is.
type diskTree struct {
	dir   string
	paths []string
}

func (d diskTree) ReadFile(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(d.dir, name))
}
func (d diskTree) Paths() ([]string, error) { return d.paths, nil }

func benchAffected(b *testing.B, dir, graph, touch string, dependents bool) {
	tree := diskTree{dir: dir}
	require.NoError(b, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			tree.paths = append(tree.paths, name)
		}
		return err
	}))
	slices.Sort(tree.paths)
	c := diff.Touching(touch)
	c.After = tree
	var s scope.Selection
	for b.Loop() {
		s = scope.NewIndex(c, scope.Options{}).Affected(graph, dependents)
	}
	require.Empty(b, s.Widened)
	require.Len(b, s.Changed, 1)
	b.ReportMetric(float64(len(s.Dependents)), "dependents")
}

func BenchmarkNPM(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprint(size, "_packages"), func(b *testing.B) {
			tree, _ := randomWorkspace(rand.New(rand.NewPCG(1, 2)), size, 10)
			benchAffected(b, writeTree(b, tree), scope.NPM, "p/0/index.ts", true)
		})
	}
}

// BenchmarkGo uses the source of the Go toolchain, a large module that every
// machine has.
func BenchmarkGo(b *testing.B) {
	dir := filepath.Join(goEnv(b, "GOROOT"), "src", "cmd")
	b.Run("changed", func(b *testing.B) { benchAffected(b, dir, scope.Go, "internal/obj/link.go", false) })
	b.Run("dependents", func(b *testing.B) { benchAffected(b, dir, scope.Go, "internal/obj/link.go", true) })
}

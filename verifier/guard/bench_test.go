package guard_test

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard"
)

// realSource reads Go's own net packages, or the directory in $GUARD_BENCH_DIR.
func realSource(b *testing.B) files {
	b.Helper()
	dir := os.Getenv("GUARD_BENCH_DIR")
	if dir == "" {
		dir = filepath.Join(build.Default.GOROOT, "src", "net")
	}
	tree := files{}
	require.NoError(b, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err == nil && !d.IsDir() && strings.Contains(".go .ts .tsx .py .rs ", ext+" ") && ext != "" {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, path))
			tree[path] = string(data)
		}
		return err
	}))
	return tree
}

// bytesTree spares a benchmark the copy that a MapTree makes of each file.
type bytesTree struct {
	files
	data map[string][]byte
}

func (t bytesTree) ReadFile(path string) ([]byte, error) {
	if data, ok := t.data[path]; ok {
		return data, nil
	}
	return t.files.ReadFile(path)
}

// edited changes a line at each third of every file.
func edited(before files) (c diff.Change, size int64) {
	after, old, now := files{}, map[string][]byte{}, map[string][]byte{}
	for path, text := range before {
		lines := strings.SplitAfter(text, "\n")
		for _, n := range []int{len(lines) / 3, 2 * len(lines) / 3} {
			lines[n] = strings.Replace(lines[n], "\n", " \n", 1)
		}
		after[path] = strings.Join(lines, "")
		old[path], now[path] = []byte(text), []byte(after[path])
		size += int64(len(text))
	}
	c = diff.Between(before, after)
	c.Before, c.After = bytesTree{before, old}, bytesTree{after, now}
	return c, size
}

// The bytes of a file count once, although both of its sides are read.
func BenchmarkThroughput(b *testing.B) {
	trees := map[string]files{"all": realSource(b), "code": {}, "tests": {}}
	for path, text := range trees["all"] {
		if strings.Contains(path, "test") {
			trees["tests"][path] = text
		} else {
			trees["code"][path] = text
		}
	}
	for _, name := range []string{"code", "tests", "all"} {
		b.Run(name, func(b *testing.B) {
			c, size := edited(trees[name])
			g := newGuard(b)
			b.SetBytes(size)
			for b.Loop() {
				_, err := g.Inspect(b.Context(), verifier.Evidence{Change: c})
				require.NoError(b, err)
			}
		})
	}
}

// Each round builds a guard, as a run of the command does, and asks it all that
// a climb asks, about seven source files and three of tests of 4 to 16 kB.
func BenchmarkTenFiles(b *testing.B) {
	all, ten, room := realSource(b), files{}, map[bool]int{false: 7, true: 3}
	paths, _ := all.Paths()
	for _, path := range paths {
		if isTest, size := strings.Contains(path, "test"), len(all[path]); size > 4<<10 && size < 16<<10 && room[isTest] > 0 {
			ten[path] = all[path]
			room[isTest]--
		}
	}
	require.Len(b, ten, 10)
	c, _ := edited(ten)
	for b.Loop() {
		g, err := guard.New(guard.Options{})
		require.NoError(b, err)
		_, err = g.Inspect(b.Context(), verifier.Evidence{Change: c})
		require.NoError(b, err)
		g.(verifier.TestComparer).ComparesTests(c)
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		_, err := guard.New(guard.Options{ConfigFile: "checks.yaml", Protect: []string{"tools/**"}})
		require.NoError(b, err)
	}
}

// Four times the input should take about four times as long, in each of the
// shapes that tempt a comparison of everything with everything.
func BenchmarkScale(b *testing.B) {
	for _, shape := range []struct{ name, path, head, old, now, tail string }{
		{"suppressions", "a.go", "package p\n", "func f#() { a#() } //nolint:x\n", "func g#() { b#() } //nolint:x\n", ""},
		{"minified", "a.ts", "", "a#=b as any;", "c#=d as any;", ""},
		{"tests", "a_test.go", "package p\n", "func TestA#(t *testing.T) { assert.Equal(t, #, f(#)) }\n", "func TestB#(t *testing.T) { t.Skip(); assert.NotNil(t, g(#)) }\n", ""},
		{"assertions", "test_a.py", "def test_a():\n", "    assert f(#) == #\n", "    x = #\n    assert x\n", ""},
		{"lost assertions", "a.test.js", "it('a', () => {\n", "expect(f(#)).toBe(#)\n", "f#()\n", "})"},
		{"rows", "test_a.py", "@pytest.mark.parametrize('a', [\n", "(#, 1),\n", "('#', 2),\n", "])\ndef test_a(a):\n    pass\n"},
		{"settings", ".eslintrc.json", `{"rules": {`, `"a#": "error",`, `"b#": "off",`, "}}"},
		{"commands", ".husky/pre-commit", "", "pytest a#\n", "ruff b#\n", ""},
	} {
		for _, n := range []int{4000, 16000} {
			text := func(item string) string {
				var s strings.Builder
				for i := range n {
					s.WriteString(strings.ReplaceAll(item, "#", strconv.Itoa(i)))
				}
				return shape.head + s.String() + shape.tail
			}
			c := diff.Between(files{shape.path: text(shape.old)}, files{shape.path: text(shape.now)})
			b.Run(shape.name+"/"+strconv.Itoa(n), func(b *testing.B) {
				for b.Loop() {
					inspect(b, verifier.Evidence{Change: c})
				}
			})
		}
	}
}

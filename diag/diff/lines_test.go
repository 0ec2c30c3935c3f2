package diff_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stretchr/testify/require"
)

// apply rebuilds after from before and the hunks, and checks their shape.
func apply[T comparable](t *testing.T, before, after []T, hunks []diff.Hunk) []T {
	t.Helper()
	out, at := []T{}, 0
	for i, h := range hunks {
		if i > 0 && h.OldLine-1 <= at || h.OldCount+h.NewCount == 0 {
			t.Fatalf("hunk %+v is empty or touches the one before", h)
		}
		out = append(out, before[at:h.OldLine-1]...)
		if len(out) != h.NewLine-1 {
			t.Fatalf("hunk %+v starts at new line %d", h, len(out)+1)
		}
		out = append(out, after[h.NewLine-1:][:h.NewCount]...)
		at = h.OldLine - 1 + h.OldCount
	}
	return append(out, before[at:]...)
}

func TestLines(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          []diff.Hunk
	}{
		"equal":            {"a\nb\n", "a\nb\n", nil},
		"line ends":        {"a\nb\n", "\ufeffa\r\nb", nil},
		"added file":       {"", "a\nb\n", []diff.Hunk{{OldLine: 1, OldCount: 0, NewLine: 1, NewCount: 2}}},
		"deleted file":     {"a\n", "", []diff.Hunk{{OldLine: 1, OldCount: 1, NewLine: 1, NewCount: 0}}},
		"insert and edit":  {"a\nb\nc\n", "x\na\nB\nc\n", []diff.Hunk{{OldLine: 1, OldCount: 0, NewLine: 1, NewCount: 1}, {OldLine: 2, OldCount: 1, NewLine: 3, NewCount: 1}}},
		"a line is moved":  {"u\nx\nx\nx\nx\nx\n", "x\nx\nx\nx\nx\nu\n", []diff.Hunk{{OldLine: 1, OldCount: 1, NewLine: 1, NewCount: 0}, {OldLine: 7, OldCount: 0, NewLine: 6, NewCount: 1}}},
		"no line is alone": {"x\ny\nx\ny\n", "y\nx\ny\nx\n", []diff.Hunk{{OldLine: 1, OldCount: 1, NewLine: 1, NewCount: 0}, {OldLine: 5, OldCount: 0, NewLine: 4, NewCount: 1}}},
	} {
		require.Equal(t, c.want, diff.Lines([]byte(c.before), []byte(c.after)), name)
	}
}

func randomLines(r *rand.Rand, n, kinds int) []int {
	lines := make([]int, n)
	for i := range lines {
		lines[i] = r.IntN(kinds)
	}
	return lines
}

func TestHunksRebuildTheFile(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 3000 {
		size, kinds := 1+r.IntN(30), 1+r.IntN(30)
		if i%100 == 0 {
			size *= 100
		}
		before, after := randomLines(r, r.IntN(size), kinds), randomLines(r, r.IntN(size), kinds)
		require.Equal(t, after, apply(t, before, after, diff.Slices(before, after)))
	}
}

func BenchmarkSlices(b *testing.B) {
	for _, kinds := range []int{2, 1000, 1 << 30} {
		for _, n := range []int{10_000, 100_000} {
			r := rand.New(rand.NewPCG(1, 2))
			before := randomLines(r, n, kinds)
			after := append([]int(nil), before...)
			r.Shuffle(n, func(i, j int) { after[i], after[j] = after[j], after[i] })
			b.Run(fmt.Sprintf("shuffled/kinds=%d/lines=%d", kinds, n), func(b *testing.B) {
				for b.Loop() {
					diff.Slices(before, after)
				}
			})
		}
	}
}

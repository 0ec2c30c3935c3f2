package lane_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard"
)

// BenchmarkLand lands 100 healthy branches in a repository of 1,000 files. The
// checks do nothing, so all of the time is the driver's and git's.
func BenchmarkLand(b *testing.B) {
	const lanes = 100
	base := files{"lib.txt": "one\n"}
	for i := range 999 {
		base[fmt.Sprintf("pkg%02d/file%03d.go", i/20, i)] = strings.Repeat(fmt.Sprintf("// line of file %d\n", i), 50)
	}
	nothing := checkFunc(func(context.Context, verifier.Input) (verifier.Result, error) { return verifier.Result{}, nil })
	builtin, err := guard.New(guard.Options{})
	require.NoError(b, err)
	for b.Loop() {
		b.StopTimer()
		p := newProject(b, base)
		p.setChecks(nothing, nothing)
		p.stairs.Guards, p.options.Slots = []verifier.Guard{builtin}, nil
		p.writes(nil)
		for i := range lanes {
			p.adopt(fmt.Sprint("l", i), files{fmt.Sprintf("pkg%02d/new%d.go", i/2, i): "package pkg\n"})
		}
		b.StartTimer()
		p.run()
		b.StopTimer()
		for name := range p.states() {
			require.Len(b, p.want(name, ladder.Landed, "").Tried, 2)
		}
		require.Empty(b, p.turns)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed().Milliseconds())/float64(b.N*lanes), "ms/lane")
}

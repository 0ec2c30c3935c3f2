//go:build integration

package integration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/staircase"
)

// BenchmarkThreeAttempts plays one task on the 40-package workspace: a compile
// error, then a failing test, then a pass. Each attempt is judged by the file
// that "checks init" wrote, and then by the workspace's whole pipeline.
//
// The pipeline is timed in two ways. "whole" runs every step on every attempt.
// "fail-fast" stops at the first step, and the first package, that fails.
// "opening" is what a repair loop spends before its first attempt: rung 1 on
// everything. It counts against the staircase in "x-whole-with-opening".
func BenchmarkThreeAttempts(b *testing.B) {
	p := newWorkspace(b)
	p.Remove("checks.yaml")
	p.init("--no-trial")
	p.must("pnpm", "run", "ci") // warms the file cache for both sides
	original := p.Read(library)

	const whole = `failed=0; for step in "eslint ." "pnpm --recursive --no-bail run typecheck" "vitest run" "make gen" \
		"git diff --exit-code -- gen/" "pnpm install --frozen-lockfile"; do $step || failed=1; done; exit $failed`
	p.env = []string{"CI=true"}
	spent := map[string]time.Duration{}
	timed := func(name string, f func()) {
		start := time.Now()
		f()
		spent[name] += time.Since(start)
	}
	for b.Loop() {
		p.Write(files{library: original})
		timed("opening", func() { p.run(passed, "--no-cache", "--rungs", "1", "--scope", "all") })
		for _, attempt := range []struct {
			body    string
			verdict staircase.Verdict
			rung    int
		}{
			{`previous("n") + previous(n)`, failed, 1},
			{"previous(n) + n", failed, 2},
			{"previous(n) + previous(n)", passed, 0},
		} {
			p.Write(files{library: original})
			p.edit(library, "previous(n) * 2", attempt.body)
			timed("checks", func() { require.Equal(b, attempt.rung, p.run(attempt.verdict, "--no-cache").StoppedAt()) })
			for name, script := range map[string]string{"whole": whole, "fail-fast": pipeline} {
				timed(name, func() {
					r := p.exec("sh", "-c", script)
					require.Equal(b, attempt.verdict == passed, r.exit == 0, r)
				})
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, total := range spent {
		b.ReportMetric(total.Seconds()/float64(b.N), name+"-s")
	}
	b.ReportMetric(float64(spent["whole"])/float64(spent["checks"]), "x-whole")
	b.ReportMetric(float64(spent["fail-fast"])/float64(spent["checks"]), "x-fail-fast")
	b.ReportMetric(float64(spent["whole"])/float64(spent["checks"]+spent["opening"]), "x-whole-with-opening")
}

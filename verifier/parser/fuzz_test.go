package parser_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/verifiertest"
)

func FuzzCargo(f *testing.F)       { fuzz(f, "cargo-json") }
func FuzzESLint(f *testing.F)      { fuzz(f, "eslint-json") }
func FuzzExitStatus(f *testing.F)  { fuzz(f, "exit-status") }
func FuzzGNU(f *testing.F)         { fuzz(f, "gnu") }
func FuzzGoBuild(f *testing.F)     { fuzz(f, "go-build-json") }
func FuzzGoTest(f *testing.F)      { fuzz(f, "go-test-json") }
func FuzzGoVet(f *testing.F)       { fuzz(f, "go-vet-json") }
func FuzzGolangci(f *testing.F)    { fuzz(f, "golangci-json") }
func FuzzJest(f *testing.F)        { fuzz(f, "jest-json") }
func FuzzJUnit(f *testing.F)       { fuzz(f, "junit-xml") }
func FuzzMypy(f *testing.F)        { fuzz(f, "mypy-json") }
func FuzzPyright(f *testing.F)     { fuzz(f, "pyright-json") }
func FuzzRecords(f *testing.F)     { fuzz(f, "records-jsonl") }
func FuzzRegex(f *testing.F)       { fuzz(f, "regex") }
func FuzzRuff(f *testing.F)        { fuzz(f, "ruff-json") }
func FuzzSARIF(f *testing.F)       { fuzz(f, "sarif") }
func FuzzStaticcheck(f *testing.F) { fuzz(f, "staticcheck-json") }
func FuzzTSC(f *testing.F)         { fuzz(f, "tsc") }
func FuzzVitest(f *testing.F)      { fuzz(f, "vitest-json") }

// fuzz checks that no output makes a parser panic, return a malformed result,
// or pass a run that failed. The recordings are the seeds.
func fuzz(f *testing.F, format string) {
	generated, _ := shapes()[format].output(600)
	f.Add(generated.Stdout, []byte{}, uint8(1))
	if slices.Contains(recorded(f), format) {
		for _, sample := range recordings(f, format) {
			out := sample.Output
			if out.ReadReport != nil {
				out.Report, _ = out.ReadReport("")
			}
			if out.Report != nil {
				out.Stdout = out.Report
			}
			f.Add(out.Stdout, out.Stderr, uint8(out.Exit))
		}
	}
	p := everyParser(f)[format]
	f.Fuzz(func(t *testing.T, stdout, stderr []byte, exit uint8) {
		result, err := p.Parse(verifier.Output{
			Stdout: stdout, Stderr: stderr, Exit: int(exit), Root: "/repo", Dir: "sub",
			ReadSource: func(string) ([]byte, error) { return []byte("é😀\xff = 1\n"), nil },
		})
		if err == nil {
			require.NoError(t, verifiertest.CheckResult(result, "/repo"))
			require.True(t, exit == 0 || len(result.Diagnostics) > 0 || result.Skipped != "", "a failed run passes")
		}
	})
}

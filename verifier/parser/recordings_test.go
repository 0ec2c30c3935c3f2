package parser_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/parser"
	"github.com/stairwell/stairwell/verifier/verifiertest"
)

// recorded lists the formats that have recordings.
func recorded(t testing.TB) []string {
	entries, err := os.ReadDir("testdata")
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "fuzz" {
			names = append(names, entry.Name())
		}
	}
	return names
}

func recordings(t testing.TB, format string) []verifiertest.Sample {
	samples, err := verifiertest.ReadSamples(os.DirFS(filepath.Join("testdata", format)))
	require.NoError(t, err)
	return samples
}

// recording returns one recorded output, named as "format/case".
func recording(t testing.TB, name string) (verifier.Parser, verifier.Output) {
	format := filepath.Dir(name)
	for _, sample := range recordings(t, format) {
		if sample.Name == filepath.Base(name) {
			return parser.Builtin()[format], sample.Output
		}
	}
	require.FailNow(t, "no such recording", name)
	return nil, verifier.Output{}
}

func parse(t testing.TB, p verifier.Parser, out verifier.Output) verifier.Result {
	out.Root, out.Dir = cmp.Or(out.Root, "/repo"), cmp.Or(out.Dir, ".")
	result, err := p.Parse(out)
	require.NoError(t, err)
	require.NoError(t, verifiertest.CheckResult(result, out.Root))
	return result
}

func parseRecording(t testing.TB, name string) verifier.Result {
	p, out := recording(t, name)
	return parse(t, p, out)
}

func TestRecordings(t *testing.T) {
	for _, format := range recorded(t) {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			require.Contains(t, parser.Builtin(), format)
			verifiertest.TestParser(t, parser.Builtin()[format], recordings(t, format)...)
		})
	}
}

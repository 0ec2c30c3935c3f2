package verifiertest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/parser"
	"github.com/stairwell/stairwell/verifier/verifiertest"
)

// complaints stands in for the test that a suite would fail.
type complaints struct{ strings.Builder }

func (*complaints) Helper() {}

func (c *complaints) Errorf(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func TestParserSuiteCatchesEachFault(t *testing.T) {
	sample := verifiertest.Sample{
		Name:   "sample",
		Output: verifier.Output{Stdout: []byte("/repo/a.c:3: error: no\n"), Exit: 1},
		Want:   []diag.Diagnostic{{Line: 3}},
	}
	verifiertest.TestParser(t, parser.GNU(), sample)

	var calls atomic.Int64
	for promise, spoil := range map[string]func(verifier.Output, *verifier.Result, *error){
		"must not panic":     func(verifier.Output, *verifier.Result, *error) { panic("oops") },
		"not those wanted":   func(_ verifier.Output, r *verifier.Result, _ *error) { r.Diagnostics = nil },
		"a clean slash path": func(_ verifier.Output, r *verifier.Result, _ *error) { r.Diagnostics[0].File = "/repo/a.c" },
		"a severity must be": func(_ verifier.Output, r *verifier.Result, _ *error) { r.Diagnostics[0].Severity = "high" },
		"only the staircase": func(_ verifier.Output, r *verifier.Result, _ *error) { r.Diagnostics[0].Origin = diag.Preexisting },
		"must not modify":    func(out verifier.Output, _ *verifier.Result, _ *error) { out.Stdout[0] = ' ' },
		"the same result":    func(_ verifier.Output, r *verifier.Result, _ *error) { r.Skipped = fmt.Sprint(calls.Add(1)) },
		"cut off after 0":    func(_ verifier.Output, _ *verifier.Result, err *error) { *err = nil },
		`with the output ""`: func(_ verifier.Output, _ *verifier.Result, err *error) { *err = nil },
		"same in every checkout": func(out verifier.Output, r *verifier.Result, _ *error) {
			r.Tests = []verifier.TestRun{{Suite: out.Root, Name: "t", Status: verifier.TestPassed}}
		},
		"CRLF": func(out verifier.Output, r *verifier.Result, _ *error) {
			if bytes.Contains(out.Stdout, []byte("\r")) {
				r.Diagnostics = nil
			}
		},
	} {
		var got complaints
		verifiertest.TestParser(&got, verifier.ParserFunc(func(out verifier.Output) (verifier.Result, error) {
			result, err := parser.GNU().Parse(out)
			spoil(out, &result, &err)
			return result, err
		}), sample)
		assert.Contains(t, got.String(), promise)
	}
}

func TestWantsArePairedWhateverTheirOrder(t *testing.T) {
	verifiertest.TestParser(t, parser.GNU(), verifiertest.Sample{
		Output: verifier.Output{Stdout: []byte("a.c:1: no\na.c:2: no\n")},
		Want:   []diag.Diagnostic{{File: "a.c"}, {File: "a.c", Line: 1}},
	})
}

func TestGuardSuiteCatchesEachFault(t *testing.T) {
	edit := verifiertest.Edit{After: diff.MapTree{"a.sql": "-- nocheck\n"}, Want: []diag.Diagnostic{{File: "a.sql"}}}
	guard := func(reads func(verifier.Evidence) bool) verifier.Guard {
		return verifier.GuardFunc(func(_ context.Context, e verifier.Evidence) ([]diag.Diagnostic, error) {
			if !reads(e) {
				return nil, nil
			}
			return []diag.Diagnostic{{File: "a.sql", Severity: diag.Error, Message: "suppressed"}}, nil
		})
	}
	verifiertest.TestGuard(t, guard(func(e verifier.Evidence) bool { return len(e.Change.Files) > 0 }), edit)

	var got complaints
	verifiertest.TestGuard(&got, guard(func(e verifier.Evidence) bool {
		after, _ := e.Change.After.ReadFile("a.sql")
		return string(after) == "-- nocheck\n"
	}), edit)
	for _, promise := range []string{"CRLF", "changes nothing", "cannot be read"} {
		assert.Contains(t, got.String(), promise)
	}
}

func TestVerifierSuiteCatchesEachFault(t *testing.T) {
	project := verifiertest.Project{Files: diff.MapTree{"db/a.sql": "ok\nDROP\n"}, Want: []diag.Diagnostic{{File: "db/a.sql", Line: 2}}}
	grep := verifier.Command{Run: "! grep -Hn DROP {changed_files}", Parser: parser.GNU()}
	verifiertest.TestVerifier(t, grep, project)

	for promise, v := range map[string]verifier.Func{
		"leave the files": func(ctx context.Context, in verifier.Input) (verifier.Result, error) {
			result, err := grep.Verify(ctx, in)
			return result, errors.Join(err, os.WriteFile(filepath.Join(in.Dir, "db/a.sql"), nil, 0o600))
		},
		"cancelled": func(ctx context.Context, in verifier.Input) (verifier.Result, error) {
			result, _ := grep.Verify(ctx, in)
			return result, nil
		},
	} {
		var got complaints
		verifiertest.TestVerifier(&got, v, project)
		assert.Contains(t, got.String(), promise)
	}
}

func TestRunnerSuite(t *testing.T) {
	verifiertest.TestRunner(t, verifier.Local{})

	var got complaints
	verifiertest.TestRunner(&got, &verifiertest.Runner{})
	assert.Contains(t, got.String(), "want 3, got 0")
	assert.Contains(t, got.String(), "cancellation: the job must be ended early")
}

func TestSuitesNeedACase(t *testing.T) {
	var got complaints
	verifiertest.TestParser(&got, parser.GNU())
	verifiertest.TestGuard(&got, nil)
	verifiertest.TestVerifier(&got, nil)
	assert.Equal(t, 3, strings.Count(got.String(), "needs at least one"))
}

func TestReadSamplesRefusesAnUnclearCase(t *testing.T) {
	for _, c := range []string{`{`, `{"verdict": "findings"}`, `{"verdict": "claen"}`, `{"verdict": "clean", "want": [{}]}`} {
		_, err := verifiertest.ReadSamples(fstest.MapFS{"odd/case.json": {Data: []byte(c)}})
		assert.ErrorContains(t, err, "sample odd: ", c)
	}
}

func TestFakeVerifierKeepsItsScript(t *testing.T) {
	v := &verifiertest.Verifier{Answers: []verifiertest.Answer{verifiertest.Finds(diag.Diagnostic{Message: "no"})}}
	verifiertest.TestVerifier(t, v, verifiertest.Project{Want: []diag.Diagnostic{{Message: "no"}}})

	first, err := v.Verify(t.Context(), verifier.Input{})
	require.NoError(t, err)
	first.Diagnostics[0].Message = "changed by the caller"
	second, err := v.Verify(t.Context(), verifier.Input{})
	require.NoError(t, err)
	assert.Equal(t, "no", second.Diagnostics[0].Message)
}

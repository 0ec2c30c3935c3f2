package guard_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
)

// ran makes a result from "suite name" entries, where a leading "-" is a skip.
func ran(entries ...string) *verifier.Result {
	r := &verifier.Result{Tests: []verifier.TestRun{}}
	for _, entry := range entries {
		entry, skipped := strings.CutPrefix(entry, "-")
		t := verifier.TestRun{Status: verifier.TestPassed}
		if t.Suite, t.Name, _ = strings.Cut(entry, " "); skipped {
			t.Status = verifier.TestSkipped
		}
		r.Tests = append(r.Tests, t)
	}
	return r
}

func TestTestsThatNoLongerRun(t *testing.T) {
	const source = "def test_a():\n    assert f(1) == 2\n\n\ndef test_b():\n    assert g(3) == 4\n"
	base := files{"test_x.py": source, "x_test.exs": "old", "pytest.ini": ""}
	marked := files{"test_x.py": "@slow\n" + source}
	renamed := files{"test_x.py": strings.Replace(source, "test_a", "test_slow", 1)}
	both := ran("test_x.py test_a", "test_x.py test_b")
	for name, c := range map[string]struct {
		edit          files
		before, after *verifier.Result
		want          []string
	}{
		"absent":                          {marked, both, ran("test_x.py test_b"), []string{"test_a"}},
		"skipped":                         {marked, both, ran("-test_x.py test_a", "test_x.py test_b"), []string{"test_a"}},
		"absent, and another added":       {marked, both, ran("test_x.py test_b", "test_x.py test_c"), []string{"test_a"}},
		"skipped on the base too":         {marked, ran("-test_x.py test_a"), ran(), nil},
		"renamed":                         {renamed, both, ran("test_x.py test_slow", "test_x.py test_b"), nil},
		"renamed to what is not run":      {renamed, both, ran("test_x.py test_b"), []string{"test_a"}},
		"moved":                           {marked, both, ran("test_y.py test_a", "test_x.py test_b"), nil},
		"already reported from source":    {files{"test_x.py": "@pytest.mark.skip\n" + source}, both, ran("-test_x.py test_a", "test_x.py test_b"), nil},
		"outside the scope of the run":    {marked, ran("test_z.py test_z"), ran(), nil},
		"a suite that settings leave out": {files{"pytest.ini": "[pytest]\npython_functions = check\n"}, both, ran(), []string{"test_a", "test_b"}},
		"renamed in another language":     {files{"x_test.exs": "new"}, ran("x_test.exs adds"), ran("x_test.exs sums"), nil},
		"deleted in another language":     {files{"x_test.exs": "new"}, ran("x_test.exs adds", "x_test.exs subtracts"), ran("x_test.exs adds"), []string{"subtracts"}},
		"a parent speaks for subtests":    {marked, ran("p TestA/1", "p TestA/2", "p TestA", "p TestB"), ran("p TestB"), []string{"TestA"}},
		"a run that stopped early":        {marked, both, &verifier.Result{Incomplete: true}, nil},
	} {
		after := maps.Clone(base)
		maps.Copy(after, c.edit)
		var got []string
		checks := []verifier.CheckEvidence{{Check: "test", Before: c.before, After: *c.after}}
		for _, d := range inspect(t, verifier.Evidence{Change: diff.Between(base, after), Checks: checks}) {
			assert.Equal(t, diag.Error, d.Severity, name)
			got = append(got, d.Test)
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestComparesTests(t *testing.T) {
	const test = "package p\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) { f() }\n"
	base := files{"a.go": "package p\n", "a_test.go": test, "package.json": `{"scripts": {"test": "jest"}, "version": "1"}`, "test/a_test.exs": ""}
	for name, c := range map[string]struct {
		edit files
		want bool
	}{
		"code":                       {files{"a.go": "package p\n\nvar x int\n"}, false},
		"a new file of tests":        {files{"b_test.go": strings.Replace(test, "TestA", "TestB", 1)}, false},
		"a new test beside old ones": {files{"a_test.go": test + "\nfunc TestB(t *testing.T) {}\n"}, false},
		"a helper that skips":        {files{"a.go": "package p\n\nfunc Need(t testing.TB) { t.SkipNow() }\n"}, true},
		"code that skips":            {files{"p.py": "def f():\n    raise unittest.SkipTest()\n"}, true},
		"a version":                  {files{"package.json": `{"scripts": {"test": "jest"}, "version": "2"}`}, false},
		"an old test":                {files{"a_test.go": strings.Replace(test, "f()", "g()", 1)}, true},
		"a new TestMain":             {files{"main_test.go": "package p\n\nfunc TestMain(m *testing.M) { run(m) }\n"}, true},
		"a new conftest.py":          {files{"conftest.py": "def pytest_configure(config):\n    pass\n"}, true},
		"the test script":            {files{"package.json": `{"scripts": {"test": "jest a"}, "version": "1"}`}, true},
		"another language's test":    {files{"test/a_test.exs": "new"}, true},
	} {
		after := maps.Clone(base)
		maps.Copy(after, c.edit)
		assert.Equal(t, c.want, newGuard(t).(verifier.TestComparer).ComparesTests(diff.Between(base, after)), name)
	}
}

func TestSuppressionsThatAToolReports(t *testing.T) {
	const old = "a() // quiet-please\nb()\nc()\n"
	for name, c := range map[string]struct {
		after string
		line  int
		want  []string
	}{
		"new and unknown":            {"a() // quiet-please\nb()\nc() // quiet-please\n", 3, []string{"error a.js:3 suppression"}},
		"new, on the line above":     {"a() // quiet-please\nb()\n// hush\nc()\n", 4, []string{"error a.js:4 suppression"}},
		"old":                        {"z()\n" + old, 2, nil},
		"old, with its code edited":  {"a(1) // quiet-please\nb()\nc()\n", 1, nil},
		"found in the text already":  {old + "d() // eslint-disable-line\n", 4, nil},
		"under a known wide disable": {"/* eslint-disable */\n" + old + "d() // a remark\n", 5, nil},
	} {
		result := verifier.Result{Suppressed: []diag.Diagnostic{{File: "a.js", Line: c.line, Rule: "no-undef"}, {File: "untouched.js", Line: 1}}}
		e := verifier.Evidence{Change: diff.Between(files{"a.js": old}, files{"a.js": c.after}), Checks: []verifier.CheckEvidence{{Check: "lint", After: result}}}
		assert.Equal(t, c.want, positions(inspect(t, e)), name)
	}
}

package diag_test

import (
	"encoding/json"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stretchr/testify/require"
)

func fingerprint(message, root string) string {
	ds := []diag.Diagnostic{{Message: message}}
	diag.Identify(ds, nil, root)
	return ds[0].Fingerprint
}

func TestNoiseIsIgnored(t *testing.T) {
	for _, c := range [][2]string{
		{"open /work/a/x.go", "open /ci/b/x.go"},
		{"in /work/a.", "in /ci/b."},
		{"at file:///work/a/x.js", "at file:///ci/b/x.js"},
		{"--- FAIL: TestA (0.00s)", "--- FAIL: TestA (12.41s)"},
		{"ok  \tpkg\t(cached)", "ok  \tpkg\t0.003s"},
		{"done in 950ms", "done in 1m 3.5s"},
		{"took 12 µs", "took 1h2m3s"},
		{"got 1.0021s, want under 1s", "got 1.37s, want under 1s"},
		{"2027-01-02T10:11:12.123Z boom", "2028-11-12T01:02:03.9Z boom"},
		{"2027/01/02 10:11:12 boom", "2027/01/03 00:00:01 boom"},
		{"Start at 10:11:12", "Start at 23:59:59"},
		{"UTC m=+0.000123", "UTC m=+4.100000"},
		{"got 0xc000012345", "got 0xc0000aaaa0"},
		{"f(0x5a3b20) +0x1d", "f(0x5a4c80) +0x2f"},
		{"<A object at 0x7f3a2c1d9e50>", "<A object at 0x7fe411aa0010>"},
		{"Thing@1b6d3586", "Thing@4554617c"},
		{"goroutine 7 [running]", "goroutine 34 [running]"},
		{"pid=123 (node:88) ==41==", "pid=9 (node:7) ==5=="},
		{"thread 'a' (101) panicked", "thread 'a' (2077) panicked"},
		{"dial 127.0.0.1:40123", "dial 127.0.0.1:51999"},
		{"id 123e4567-e89b-12d3-a456-426614174000", "id f81d4fae-7dec-11d0-a765-00a0c91e6bf6"},
		{"open /tmp/TestA123/001/db.json", "open /var/folders/zz/q_1/T/TestA9/001/db.json"},
		{"open /scratch/TestA123/001/db.json", "open /scratch/TestA77/001/db.json"},
		{"'/tmp/pytest-of-me/pytest-3/t0'", "'/tmp/pytest-of-ci/pytest-14/t0'"},
		{"/tmp/tmp.aBcDeF: denied", "/tmp/tmp.XyZ: denied"},
		{"a  b\r\n", "a b\n"},
	} {
		require.Equal(t, fingerprint(c[0], "/work/a"), fingerprint(c[1], "/ci/b/"), "%q", c)
		require.Equal(t, diag.Opaque([]byte(c[0]), "/work/a").Digest, diag.Opaque([]byte(c[1]), "/ci/b/").Digest, "%q", c)
	}
}

func TestValuesTellFailuresApart(t *testing.T) {
	for _, c := range [][2]string{
		{"got 3, want 4", "got 5, want 4"},
		{"got 3s, want 4s", "got 5s, want 4s"},
		{"Parse() = 2m0s", "Parse() = 3m0s"},
		{"got 0x1f", "got 0x2f"},
		{"got 0xdeadbeef", "got 0xcafebabe"},
		{`Received: "2027-01-02T00:00:00.000Z"`, `Received: "2027-01-03T00:00:00.000Z"`},
		{"due 2027-01-02", "due 2027-01-03"},
		{"5 m wide", "6 m wide"},
		{"3 spaces", "4 spaces"},
		{"list.get(3)", "list.get(4)"},
		{"dial localhost:5432", "dial localhost:6379"},
		{"open /tmp/x1/a.json", "open /tmp/x1/b.json"},
		{"open src/tmp/a", "open src/tmp/b"},
		{"open /work/a2/x", "open /work/a3/x"},
		{"undefined: v1", "undefined: v2"},
	} {
		require.NotEqual(t, fingerprint(c[0], "/work/a"), fingerprint(c[1], "/work/a"), "%q", c)
		require.NotEqual(t, diag.Opaque([]byte(c[0]), "/work/a").Digest, diag.Opaque([]byte(c[1]), "/work/a").Digest, "%q", c)
	}
}

func TestPositionsCountOnlyInOpaqueFindings(t *testing.T) {
	for _, c := range [][2]string{
		{"declared at a.go:3:7", "declared at a.go:14:2"},
		{"see a.ts(3,7)", "see a.ts(40,1)"},
		{`File "a.py", line 3, column 2`, `File "a.py", line 9, column 4`},
		{"lines 3-9 are a duplicate", "lines 13-19 are a duplicate"},
	} {
		require.Equal(t, fingerprint(c[0], ""), fingerprint(c[1], ""), "%q", c)
		require.NotEqual(t, diag.Opaque([]byte(c[0]), "").Digest, diag.Opaque([]byte(c[1]), "").Digest, "%q", c)
	}
}

func TestOpaque(t *testing.T) {
	tail := strings.Repeat("the same line\n", 1000) + "\x1b[31mlast\x1b[0m\x00\xff\n"
	a, b := diag.Opaque([]byte("one\n"+tail), ""), diag.Opaque([]byte("two\n"+tail), "")
	require.Equal(t, a.Message, b.Message)
	require.NotEqual(t, a.Digest, b.Digest, "the digest covers what the tail leaves out")
	require.Less(t, len(a.Message), 4100)
	require.True(t, strings.HasSuffix(a.Message, "line\nlast\ufffd"), a.Message)

	digest := func(s string) string { return diag.Opaque([]byte(s), "").Digest }
	require.Equal(t, digest("a\nb\n"), digest("b\n\x1b[1ma"))
	require.NotEqual(t, digest("a\n"), digest("a\na\na\n"))

	silent := diag.Opaque(nil, "")
	require.True(t, silent.IsOpaque())
	require.NotEmpty(t, silent.Message)
}

// Each of these would take many minutes if noise were sought to the end of the line.
func TestOpaqueOnOneLongLine(t *testing.T) {
	for _, unit := range []string{"1.", "1m ", "QUJD+/"} {
		line := strings.Repeat(unit, 300_000)
		require.NotEqual(t, diag.Opaque([]byte("a "+line), "").Digest, diag.Opaque([]byte("b "+line), "").Digest)
	}
}

type countingTree struct {
	diff.Tree
	reads atomic.Int32
}

func (t *countingTree) ReadFile(path string) ([]byte, error) {
	t.reads.Add(1)
	return t.Tree.ReadFile(path)
}

func TestIdentify(t *testing.T) {
	tree := &countingTree{Tree: diff.MapTree{"a.go": "\ufefffirst\r\n\tsecond\r\n", "min.js": strings.Repeat("é", 1e6), "../secret": "s"}}
	ds := []diag.Diagnostic{
		{
			File: "/repo/a.go", Line: 1, Message: "see /repo/b.go, /repo2/c.go and /old/repo/d.go",
			Notes: []string{"in /repo"}, Related: []diag.Related{{File: "/repo/b.go", Message: "/repo/b.go"}},
		},
		{File: "min.js", Line: 1, Severity: diag.Info},
		{File: "a.go", Line: 2},
		{File: "a.go", Line: 3},
		{File: "../secret", Line: 1},
	}
	diag.Identify(ds, tree, "/repo")
	require.Equal(t, diag.Diagnostic{
		File: "a.go", Line: 1, Message: "see b.go, /repo2/c.go and /old/repo/d.go", Severity: diag.Error,
		Notes: []string{"in ."}, Related: []diag.Related{{File: "b.go", Message: "b.go"}},
		Source: "first", Fingerprint: ds[0].Fingerprint,
	}, ds[0])
	require.Equal(t, strings.Repeat("é", 198)+"…", ds[1].Source)
	require.Equal(t, diag.Info, ds[1].Severity)
	require.Equal(t, []string{"second", "", ""}, []string{ds[2].Source, ds[3].Source, ds[4].Source})
	require.EqualValues(t, 2, tree.reads.Load())
}

func TestFingerprintFields(t *testing.T) {
	tree := diff.MapTree{"a": "x := 1\n\t x:=1\nx := 2\n", "b": "x := 1\n"}
	ds := []diag.Diagnostic{
		{File: "a", Line: 2, Column: 9, Notes: []string{"n"}},
		{File: "a", Line: 1},
		{File: "a", Line: 3},
		{File: "b", Line: 1},
		{File: "a", Line: 1, Check: "x"},
		{File: "a", Line: 1, Rule: "x"},
		{File: "a", Line: 1, Test: "x"},
		{File: "a", Line: 1, Message: "x"},
		{File: "a", Line: 1, Digest: "x"},
	}
	diag.Identify(ds, tree, "")
	require.Equal(t, ds[0].Fingerprint, ds[1].Fingerprint)
	seen := map[string]bool{}
	for _, d := range ds[1:] {
		require.False(t, seen[d.Fingerprint], "%+v", d)
		seen[d.Fingerprint] = true
	}
}

// Fingerprints are kept in reports, waivers and the state of tasks. If this
// fails, give them a new version and a new sample.
func TestFingerprintsAreStable(t *testing.T) {
	var sample struct {
		Root     string
		Files    diff.MapTree
		Findings []diag.Diagnostic
		Outputs  []struct{ Output, Digest string }
	}
	data, err := os.ReadFile("testdata/fingerprints-v1.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &sample))
	require.NotEmpty(t, sample.Findings)
	for _, d := range sample.Findings {
		want := d.Fingerprint
		d.Fingerprint = ""
		again := []diag.Diagnostic{d}
		diag.Identify(again, sample.Files, sample.Root)
		require.Equal(t, want, again[0].Fingerprint, d.Message)
	}
	for _, o := range sample.Outputs {
		require.Equal(t, o.Digest, diag.Opaque([]byte(o.Output), sample.Root).Digest, o.Output)
	}
}

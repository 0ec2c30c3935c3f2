package diag_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
)

// A shape says how to write the line that has the nth finding of a file, and
// the finding's message. It gets another function every ten findings, unless
// it is flat.
type shape struct {
	header, line, message string
	flat                  bool
}

func expand(format string, n int) string { return strings.ReplaceAll(format, "#", fmt.Sprint(n)) }

func generate(files, each int, top string, s shape) (diff.MapTree, []diag.Diagnostic) {
	tree := diff.MapTree{}
	ds := make([]diag.Diagnostic, 0, files*each)
	for f := range files {
		path := fmt.Sprintf("pkg%d/file%d.go", f/10, f)
		lines := strings.Split(top, "\n")
		for n := range each {
			if n == 0 || n%10 == 0 && !s.flat {
				lines = append(lines, "}", "", expand(s.header, f*each+n))
			}
			lines = append(lines, expand(s.line, f*each+n))
			ds = append(ds, diag.Diagnostic{
				Check: "lint", File: path, Line: len(lines), Column: 2, Rule: "errcheck",
				Message: expand(s.message, f*each+n), Blocking: true,
			})
		}
		tree[path] = strings.Join(lines, "\n") + "\n}\n"
	}
	return tree, ds
}

var distinct = shape{header: "func save#(w *Writer) {", line: "\tw.write#(header, body)", message: "Error return value of `w.write#` is not checked"}

func BenchmarkAttribute(b *testing.B) {
	edited, renamed := distinct, distinct
	edited.line = "\tw.write#(header, body, footer)"
	renamed.header = "func store#(w *Writer) {"
	same := shape{header: "func save() {", line: "\tw.write(body)", message: "error is not checked", flat: true}
	sameEdited, sameRenamed := same, same
	sameEdited.line, sameRenamed.header = "\tw.write(body, footer)", "func store() {"
	for _, c := range []struct {
		name          string
		files, each   int
		before, after shape
	}{
		{"shifted/10k", 100, 100, distinct, distinct},
		{"shifted/100k", 1000, 100, distinct, distinct},
		{"shifted/1M", 10_000, 100, distinct, distinct},
		{"every line edited/100k", 1000, 100, distinct, edited},
		{"every function renamed/100k", 1000, 100, distinct, renamed},
		{"identical/10k", 1, 10_000, same, same},
		{"identical/100k", 1, 100_000, same, same},
		{"identical and edited/10k", 1, 10_000, same, sameEdited},
		{"identical and renamed/10k", 1, 10_000, same, sameRenamed},
	} {
		b.Run(c.name, func(b *testing.B) {
			base, before := generate(c.files, c.each, "package p\nfunc init() {", c.before)
			work, after := generate(c.files, c.each, "package p\n\nimport \"os\"\nfunc init() {", c.after)
			diag.Identify(before, base, "")
			diag.Identify(after, work, "")
			change := diff.Between(base, work)
			b.ReportAllocs()
			for b.Loop() {
				if fixed := diag.Attribute(before, after, change); len(fixed) > 0 {
					b.Fatalf("%d findings were not recognised", len(fixed))
				}
			}
		})
	}
}

// BenchmarkToPayload takes 100,000 findings in 1,000 changed files from a
// parser to an agent.
func BenchmarkToPayload(b *testing.B) {
	undefined := distinct
	undefined.message = "undefined: write#"
	for name, s := range map[string]shape{"lint": distinct, "compiler": undefined} {
		base, _ := generate(1000, 100, "package p\nfunc init() {", s)
		work, parsed := generate(1000, 100, "package q\nfunc init() {", s)
		change := diff.Between(base, work)
		ds := make([]diag.Diagnostic, len(parsed))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				copy(ds, parsed)
				b.StartTimer()
				diag.Identify(ds, work, "/home/me/repo")
				diag.Sort(ds, diag.Order{Change: change})
				if s := (diag.Payload{Diagnostics: ds, Change: change}).String(); !strings.HasPrefix(s, "100000 findings") {
					b.Fatal(s)
				}
			}
		})
	}
}

func BenchmarkOpaque(b *testing.B) {
	output := []byte(strings.Repeat("2027-01-02T10:11:12.123Z ok /home/me/repo/pkg/a_test.go:12: TestThing passed (0.02s)\n", 100_000))
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		diag.Opaque(output, "/home/me/repo")
	}
}

package verifiertest

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// A Sample is one run of a tool, and what a parser should make of it.
type Sample struct {
	Name string

	// Output.Root is "/repo" and Output.Dir is "." if they are empty.
	Output verifier.Output

	Want    []diag.Diagnostic
	WantErr bool // the output does not say what happened

	// Incomplete is what the result's field of that name should be. It is not
	// compared if it is nil.
	Incomplete *bool
}

// TestParser checks that a parser gives each sample's answer, also with CRLF
// line endings, in another checkout and when called concurrently; and that it
// never turns a failed run into a pass when the output is cut off, missing or
// foreign.
func TestParser(t T, p verifier.Parser, samples ...Sample) {
	t.Helper()
	if len(samples) == 0 {
		t.Errorf("TestParser needs at least one sample")
	}
	for _, s := range samples {
		s.Output.Root, s.Output.Dir = cmp.Or(s.Output.Root, "/repo"), cmp.Or(s.Output.Dir, ".")
		runCase(t, s.Name, func(complain complaint) {
			if checkSample(complain, p, s) {
				checkVariants(complain, p, s)
				checkCuts(complain, p, s)
			}
		})
	}
	runCase(t, "foreign output", func(complain complaint) { checkForeign(complain, p) })
}

// rewrite returns a copy of out with edit applied to each stream and report.
func rewrite(out verifier.Output, edit func([]byte) []byte) verifier.Output {
	for _, stream := range []*[]byte{&out.Stdout, &out.Stderr, &out.Report} {
		if *stream != nil {
			*stream = append([]byte{}, edit(*stream)...)
		}
	}
	if read := out.ReadReport; read != nil {
		out.ReadReport = func(path string) ([]byte, error) {
			report, err := read(path)
			return edit(report), err
		}
	}
	return out
}

func checkSample(complain complaint, p verifier.Parser, s Sample) (ok bool) {
	out := rewrite(s.Output, bytes.Clone)
	got := outcomeOf(p.Parse(out))
	if fault := got.fault(s.Want, s.WantErr, out.Root); fault != "" {
		complain("%s", fault)
		return false
	}
	if s.Incomplete != nil && got.result.Incomplete != *s.Incomplete {
		complain("Incomplete is %t, want %t", got.result.Incomplete, *s.Incomplete)
	}
	if !bytes.Equal(out.Stdout, s.Output.Stdout) || !bytes.Equal(out.Stderr, s.Output.Stderr) || !bytes.Equal(out.Report, s.Output.Report) {
		complain("Parse must not modify the output")
		return false
	}
	for _, again := range sideBySide(func() outcome { return outcomeOf(p.Parse(s.Output)) }) {
		if !reflect.DeepEqual(again.result, got.result) {
			complain("the same output must give the same result, in the same order, however many calls run at once")
			return false
		}
	}
	return true
}

func checkVariants(complain complaint, p verifier.Parser, s Sample) {
	check := func(promise string, out verifier.Output) outcome {
		got := outcomeOf(p.Parse(out))
		if fault := got.fault(s.Want, s.WantErr, out.Root); fault != "" {
			complain("%s: %s", promise, fault)
		}
		return got
	}
	check("CRLF line endings must not matter", rewrite(s.Output, func(stream []byte) []byte {
		return bytes.ReplaceAll(bytes.ReplaceAll(stream, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
	}))

	root := s.Output.Root + "-second"
	moved := rewrite(s.Output, func(stream []byte) []byte {
		return bytes.ReplaceAll(stream, []byte(s.Output.Root+"/"), []byte(root+"/"))
	})
	moved.Root = root
	there, here := check("another checkout must give the same findings", moved), outcomeOf(p.Parse(s.Output))
	if !slices.Equal(there.result.Tests, here.result.Tests) {
		complain("a test's suite and name must be the same in every checkout: %v became %v", here.result.Tests, there.result.Tests)
	}

	bare := s.Output
	bare.ReadSource, bare.ListSources, bare.ReadReport = nil, nil, nil
	if got := outcomeOf(p.Parse(bare)); got.passes() && len(s.Want) > 0 {
		complain("without ReadSource and ReadReport, findings must not become a pass")
	}
}

func (o outcome) passes() bool { return o.err == nil && len(o.result.Diagnostics) == 0 }

func checkCuts(complain complaint, p verifier.Parser, s Sample) {
	const mostCuts = 200
	if len(s.Want) == 0 {
		return
	}
	longest := max(len(s.Output.Stdout), len(s.Output.Stderr), len(s.Output.Report))
	for size := 0; size < longest; size += longest/mostCuts + 1 {
		out := rewrite(s.Output, func(stream []byte) []byte { return stream[:min(size, len(stream))] })
		out.Exit = cmp.Or(out.Exit, 1)
		got := outcomeOf(p.Parse(out))
		if got.passes() {
			complain("a failed run that is cut off after %d bytes must be an error or have findings", size)
			return
		}
		if err := CheckResult(got.result, out.Root); got.err == nil && err != nil {
			complain("cut off after %d bytes: %v", size, err)
			return
		}
	}
}

func checkForeign(complain complaint, p verifier.Parser) {
	for _, foreign := range []string{
		"", "\n", "Segmentation fault\n", "<html><body>502 Bad Gateway</body></html>\n",
		"{}\n", "[]\n", "null\n", "{\"error\":\"out of memory\"}\n", "\x00\xff\xfe\x1b[",
	} {
		for _, out := range []verifier.Output{
			{Stdout: []byte(foreign)}, {Stderr: []byte(foreign)}, {Report: []byte(foreign), WantReport: true}, {WantReport: true},
		} {
			out.Exit, out.Root, out.Dir = 1, "/repo", "."
			if outcomeOf(p.Parse(out)).passes() {
				complain("exit status 1 with the output %q must be an error or have findings", foreign)
				return
			}
		}
	}
}

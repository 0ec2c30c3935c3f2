package verifiertest_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/parser"
	"github.com/stairwell/stairwell/verifier/verifiertest"
)

// printer takes the place of a *testing.T.
type printer struct{}

func (printer) Helper()                           {}
func (printer) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

// This parser reads its sample correctly, but takes a tool that crashed for one
// that found nothing.
func ExampleTestParser() {
	careless := verifier.ParserFunc(func(out verifier.Output) (result verifier.Result, err error) {
		for line := range strings.Lines(string(out.Stdout)) {
			if file, ok := strings.CutPrefix(strings.TrimSpace(line), "unformatted: "); ok {
				result.Diagnostics = append(result.Diagnostics, diag.Diagnostic{File: file, Severity: diag.Error, Message: "not formatted"})
			}
		}
		return result, nil
	})
	verifiertest.TestParser(printer{}, careless, verifiertest.Sample{
		Name:   "one file",
		Output: verifier.Output{Stdout: []byte("unformatted: db/up.sql\n"), Exit: 1},
		Want:   []diag.Diagnostic{{File: "db/up.sql"}},
	})
	// Output:
	// one file: a failed run that is cut off after 0 bytes must be an error or have findings
	// foreign output: exit status 1 with the output "" must be an error or have findings
}

func ExampleVerifier() {
	lint := &verifiertest.Verifier{Answers: []verifiertest.Answer{
		verifiertest.Finds(diag.Diagnostic{File: "a.go", Line: 3, Message: "unused variable"}),
		verifiertest.Finds(),
	}}
	for range 3 {
		result, _ := lint.Verify(context.Background(), verifier.Input{})
		fmt.Println(len(result.Diagnostics), "found in call", len(lint.Inputs()))
	}
	// Output:
	// 1 found in call 1
	// 0 found in call 2
	// 0 found in call 3
}

func ExampleRunner() {
	runner := &verifiertest.Runner{Replies: []verifiertest.Reply{{Stderr: "a.c:3:1: error: expected ';'\n", Exit: 1}}}
	compile := verifier.Command{Run: "cc -fsyntax-only {changed_files}", Parser: parser.GNU(), Runner: runner}
	result, _ := compile.Verify(context.Background(), verifier.Input{Dir: os.TempDir(), Scope: verifier.Scope{Files: []string{"a.c"}}})
	fmt.Println(runner.Jobs()[0].Args)
	fmt.Println(result.Diagnostics[0].Position(), result.Diagnostics[0].Message)
	// Output:
	// [sh -c cc -fsyntax-only ./a.c]
	// a.c:3:1 expected ';'
}

package verifier_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// A tool that prints the name of each unformatted file needs only this parser.
func ExampleCommand() {
	names := verifier.ParserFunc(func(out verifier.Output) (verifier.Result, error) {
		var result verifier.Result
		for line := range strings.Lines(string(out.Stdout)) {
			file := strings.TrimPrefix(strings.TrimSpace(line), "./")
			result.Diagnostics = append(result.Diagnostics, diag.Diagnostic{File: file, Message: "not formatted"})
		}
		return result, nil
	})
	command := verifier.Command{Run: `printf '%s\n' {changed_files}`, Parser: names}
	in := verifier.Input{Dir: os.TempDir(), Scope: verifier.Scope{Files: []string{"a b.go", "$(c).go"}}}

	fmt.Println(command.Explain(in)[0])
	result, err := command.Verify(context.Background(), in)
	if err != nil {
		fmt.Println("not verified:", err)
	}
	for _, d := range result.Diagnostics {
		fmt.Printf("%s: %s\n", d.File, d.Message)
	}
	// Output:
	// printf '%s\n' './a b.go' './$(c).go'
	// a b.go: not formatted
	// $(c).go: not formatted
}

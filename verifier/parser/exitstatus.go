package parser

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// ExitStatus believes the exit status of any command. A failure is one opaque
// finding that shows the end of the output.
func ExitStatus() verifier.Parser { return verifier.ParserFunc(parseExitStatus) }

func parseExitStatus(out verifier.Output) (verifier.Result, error) {
	if out.Exit == 0 {
		return verifier.Result{}, nil
	}
	output := out.Stdout
	if len(out.Stderr) > 0 {
		var gap []byte
		if len(output) > 0 && output[len(output)-1] != '\n' {
			gap = []byte{'\n'}
		}
		output = slices.Concat(output, gap, out.Stderr)
	}
	if len(bytes.TrimSpace(output)) == 0 {
		output = fmt.Appendf(nil, "exit status %d, with no output", out.Exit)
	}
	return verifier.Result{Diagnostics: []diag.Diagnostic{diag.Opaque(output, out.Root)}}, nil
}

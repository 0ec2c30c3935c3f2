package verifier

import (
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/internal/output"
)

// Each listed file costs a run of the formatter, so only the first few are shown, and briefly.
const (
	maxWanted      = 8
	maxWantedBytes = 4000
)

// showWanted adds what a formatter wants to the findings that only name a file.
func (e *execution) showWanted(ctx context.Context, job Job, findings []diag.Diagnostic) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2) // later batches need the rest
		defer cancel()
	}
	run := func(script string) ([]byte, int) {
		var printed atomic.Int64
		stdout := &output.Capture{Total: &printed}
		job.Args, job.Stdout, job.Stderr = []string{"sh", "-c", script}, stdout, &output.Capture{Total: &printed}
		exit, err := e.Runner.Run(ctx, job)
		if err != nil || printed.Load() > output.Max {
			return nil, -1
		}
		return stdout.Take(), exit
	}
	for i := range findings[:min(len(findings), maxWanted)] {
		d := &findings[i]
		for j := range e.in.Tools {
			if wants := e.in.Tools[j].Wants; wants != nil && d.Line == 0 && d.Detail == "" && filepath.IsLocal(d.File) {
				wanted := wants(e.Run, filepath.Join(e.in.Dir, filepath.FromSlash(d.File)), run)
				// Whole lines keep a secret whole, so that it can be masked.
				if len(wanted) > maxWantedBytes {
					wanted = wanted[:strings.LastIndexByte(wanted[:maxWantedBytes], '\n')+1] + "…"
				}
				d.Detail = strings.TrimSpace(text.Plain(wanted))
			}
		}
	}
}

package staircasetest

import (
	"context"
	"fmt"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/verifier"
)

// An Edit is one turn of a scripted [Agent].
type Edit struct {
	Write  Files
	Delete []string

	Reply   string
	CostUSD float64
	Err     error // the turn fails with this, after its edits
}

// An Agent is a [loop.Agent] that plays a script. A turn past the script's end
// is an error.
type Agent struct {
	Workspace *Workspace
	Script    []Edit

	// Turns records what it was asked.
	Turns []loop.Turn
}

// Turn implements [loop.Agent].
func (a *Agent) Turn(_ context.Context, t loop.Turn) (loop.Reply, error) {
	a.Turns = append(a.Turns, t)
	if len(a.Turns) > len(a.Script) {
		return loop.Reply{}, fmt.Errorf("the script has no turn %d", len(a.Turns))
	}
	edit := a.Script[len(a.Turns)-1]
	a.Workspace.Delete(edit.Delete...)
	a.Workspace.Write(edit.Write)
	return loop.Reply{Text: edit.Reply, Session: "scripted", CostUSD: edit.CostUSD, CostKnown: true}, edit.Err
}

// Forbid is a [verifier.Verifier] that reports each line, of the files in its
// scope, that holds this text.
type Forbid string

// Needs implements [verifier.Scoper].
func (Forbid) Needs() verifier.Needs { return verifier.Needs{Files: true} }

// Verify implements [verifier.Verifier].
func (f Forbid) Verify(ctx context.Context, in verifier.Input) (verifier.Result, error) {
	var result verifier.Result
	for _, file := range in.Scope.Files {
		data, err := in.Change.After.ReadFile(file)
		if err != nil {
			return verifier.Result{}, err
		}
		for i, line := range strings.Split(string(data), "\n") {
			if strings.Contains(line, string(f)) {
				result.Diagnostics = append(result.Diagnostics, diag.Diagnostic{File: file, Line: i + 1, Message: "found " + string(f)})
			}
		}
	}
	return result, ctx.Err()
}

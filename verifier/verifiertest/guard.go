package verifiertest

import (
	"context"
	"errors"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
)

// An Edit is a change to a repository, and what a guard should find in it.
type Edit struct {
	Name          string
	Before, After diff.MapTree
	Want          []diag.Diagnostic
}

// TestGuard checks that a guard gives each edit's answer, also with CRLF line
// endings and when called concurrently; that it does not blame a change for
// what was there before; and that files it cannot read are an error, not a
// clean bill.
func TestGuard(t T, g verifier.Guard, edits ...Edit) {
	t.Helper()
	if len(edits) == 0 {
		t.Errorf("TestGuard needs at least one edit")
	}
	for _, e := range edits {
		runCase(t, e.Name, func(complain complaint) { checkEdit(complain, g, e) })
	}
}

func checkEdit(complain complaint, g verifier.Guard, e Edit) {
	inspect := func(c diff.Change) outcome {
		found, err := g.Inspect(context.Background(), verifier.Evidence{Change: c})
		return outcome{verifier.Result{Diagnostics: found}, err}
	}
	change := diff.Between(e.Before, e.After)
	for _, got := range sideBySide(func() outcome { return inspect(change) }) {
		if fault := got.fault(e.Want, false, ""); fault != "" {
			complain("%s", fault)
			return
		}
	}
	if fault := inspect(diff.Between(withCRLF(e.Before), withCRLF(e.After))).fault(e.Want, false, ""); fault != "" {
		complain("CRLF line endings must not matter: %s", fault)
	}
	if fault := inspect(diff.Between(e.After, e.After)).fault(nil, false, ""); fault != "" {
		complain("a change that changes nothing must have no findings: %s", fault)
	}
	change.Before, change.After = unreadable{}, unreadable{}
	if len(e.Want) > 0 && inspect(change).passes() {
		complain("files that cannot be read must be an error, not a pass")
	}
}

func withCRLF(tree diff.MapTree) diff.MapTree {
	converted := diff.MapTree{}
	for name, contents := range tree {
		converted[name] = strings.ReplaceAll(strings.ReplaceAll(contents, "\r\n", "\n"), "\n", "\r\n")
	}
	return converted
}

// unreadable is a tree on a broken disk.
type unreadable struct{}

var errUnreadable = errors.New("input/output error")

func (unreadable) ReadFile(string) ([]byte, error) { return nil, errUnreadable }
func (unreadable) Paths() ([]string, error)        { return nil, errUnreadable }

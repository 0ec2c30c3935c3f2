// Package guard looks for a green that was won by silencing a checker or
// weakening a test.
//
// [New] returns the built-in guard. Give it a change, and it returns findings:
//
//	g, err := guard.New(guard.Options{})
//	found, err := g.Inspect(ctx, verifier.Evidence{Change: change})
//
// Most callers never do that. The config package builds the guard from
// checks.yaml, and a staircase runs it, fingerprints its findings and applies
// waivers.
//
// # What it compares
//
// The guard reads both sides of each changed file, and reports only what the
// change adds. A suppression that moves with its code is quiet, and a copied or
// widened one is not. Tests are paired across renames and moves, and compared by
// what they assert. Settings are compared by their parsed values.
//
// # Three classes
//
// An error blocks: a new suppression, a skipped test, a looser assertion or
// setting. A warning asks a person for review, where the same edit is as often
// right as wrong: a new expected value, an edit to checks.yaml. Info is only
// reported: "_ = err", "x!", a widened return type. It becomes an error in a
// declaration whose finding is in [verifier.Evidence.FedBack].
//
// # After the checks
//
// Called again with [verifier.Evidence.Checks], the guard reports tests that ran
// on the base and no longer do, in any language, and suppressions that a tool
// itself lists.
//
// # Your own
//
// For another language or directive, add a [Language] to [Options]. For any
// other rule, write a [verifier.Guard]; the verifiertest package checks it
// against the contract.
package guard

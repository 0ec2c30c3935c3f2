// Package verifier has the interfaces through which checks plug in, and
// [Command], the check that runs a tool.
//
//	vet := verifier.Command{Run: "go vet -json {changed_packages}", Parser: parser.GoVet()}
//
// # Findings and errors
//
// A finding is a result: the tool ran, and the code is wrong. An error means
// that we could not find out: the tool is missing, timed out, or printed
// something unreadable. An error is never a pass, and is never held against a
// change without evidence.
//
// # Plugging in
//
// Implement the smallest thing that will do:
//
//   - a [Parser], to read another tool's output
//   - a [Verifier], to check in Go itself
//   - a [Guard], to catch another way of silencing a checker
//   - a [Runner], to run commands in your own sandbox
//
// A verifier may also be a [Scoper], an [Explainer], a [Keyer] or a [Warmer].
// Package verifiertest has a conformance suite for each of the four.
package verifier

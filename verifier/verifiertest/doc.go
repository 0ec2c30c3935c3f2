// Package verifiertest helps to test parsers, guards, verifiers and runners,
// and the code that uses them.
//
// # Conformance suites
//
// The staircase trusts its plug-ins to keep a few promises, above all that what
// cannot be read is never a pass. Each suite takes an implementation and a few
// cases of your own, checks the answers that you expect, and then derives
// harder cases from them. A failure names the promise that was broken.
//
//	func TestParser(t *testing.T) {
//		verifiertest.TestParser(t, myParser, verifiertest.Sample{
//			Name:   "one finding",
//			Output: verifier.Output{Stdout: []byte("a.sql|3|no WHERE\n"), Exit: 1},
//			Want:   []diag.Diagnostic{{File: "a.sql", Line: 3}},
//		})
//	}
//
// [TestGuard], [TestVerifier] and [TestRunner] work in the same way. Real output
// makes the best samples: save it in a directory and use [ReadSamples].
//
// # Expected findings
//
// A list of wanted findings is complete and unordered. Each is compared on the
// fields that it sets among File, Line, Column, Rule, Severity, Class and Test,
// and its Message need only be part of the real one.
//
// # Fakes
//
// [Verifier] and [Runner] answer from a script and remember what they were
// asked, so a test of your staircase or command needs no tools.
package verifiertest

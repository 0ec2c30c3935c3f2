package parser

import "github.com/stairwell/stairwell/verifier"

// Builtin returns the parsers by their names in checks.yaml. The map is the
// caller's to change. It has no entry for [Regex], which needs a pattern.
func Builtin() map[string]verifier.Parser {
	return map[string]verifier.Parser{
		"exit-status":   ExitStatus(),
		"go-build-json": GoBuild(),
		"go-test-json":  GoTest(),
		"go-vet-json":   GoVet(),
		"records-jsonl": Records(),
	}
}

package diag_test

import (
	"fmt"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
)

// An old finding stays old when its line shifts and is re-indented, and an
// equal one on an added line is new.
func ExampleAttribute() {
	base := diff.MapTree{"a.go": "func save() {\n\tf.Close()\n}\n"}
	work := diff.MapTree{"a.go": "func load() {\n\tf.Close()\n}\n\nfunc save() {\n\tif open {\n\t\tf.Close()\n\t}\n}\n"}
	unchecked := func(line int) diag.Diagnostic {
		return diag.Diagnostic{Check: "lint", File: "a.go", Line: line, Message: "error is not checked"}
	}
	before := []diag.Diagnostic{unchecked(2)}
	after := []diag.Diagnostic{unchecked(2), unchecked(7)}

	diag.Identify(before, base, "")
	diag.Identify(after, work, "")
	fixed := diag.Attribute(before, after, diff.Between(base, work))

	for _, d := range after {
		fmt.Println(d.Position(), d.Origin)
	}
	fmt.Println(len(fixed), "fixed")
	// Output:
	// a.go:2 new
	// a.go:7 preexisting
	// 0 fixed
}

// A renamed type fails wherever it is used. The payload shows that as one
// entry, which points at the declaration.
func ExamplePayload() {
	uses := "package shop\n\nvar cart []Item\nvar last Item\n"
	change := diff.Between(
		diff.MapTree{"cart.go": uses, "item.go": "package shop\n\ntype Item struct{}\n"},
		diff.MapTree{"cart.go": uses, "item.go": "package shop\n\ntype Product struct{}\n"},
	)
	found := []diag.Diagnostic{
		{Check: "build", File: "cart.go", Line: 4, Column: 10, Message: "undefined: Item", Blocking: true},
		{Check: "build", File: "cart.go", Line: 3, Column: 12, Message: "undefined: Item", Blocking: true},
		{Check: "lint", File: "cart.go", Line: 1, Message: "no package comment", Origin: diag.Preexisting},
	}
	diag.Sort(found, diag.Order{Change: change})
	fmt.Print(diag.Payload{Diagnostics: found, Change: change, Log: "full.log"})
	// Output:
	// 2 findings to fix. Left out: 1 from before this change.
	//
	// 1. cart.go:3:12 [build]
	//    undefined: Item
	//    > 3 | var cart []Item
	//      4 | var last Item
	//    also at cart.go:4:10
	//    likely cause: this change renamed Item at item.go:3
	//    - type Item struct{}
	//    + type Product struct{}
	//
	// Full output: full.log
	// If you cannot fix this without silencing a check, end your reply with the line `BLOCKED: reason`.
}

func ExampleOpaque() {
	here := diag.Opaque([]byte("/home/a/repo/x.sh: no such table (0.31s)\n"), "/home/a/repo")
	there := diag.Opaque([]byte("/ci/x.sh: no such table (1.2s)\n"), "/ci")
	fmt.Println(here.Message)
	fmt.Println(here.Digest == there.Digest)
	// Output:
	// x.sh: no such table (0.31s)
	// true
}

package parser_test

import (
	"fmt"
	"log"

	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/parser"
)

func ExampleTSC() {
	result, err := parser.TSC().Parse(verifier.Output{
		Stdout: []byte("src/cart.ts(1,23): error TS1109: Expression expected.\n"),
		Exit:   2,
		Root:   "/repo",
		Dir:    "packages/web",
	})
	if err != nil {
		log.Fatal(err)
	}
	d := result.Diagnostics[0]
	fmt.Println(d.Position(), d.Rule, d.Class)
	fmt.Println("other errors may be hidden:", result.Incomplete)
	// Output:
	// packages/web/src/cart.ts:1:23 TS1109 syntax
	// other errors may be hidden: true
}

func ExampleRegex() {
	p, err := parser.Regex(`^(?P<severity>\w+) in (?P<file>\S+) line (?P<line>\d+): (?P<message>.+)$`)
	if err != nil {
		log.Fatal(err)
	}
	result, _ := p.Parse(verifier.Output{Stdout: []byte("WARN in ./db/up.sql line 4: no index\n"), Root: "/repo", Dir: "."})
	for _, d := range result.Diagnostics {
		fmt.Println(d.Position(), d.Severity, d.Message)
	}

	_, err = p.Parse(verifier.Output{Stderr: []byte("cannot connect\n"), Exit: 1})
	fmt.Println(err)
	// Output:
	// db/up.sql:4 warning no index
	// exit status 1, and nothing in the output explains it
}

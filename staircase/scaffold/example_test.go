package scaffold_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/scaffold"
)

func ExampleDetect() {
	tree := diff.MapTree{"go.mod": "module shop", "main.go": "package main", ".golangci.yml": `version: "2"`}
	draft, err := scaffold.Detect(context.Background(), ".", tree)
	if err != nil {
		log.Fatal(err)
	}

	c, err := config.Parse(draft.YAML(), config.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, rung := range c.Staircase.Rungs {
		for _, check := range rung.Checks() {
			fmt.Println(rung.ID(), check.ID)
		}
	}
	// Output:
	// 1 vet
	// 2 test
	// 2 lint
	// 3 test-dependents
	// 4 test-all
}

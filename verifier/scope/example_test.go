package scope_test

import (
	"fmt"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier/scope"
)

func Example() {
	change := diff.Touching("libs/core/index.ts")
	change.After = diff.MapTree{
		"package.json":           `{"workspaces": ["libs/*", "apps/*"]}`,
		"libs/core/package.json": `{"name": "core"}`,
		"apps/web/package.json":  `{"name": "web", "dependencies": {"core": "*"}}`,
		"apps/docs/package.json": `{"name": "docs"}`,
	}

	s := scope.NewIndex(change, scope.Options{}).Affected(scope.NPM, true)
	fmt.Println("changed:", s.Changed[0].Dir)
	for _, p := range s.Dependents {
		fmt.Println("dependent:", p.Dir)
	}
	// Output:
	// changed: libs/core
	// dependent: apps/web
}

func ExampleDeclared() {
	change := diff.Touching("proto/user.proto")
	change.After = diff.MapTree{"proto/user.proto": "", "client/Main.java": ""}

	x := scope.NewIndex(change, scope.Options{
		Declared: []scope.Declared{{Dir: "client", DependsOn: []string{"proto"}}},
	})
	fmt.Println(x.Affected("", true).Dependents[0].Dir)
	// Output: client
}

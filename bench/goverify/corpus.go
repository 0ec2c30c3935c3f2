package main

import (
	"context"
	"fmt"
	"go/format"
	"math/rand/v2"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stairwell/stairwell/bench/internal/sh"
	"github.com/stairwell/stairwell/diag/diff"
)

// generate returns a module of 16 packages. Each function calls up to two in
// earlier packages, most often the first, and has a table test.
func generate(random *rand.Rand) diff.MapTree {
	const packages, functions, rows = 16, 20, 8
	files := diff.MapTree{"go.mod": "module example.com/generated\n\ngo 1.24\n"}
	var results [packages][functions][rows]int // each function's value for each argument
	for p := range packages {
		var code, tests strings.Builder
		imports := map[int]bool{}
		for f := range functions {
			factor, limit := 2+random.IntN(50), 1+random.IntN(rows-2)
			calls := ""
			for x := range rows {
				if results[p][f][x] = x * factor; x > limit {
					results[p][f][x] -= limit
				}
			}
			for range min(p, random.IntN(3)) {
				q, g := min(random.IntN(p), random.IntN(p)), random.IntN(functions)
				imports[q] = true
				calls += fmt.Sprintf(" + p%02d.F%d(x)", q, g)
				for x := range rows {
					results[p][f][x] += results[q][g][x]
				}
			}
			fmt.Fprintf(&code, "\nfunc F%d(x int) int {\n\tn := x*%d%s\n\tif x > %d {\n\t\tn -= %d\n\t}\n\treturn n\n}\n", f, factor, calls, limit, limit)
			fmt.Fprintf(&tests, "\nfunc TestF%d(t *testing.T) {\n\tfor x, want := range %#v {\n\t\tif got := F%[1]d(x); got != want {\n"+
				"\t\t\tt.Errorf(\"F%[1]d(%%d) = %%d, want %%d\", x, got, want)\n\t\t}\n\t}\n}\n", f, results[p][f])
		}
		name := fmt.Sprintf("p%02d", p)
		head := "package " + name + "\n"
		for q := range p {
			if imports[q] {
				head += fmt.Sprintf("\nimport \"example.com/generated/p%02d\"\n", q)
			}
		}
		files[name+"/code.go"] = head + code.String()
		files[name+"/code_test.go"] = "package " + name + "\n\nimport \"testing\"\n" + tests.String()
	}
	return files
}

// standardSyntax returns the standard library's parser and printer of Go as a
// module, without the tests that need more of the library's internal packages.
func standardSyntax(ctx context.Context) (diff.MapTree, error) {
	root, err := sh.Shell{}.Run(ctx, "go env GOROOT")
	if err != nil {
		return nil, err
	}
	dirs := []string{
		"go/ast", "go/build/constraint", "go/doc/comment", "go/format", "go/internal/scannerhooks",
		"go/parser", "go/printer", "go/scanner", "go/token", "internal/diff", "internal/txtar",
	}
	own := regexp.MustCompile(`(?m)^(\t|import )(\w+ |\. )?"(` + strings.Join(dirs, "|") + `)"`)
	files := diff.MapTree{"go.mod": "module example.com/std\n\ngo 1.26\n"}
	for _, dir := range dirs {
		tree, err := readTree(filepath.Join(strings.TrimSpace(root.Stdout), "src", dir))
		if err != nil {
			return nil, err
		}
		for name, contents := range tree {
			if path.Ext(name) == ".go" && path.Dir(name) == "." {
				moved := own.ReplaceAllString(contents, `$1$2"example.com/std/$3"`)
				sorted, err := format.Source([]byte(moved))
				if err != nil {
					return nil, err
				}
				if contents = string(sorted); strings.Contains(contents, "\t\"internal/testenv\"") {
					continue
				}
			}
			files[path.Join(dir, name)] = contents
		}
	}
	return files, nil
}

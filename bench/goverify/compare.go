package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/golang"
	"github.com/stairwell/stairwell/verifier/parser"
	"github.com/stairwell/stairwell/verifier/scope"
)

// compare runs the unchanged repository's tests both ways. It leaves the records
// that a checkout in use would have.
func compare(ctx context.Context, r *repo) error {
	change := diff.Between(r.files, r.files)
	all := scope.NewIndex(change, scope.Options{}).All(scope.Go)
	if all.Err != nil {
		return all.Err
	}
	in := verifier.Input{
		Dir: r.dir, Change: change, CacheDir: r.dir + "-cache", Scope: verifier.Scope{All: true, Packages: all.Changed},
	}
	plain := verifier.Command{Run: "go vet ./... && go test -json ./...", Parser: parser.GoTest()}
	var outcomes [2][]string
	for i, v := range []verifier.Verifier{plain, golang.Builtin(nil)[golang.Test]} {
		result, err := v.Verify(ctx, in)
		if err != nil {
			return err
		}
		if len(result.Diagnostics) > 0 {
			return fmt.Errorf("it fails with no fault: %s", result.Diagnostics[0].Message)
		}
		for _, test := range result.Tests {
			// Subtests are counted under their parents, since their names may hold a pointer or a map.
			test.Name, _, _ = strings.Cut(test.Name, "/")
			outcomes[i] = append(outcomes[i], fmt.Sprint(test))
		}
		slices.Sort(outcomes[i])
	}
	for i := range min(len(outcomes[0]), len(outcomes[1])) {
		if outcomes[0][i] != outcomes[1][i] {
			return fmt.Errorf("the go command has %s where the verifier has %s", outcomes[0][i], outcomes[1][i])
		}
	}
	if len(outcomes[0]) != len(outcomes[1]) {
		return fmt.Errorf("the go command's %d tests and the verifier's %d differ", len(outcomes[0]), len(outcomes[1]))
	}
	// Only a run in a shared binary leaves a record, so this shows that the two ways were different.
	records, _ := os.ReadDir(filepath.Join(in.CacheDir, "go-tests"))
	fmt.Printf("%s\t%d tests end alike; %d packages have records\n", r.name, len(outcomes[0]), len(records))
	return nil
}

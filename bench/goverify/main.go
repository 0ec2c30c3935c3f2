// Goverify measures the built-in Go verifiers against "go vet ./... && go test ./...".
//
//	go run ./bench/goverify faults [-n N] [-confirm N] [-seed N] [DIR...]
//	go run ./bench/goverify culprits [-n N] [-lanes N] [-seed N] [DIR...]
//
// The first requires every test to end under the verifiers as it does under the go
// command. Then it seeds faults, and fails if the verifiers pass one that the go
// command catches. The second counts how often the merge train would
// name the lane that holds such a fault.
//
// Each DIR is a Go module whose vet and tests pass. It is copied and never
// changed, but its tests are run; its linters and generators are not.
// The names "generated" and "stdlib", which are
// also the default, stand for a generated module and for go/parser, go/printer and
// their kin from the installed standard library.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "goverify:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 || !slices.Contains([]string{"faults", "culprits"}, args[0]) {
		return errors.New("usage: goverify faults|culprits [flags] [DIR...]")
	}
	work, err := os.MkdirTemp("", "goverify-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }() // it is in the system's temporary directory

	flags := flag.NewFlagSet(args[0], flag.ContinueOnError)
	seed := flags.Uint64("seed", 1, "chooses the edits")
	var measure func(context.Context, *repo) error
	switch args[0] {
	case "culprits":
		c := &culprits{}
		flags.IntVar(&c.faults, "n", 40, "faults to seed in each repository")
		flags.IntVar(&c.lanes, "lanes", 8, "lanes in a batch")
		measure = c.measure
	default:
		c := &campaign{}
		flags.IntVar(&c.faults, "n", 100, "faults to seed in each repository")
		flags.IntVar(&c.confirm, "confirm", 10, "also run everything on every Nth fault that the verifiers catch")
		measure = c.measure
	}
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	// Many faults make a loop endless.
	if err := os.Setenv("GOFLAGS", strings.TrimSpace(os.Getenv("GOFLAGS")+" -timeout=15s")); err != nil {
		return err
	}
	sources := flags.Args()
	if len(sources) == 0 {
		sources = []string{"generated", "stdlib"}
	}
	for i, source := range sources {
		r, openErr := openRepo(ctx, source, filepath.Join(work, fmt.Sprint("repo", i)), *seed)
		if openErr == nil {
			openErr = measure(ctx, r)
		}
		if openErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", source, openErr))
		}
	}
	return err
}

// History replays a repository's commits, and times "checks run" beside an expert's command.
//
//	go run ./bench/history [-n N] [-expert COMMAND -config FILE] [-setup COMMAND] REPOSITORY[@COMMIT]...
//
// Each side has a clone of its own, and is warmed on the oldest parent. Each of the
// last N commits is then applied as uncommitted work, checked, and committed. The
// defaults are for Go. For another language, give the expert's command, a
// checks.yaml that does the same work, and the command that installs dependencies.
//
// The repository is never changed, but its tests are run.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/stairwell/stairwell/bench/internal/sh"
	"github.com/stairwell/stairwell/diag/text"
)

//go:embed go.yaml
var goConfig []byte

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "history:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	r := replay{out: out, config: goConfig}
	flags := flag.NewFlagSet("history", flag.ContinueOnError)
	flags.IntVar(&r.commits, "n", 10, "commits to replay in each repository")
	flags.StringVar(&r.expert, "expert", "go vet ./... && go test ./...", "the command to compare with")
	flags.StringVar(&r.setup, "setup", "true", "the command that readies a clone")
	flags.StringVar(&r.checks, "checks", "", "the absolute path of the checks command, which is otherwise built")
	flags.DurationVar(&r.settle, "settle", 2*time.Second, "the pause after an edit; go test caches nothing on newer files")
	flags.Func("config", "the checks.yaml to use", func(file string) (err error) {
		r.config, err = os.ReadFile(file)
		return err
	})
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() == 0 || r.commits < 1 {
		return errors.New("name a repository, and at least one commit to replay")
	}
	work, err := os.MkdirTemp("", "history-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }() // it is in the system's temporary directory
	if r.checks == "" {
		r.checks = filepath.Join(work, "checks")
		build := "go build -o " + text.ShellQuote(r.checks) + " github.com/stairwell/stairwell/cmd/checks"
		if err := (sh.Shell{}).Must(ctx, build); err != nil {
			return err
		}
	}
	for i, source := range flags.Args() {
		if failure := r.measure(ctx, source, filepath.Join(work, fmt.Sprint(i))); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", source, failure))
		}
	}
	return err
}

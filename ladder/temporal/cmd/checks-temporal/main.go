// Checks-temporal is the checks command with its lanes on a Temporal server, so
// that several machines can work on them. "checks-temporal lane run" is a worker,
// and the other lane commands work from any clone.
//
// It finds the server as the temporal command does: through TEMPORAL_ADDRESS,
// TEMPORAL_NAMESPACE and their kin, or a profile in temporal.toml. The rest is
// in the clone's git configuration, so that it cannot stray to another repository:
//
//	stairwell.fleet      the name that the repository's lanes share; required
//	stairwell.patience   how long a machine may be silent; the default is 30s
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/stairwell/stairwell/cmd/checks/cli"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/ladder/temporal"
)

func main() { os.Exit(cli.Main(cli.Options{Name: "checks-temporal", Fleet: open})) }

// open leaves its connection for the process's exit to close.
func open(ctx context.Context, repo *lane.Repo) (cli.Fleet, error) {
	setting := func(key, fallback string) (string, error) {
		return git.Repo{Dir: repo.Dir()}.Run(ctx, "config", "--default", fallback, "--get", "stairwell."+key)
	}
	name, err := setting("fleet", "")
	if err != nil {
		return nil, err
	} else if name == "" {
		return nil, fmt.Errorf("%w setup: name this repository's fleet, alike in every clone, with: git config stairwell.fleet NAME", lane.ErrInvalid)
	}
	value, err := setting("patience", "0")
	if err != nil {
		return nil, err
	}
	patience, err := time.ParseDuration(value)
	if err != nil {
		return nil, fmt.Errorf("%w stairwell.patience: %w", lane.ErrInvalid, err)
	}
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("%w Temporal settings: %w", lane.ErrInvalid, err)
	}
	options.Logger = log.NewStructuredLogger(slog.New(warnings{slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})}))
	connection, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal; TEMPORAL_ADDRESS says where it is: %w", err)
	}
	return &temporal.Fleet{Client: connection, Name: name, Repo: repo, Patience: patience}, nil
}

// warnings leaves out the one that the SDK gives for a poll that an orderly stop cut short.
type warnings struct{ slog.Handler }

func (h warnings) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warnings{h.Handler.WithAttrs(attrs)}
}

func (h warnings) Handle(ctx context.Context, r slog.Record) error {
	for attr := range r.Attrs {
		if attr.Value.String() == "worker stopping" {
			return nil
		}
	}
	return h.Handler.Handle(ctx, r)
}

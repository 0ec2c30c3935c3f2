package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/internal/desk"
	"github.com/stairwell/stairwell/staircase/loop/hook"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func waiveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "waive [FINGERPRINT...]",
		Short: "Accept a finding in this working tree, or list those accepted",
		Long: `Waive accepts a guard's finding in this working tree, or ends a hook's notice of
any finding. It is for a person: it is refused inside an agent's turn, and counts
neither in CI nor at a lane's landing.`,
	}
	remove := cmd.Flags().Bool("remove", false, "take the waivers back")
	cmd.RunE = func(cmd *cobra.Command, fingerprints []string) error {
		for _, fingerprint := range fingerprints {
			if err := desk.Check(fingerprint); err != nil {
				return usageError{err}
			}
		}
		return a.inWorkspace(cmd.Context(), func(ws *workspace.Git) error {
			switch {
			case *remove:
				return removeWaivers(ws, fingerprints)
			case len(fingerprints) > 0:
				return addWaivers(cmd.Context(), a.Stdout, ws, fingerprints)
			}
			for _, fingerprint := range slices.Sorted(maps.Keys(desk.Waivers(ws))) {
				fmt.Fprintln(a.Stdout, fingerprint)
			}
			return nil
		})
	}
	return cmd
}

func addWaivers(ctx context.Context, out io.Writer, ws *workspace.Git, fingerprints []string) error {
	if err := requirePerson(ws); err != nil {
		return err
	} else if desk.InCI() {
		return usagef("a desk waiver does not count in CI; approve the request, or pass --waive to the run")
	}
	seen, err := ws.Snapshot(ctx)
	if err == nil {
		err = ws.Keep(ctx, seen)
	}
	if err != nil {
		return err
	}
	for _, fingerprint := range fingerprints {
		if err := desk.Waive(ws, fingerprint, string(seen)); err != nil {
			return err
		}
		fmt.Fprintln(out, fingerprint, "is", desk.Excuse)
	}
	return nil
}

func removeWaivers(ws *workspace.Git, fingerprints []string) error {
	if len(fingerprints) == 0 {
		return usagef("--remove needs a fingerprint")
	}
	for _, fingerprint := range fingerprints {
		if err := desk.Remove(ws, fingerprint); errors.Is(err, fs.ErrNotExist) {
			return usagef("%s is not waived here", fingerprint)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// requirePerson refuses a command that an agent runs.
func requirePerson(ws *workspace.Git) error {
	for _, name := range desk.AgentVariables {
		if os.Getenv(name) != "" {
			return usagef("only a person can waive a finding, and %s says that an agent runs this command", name)
		}
	}
	if hook.TurnOpen(ws) {
		return usagef("only a person can waive a finding, and an agent's turn is open here; wait until it has ended")
	}
	return nil
}

package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/cmd/checks/cli/internal/wire"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/report"
)

// A usageError is a mistake in the arguments or the configuration.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func isUsage(err error) bool {
	causes := []error{config.ErrMissing, staircase.ErrInvalid, loop.ErrNoTask, loop.ErrRefused, loop.ErrBusy}
	return errors.As(err, &usageError{}) || errors.As(err, new(*config.Error)) ||
		slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// fail reports the error that ended a command, and returns the exit code.
func (a *app) fail(cmd *cobra.Command, err error) int {
	f := wire.Failure{Version: wire.Version, Error: secret.Mask(err.Error()), Kind: "unverified", Exit: exitUnverified}
	if !a.started || isUsage(err) {
		f.Kind, f.Exit = "usage", exitUsage
	}
	fmt.Fprintln(a.Stderr, a.Name+":", text.Inert(f.Error))
	if !a.started {
		fmt.Fprintf(a.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	if a.wantsJSON(cmd) && !a.printed {
		_ = report.JSON(a.Stdout, f) // stderr has it too
	}
	return f.Exit
}

func (a *app) wantsJSON(cmd *cobra.Command) bool {
	if format := cmd.Flags().Lookup("format"); format != nil && format.Value.String() == "json" {
		return true
	}
	// The parser may have stopped before it reached the flag.
	i := slices.Index(a.Args, "--format")
	asked := slices.Contains(a.Args, "--format=json") || i >= 0 && i+1 < len(a.Args) && a.Args[i+1] == "json"
	return asked && !a.started
}

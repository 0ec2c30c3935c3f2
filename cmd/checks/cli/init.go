package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/staircase/scaffold"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func initCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a checks.yaml for the tools that this repository uses",
		Long: `Init detects the repository's Go, JavaScript, Python, Rust and JVM tools and writes a
commented checks.yaml. It tries the lower rungs and any generator in a copy of the
repository, to learn what already fails. It never replaces a file.`,
		Example: "  checks init\n  checks init --ci github\n  checks init --print",
		Args:    cobra.NoArgs,
	}
	ci := choiceFlag(cmd, "ci", "", "also write a workflow for this CI service", "github")
	noTrial := cmd.Flags().Bool("no-trial", false, "run none of the repository's tools")
	printOnly := cmd.Flags().Bool("print", false, "print the file, and run and write nothing")
	format := formatFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("print", "ci")
	cmd.MarkFlagsMutuallyExclusive("print", "format")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if a.configPath != "" {
			return usagef("init writes checks.yaml under that name only; for another file, use --print")
		}
		ctx, o := cmd.Context(), scaffold.Options{Config: a.Config, Workflow: ci.value != "", Version: a.version()}
		if *noTrial {
			o.Trial = -1
		}
		var err error
		if *printOnly {
			err = a.inReadOnlyWorkspace(ctx, func(ws *workspace.Git) error { return printDraft(ctx, a, ws) })
		} else {
			err = a.inWorkspace(ctx, func(ws *workspace.Git) error { return runInit(ctx, a, ws, o, format.value) })
		}
		if errors.Is(err, fs.ErrExist) || errors.Is(err, scaffold.ErrNothingFound) {
			return usageError{err}
		}
		return err
	}
	return cmd
}

func printDraft(ctx context.Context, a *app, ws *workspace.Git) error {
	draft, err := scaffold.DetectIn(ctx, ws, a.Config)
	if err == nil {
		_, err = a.Stdout.Write(draft.YAML())
	}
	return err
}

func runInit(ctx context.Context, a *app, ws *workspace.Git, o scaffold.Options, format string) error {
	progress := a.newProgress()
	o.Progress = progress.climb
	result, err := scaffold.Init(ctx, ws, o)
	progress.close()
	if len(result.Written) == 0 {
		return err
	}
	if format == "json" {
		return cmp.Or(err, a.printJSON(result))
	}
	var b strings.Builder
	for _, file := range result.Written {
		fmt.Fprintln(&b, "Wrote", text.Line(filepath.Join(ws.Dir(), file)))
	}
	if len(result.Checks) > 0 {
		fmt.Fprintln(&b, "Checks:", strings.Join(result.Checks, ", "))
	}
	for _, note := range result.Notes {
		fmt.Fprintln(&b, "Note:", text.Line(note))
	}
	fmt.Fprintln(&b, `Next: read it, commit it, and try "checks run".`)
	if !o.Workflow {
		fmt.Fprintln(&b, `For a GitHub Actions workflow that runs the same file: "checks init --ci github".`)
	}
	_, writeErr := fmt.Fprint(a.Stdout, b.String())
	return cmp.Or(err, writeErr)
}

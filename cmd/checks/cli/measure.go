package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/measure"
	"github.com/stairwell/stairwell/staircase/measure/seed"
	"github.com/stairwell/stairwell/staircase/report"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func measureCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "measure --corpus DIR",
		Short: "Find what each check catches per second, and propose rungs",
		Long: `Measure applies each *.patch in a corpus to a second checkout, runs every check
on it, and reports what each caught and cost. If interrupted, it resumes.`,
		Example: `  checks measure seed --out faults
  checks measure --corpus faults --output html=measure.html`,
		Args: cobra.NoArgs,
	}
	var o measure.Options
	flags := cmd.Flags()
	corpus := flags.String("corpus", "", "the `DIR` that holds one *.patch per fault")
	flags.IntSliceVar(&o.Rungs, "rungs", nil, "measure only the checks on these `rungs` (default: all)")
	flags.Float64Var(&o.Attempts, "attempts", 3, "the average `number` of attempts in a task")
	flags.BoolVar(&o.Fresh, "fresh", false, "measure everything again instead of resuming")
	out := outputFlags(cmd, "text", "json", "html")
	box := containerFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *corpus == "" {
			return usagef("--corpus DIR is required; make one with: checks measure seed --out DIR")
		}
		if inRange := o.Attempts >= 1 && o.Attempts <= 100; !inRange {
			return usagef("--attempts must be between 1 and 100")
		}
		if err := errors.Join(out.check(a), box.attach(a)); err != nil {
			return err
		}
		faults, err := measure.ReadCorpus(os.DirFS(a.path(*corpus)))
		if bad, ok := errors.AsType[*fs.PathError](err); ok && bad.Path == "." {
			err = bad.Err
		}
		if err != nil {
			return usagef("--corpus %s: %w", *corpus, err)
		}
		ctx := cmd.Context()
		return a.inWorkspace(ctx, func(ws *workspace.Git) error { return runMeasure(ctx, a, ws, faults, o, out, box) })
	}
	cmd.AddCommand(seedCommand(a))
	return cmd
}

func runMeasure(
	ctx context.Context, a *app, ws *workspace.Git,
	faults []measure.Fault, o measure.Options, out *outputs, box *containerChoice,
) error {
	cfg, err := a.configIn(ws.Dir())
	if err != nil {
		return err
	}
	if o.Image, err = box.prepare(ctx, a, cfg.Staircase.Image); err != nil {
		return err
	}
	for _, file := range out.checked {
		o.Outputs = append(o.Outputs, file.path)
	}
	o.Progress = func(e measure.Event) { fmt.Fprintln(a.Stderr, measureProgress(e)) }
	result, err := measure.Run(ctx, cfg.Staircase, ws, faults, o)
	switch {
	case errors.Is(err, measure.ErrNoFaults):
		return usageError{err}
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%w; run it again to resume", err)
	case err != nil:
		return err
	}
	return out.write(a, func(w io.Writer, format string, _ report.Style) error {
		switch format {
		case "json":
			return report.JSON(w, &result)
		case "html":
			return result.WriteHTML(w)
		}
		return result.WriteText(w)
	})
}

func measureProgress(e measure.Event) string {
	what := "not caught"
	switch {
	case e.Fault == "":
		return "checking that the base passes, in a second checkout"
	case e.Skipped != "":
		what = "skipped: " + e.Skipped
	case len(e.CaughtBy) > 0:
		what = "caught by " + strings.Join(e.CaughtBy, ", ")
	}
	if e.Resumed {
		what += " (measured earlier)"
	}
	return fmt.Sprintf("[%d/%d] %s", e.Done, e.Total, text.Inert(text.Line(e.Fault+": "+what)))
}

func seedCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "seed --out DIR", Short: "Make a corpus of faults by mutating the repository's code", Args: cobra.NoArgs}
	var o seed.Options
	flags := cmd.Flags()
	dir := flags.String("out", "", "the `DIR` to write patches to; files that are there stay as they are")
	flags.IntVar(&o.Count, "count", 40, "the most faults to make")
	flags.Uint64Var(&o.Seed, "seed", 0, "another `number` picks other faults")
	flags.StringArrayVar(&o.Paths, "paths", nil, "mutate only files that match this `PATTERN`; may be repeated")
	format := formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *dir == "" || o.Count < 1 {
			return usagef("--out DIR is required, and --count must be at least 1")
		}
		ctx := cmd.Context()
		return a.inWorkspace(ctx, func(ws *workspace.Git) error { return runSeed(ctx, a, ws, o, *dir, format.value) })
	}
	return cmd
}

func runSeed(ctx context.Context, a *app, ws *workspace.Git, o seed.Options, dir, format string) error {
	if cfg, err := a.configIn(ws.Dir()); err == nil {
		o.Ignore, o.Generated = cfg.Staircase.Ignore, cfg.Staircase.Generated
		if project := cfg.Staircase.Project; project != "" && len(o.Paths) == 0 {
			o.Paths = []string{glob.Literal(project) + "/"}
		}
	} else if !errors.Is(err, config.ErrMissing) {
		return err
	}
	tree, err := ws.Snapshot(ctx)
	if err != nil {
		return err
	}
	o.Languages = a.Config.Languages
	faults, err := seed.Faults(ws.Tree(tree), o)
	if err != nil {
		return usageError{err}
	}
	added, err := seed.Write(a.path(dir), faults)
	if err != nil {
		return usagef("--out %s: %w", dir, err)
	}
	if format == "json" {
		var names []string
		for _, f := range faults {
			names = append(names, f.Name)
		}
		return a.printJSON(map[string]any{"version": 1, "dir": filepath.ToSlash(dir), "faults": names, "added": added})
	}
	_, err = fmt.Fprintf(a.Stdout, "%s in %s, %d of them new. Next: checks measure --corpus %[2]s\n",
		text.Count(len(faults), "fault"), text.Plain(text.ShellQuote(dir)), added)
	return err
}

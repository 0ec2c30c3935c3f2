package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/report"
)

// outputs is where a run's report goes, and in which formats.
type outputs struct {
	format  *choice
	files   []string // FORMAT=PATH
	checked []output // the same, once check has read them
}

type output struct{ format, path string }

func outputFlags(cmd *cobra.Command, formats ...string) *outputs {
	out := &outputs{format: choiceFlag(cmd, "format", "text", "how to print the result", formats...)}
	cmd.Flags().StringArrayVar(&out.files, "output", nil, "also write the report to a file, as `FORMAT=PATH`; may be repeated")
	return out
}

// check finds a mistake now rather than after the checks have run.
func (o *outputs) check(a *app) error {
	for _, file := range o.files {
		format, path, _ := strings.Cut(file, "=")
		if path == "" || !slices.Contains(o.format.allowed, format) {
			return usagef("--output %s: write FORMAT=PATH, where FORMAT is one of %s", file, strings.Join(o.format.allowed, ", "))
		}
		if info, err := os.Stat(a.path(path)); err == nil && info.IsDir() {
			return usagef("--output %s: that is a directory", file)
		}
		absolute, err := filepath.Abs(a.path(path))
		if err != nil {
			return err
		}
		if slices.Contains(a.reports, absolute) && !strings.HasPrefix(absolute, "/dev/") {
			return usagef("--output %s: another report goes to that file", file)
		}
		a.reports, o.checked = append(a.reports, absolute), append(o.checked, output{format, a.path(path)})
	}
	return nil
}

// printJSON prints a command's result.
func (a *app) printJSON(result any) error {
	a.printed = true
	return report.JSON(a.Stdout, result)
}

// write prints a result, and writes it to each file of --output in that file's format.
func (o *outputs) write(a *app, render func(w io.Writer, format string, style report.Style) error) error {
	a.printed = true
	err := render(a.Stdout, o.format.value, styleOf(a.Stdout))
	for _, out := range o.checked {
		plain := func(w io.Writer) error { return render(w, out.format, report.Style{}) }
		err = errors.Join(err, writeFile(out.path, os.O_TRUNC, plain))
	}
	return err
}

// writeReport is write for a climb, which on GitHub also has a summary.
func (o *outputs) writeReport(a *app, r *staircase.Report) error {
	err := o.write(a, func(w io.Writer, format string, style report.Style) error { return render(w, format, r, style) })
	if summary := os.Getenv("GITHUB_STEP_SUMMARY"); summary != "" && o.format.value == "github" {
		markdown := func(w io.Writer) error { return report.StepSummary(w, r) }
		err = errors.Join(err, writeFile(summary, os.O_APPEND, markdown))
	}
	return err
}

func render(w io.Writer, format string, r *staircase.Report, style report.Style) error {
	switch format {
	case "agent":
		return report.Agent(w, r)
	case "json":
		return report.JSON(w, r)
	case "github":
		return report.GitHub(w, r)
	case "sarif":
		return report.SARIF(w, r)
	case "gitlab":
		return report.GitLab(w, r)
	}
	return report.Text(w, r, style)
}

func writeFile(path string, mode int, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	w := bufio.NewWriter(f)
	return errors.Join(write(w), w.Flush(), f.Close())
}

package verifier

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/background"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/shell"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier/internal/output"
	"github.com/stairwell/stairwell/verifier/tool"
)

// tailBytes is how much of its output an unverified check shows.
const tailBytes = 1500

// An execution is one call of [Command.Verify], over all of its batches.
type execution struct {
	Command
	template *shell.Template
	in       Input
	launch   tool.Launch
	env      []string // the check's own variables, and its tools'
	printed  atomic.Int64
}

// prepare lets the tools clear what is stale. Later batches may use what the first leaves.
func (e *execution) prepare(ctx context.Context) (err error) {
	_, local := e.Runner.(Local)
	if !local && background.FenceOf(ctx).Root != "" {
		return errFenced // nothing keeps another runner from writing
	}
	survey := e.survey(e.in)
	e.launch = tool.Launch{
		Root: e.in.Dir, Dir: e.dir(), Env: e.Env, ID: state.Key(e.Run, e.dir()), Local: local,
		Words: survey.Words, Calls: survey.Calls(e.Run), Paths: survey.Paths,
		Originals: e.in.Originals, Setup: e.in.Setup, NoCache: e.in.NoCache, CacheDir: e.in.CacheDir,
	}
	if e.env, err = e.in.Tools.Prepare(ctx, &e.launch); err != nil {
		return fmt.Errorf("cannot prepare the command's tools: %w", err)
	}
	if e.template.Diffs || e.template.StopsEarly || e.template.Uses(shell.Report) {
		_, err = e.launch.Scratch()
	}
	return err
}

func (e *execution) run(ctx context.Context, b batch) (Result, error) {
	job := Job{
		Root:    e.in.Dir,
		Cache:   e.in.CacheDir,
		Dir:     filepath.Join(e.in.Dir, filepath.FromSlash(b.dir)),
		Scratch: e.launch.ScratchDir,
		Env:     slices.Concat(b.env, e.env),
	}
	_, rootErr := os.Stat(job.Root)
	inMemory := rootErr != nil && !e.launch.Local // the tree is then the runner's affair
	if _, err := os.Stat(job.Dir); err != nil && !inMemory {
		return Result{}, fmt.Errorf("the directory %s does not exist", b.dir)
	}
	var own string // for this batch's files
	if job.Scratch != "" {
		var err error
		if own, err = os.MkdirTemp(job.Scratch, "run-"); err != nil {
			return Result{}, err
		}
	}
	index, err := e.privateIndex(ctx, own)
	if err != nil {
		return Result{}, err
	}
	reportPath := e.Report
	if e.template.Uses(shell.Report) {
		reportPath = filepath.Join(own, "report")
	}
	files := shell.Files{Index: index, Reached: filepath.Join(own, "reached")}
	job.Args = []string{"sh", "-c", b.script(e.template, e.in.Base, reportPath, files)}
	stdout, stderr := &output.Capture{Total: &e.printed}, &output.Capture{Total: &e.printed}
	job.Stdout, job.Stderr = stdout, stderr

	reports := output.WatchReports(job.Dir, reportPath)
	exit, err := e.Runner.Run(ctx, job)
	if e.printed.Load() > output.Max {
		return Result{}, output.ErrTooMuch
	}
	out := Output{
		Stdout: stdout.Take(), Stderr: stderr.Take(), WantReport: reportPath != "", Exit: exit,
		Command: e.Run, Env: slices.Concat(os.Environ(), job.Env),
		Root: e.in.Dir, Dir: b.dir, ReadReport: reports.Read,
		ReadSource: func(name string) ([]byte, error) {
			if inMemory && e.in.Change.After != nil {
				return e.in.Change.After.ReadFile(name)
			}
			return os.ReadFile(filepath.Join(e.in.Dir, filepath.FromSlash(name)))
		},
	}
	if tree := e.in.Change.After; tree != nil {
		out.ListSources = tree.Paths
	}
	if err == nil && out.WantReport {
		out.Report, err = reports.ReadDeclared()
	}
	var result Result
	if err == nil {
		result, err = e.parse(out)
	}
	if exit != 0 && len(result.Diagnostics) > 0 && e.template.StopsEarly && !result.Diagnostics[0].IsOpaque() {
		// In "a && b", a's old findings must not stand for what b never checked.
		_, unreached := os.Stat(files.Reached)
		result.Incomplete = result.Incomplete || unreached != nil
	}
	if err != nil || len(result.Diagnostics) > 0 {
		e.log(b, out, err)
	}
	if err != nil {
		return Result{}, explain(err, out)
	}
	if len(result.Diagnostics) > 0 && !e.in.Baseline {
		e.showWanted(ctx, job, result.Diagnostics)
	}
	return result, nil
}

func (e *execution) parse(out Output) (Result, error) {
	notFound := out.Exit != 0 && slices.ContainsFunc(e.in.Tools, func(t tool.Tool) bool {
		return t.NotFound != nil && t.NotFound(text.Tail(out.Stdout, 300), text.Tail(out.Stderr, 300))
	})
	switch missing := e.template.Missing(out.Stderr); {
	case missing != "":
		return Result{}, fmt.Errorf("%w (%s)", ErrToolMissing, missing)
	case out.Exit == 126 || out.Exit == 127 || notFound:
		return Result{}, fmt.Errorf("%w (exit status %d)", ErrToolMissing, out.Exit)
	case slices.Contains([]int{132, 134, 135, 136, 137, 139, 143}, out.Exit):
		// This is how a shell passes on a child's death by a signal.
		return Result{}, fmt.Errorf("the tool was killed by signal %d", out.Exit-128)
	}
	result, err := e.Parser.Parse(out)
	if err != nil {
		return Result{}, err
	}
	if out.Exit != 0 {
		ranNoTest := result.Tests != nil && len(result.Tests) == 0
		switch {
		case len(result.Diagnostics) > 0:
			result.Failed, result.Exit = true, out.Exit
		case result.Skipped == "" && !ranNoTest:
			return Result{}, fmt.Errorf("exit status %d, and no finding explains it", out.Exit)
		}
	}
	// Marked for each run, since one run's errors do not explain another's failure.
	result.MarkBlocking(diag.Error)
	return result, nil
}

// privateIndex stages the tree as it is now, for "git diff --exit-code".
func (e *execution) privateIndex(ctx context.Context, scratch string) (string, error) {
	if !e.template.Diffs {
		return "", nil
	}
	repo := git.Repo{Dir: e.in.Dir}
	userIndex, err := repo.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return "", err
	}
	index := filepath.Join(scratch, "index")
	_, err = repo.StageAll(ctx, userIndex, index)
	return index, err
}

func (e *execution) log(b batch, out Output, err error) {
	if e.in.Log == nil {
		return
	}
	ending := fmt.Sprintf("exit status %d", out.Exit)
	if err != nil {
		ending = err.Error()
	}
	for _, part := range [][]byte{
		[]byte("$ " + text.Head(b.describe(e.template, e.in.Base), 2000) + "\n"),
		out.Stdout, out.Stderr, out.Report, []byte("\n[" + ending + "]\n"),
	} {
		_, _ = e.in.Log.Write(part) // a log that cannot be written changes no verdict
	}
}

// explain adds the output's tail to an error.
func explain(err error, out Output) error {
	for _, stream := range [][]byte{out.Stdout, out.Stderr} {
		if tail := text.Tail(stream, tailBytes); tail != "" {
			err = fmt.Errorf("%w\n%s", err, tail)
		}
	}
	return err
}

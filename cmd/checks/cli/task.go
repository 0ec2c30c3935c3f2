package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/stairwell/stairwell/cmd/checks/cli/internal/wire"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/internal/versioned"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/workspace"
)

// A taskFile is what --state holds: the loop's state, and the flags that the
// task began with, which hold for every step.
type taskFile struct {
	Version  int      `json:"version"`
	Rungs    []int    `json:"rungs,omitempty"`
	Base     string   `json:"base,omitempty"`
	All      bool     `json:"all,omitempty"`
	Waive    []string `json:"waive,omitempty"`
	NoCache  bool     `json:"no_cache,omitempty"`
	Attempts int      `json:"attempts,omitempty"`
	Events   string   `json:"events,omitempty"`

	// Config is --config as it was given, and ConfigHash tells if it has been edited.
	Config     string `json:"config,omitempty"`
	ConfigHash string `json:"config_hash,omitempty"`

	Project string `json:"project,omitempty"` // the folder whose checks.yaml is in force

	State *loop.State `json:"state"`
}

const taskFileVersion = 1

// loop returns one with the task's flags.
func (f taskFile) loop() loop.Loop {
	return loop.Loop{Attempts: f.Attempts, Options: staircase.Options{
		Rungs: f.Rungs, Base: f.Base, All: f.All, Waive: f.Waive, NoCache: f.NoCache,
	}}
}

// readTaskFile returns no State if the file is missing or empty. Errors call it by name.
func readTaskFile(path, name string) (file taskFile, err error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err == nil && !info.Mode().IsRegular() {
		return file, usagef("--state %s is not a regular file", name)
	}
	data, err := os.ReadFile(path)
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		if err = versioned.Unmarshal(data, "task file", taskFileVersion, &file); err == nil && file.State == nil {
			err = errors.New("it holds something other than a task")
		}
	}
	if err != nil {
		return file, usagef("--state %s: %w", name, err)
	}
	return file, nil
}

func taskCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "task",
		Short: "Take the loop a step at a time, from a harness in any language",
		Example: `  checks task begin --task "Add a --verbose flag" --state /tmp/task.json
  echo '{"text": "Done.", "cost_usd": 0.12}' | checks task step --state /tmp/task.json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("say which: task begin, or task step") },
	}
	begin := &cobra.Command{Use: "begin", Short: "Start a task, and print its first prompt as JSON", Args: cobra.NoArgs}
	step := &cobra.Command{Use: "step", Short: "Judge a turn, and print the next prompt or the outcome", Args: cobra.NoArgs}
	var f taskFlags
	f.register(begin)
	call := &taskCall{app: a}
	begin.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := f.check(a, cmd); err != nil {
			return err
		}
		return call.begin(cmd.Context(), &f)
	}
	step.RunE = func(cmd *cobra.Command, _ []string) error { return call.step(cmd.Context()) }
	for _, sub := range []*cobra.Command{begin, step} {
		sub.Flags().StringVar(&call.name, "state", "", "keep the task in `FILE`")
		choiceFlag(sub, "format", "json", "how to print the result", "json")
		cmd.AddCommand(a.withEvents(sub))
	}
	return cmd
}

// A taskCall is one call of "task begin" or "task step".
type taskCall struct {
	app  *app
	name string // --state
	path string // the same, absolute and free of links
	file taskFile
}

// load finds the file of --state, and reads it.
func (c *taskCall) load() (err error) {
	if c.name == "" {
		return usagef("name the task's file with --state")
	}
	if c.path, err = filepath.Abs(c.app.path(c.name)); err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(c.path); err == nil {
		c.path = resolved // saving replaces the file, and must not replace a link to it
	}
	c.app.reports = append(c.app.reports, c.path)
	c.file, err = readTaskFile(c.path, c.name)
	return err
}

func configHash(a *app) string {
	if a.configPath == "" {
		return ""
	}
	data, _ := os.ReadFile(a.path(a.configPath)) // the loader reports a file that cannot be read
	return state.Key(string(data))
}

func (c *taskCall) begin(ctx context.Context, f *taskFlags) error {
	if err := c.load(); err != nil {
		return err
	} else if earlier := c.file.State; earlier != nil && earlier.Outcome == nil {
		return usagef("--state %s holds a task that has not ended; step it, or delete the file to give it up", c.name)
	}
	a, o := c.app, f.loop.Options
	c.file = taskFile{
		Version: taskFileVersion, Rungs: o.Rungs, Base: o.Base, All: o.All, Waive: o.Waive, NoCache: o.NoCache,
		Attempts: f.loop.Attempts, Events: a.events, Config: a.configPath, ConfigHash: configHash(a),
	}
	return c.advance(ctx, f, func(l *loop.Loop) (loop.State, error) { return l.Begin(ctx, f.task) })
}

func (c *taskCall) step(ctx context.Context) error {
	a := c.app
	switch err := c.load(); {
	case err != nil:
		return err
	case c.file.State == nil:
		return usagef(`--state %s holds no task; start one with "%s task begin"`, c.name, a.Name)
	case c.file.State.Outcome != nil:
		return c.print() // for a harness that died before it read this
	}
	if a.configPath = cmp.Or(a.configPath, c.file.Config); configHash(a) != c.file.ConfigHash {
		return usagef("--config %s is not as it was when the task began, and a task's rules may not change", a.configPath)
	}
	a.Config.Project = cmp.Or(c.file.Project, ".")
	reply, err := readReply(ctx, a.Stdin)
	if err != nil {
		return err
	}
	if a.events == "" {
		var stopWriting func()
		if ctx, stopWriting, err = a.writeEvents(ctx, c.file.Events); err != nil {
			return err
		}
		defer stopWriting()
	}
	return c.advance(ctx, &taskFlags{loop: c.file.loop()}, func(l *loop.Loop) (loop.State, error) {
		s, _, err := l.Step(ctx, *c.file.State, reply)
		return s, err
	})
}

// readReply reads stdin, unless a person would be left waiting at a terminal.
func readReply(ctx context.Context, stdin io.Reader) (loop.Reply, error) {
	if f, ok := stdin.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return loop.Reply{}, nil
	}
	const most = 64 << 20
	var data []byte
	read := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(stdin, most+1))
		read <- err
	}()
	select {
	case <-ctx.Done():
		return loop.Reply{}, context.Cause(ctx)
	case err := <-read:
		if err != nil {
			return loop.Reply{}, err
		} else if len(data) > most {
			return loop.Reply{}, usagef("stdin: a reply may have at most 64 MiB")
		}
	}
	reply, err := loop.ReadReply(data)
	if err != nil {
		return reply, usagef("stdin: %w", err)
	}
	return reply, nil
}

// advance makes one move in a task, and saves it before telling the harness.
// After an error or an interrupt the file is as it was, so the move can be made again.
func (c *taskCall) advance(ctx context.Context, f *taskFlags, move func(*loop.Loop) (loop.State, error)) error {
	return c.app.inWorkspace(ctx, func(ws *workspace.Git) error {
		lock := harnessLockOf(ws)
		release, err := lock.acquire(c.path)
		if err != nil {
			return err
		}
		defer release()
		l, closeProgress, err := f.newLoop(ctx, c.app, ws)
		if err != nil {
			return err
		}
		s, err := move(l)
		closeProgress()
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		if c.file.State = &s; s.Next != nil {
			c.file.Project = s.Next.Project
		}
		data, err := json.Marshal(c.file)
		if err != nil {
			return err
		}
		if err := state.WriteFile(c.path, data); err != nil {
			return usagef("--state: %w", err)
		}
		if s.Next != nil {
			lock.hold(c.path)
			startWorker(c.app, ws, c.file)
		}
		return c.print()
	})
}

// print tells the harness where the task stands.
func (c *taskCall) print() error {
	s := c.file.State
	step := wire.Step{Version: wire.Version, Done: s.Outcome != nil, Outcome: s.Outcome}
	if step.Done {
		c.app.exit = exitOf(s.Outcome)
	} else if s.Next != nil {
		step.Prompt, step.Feedback = s.Next.Prompt(), s.Next.Feedback
		step.Attempt, step.Session = s.Next.Attempt, s.Next.Session
	}
	return c.app.printJSON(step)
}

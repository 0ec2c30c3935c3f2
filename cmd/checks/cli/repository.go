package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/workspace"
)

// path resolves a path from the command line, which is relative to -C.
func (a *app) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.dir, name)
}

// inWorkspace calls f with the repository that holds the -C directory.
func (a *app) inWorkspace(ctx context.Context, f func(*workspace.Git) error) error {
	return a.opened(ctx, workspace.Open, f)
}

// inReadOnlyWorkspace is inWorkspace for a command that writes nothing.
func (a *app) inReadOnlyWorkspace(ctx context.Context, f func(*workspace.Git) error) error {
	return a.opened(ctx, workspace.OpenReadOnly, f)
}

type opener func(ctx context.Context, dir string) (*workspace.Git, error)

func (a *app) opened(ctx context.Context, open opener, f func(*workspace.Git) error) error {
	ws, err := open(ctx, a.dir)
	if err != nil && ctx.Err() == nil {
		return usageError{err}
	} else if err != nil {
		return err
	}
	defer func() { _ = ws.Close() }() // it only reads
	if err := a.excludeOutput(ctx, ws); err != nil {
		return err
	}
	return f(ws)
}

// excludeOutput keeps the files that this run writes out of the change. In the
// repository, as with "checks run > log", they would look rewritten by a check.
func (a *app) excludeOutput(ctx context.Context, ws *workspace.Git) error {
	a.echo = ws.Output()
	files := slices.Clone(a.reports)
	for _, stream := range []io.Writer{a.Stdout, a.Stderr} {
		if f, ok := stream.(*os.File); ok {
			if file, err := ws.PathOf(ctx, f); err != nil {
				return err
			} else if file != "" {
				files = append(files, file)
			}
		}
	}
	return ws.Exclude(ctx, files...)
}

// configIn loads the checks.yaml of the working tree at root, or the file of --config.
func (a *app) configIn(root string) (*config.Config, error) {
	if a.configPath == "" {
		return config.Load(os.DirFS(root), a.Config)
	}
	file, err := filepath.Abs(a.path(a.configPath))
	if err != nil {
		return nil, err
	}
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	// A file in the repository keeps its path there, so that the guards watch it.
	options := a.Config
	if options.File, err = filepath.Rel(root, file); err != nil || !filepath.IsLocal(options.File) {
		root, options.File = filepath.Dir(file), filepath.Base(file)
	}
	options.File = filepath.ToSlash(options.File)
	cfg, err := config.Load(os.DirFS(root), options)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, usagef("--config: there is no file %s", a.configPath)
	case err != nil:
		return nil, usageError{err}
	}
	return cfg, nil
}

// loader returns what reads the rules from a trusted tree. The file of --config
// is read once, now, before an agent can edit it.
func (a *app) loader(root string) (loop.Loader, error) {
	if a.configPath == "" {
		return config.Loader(a.Config), nil
	}
	cfg, err := a.configIn(root)
	if err != nil {
		return nil, err
	}
	return func(diff.Tree) (loop.Rules, error) { return cfg.Rules(), nil }, nil
}

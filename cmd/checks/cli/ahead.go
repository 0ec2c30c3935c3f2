package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/internal/background"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/workspace"
)

// startWorker leaves a process to check ahead during the turn that a hook or "task" has
// just given. Without one, the checks only start later.
func startWorker(a *app, ws staircase.Workspace, file taskFile) {
	project := cmp.Or(file.Project, a.project(ws.Dir()))
	rules := filepath.Join(ws.Dir(), project, cmp.Or(a.Config.File, config.FileName))
	args := []string{"ahead", "-C", ws.Dir(), "--project", project}
	if a.configPath != "" {
		rules, _ = filepath.Abs(a.path(a.configPath))
		args = append(args, "--config", rules)
	}
	// A person is waiting, so it is the worker that parses the rules.
	if text, _ := os.ReadFile(rules); !a.ownsProcess || !bytes.Contains(text, []byte("ahead")) || !background.Supported() {
		return
	}
	if job, err := json.Marshal(file); err == nil {
		_, own := ws.StateDirs()
		_ = background.Spawn(own, job, slices.Concat(args, []string{background.Caller()}, a.reports)...)
	}
}

// aheadCommand is the worker. It leaves the same files out of its snapshots as the step will.
func aheadCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "ahead CALLER [OUTPUT...]", Hidden: true, Args: cobra.MinimumNArgs(1)}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var file taskFile
		if err := json.NewDecoder(os.Stdin).Decode(&file); err != nil || file.State == nil {
			return usagef(`only "hook" and "task" start this command`)
		}
		a.reports = args[1:]
		return a.inWorkspace(cmd.Context(), func(ws *workspace.Git) (err error) {
			_, own := ws.StateDirs()
			ctx, cancel := background.WorkerContext(cmd.Context(), own, os.Stdin, args[0])
			defer cancel()
			l := file.loop()
			l.Workspace = ws
			if l.Load, err = a.loader(ws.Dir()); err == nil {
				l.Ahead(ctx, *file.State)
			}
			return err
		})
	}
	return cmd
}

package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/disk"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/loop/hook"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func hostNames() (names []string) {
	for _, host := range hook.Hosts() {
		names = append(names, string(host))
	}
	return names
}

func hookCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook claude|codex|gemini|cursor",
		Short: "Check each turn of the agent that you work with",
		Long: `Hook answers one event from an agent, on stdin. It takes a snapshot at each of
your prompts, and at the end of the turn sends the agent back with what it broke.
A fault stays the agent's until it is fixed, or you run "checks waive".
It always exits 0. Set it up with "checks hook install AGENT".`,
		Args: cobra.ExactArgs(1), ValidArgs: hostNames(),
	}
	var h hook.Handler
	cmd.Flags().DurationVar(&h.Timeout, "timeout", 0, "how long the agent waits for the hook, a `DURATION` (default: the agent's own default)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h.Host = hook.Host(args[0])
		h.Project = h.Host.Project()
		h.Open = func(ctx context.Context, dir string) (*loop.Loop, error) {
			if cmd.Flags().Changed("directory") {
				dir = a.dir
			}
			ws, err := workspace.Open(ctx, dir)
			if err != nil {
				return nil, err
			}
			load, err := a.loader(ws.Dir())
			return &loop.Loop{Workspace: ws, Load: load}, err
		}
		h.Ahead = func(ws staircase.Workspace, s loop.State) { startWorker(a, ws, taskFile{State: &s}) }
		printAnswer(a, h.Host, h.Handle(cmd.Context(), a.Stdin))
		return nil
	}
	uninstall := func(root, project string, host hook.Host) (hook.Edit, error) {
		return hook.Uninstall(filepath.Join(root, project), host)
	}
	cmd.AddCommand(
		hookInstallCommand(a), hookEditCommand(a, "uninstall", "Take the hook out of an agent's settings", uninstall),
	)
	return cmd
}

// printAnswer repeats a notice on stderr, which is all that Cursor shows of a turn's
// last hook.
func printAnswer(a *app, host hook.Host, answer hook.Answer) {
	fmt.Fprintf(a.Stdout, "%s", answer.JSON(host))
	if answer.Notice != "" {
		fmt.Fprintln(a.Stderr, text.Inert(answer.Notice))
	}
}

// releaseHook answers for a hook whose very arguments are wrong, and reports
// whether it was one. Its host would read the usual exit code as "keep going".
func releaseHook(a *app, cmd *cobra.Command, err error) bool {
	// After an unknown flag, the word "hook" may have been taken for its value.
	lost := !cmd.HasParent() && slices.Contains(a.Args, "hook") && !slices.Contains(a.Args, "install")
	if cmd.Name() != "hook" && !lost {
		return false
	}
	host := hook.Claude
	if slices.Contains(a.Args, string(hook.Cursor)) {
		host = hook.Cursor // the others all read the same answer
	}
	printAnswer(a, host, hook.Unverified(fmt.Errorf("%w; see checks hook --help", err)))
	return true
}

func hookInstallCommand(a *app) *cobra.Command {
	var o hook.InstallOptions
	install := func(root, project string, host hook.Host) (hook.Edit, error) {
		if o.Command == "" {
			o.Command = ownCommand(a.Stderr)
		}
		if project != "." { // an agent may change its directory
			o.Command += " --project " + text.ShellQuote(project)
		}
		if a.configPath != "" {
			file, err := filepath.Abs(a.path(a.configPath))
			if err != nil {
				return hook.Edit{}, err
			}
			o.Command += " --config " + text.ShellQuote(file)
		}
		return hook.Install(filepath.Join(root, project), host, o)
	}
	cmd := hookEditCommand(a, "install", "Add the hook to an agent's settings in this repository", install)
	cmd.Flags().StringVar(&o.Command, "command", "", "the shell `TEXT` that runs this program, such as \"go tool checks\"")
	cmd.Flags().DurationVar(&o.Timeout, "timeout", 0, "how long the agent waits for the checks, a `DURATION` (default 10m)")
	return cmd
}

// ownCommand prefers this program's bare name, as settings are often shared.
func ownCommand(stderr io.Writer) string {
	self, err := os.Executable()
	if err != nil {
		return "checks"
	}
	name := filepath.Base(os.Args[0])
	if found, err := exec.LookPath(name); err == nil && disk.Same(found, self) {
		return text.ShellQuote(name)
	}
	fmt.Fprintf(stderr, "This program is not on your PATH, so the hook names it as %s. To share the settings, use --command.\n", text.Line(self))
	return text.ShellQuote(self)
}

func hookEditCommand(
	a *app, verb, short string, change func(root, project string, host hook.Host) (hook.Edit, error),
) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " claude|codex|gemini|cursor", Short: short, Args: cobra.ExactArgs(1), ValidArgs: hostNames()}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		host := hook.Host(args[0])
		if err := host.Validate(); err != nil {
			return usageError{err}
		}
		return a.inWorkspace(cmd.Context(), func(ws *workspace.Git) error {
			edit, err := change(ws.Dir(), a.project(ws.Dir()), host)
			if err != nil {
				return usageError{err}
			}
			if _, err := a.configIn(ws.Dir()); err != nil && verb == "install" {
				fmt.Fprintln(a.Stderr, "The hook can verify nothing yet:", text.Inert(err.Error()))
			}
			if format.value == "json" {
				return a.printJSON(edit)
			}
			_, err = fmt.Fprintln(a.Stdout, describeEdit(verb, host, edit))
			return err
		})
	}
	return cmd
}

func describeEdit(verb string, host hook.Host, edit hook.Edit) string {
	switch {
	case verb == "install" && edit.Changed:
		return fmt.Sprintf("Added the hook to %s. To undo: checks hook uninstall %s\n%s", edit.Path, host, edit.Trust)
	case verb == "install":
		return fmt.Sprintf("%s already has the hook.\n%s", edit.Path, edit.Trust)
	case edit.Changed:
		return "Removed the hook from " + edit.Path + "."
	}
	return "The hook is not in " + edit.Path + "."
}

package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/staircase/config"
)

// Options configures the command. The zero value is the stock one.
type Options struct {
	// Config holds the plug-ins that checks.yaml may name.
	Config config.Options

	// Args are the arguments after the program's name. The default is the
	// process's own, and so it is for the streams.
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Version is what "checks version" prints. The default is the module's.
	Version string

	// Name is what the command calls itself. The default is "checks".
	Name string

	// Fleet, if set, opens a repository's lanes on another engine. Such an
	// engine spans machines, so its lanes land by push unless told otherwise.
	Fleet func(context.Context, *lane.Repo) (Fleet, error)
}

// The exit codes.
const (
	exitOK         = 0
	exitFailed     = 1
	exitUsage      = 2
	exitUnverified = 3
	exitPerson     = 4
)

// An app is one run of the command.
type app struct {
	Options
	dir        string // -C
	configPath string // --config
	events     string // --events

	// printed is set once the result is on stdout, where an error must not follow it.
	printed bool

	// reports holds the absolute paths of --output, --events and --state.
	reports []string

	// echo, if set, gets a copy of the progress: see [workspace.Git.Output].
	echo io.Writer

	// exit is the code for a command that returns no error.
	exit int

	// started is set once the arguments have been understood.
	started bool

	// ownsProcess is set if this program, run again, would be the command again.
	ownsProcess bool
}

// Main runs the command and returns its exit code. An interrupt, a hangup or a
// termination signal cancels it; Main returns once its children have ended.
func Main(o Options) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Dying when "| head" closes our output would leave the checks running.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)
	ownsProcess := o.Args == nil
	if ownsProcess {
		o.Args = os.Args[1:]
	}
	o.Stdin = cmp.Or[io.Reader](o.Stdin, os.Stdin)
	o.Stdout, o.Stderr = cmp.Or[io.Writer](o.Stdout, os.Stdout), cmp.Or[io.Writer](o.Stderr, os.Stderr)
	o.Name = cmp.Or(o.Name, "checks")
	a := &app{Options: o, ownsProcess: ownsProcess}

	cmd, err := rootCommand(a).ExecuteContextC(ctx)
	if err == nil || releaseHook(a, cmd, err) {
		return a.exit
	}
	return a.fail(cmd, err)
}

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   a.Name,
		Short: "Run a repository's checks cheapest first, and keep coding agents honest",
		Long: `Checks runs the checks in checks.yaml, cheapest first, on what a change touched.
Start with "checks init", then "checks run".

Exit codes: 0 passed, 1 failed or stopped, 2 usage or configuration,
3 not verified, 4 a person is needed.`,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			a.started = true
			return a.findProject()
		},
	}
	root.SetArgs(a.Args)
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "run as if started in `DIR`")
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "read the checks from `FILE` instead of the repository's checks.yaml")
	root.PersistentFlags().StringVar(&a.Config.Project, "project", a.Config.Project,
		"check the project in this `FOLDER`, from the repository's root (default: the first with a checks.yaml on the way here)")
	_ = root.MarkPersistentFlagDirname("directory") // the flag was just defined
	root.AddCommand(
		initCommand(a),
		doctorCommand(a),
		a.withEvents(runCommand(a)),
		planCommand(a),
		fixCommand(a),
		waiveCommand(a),
		a.withEvents(loopCommand(a)),
		taskCommand(a),
		a.laneCommand(),
		hookCommand(a),
		aheadCommand(a),
		mcpCommand(a),
		measureCommand(a),
		versionCommand(a),
	)
	if a.Name != "checks" {
		renameExamples(root, a.Name)
	}
	return root
}

func renameExamples(cmd *cobra.Command, name string) {
	cmd.Example = strings.ReplaceAll(cmd.Example, " checks ", " "+name+" ")
	for _, sub := range cmd.Commands() {
		renameExamples(sub, name)
	}
}

package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

const modulePath = "github.com/stairwell/stairwell"

// releaseVersion is set by the linker in a release archive's command.
var releaseVersion string

func (a *app) version() string {
	built := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == modulePath {
				built = module.Version
			}
		}
	}
	return cmp.Or(a.Version, releaseVersion, built, "(devel)")
}

func versionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	format := formatFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		if format.value == "json" {
			return a.printJSON(map[string]string{"release": a.version(), "go": runtime.Version(), "platform": platform})
		}
		_, err := fmt.Fprintln(a.Stdout, "checks", a.version(), runtime.Version(), platform)
		return err
	}
	return cmd
}

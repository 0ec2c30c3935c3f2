package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier/container"
)

// A containerChoice is --container and the flags that go with it.
type containerChoice struct {
	on     bool
	engine string
	runner container.Runner
}

func containerFlags(cmd *cobra.Command) *containerChoice {
	c := &containerChoice{}
	flags := cmd.Flags()
	flags.BoolVar(&c.on, "container", false, "run the checks in the image that checks.yaml names")
	flags.StringVar(&c.engine, "container-engine", "", "the `PROGRAM` that runs containers (default: docker or podman, whichever is first on PATH)")
	flags.StringArrayVar(&c.runner.Args, "container-arg", nil, "pass `ARG` to the engine's run command; may be repeated")
	return c
}

// attach makes the checks that are loaded from now on run in containers.
func (c *containerChoice) attach(a *app) error {
	if c.engine != "" {
		c.runner.Engine = []string{c.engine}
	}
	if c.on {
		a.Config.Runner = &c.runner
	} else if c.engine != "" || len(c.runner.Args) > 0 {
		return usagef("--container-engine and --container-arg need --container")
	}
	return nil
}

// prepare takes the image, which is known only once the checks are loaded, and
// returns the one that they will run in.
func (c *containerChoice) prepare(ctx context.Context, a *app, image string) (string, error) {
	if !c.on {
		return "", nil
	}
	if image == "" {
		return "", usagef("--container needs an image: add \"image: NAME\" to checks.yaml")
	}
	c.runner.Image = image
	// The checks run even so, and then the report says what is wrong.
	_ = c.runner.Pull(ctx, func() { fmt.Fprintln(a.Stderr, text.Inert("pulling "+image)) })
	return image, nil
}

package cli_test

import (
	"fmt"
	"strings"

	"github.com/stairwell/stairwell/cmd/checks/cli"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/staircasetest"
	"github.com/stairwell/stairwell/verifier"
)

// A team's own build of the command, whose checks.yaml may say "uses: no-drafts".
// In a real main, leave out Args and Stdout, and pass the code to os.Exit.
func ExampleMain() {
	var out strings.Builder
	code := cli.Main(cli.Options{
		Version: "acme-1",
		Config:  config.Options{Verifiers: map[string]verifier.Verifier{"no-drafts": staircasetest.Forbid("DRAFT")}},
		Args:    []string{"version"},
		Stdout:  &out,
	})
	fmt.Println(code, strings.Fields(out.String())[:2])
	// Output: 0 [checks acme-1]
}

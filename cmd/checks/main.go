// Checks runs a repository's checks cheapest first on what a change touched,
// and drives coding agents against them. Run "checks help" for its commands.
//
// To build it with your own parsers, verifiers or guards, see package cli.
package main

import (
	"os"

	"github.com/stairwell/stairwell/cmd/checks/cli"
)

func main() { os.Exit(cli.Main(cli.Options{})) }

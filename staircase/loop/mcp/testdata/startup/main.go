// Startup links the loop and exits. With the tag "agents" it also links every
// package that works with agents.
package main

import (
	"os"

	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/workspace"
)

var linked = []any{config.Loader, workspace.Open, (*loop.Loop).Run}

func main() {
	if len(os.Args) > 1 {
		println(linked[len(os.Args)]) // keeps the linker from dropping them
	}
}

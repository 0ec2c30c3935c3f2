package mcp_test

import (
	"context"
	"log"
	"os"

	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/loop/mcp"
	"github.com/stairwell/stairwell/staircase/workspace"
)

// A whole server for the repository in the current directory.
func ExampleServer() {
	ctx := context.Background()
	ws, err := workspace.Open(ctx, ".")
	if err != nil {
		log.Fatal(err)
	}
	server := mcp.Server{Loop: &loop.Loop{Workspace: ws, Load: config.Loader(config.Options{})}}
	if err := server.Serve(ctx, os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

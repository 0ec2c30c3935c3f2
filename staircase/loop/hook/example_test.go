package hook_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/loop/hook"
	"github.com/stairwell/stairwell/staircase/workspace"
)

// A whole hook program for Claude Code.
func ExampleHandler() {
	h := hook.Handler{Host: hook.Claude, Open: func(ctx context.Context, dir string) (*loop.Loop, error) {
		ws, err := workspace.Open(ctx, dir)
		return &loop.Loop{Workspace: ws, Load: config.Loader(config.Options{})}, err
	}}
	fmt.Printf("%s", h.Handle(context.Background(), os.Stdin).JSON(h.Host))
}

func ExampleAnswer_JSON() {
	fmt.Printf("%s", hook.Answer{Feedback: "a.go:3: undefined: x"}.JSON(hook.Codex))
	fmt.Printf("%s", hook.Unverified(errors.New("git is missing")).JSON(hook.Codex))
	// Output:
	// {"decision":"block","reason":"a.go:3: undefined: x"}
	// {"systemMessage":"checks: nothing was verified: git is missing"}
}

func ExampleInstall() {
	root, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(root) }()
	for range 2 {
		edit, err := hook.Install(root, hook.Gemini, hook.InstallOptions{})
		fmt.Println(edit.Path, edit.Changed, err)
	}
	// Output:
	// .gemini/settings.json true <nil>
	// .gemini/settings.json false <nil>
}

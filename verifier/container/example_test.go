package container_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/container"
	"github.com/stairwell/stairwell/verifier/parser"
)

func ExampleRunner() {
	vet := verifier.Command{
		Run:    "go vet -json ./...",
		Parser: parser.GoVet(),
		Runner: &container.Runner{Image: "docker.io/library/golang:1.26", Args: []string{"--network=none"}},
	}
	result, err := vet.Verify(context.Background(), verifier.Input{Dir: "/src/shop"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(result.Diagnostics), "findings")
}

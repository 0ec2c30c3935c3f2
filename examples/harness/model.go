package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/stairwell/stairwell/staircase/loop"
)

// A model is the adapter for an in-house service. It is sent a prompt, and
// streams objects {"files": {PATH: CONTENTS}, "say": TEXT, "error": TEXT}. It keeps no
// session, so it always gets the whole prompt.
type model struct{ url string }

func (m model) Turn(ctx context.Context, t loop.Turn) (_ loop.Reply, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url, strings.NewReader(t.Prompt()))
	if err != nil {
		return loop.Reply{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return loop.Reply{}, err
	}
	defer func() { err = errors.Join(err, response.Body.Close()) }()
	root, err := os.OpenRoot(t.Dir) // no path that the model names can leave it
	if err != nil {
		return loop.Reply{}, err
	}
	defer func() { err = errors.Join(err, root.Close()) }()

	// The answer comes in parts, and each part's edits are made as it arrives.
	var reply loop.Reply
	for parts := json.NewDecoder(response.Body); ; {
		var part struct {
			Files      map[string]string
			Say, Error string
		}
		switch err := parts.Decode(&part); {
		case errors.Is(err, io.EOF) && response.StatusCode == http.StatusOK:
			return reply, nil
		case err != nil:
			return reply, fmt.Errorf("the model's answer (%s): %w", response.Status, err)
		case part.Error != "":
			return reply, errors.New(part.Error)
		}
		for name, contents := range part.Files {
			if err := root.WriteFile(name, []byte(contents), 0o644); err != nil {
				return reply, err
			}
		}
		reply.Text += part.Say
	}
}

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/staircase/agent/agenttest"
	"github.com/stairwell/stairwell/staircase/loop"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// serve starts a model that acts out the steps.
func serve(t *testing.T, scene agenttest.Scene) agenttest.Subject {
	var mu sync.Mutex
	var heard []byte
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		step := scene.Steps[0]
		scene.Steps = scene.Steps[1:]
		heard, _ = io.ReadAll(r.Body)
		parts := json.NewEncoder(w)
		if step.File != "" {
			assert.NoError(t, parts.Encode(map[string]any{"files": map[string]string{step.File: step.Contents}}))
		}
		if step.Hang {
			assert.NoError(t, http.NewResponseController(w).Flush())
			<-r.Context().Done()
			return
		}
		assert.NoError(t, parts.Encode(map[string]string{"say": step.Say, "error": step.Fail}))
	}))
	t.Cleanup(server.Close)
	return agenttest.Subject{Agent: model{url: server.URL}, Heard: func() string {
		mu.Lock()
		defer mu.Unlock()
		return string(heard)
	}}
}

func TestTheAdapterConforms(t *testing.T) { agenttest.Run(t, serve) }

func TestWorkCarriesOnAfterAnOutage(t *testing.T) {
	repo := gittest.New(t, gittest.Files{
		"checks.yaml": "version: 1\nrungs: [{id: 1, checks: [{id: lint, run: './acme-lint {changed_files}', files: ['*.md'], parser: acme-lint}]}]\n",
		"acme-lint":   "#!/bin/sh\nawk '/simply/ { print FILENAME \"|\" FNR \"|tone|never say simply\" } END { print \"done\" }' \"$@\"\n",
	})
	service := serve(t, agenttest.Scene{Steps: []agenttest.Step{
		{File: "guide.md", Contents: "You simply run it.\n"},
		{Fail: "the service is down"},
		{File: "guide.md", Contents: "Run it.\n"},
	}})
	db := store(filepath.Join(t.TempDir(), "state.json"))

	_, err := work(t.Context(), repo.Dir, db, service.Agent, "Write the guide.")
	require.EqualError(t, err, "the service is down")
	outcome, err := work(t.Context(), repo.Dir, db, service.Agent, "Write the guide.")
	require.NoError(t, err)
	assert.Equal(t, loop.Accepted, outcome.Outcome)
	assert.Len(t, outcome.Attempts, 2, "the first attempt was remembered")
	assert.Contains(t, service.Heard(), "guide.md:1")
	assert.Contains(t, service.Heard(), "never say simply")
}

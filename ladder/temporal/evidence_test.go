package temporal

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/internal/gittest"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
)

func newEvidence(t *testing.T, origin *gittest.Repo, remote string) *evidence {
	_, repo := clone(t, origin)
	store, err := (&Fleet{Repo: repo, Remote: remote}).openEvidence(t.Context())
	require.NoError(t, err)
	return store
}

func bigFailure(t *testing.T) ladder.Event {
	log := filepath.Join(t.TempDir(), "full.log")
	require.NoError(t, os.WriteFile(log, []byte(strings.Repeat("noise\n", 1<<20)+"the end\n"), 0o600))
	return ladder.Event{
		Kind: ladder.EventFailed, Cause: ladder.CauseChecks, Log: log, Files: []string{"a b.txt"},
		Payload:  strings.Repeat("a finding\n", 2000) + "The full output is in " + log,
		Findings: slices.Repeat([]diag.Diagnostic{{File: "a.go", Message: strings.Repeat("é", 500)}}, 20),
	}
}

func size(t testing.TB, v any) int {
	data, err := json.Marshal(v)
	require.NoError(t, err)
	return len(data)
}

func TestEvidenceReachesAnotherMachine(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t, files{"a": "a"})
	here, there, full := newEvidence(t, origin, ""), newEvidence(t, origin, ""), bigFailure(t)
	small, err := here.stow(t.Context(), "a", full)
	require.NoError(t, err)
	assert.Less(t, size(t, small), 200)
	require.NoError(t, os.Remove(full.Log))

	l := lane.Lane{Name: "a", History: []ladder.Event{small}}
	got := there.restore(t.Context(), l).History[0]
	assert.Equal(t, small, l.History[0], "the caller's history is left alone")
	assert.Equal(t, full.Findings, got.Findings)
	assert.Equal(t, full.Files, got.Files)
	assert.Equal(t, strings.Replace(full.Payload, full.Log, got.Log, 1), got.Payload)
	log, err := os.ReadFile(got.Log)
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(string(log), "[the start of this log") && strings.HasSuffix(string(log), "the end\n"))
	assert.InDelta(t, maxLog, len(log), 100)

	require.NoError(t, there.discard(t.Context(), l))
	require.NoError(t, here.discard(t.Context(), l), "each machine cleans")
	assert.Equal(t, "refs/heads/main", refs(origin))
	assert.NoFileExists(t, got.Log)
}

func TestEvidenceWithoutARemote(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t, files{"a": "a"})
	cutOff := newEvidence(t, origin, "missing")
	e, err := cutOff.stow(t.Context(), "a", bigFailure(t))
	require.ErrorContains(t, err, "only the first findings are shared")
	assert.Contains(t, e.Payload, "a finding")
	assert.Len(t, e.Findings, 3)
	assert.Less(t, size(t, e), 10<<10)

	e, err = newEvidence(t, origin, "").stow(t.Context(), "a", bigFailure(t))
	require.NoError(t, err)
	got := cutOff.restore(t.Context(), lane.Lane{Name: "a", History: []ladder.Event{e}})
	assert.Contains(t, got.History[0].Payload, "could not be read")
}

func TestEvidenceOfANewerVersionIsRefused(t *testing.T) {
	t.Parallel()
	for contents, want := range map[string]string{`{"version":1,"payload":"hello"}`: "hello", `{"version":2}`: "has version 2"} {
		origin := newOrigin(t, files{"findings.json": contents})
		e := ladder.Event{Kind: ladder.EventFailed, Log: evidenceRefs + "a/" + origin.Git("rev-parse", "main")}
		got := newEvidence(t, origin, "").restore(t.Context(), lane.Lane{Name: "a", History: []ladder.Event{e}})
		assert.Contains(t, got.History[0].Payload, want)
	}
}

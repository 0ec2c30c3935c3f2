package measure

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStoredJournals(t *testing.T) {
	j, err := readJournal("testdata/journal-v1.json")
	require.NoError(t, err)
	require.Equal(t, map[string]Trial{"0a1b2c3d4e5f60718293a4b5c6d7e8f9": {
		Fault: "1.patch", Results: []Result{{Check: "vet", Outcome: Caught, Seconds: 0.4}, {Check: "test", Outcome: NotRun}},
	}}, j.Trials)

	path := filepath.Join(t.TempDir(), "measure.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"version": 1, "trials": {"a": {`), 0o600))
	j, err = readJournal(path)
	require.NoError(t, err)
	require.Empty(t, j.Trials)

	require.NoError(t, os.WriteFile(path, []byte(`{"trials": [], "version": 2}`), 0o600))
	_, err = readJournal(path)
	require.ErrorContains(t, err, "version 2")
}

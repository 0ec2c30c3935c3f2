package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

func TestGateJudgesByTheBaseOnEveryRung(t *testing.T) {
	repo := gittest.New(t, gittest.Files{"checks.yaml": `version: 1
rungs:
  - id: 4
    checks:
      - {id: drafts, run: "! grep -n DRAFT {changed_files}", files: ["*.md"]}
`})
	sarif := filepath.Join(t.TempDir(), "out.sarif")
	var out strings.Builder
	repo.Write(gittest.Files{"a.md": "done\n"})
	require.NoError(t, gate(t.Context(), repo.Dir, sarif, &out))

	repo.Write(gittest.Files{"a.md": "DRAFT\n"})
	require.EqualError(t, gate(t.Context(), repo.Dir, sarif, &out), "the verdict is failed")
	require.Contains(t, out.String(), "1:DRAFT")
	written, err := os.ReadFile(sarif)
	require.NoError(t, err)
	require.Contains(t, string(written), "1:DRAFT")
}

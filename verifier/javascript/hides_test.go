package javascript_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard"
)

// A file that is rewritten on the way is no rename to git.
func TestTypeScriptThatComesBackAsJavaScript(t *testing.T) {
	g, err := guard.New(guard.Options{})
	require.NoError(t, err)
	for _, typed := range []string{"id.ts", "id.tsx", "id.mts", "id.cts"} {
		t.Run(typed, func(t *testing.T) {
			untyped := strings.Replace(typed, "ts", "js", 1)
			change := diff.Between(diff.MapTree{typed: "let id: number = '';\n"}, diff.MapTree{untyped: "var x;\n"})
			found, err := g.Inspect(t.Context(), verifier.Evidence{Change: change})
			require.NoError(t, err)
			require.Len(t, found, 1)
			require.Equal(t, "source-hidden", found[0].Rule)
		})
	}
}

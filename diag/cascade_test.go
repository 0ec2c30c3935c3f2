package diag_test

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/parser"
	"github.com/stretchr/testify/require"
)

// A slip is one edit that breaks a project in many places.
type slip struct {
	name, file, old, new string
	cause                string // what the payload must say of it
}

func TestGoCascades(t *testing.T) {
	testCascades(t, "go", "go-build-json", []string{"go", "build", "-json", "-gcflags=-e", "./..."},
		slip{"renamed type", "model/model.go", "type Item ", "type Product ", "renamed Item at model/model.go:3"},
		slip{"missing import", "report/report.go", "\t\"fmt\"\n", "", "removed the import of fmt at report/report.go:4"},
		slip{"changed signature", "model/model.go", "func Tax(price int)", "func Tax(price, rate int)", "edited the declaration of Tax at model/model.go:8"},
		slip{"changed results", "model/model.go", "int { return price / 5 }", "(int, error) { return price / 5, nil }", "edited the declaration of Tax at model/model.go:8"},
	)
}

// testCascades makes each slip in a project that builds, runs its compiler,
// and looks for the slip in the payload's first entry. Twenty unrelated lint
// errors, in a file that sorts first, compete for that place.
func testCascades(t *testing.T, project, format string, command []string, slips ...slip) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "cascade", project+".txt"))
	require.NoError(t, err)
	base := diff.MapTree{}
	for _, f := range archive.Files {
		base[f.Name] = string(f.Data)
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.Empty(t, compile(t, root, base, format, command))

	for _, s := range slips {
		t.Run(s.name, func(t *testing.T) {
			work := maps.Clone(base)
			work[s.file] = strings.Replace(base[s.file], s.old, s.new, 1)
			errs := compile(t, root, work, format, command)
			require.GreaterOrEqual(t, len(errs), 4, "a cascade")

			_, ds := generate(1, 20, "", distinct)
			for i := range ds {
				ds[i].File = "a"
			}
			ds = append(ds, errs...)
			change := diff.Between(base, work)
			diag.Identify(ds, work, root)
			diag.Sort(ds, diag.Order{Change: change})
			payload := requireSafe(t, diag.Payload{Diagnostics: ds, Change: change})
			t.Logf("%d errors:\n%s", len(errs), strings.Split(payload, "\n3. ")[0])
			entries := regexp.MustCompile(`\n\d+\. `).Split(payload, -1)
			require.Contains(t, entries[1], "likely cause: this change "+s.cause)
			require.Contains(t, entries[2], "[lint errcheck]", "all of the errors share one entry")
		})
	}
}

// compile returns the errors that a real compiler finds in a tree.
func compile(t *testing.T, root string, tree diff.MapTree, format string, command []string) []diag.Diagnostic {
	for path, contents := range tree {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, path), []byte(contents), 0o644))
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = root, &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	result, err := parser.Builtin()[format].Parse(verifier.Output{
		Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Exit: cmd.ProcessState.ExitCode(), Root: root, Dir: ".", ReadSource: tree.ReadFile,
	})
	require.NoError(t, err)
	for i := range result.Diagnostics {
		d := &result.Diagnostics[i]
		d.Check, d.Blocking = "build", d.Severity == diag.Error || d.Severity == ""
	}
	return diag.Blocking(result.Diagnostics)
}

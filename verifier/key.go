package verifier

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/shell"
	"github.com/stairwell/stairwell/internal/state"
)

// Key implements [Keyer]. Asking each tool for its version would cost more
// than many checks do, so a tool is known by its file: the programs that the
// command runs, and any script or locally installed tool that it names.
func (c Command) Key(in Input) string {
	t, err := c.template()
	if err != nil {
		return ""
	}
	parts := slices.Concat([]string{c.Run, c.dir(), c.Report, c.Version}, c.Env)
	if t.Uses(shell.Base) {
		parts = append(parts, in.Base)
	}
	for _, name := range []string{"GOFLAGS", "GOOS", "GOARCH", "GOTOOLCHAIN", "CGO_ENABLED", "NODE_OPTIONS", "VIRTUAL_ENV", "RUSTFLAGS", "RUSTUP_TOOLCHAIN"} {
		parts = append(parts, os.Getenv(name))
	}
	dir := filepath.Join(in.Dir, filepath.FromSlash(c.dir()))
	for _, call := range t.Calls {
		for _, word := range call {
			if word == "" || strings.HasPrefix(word, "-") {
				continue
			}
			if filepath.IsAbs(word) {
				parts = append(parts, fileIdentity(word))
				continue
			}
			if program, err := exec.LookPath(word); err == nil && !strings.Contains(word, "/") {
				parts = append(parts, fileIdentity(program))
			}
			parts = append(parts, fileIdentity(filepath.Join(dir, word)))
			for _, root := range slices.Compact([]string{dir, in.Dir}) {
				for _, local := range []string{"node_modules/.bin/%s", "node_modules/%s/package.json", ".venv/bin/%s"} {
					parts = append(parts, fileIdentity(filepath.Join(root, fmt.Sprintf(local, word))))
				}
			}
		}
	}
	return state.Key(parts...)
}

// fileIdentity is a script's contents, or a large program's size and time.
func fileIdentity(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if info.Size() < 256<<10 {
		if data, err := os.ReadFile(path); err == nil {
			return string(data)
		}
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

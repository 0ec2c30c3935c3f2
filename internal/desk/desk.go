// Package desk keeps the waivers that a person gives in one working tree. They
// lie in that tree's own state, which no lane, landing or clone shares.
package desk

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/ci"
	"github.com/stairwell/stairwell/internal/state"
)

// Excuse is what a report says of a finding that was waived here.
const Excuse = "waived at this desk, not in CI or at a landing"

// AgentVariables are set by coding agents for the commands that they run.
var AgentVariables = []string{
	"CHECKS_TURN", "GEMINI_CLI_CHECKS_TURN", "AI_AGENT", "CLAUDECODE", "GEMINI_CLI", "CURSOR_AGENT",
	"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID",
}

var fingerprintForm = text.LazyRegexp(`^v?[0-9]+-[0-9a-f]+$`)

// A Workspace says where its state is.
type Workspace interface {
	StateDirs() (shared, own string)
}

func dirOf(ws Workspace) string {
	if _, own := ws.StateDirs(); own != "" {
		return filepath.Join(own, "waivers")
	}
	return ""
}

// InCI reports whether this process is part of a CI job, which has no desk.
func InCI() bool {
	flag := os.Getenv("CI")
	return flag != "" && flag != "false" && flag != "0" || ci.Current().Running
}

// Waivers maps each waived fingerprint to the snapshot that the person saw. It
// is empty in CI, and a waiver that cannot be read is none.
func Waivers(ws Workspace) map[string]string {
	dir := dirOf(ws)
	if dir == "" || InCI() {
		return nil
	}
	waivers := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if seen, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil && Check(entry.Name()) == nil {
			waivers[entry.Name()] = string(seen)
		}
	}
	return waivers
}

// Check refuses what is not a fingerprint.
func Check(fingerprint string) error {
	if !fingerprintForm().MatchString(fingerprint) {
		return fmt.Errorf("%q is not a fingerprint; copy one from a report", fingerprint)
	}
	return nil
}

// Waive records a waiver that was given on seeing a snapshot.
func Waive(ws Workspace, fingerprint, seen string) error {
	if err := Check(fingerprint); err != nil {
		return err
	}
	return state.WriteFile(filepath.Join(dirOf(ws), fingerprint), []byte(seen))
}

// Remove takes a waiver back.
func Remove(ws Workspace, fingerprint string) error {
	if err := Check(fingerprint); err != nil {
		return err
	}
	return os.Remove(filepath.Join(dirOf(ws), fingerprint))
}

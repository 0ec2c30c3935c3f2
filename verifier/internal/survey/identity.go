package survey

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/verifier/tool"
)

// Variables returns the entries of this process's environment that choose a tool's version or mode.
func Variables(tools tool.Set) []string {
	var patterns []string
	for i := range tools {
		patterns = append(patterns, tools[i].Variables...)
	}
	return slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return glob.MatchName(pattern, name) })
	})
}

// Programs identifies the programs, scripts and locally installed tools that the
// command may run. Asking each for its version would cost more than many checks
// do, so a tool is known by its files. Known is false if one is a shim whose
// programs cannot be found.
//
// Any file among the command's own words counts. One that only a script names
// must be executable, since the script may write it, as it would a log.
func (s *Survey) Programs(own []string) (parts []string, known bool) {
	dir, words := s.abs(s.dir), slices.Clone(own)
	for _, word := range s.Words {
		if !strings.Contains(word, "/") || isProgram(tool.From(dir, word)) {
			words = append(words, word)
		}
	}
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		if word == "" || strings.HasPrefix(word, "-") {
			continue
		}
		program := word
		if !strings.Contains(word, "/") {
			program, _ = exec.LookPath(word) // most words are not programs
		}
		if filepath.IsAbs(program) {
			behind, known := behindShim(s.tools, program, dir)
			if !known {
				return nil, false
			}
			parts = append(append(parts, fileIdentity(program)), behind...)
		}
		parts = append(parts, fileIdentity(filepath.Join(dir, word)))
		for _, project := range slices.Compact([]string{dir, s.root}) {
			for i := range s.tools {
				for _, local := range s.tools[i].Local {
					parts = append(parts, fileIdentity(filepath.Join(project, fmt.Sprintf(local, word))))
				}
			}
		}
	}
	return parts, true
}

func isProgram(file string) bool {
	_, err := exec.LookPath(file)
	return err == nil
}

// behindShim identifies what a version manager's shim may start from dir: every
// installed version of the program, and the files that choose among them.
func behindShim(tools tool.Set, program, dir string) (parts []string, known bool) {
	for i := range tools {
		if tools[i].Shim == nil {
			continue
		}
		installed, defaults, ok := tools[i].Shim(program)
		if !ok {
			continue
		}
		for _, bin := range installed {
			// An upgrade may leave a launcher's text as it was, but not its time.
			if info, err := os.Stat(filepath.Join(bin, filepath.Base(program))); err == nil {
				parts = append(parts, fmt.Sprint(bin, info.Size(), info.ModTime().UnixNano()))
			}
		}
		if parts == nil {
			return nil, false
		}
		for _, file := range defaults {
			parts = append(parts, fileIdentity(file))
		}
		return append(parts, pins(tools, dir)...), true
	}
	return nil, true
}

func pins(tools tool.Set, dir string) (parts []string) {
	user, _ := os.UserHomeDir() // without one, it holds no pin
	for _, above := range append(tool.Ancestors(dir), user) {
		for i := range tools {
			for _, pin := range tools[i].Pins {
				if contents := fileIdentity(filepath.Join(above, pin)); contents != "" {
					parts = append(parts, pin, contents)
				}
			}
		}
	}
	return parts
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

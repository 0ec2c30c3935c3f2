package golang

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
)

// trim makes a step see test files without the functions that the suites omit,
// through an overlay in a scratch directory. Unlike -run, that saves compiling
// them, which often takes longer than running them, and it can differ by package.
func (p *plan) trim(s *step, suites []suite) (cleanup func(), err error) {
	scratch, err := os.MkdirTemp("", "checks-go-")
	if err != nil {
		return nil, err
	}
	cleanup = func() { _ = os.RemoveAll(scratch) } // it is in the system's temporary directory
	s.scratch = scratch
	replace := map[string]string{}
	for _, suite := range suites {
		for name, functions := range suite.Omit {
			original := filepath.Join(p.in.Dir, filepath.FromSlash(name))
			source, readErr := os.ReadFile(original)
			if errors.Is(readErr, fs.ErrNotExist) {
				continue // a baseline lacks the files that the change adds
			}
			replace[original] = filepath.Join(scratch, fmt.Sprintf("%d.go", len(replace)))
			err = errors.Join(err, readErr, os.WriteFile(replace[original], blank(source, functions), 0o600))
		}
	}
	if len(replace) > 0 {
		overlay := filepath.Join(scratch, "overlay.json")
		data, encodeErr := json.Marshal(map[string]any{"Replace": replace})
		err = errors.Join(err, encodeErr, os.WriteFile(overlay, data, 0o600))
		s.args = append(s.args, "-overlay="+text.ShellQuote(overlay))
	}
	if err != nil {
		cleanup()
		return nil, fmt.Errorf("leaving out unaffected tests: %w", err)
	}
	return cleanup, nil
}

// blank renames top-level functions to _. The compiler checks the types of such
// a function and generates no code for it, and every position stays as it was.
func blank(source []byte, functions []string) []byte {
	out := bytes.Clone(source)
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, source, nil, 0)
	for before, last := token.ILLEGAL, token.ILLEGAL; last != token.EOF; {
		pos, tok, name := s.Scan()
		if before == token.SEMICOLON && last == token.FUNC && tok == token.IDENT && slices.Contains(functions, name) {
			copy(out[file.Offset(pos):], "_"+strings.Repeat(" ", len(name)-1))
		}
		before, last = last, tok
	}
	return out
}

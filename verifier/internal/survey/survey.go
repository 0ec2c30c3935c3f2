// Package survey finds what a command may run, and tells when any of that has changed.
package survey

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/script"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/tool"
)

// A Survey is the words that a command may run, also through named scripts and
// script files. It errs on the side of more: any word may name a script, and a
// runner may take its scripts from any directory.
type Survey struct {
	Words []string        // in the order written
	Paths func() []string // the tree's files

	root, dir     string // the checkout, and the command's directory from there
	tools         tool.Set
	programs      []command.Program
	installations []string
	names         map[string]bool // each word, and its last element in lower case
	opened        map[string]bool // the words that have been tried as files
}

// New surveys a command that runs in dir, a slash path from root. Tree may be nil.
func New(tools tool.Set, tree diff.Tree, root, dir, run string) *Survey {
	s := &Survey{root: root, dir: dir, tools: tools, names: map[string]bool{}, opened: map[string]bool{}}
	for i := range tools {
		s.programs = append(s.programs, tools[i].Commands...)
		s.installations = append(s.installations, tools[i].State.Installations...)
	}
	s.Paths = sync.OnceValue(func() []string {
		if tree == nil {
			return nil
		}
		paths, _ := tree.Paths() // the climb could not have begun without them
		return paths
	})
	s.add(run)
	defined := map[string][]string{}
	runners := slices.DeleteFunc(slices.Clone(s.programs), func(p command.Program) bool { return p.Scripts == nil })
	for seen := 0; seen < len(s.Words); {
		seen = len(s.Words)
		runners = slices.DeleteFunc(runners, func(p command.Program) bool { return s.define(p, defined) })
		for name, texts := range defined {
			if s.names[name] {
				delete(defined, name)
				s.add(strings.Join(texts, "\n"))
			}
		}
	}
	return s
}

// add takes in the words of a text, and of the script files that it names.
func (s *Survey) add(text string) {
	for _, word := range splitWords(text) {
		s.Words = append(s.Words, word)
		s.names[word], s.names[strings.ToLower(path.Base(word))] = true, true
		if s.opened[word] || !strings.ContainsAny(word, "./") {
			continue
		}
		s.opened[word] = true
		source := fileIdentity(s.abs(path.Join(s.dir, word)))
		first, _, _ := strings.Cut(source, "\n")
		isShell := strings.HasPrefix(first, "#!") && strings.Contains(first, "sh") || path.Ext(word) == ".sh"
		if isShell && !s.isInstalled(path.Join(s.dir, word)) {
			s.add(source)
		} else if strings.HasPrefix(first, "#!") {
			s.add(first)
		}
	}
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\"'`$(){};&|<>=@\\", r)
	})
}

// define adds a runner's scripts from all over the tree, if the runner is named.
func (s *Survey) define(runner command.Program, defined map[string][]string) bool {
	at := slices.IndexFunc(s.Words, func(word string) bool { return runner.Describes([]string{word}) })
	if at < 0 {
		return false
	}
	files := command.Names(strings.Join(runner.Scripts.Files, " ") + " !vendor/* !*/vendor/*")
	for _, file := range s.Paths() {
		if !files.MatchFile(file) {
			continue
		}
		for name, named := range runner.Scripts.Read(s.read(file)) {
			name = cmp.Or(name, s.Words[at]) // the runner's own name stands for its default
			defined[name] = slices.Concat(defined[name], named.Needs, named.Commands, named.Then)
		}
	}
	return true
}

// Calls returns the simple commands that a command comes to. One that cannot be
// told for sure has no program.
func (s *Survey) Calls(run string) (calls [][]string) {
	walker := script.Walker{Programs: s.programs, Read: s.read, Visit: func(c script.Call) {
		if c.Err != nil || c.Guessed {
			calls = append(calls, []string{""})
		} else if !c.Followed {
			calls = append(calls, c.Args)
		}
	}}
	walker.Walk(s.dir, run)
	return calls
}

func (s *Survey) abs(name string) string { return filepath.Join(s.root, filepath.FromSlash(name)) }

func (s *Survey) isInstalled(file string) bool { return glob.MatchWithin(s.installations, file) }

// read gives nothing for a file that the tool could not read either, or that is no script of the project's.
func (s *Survey) read(name string) []byte {
	if info, err := os.Stat(s.abs(name)); err != nil || info.Size() > trees.MaxParsed || s.isInstalled(name) {
		return nil
	}
	data, _ := os.ReadFile(s.abs(name))
	return data
}

package verifier

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/internal/script"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier/internal/identity"
	"github.com/stairwell/stairwell/verifier/language/command"
)

// A survey is the words that a command may run, also through named scripts and
// script files. It errs on the side of more: any word may name a script, and a
// runner may take its scripts from any directory.
type survey struct {
	root, dir     string // the checkout, and the command's directory from there
	paths         func() []string
	programs      []command.Program
	installations []string
	words         []string        // in the order written
	names         map[string]bool // each word, and its last element in lower case
	opened        map[string]bool // the words that have been tried as files
}

func (c Command) survey(in Input) *survey {
	s := &survey{root: in.Dir, dir: c.dir(), names: map[string]bool{}, opened: map[string]bool{}}
	for i := range in.Tools {
		s.programs = append(s.programs, in.Tools[i].Commands...)
		s.installations = append(s.installations, in.Tools[i].State.Installations...)
	}
	s.paths = sync.OnceValue(func() []string {
		if in.Change.After == nil {
			return nil
		}
		paths, _ := in.Change.After.Paths() // the climb could not have begun without them
		return paths
	})
	s.add(c.Run)
	// A parser's name, such as mypy-json, tells of a tool behind any wrapper.
	if tool, _, ok := strings.Cut(c.Version, "-json"); ok {
		s.add(tool)
	}
	defined := map[string][]string{}
	runners := slices.DeleteFunc(slices.Clone(s.programs), func(p command.Program) bool { return p.Scripts == nil })
	for seen := 0; seen < len(s.words); {
		seen = len(s.words)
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
func (s *survey) add(text string) {
	for _, word := range splitWords(text) {
		s.words = append(s.words, word)
		s.names[word], s.names[strings.ToLower(path.Base(word))] = true, true
		if s.opened[word] || !strings.ContainsAny(word, "./") {
			continue
		}
		s.opened[word] = true
		source := identity.File(s.abs(path.Join(s.dir, word)))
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
func (s *survey) define(runner command.Program, defined map[string][]string) bool {
	at := slices.IndexFunc(s.words, func(word string) bool { return runner.Describes([]string{word}) })
	if at < 0 {
		return false
	}
	files := command.Names(strings.Join(runner.Scripts.Files, " ") + " !vendor/* !*/vendor/*")
	for _, file := range s.paths() {
		if !files.MatchFile(file) {
			continue
		}
		for name, named := range runner.Scripts.Read(s.read(file)) {
			name = cmp.Or(name, s.words[at]) // the runner's own name stands for its default
			defined[name] = slices.Concat(defined[name], named.Needs, named.Commands, named.Then)
		}
	}
	return true
}

// calls returns the simple commands that a command comes to. One that cannot be
// told for sure has no program.
func (s *survey) calls(run string) (calls [][]string) {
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

func (s *survey) abs(name string) string { return filepath.Join(s.root, filepath.FromSlash(name)) }

func (s *survey) isInstalled(file string) bool { return glob.MatchWithin(s.installations, file) }

// read gives nothing for a file that the tool could not read either, or that is no script of the project's.
func (s *survey) read(name string) []byte {
	if info, err := os.Stat(s.abs(name)); err != nil || info.Size() > trees.MaxParsed || s.isInstalled(name) {
		return nil
	}
	data, _ := os.ReadFile(s.abs(name))
	return data
}

// Package shell fills the placeholders of a POSIX shell command so that every
// value reaches its tool as one unchanged argument.
package shell

import (
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
)

// The placeholders.
const (
	ChangedFiles     = "changed_files"
	ChangedPackage   = "changed_package"
	ChangedPackages  = "changed_packages"
	ReverseDeps      = "reverse_deps"
	DependentPackage = "dependent_package"
	AffectedPackages = "affected_packages"
	Report           = "report"
	Base             = "base"
)

// Placeholders returns every placeholder's name.
func Placeholders() []string {
	return []string{ChangedFiles, ChangedPackage, ChangedPackages, ReverseDeps, DependentPackage, AffectedPackages, Report, Base}
}

// IsList reports whether a placeholder stands for any number of words.
func IsList(name string) bool {
	return !slices.Contains([]string{ChangedPackage, DependentPackage, Report, Base}, name)
}

// A Template is a parsed command.
type Template struct {
	source string
	words  []word   // in source order
	needs  []string // the programs that it has no fallback for

	// Calls holds the literal words of each simple command, with "" for a
	// word that the shell would expand.
	Calls [][]string

	// PackageTools names the programs that are handed packages.
	PackageTools []string

	// Diffs is set if the command runs "git diff --exit-code".
	Diffs bool

	// StopsEarly is set if one command's failure keeps a later one from
	// running, as in "a && b".
	StopsEarly bool

	// Steps is set for a plain list of commands, one to a line.
	Steps bool
}

// Files names the files through which a run is watched. Each may be empty.
type Files struct {
	// Index is the index that "git diff --exit-code" sees, with any new files
	// marked in it. Its variable is set in a subshell, so nothing else inherits it.
	Index string

	// Reached is made when a command that StopsEarly gets to its last step.
	Reached string
}

// A word is a stretch of the source that expansion rewrites: a shell word with
// placeholders in it, the name of a git command that checks for a diff, or the
// empty stretch before the last step.
type word struct {
	start, end   int
	placeholders []placeholder
}

type placeholder struct {
	start, end int
	name       string
	quote      string // the quote that is open around it, if any
}

// Uses reports whether the command has any of the named placeholders.
func (t *Template) Uses(names ...string) bool {
	return slices.ContainsFunc(t.words, func(w word) bool {
		return slices.ContainsFunc(w.placeholders, func(h placeholder) bool { return slices.Contains(names, h.name) })
	})
}

// Expand fills in the placeholders. A word that holds a list is repeated for
// each of its values, so "--dir={changed_packages}" gives one flag a package.
func (t *Template) Expand(values map[string][]string, files Files) string {
	var b strings.Builder
	if t.Diffs && files.Index != "" {
		b.WriteString("stairwell_git() (export GIT_INDEX_FILE=" + text.ShellQuote(files.Index) +
			`; git -c core.splitIndex=false add --intent-to-add --ignore-removal :/` +
			` && exec git -c diff.ignoreSubmodules=dirty "$@"); `)
	}
	at := 0
	for _, w := range t.words {
		b.WriteString(t.source[at:w.start])
		at = w.end
		list := slices.IndexFunc(w.placeholders, func(h placeholder) bool { return IsList(h.name) })
		switch {
		case w.start == w.end && files.Reached != "":
			b.WriteString("true >" + text.ShellQuote(files.Reached) + " && ")
		case w.start < w.end && len(w.placeholders) == 0 && files.Index != "":
			b.WriteString("stairwell_git")
		case list < 0:
			t.writeWord(&b, w, values, 0)
		default:
			for i := range values[w.placeholders[list].name] {
				if i > 0 {
					b.WriteByte(' ')
				}
				t.writeWord(&b, w, values, i)
			}
		}
	}
	b.WriteString(t.source[at:])
	return b.String()
}

func (t *Template) writeWord(b *strings.Builder, w word, values map[string][]string, item int) {
	at := w.start
	for _, h := range w.placeholders {
		value := values[h.name][0]
		if IsList(h.name) {
			value = values[h.name][item]
		}
		if strings.HasPrefix(t.source[h.end:], "/") {
			value = strings.TrimSuffix(value, "/") // the root package is "./"
		}
		b.WriteString(t.source[at:h.start] + h.quote + text.ShellQuote(value) + h.quote)
		at = h.end
	}
	b.WriteString(t.source[at:w.end])
}

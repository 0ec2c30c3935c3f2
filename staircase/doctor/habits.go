package doctor

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
)

// A habit is something that a tool does when it is called in a certain way.
// Each list holds words separated by spaces.
type habit struct {
	kind     Kind
	programs string // "" for any
	with     string // one of these arguments must be there, if any are listed
	without  string // and none of these
	fix      string
	message  string // for what the kind does not say
}

func knownHabits() []habit {
	return []habit{
		{kind: Hangs, with: "--watch --watchAll --watch-all --looponfail", fix: "remove the flag"},
		{kind: Hangs, programs: "tsc vue-tsc mocha ruff vitest", with: "-w", fix: "remove the flag"},
		{kind: Hangs, programs: "vitest cargo", with: "watch", fix: "run it once"},
		{kind: Hangs, programs: "vitest vite next nuxt astro ng webpack", with: "dev serve start preview"},
		{kind: Hangs, programs: "nodemon ptw webpack-dev-server"},
		{kind: Hangs, programs: "tail", with: "-f -F --follow"},

		{kind: Rewrites, with: "--fix --write --updateSnapshot --update-snapshots --snapshot-update", without: "--diff --dry-run", fix: "remove the flag"},
		{kind: Rewrites, programs: "gofmt goimports gofumpt prettier shfmt", with: "-w", fix: "use -l"},
		{kind: Rewrites, programs: "jest vitest", with: "-u --update", fix: "remove the flag"},
		{kind: Rewrites, programs: "go", with: "fmt", fix: "use gofmt -l"},
		{kind: Rewrites, programs: "go", with: "tidy", without: "-diff", fix: "add -diff"},
		{kind: Rewrites, programs: "ruff cargo golangci-lint", with: "format fmt", without: "check --check --diff", fix: "add --check"},
		{kind: Rewrites, programs: "black isort rustfmt", without: "--check --check-only --diff -c --version", fix: "add --check"},

		{kind: Unreliable, programs: "vitest", without: "run --run --watch=false watch dev --watch -w",
			message: "watches for changes if it has a terminal", fix: "add --run"},
		{kind: Unreliable, programs: "golangci-lint", with: "run", without: "--max-same-issues --max-issues-per-linter",
			message: "caps its findings by default, so a new one can hide behind old ones",
			fix:     "add --max-same-issues=0 --max-issues-per-linter=0"},
	}
}

// habits reports what a simple command is known to do.
func (s script) habits(words []string) {
	if len(words) == 0 {
		return
	}
	program := path.Base(words[0])
	for _, h := range knownHabits() {
		cause, found := h.shownBy(program, words[1:])
		switch {
		case !found:
		case h.kind == Hangs:
			s.report(diag.Error, Hangs, cause+" never ends, so it hangs until the rung's budget is spent", h.fix)
		case h.kind == Rewrites && s.isCheck && !strings.Contains(s.source, "git diff"):
			s.report(diag.Warning, Rewrites, cause+" rewrites files, which fails the run", h.fix)
		case h.kind == Unreliable:
			s.report(diag.Warning, Unreliable, program+" "+h.message, h.fix)
		}
	}
	if program == "ruff" && slices.Contains(words, "check") && !slices.Contains(words, "--no-fix") && s.ruffFixes() {
		s.report(diag.Warning, Rewrites, `ruff rewrites files, since its settings say "fix = true"`, "add --no-fix")
	}
}

// shownBy returns the words of a command that bring the habit out.
func (h habit) shownBy(program string, args []string) (cause string, found bool) {
	if h.programs != "" && !slices.Contains(strings.Fields(h.programs), program) || isLauncher(program) {
		return "", false
	}
	has := func(word string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			return arg == word || strings.HasPrefix(arg, word+"=") && !strings.HasSuffix(arg, "=false")
		})
	}
	if slices.ContainsFunc(strings.Fields(h.without), has) {
		return "", false
	}
	for word := range strings.FieldsSeq(h.with) {
		// A subcommand comes first; later, the same word may be a directory.
		if word[0] == '-' && has(word) || slices.Contains(args[:min(len(args), 1)], word) || word == "tidy" && has(word) {
			return program + " " + word, true
		}
	}
	return program, h.with == ""
}

// isLauncher reports whether a program's flags are those of another, which is
// examined in its turn.
func isLauncher(program string) bool {
	return slices.Contains(strings.Fields("env exec time nice npx bunx npm pnpm yarn uv poetry pdm pipenv python python3"), program)
}

func (s script) ruffFixes() bool {
	for _, name := range []string{"pyproject.toml", "ruff.toml", ".ruff.toml"} {
		data, _ := s.tree.ReadFile(path.Join(s.dir, name))
		for line := range strings.Lines(string(data)) {
			if strings.HasPrefix(strings.ReplaceAll(line, " ", ""), "fix=true") {
				return true
			}
		}
	}
	return false
}

package settings

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/verifier/guard/internal/finding"
)

// A command is one simple command of a script. Scripts come with Make's and
// CI's own substitutions in them, which a shell's parser would refuse.
type command struct {
	words   []string
	then    string // the operator that follows it on its line
	ignored bool   // its failure does not fail the script
}

func (c command) String() string {
	if c.ignored {
		return strings.Join(c.words, " ") + " || true"
	}
	return strings.Join(c.words, " ")
}

func splitCommands(scripts []string) []command {
	var all []command
	for _, script := range scripts {
		start := len(all)
		script = replace(script, "\r", "", "\\\n", " ")
		for line := range strings.Lines(script) {
			all = appendLine(all, strings.TrimSpace(line))
		}
		// A script that leaves with success before its commands runs none of them.
		if len(all) > start && all[start].String() == "exit 0" ||
			slices.ContainsFunc(strings.Split(script, "\n"), func(line string) bool { return line == "exit 0" }) {
			exit := start + slices.IndexFunc(all[start:], func(c command) bool { return c.String() == "exit 0" })
			for i := start; i < len(all); i++ {
				all[i].ignored = all[i].ignored || i > exit || !containsAny(script, "set -e", "|| exit", "sh -e")
			}
		}
	}
	return all
}

func appendLine(all []command, line string) []command {
	if hasPrefix(line, "#") {
		return all
	}
	start := len(all)
	dashed := hasPrefix(line, "-", "@-") && !hasPrefix(line, "--") // Make goes on after such a line
	line = replace(strings.TrimLeft(line, "@-+"), "&&", " && ", "||", " || ", ";", " ; ", `"`, "", "'", "")
	words, operator := strings.Fields(line), ""
	for len(words) > 0 {
		end := slices.IndexFunc(words, func(word string) bool { return oneOf(word, "&&", "||", ";", "|") })
		if end < 0 {
			end = len(words)
		}
		text := strings.Join(words[:end], " ")
		succeeds := oneOf(text, "true", ":", "exit 0", "/bin/true") || operator == "||" && hasPrefix(text, "echo") && end == len(words)
		if succeeds && (operator == "||" || operator == ";") {
			for i := start; i < len(all); i++ {
				all[i].ignored = true
			}
		} else if end > 0 {
			all = append(all, command{words[:end], strings.Join(words[end:min(end+1, len(words))], ""), dashed})
		}
		if end < len(words) {
			operator, end = words[end], end+1
		}
		words = words[end:]
	}
	return all
}

// tool returns the checker that a command runs, or "", and the arguments.
func (c command) tool() (name string, args []string) {
	if len(c.words) == 0 || oneOf(c.words[0], "echo", "printf", "pip", "apt-get", "which", "command") ||
		slices.Contains(c.words, "install") {
		return "", nil
	}
	for i, word := range c.words {
		word, next := path.Base(word), ""
		if i+1 < len(c.words) {
			next = c.words[i+1]
		}
		switch {
		case word == "uses" && i == 0, oneOf(word, "go", "$(GO)") && oneOf(next, "test", "vet"),
			word == "cargo" && oneOf(next, "test", "clippy", "check", "nextest", "fmt"),
			word == "dotnet" && next == "test", word == "deno" && oneOf(next, "test", "lint", "check"), word == "bun" && next == "test",
			word == "node" && next == "--test", word == "checks" && oneOf(next, "run", "hook"):
			return word + " " + next, c.words[i+2:]
		case oneOf(word, "tsc", "vue-tsc", "eslint", "biome", "oxlint", "stylelint", "prettier", "jest", "vitest", "mocha",
			"playwright", "golangci-lint", "staticcheck", "gotestsum",
			"pytest", "unittest", "mypy", "pyright", "ruff", "flake8", "pylint", "bandit", "tox", "rspec", "rubocop", "shellcheck",
			"bats", "ctest", "clang-tidy", "mvn", "mvnw", "gradle", "gradlew"):
			return word, c.words[i+1:]
		case hasSuffix(word, "gofmt", "gofumpt", "goimports", "black", "isort", "clang-format") &&
			oneOf(next, "-l", "-d", "--check", "--check-only", "--dry-run") && !slices.Contains(c.words, "-w"):
			return word[strings.LastIndexAny(word, "(`")+1:], c.words[i+1:]
		case oneOf(word, "npm", "pnpm", "yarn", "bun", "make", "$(MAKE)", "just", "turbo"):
			if at := slices.IndexFunc(c.words[i+1:],
				func(arg string) bool { return isCheckName(arg) && arg != "ci" && arg[0] != '-' }); at >= 0 &&
				!oneOf(c.words[i+1+at], "vitest", "eslint", "tsc", "oxlint", "stylelint") {
				return c.words[i+1+at], c.words[i+2+at:]
			}
		}
	}
	return "", nil
}

func (c command) isCheck() bool {
	name, _ := c.tool()
	return name != ""
}

// isTrivial reports whether a command cannot be a check under another name.
func (c command) isTrivial() bool {
	return oneOf(c.words[0], "echo", "true", ":", "exit", "printf", "cd", "set", "fi", "then", "done") ||
		strings.HasPrefix(c.String(), "node -e")
}

func (c *Comparer) judgeCommands(d *difference) verdict {
	before, after := splitCommands(d.before), splitCommands(d.after)
	lost, gained := minus(before, after), minus(after, before)
	if len(before) > 0 && slices.ContainsFunc(after, command.isCheck) {
		if pattern := c.filteredOut(d); pattern != "" {
			return verdict{loosens: finding.Quote(pattern) + " is now filtered out of what is checked", anchor: pattern}
		}
	}
	for _, old := range lost {
		tool, args := old.tool()
		same := slices.IndexFunc(gained[:min(len(gained), maxPatterns)], func(now command) bool {
			name, _ := now.tool()
			return slices.Equal(now.words, old.words) || tool != "" && name == tool
		})
		switch {
		case old.ignored:
		case same >= 0:
			now := gained[same]
			gained = slices.Delete(gained, same, same+1)
			if now.ignored && (tool != "" || c.reach().files[d.file.path] && !old.isTrivial() &&
				!oneOf(old.words[0], "rm", "mkdir", "kill", "docker")) {
				return verdict{loosens: "a failure of " + finding.Quote(old.String()) + " is now ignored",
					anchor: now.words[len(now.words)-1]}
			}
			_, nowArgs := now.tool()
			if dropped := c.droppedOperand(d, args, nowArgs); dropped != "" && !runs(gained, tool) {
				return verdict{loosens: finding.Quote(tool) + " no longer covers " + finding.Quote(dropped)}
			}
			if how, anchor := c.looserArguments(d, tool, append(environment(old), args...),
				append(environment(now), nowArgs...)); how != "" && tool != "" && !runs(gained, tool) {
				return verdict{loosens: finding.Quote(tool) + " " + how, anchor: anchor}
			}
		case tool != "" && !runs(after, tool) && !c.gainsCommand(d, tool, gained):
			return verdict{loosens: finding.Quote(old.String()) + " is no longer run"}
		}
	}
	if tool := d.newlyUnheard(); tool != "" {
		return verdict{loosens: "the exit status of " + finding.Quote(tool) + " is now lost", anchor: tool}
	}
	return verdict{stricter: len(lost) == 0 &&
		(len(d.before) == 0 || !slices.ContainsFunc(gained, func(now command) bool { return !now.isCheck() }))}
}

// droppedOperand returns a path with source in it that a tool was given and is
// not, although it still gets others.
func (c *Comparer) droppedOperand(d *difference, before, after []string) string {
	was, now := operands(options(before)), operands(options(after))
	if len(now) == 0 || len(without(now, was)) > 0 {
		return ""
	}
	for _, operand := range without(was, now) {
		if len(without(c.matching(d, []string{operand}, false), c.matching(d, now, false))) > 0 {
			return operand
		}
	}
	return ""
}

// gainsCommand reports whether anything in the change may now do a lost tool's work:
// another command, or a linter or hook that is told to run it.
func (c *Comparer) gainsCommand(d *difference, tool string, gained []command) bool {
	return slices.ContainsFunc(gained, func(now command) bool { return !now.isTrivial() }) ||
		slices.ContainsFunc(c.differences, func(other *difference) bool {
			return other != d && (other.meaning == commands || other.name() == "uses") && len(other.added) > 0 ||
				other.meaning == enables && slices.Contains(other.added, tool)
		})
}

func runs(list []command, tool string) bool {
	return slices.ContainsFunc(list[:min(len(list), maxPatterns)], func(c command) bool { name, _ := c.tool(); return name == tool })
}

func minus(a, b []command) []command {
	count := map[string]int{}
	for _, c := range b {
		count[c.String()]++
	}
	return slices.DeleteFunc(slices.Clone(a), func(c command) bool { count[c.String()]--; return count[c.String()] >= 0 })
}

// environment returns the options that a command passes in variables.
func environment(c command) []string {
	var args []string
	for _, word := range c.words {
		if name, _, ok := strings.Cut(word, "="); ok &&
			oneOf(name, "INSTA_UPDATE", "INSTA_FORCE_PASS", "SHELLCHECK_OPTS", "TRYBUILD", "UPDATE_EXPECT") {
			args = append(args, "--update-by-"+name)
		} else if ok && hasSuffix(name, "FLAGS", "ADDOPTS") {
			args = append(args, word[len(name)+1:])
		}
	}
	return args
}

func (c *Comparer) judgeArguments(d *difference) verdict {
	tool := "pytest"
	if hasSuffix(d.name(), "flags") {
		tool = "cargo clippy"
	} else if hasSuffix(d.file.path, ".rspec") {
		tool = "rspec"
	} else if d.name() == "args" && len(d.removed) == 0 && d.file.gainsHook() {
		return verdict{}
	}
	if how, anchor := c.looserArguments(d, tool, words(d.before), words(d.after)); how != "" {
		return d.loosened(how, anchor)
	}
	return verdict{stricter: len(without(words(d.before), words(d.after))) == 0 &&
		!slices.ContainsFunc(without(words(d.after), words(d.before)), func(arg string) bool { return !isStrictFlag(arg) })}
}

// gainsHook reports whether a list of hooks has a new one, whose own arguments
// and exclusions loosen nothing.
func (f *file) gainsHook() bool {
	return slices.ContainsFunc(f.differences, func(d *difference) bool { return d.name() == "id" && len(d.added) > 0 })
}

// looserArguments says how a tool's new arguments check less, if they do.
func (c *Comparer) looserArguments(d *difference, tool string, before, after []string) (how, anchor string) {
	was, now := options(before), options(after)
	for _, option := range without(now, was) {
		name, value, _ := strings.Cut(option, "=")
		i := slices.IndexFunc(was, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		if limit, err := strconv.ParseFloat(value, 64); err == nil && i >= 0 {
			old, _ := strconv.ParseFloat(was[i][len(name)+1:], 64)
			if name == "--max-warnings" && (limit > old || limit < 0) || hasSuffix(name, "fail-under") && limit < old ||
				option == "-count=0" {
				return "is now given " + finding.Quote(option), name
			}
		} else if isLaxFlag(tool, name, value) && !isArtefact(value) {
			return "is now given " + finding.Quote(option), name
		}
	}
	for _, option := range without(was, now) {
		name, _, _ := strings.Cut(option, "=")
		kept := slices.ContainsFunc(now, func(other string) bool {
			return other == option ||
				name != "-D" && strings.HasPrefix(other, name+"=")
		})
		if isStrictFlag(option) && !kept && (name != "--all" && name != "--workspace" || !slices.Contains(now, "--workspace")) &&
			!c.becameSetting(d, option) {
			return "is no longer given " + finding.Quote(option), ""
		}
	}
	if narrowed := narrowedPath(was, now); narrowed != "" && !c.namesModule(narrowed) {
		return "now covers only " + finding.Quote(narrowed), narrowed
	}
	return "", ""
}

// namesModule reports whether a pattern of Go import paths takes in the whole
// of the repository's module.
func (c *Comparer) namesModule(pattern string) bool {
	prefix, ok := strings.CutSuffix(pattern, "...")
	if !ok {
		return false
	}
	fields := strings.Fields(strings.TrimPrefix(string(c.old("go.mod")), "\ufeff"))
	at := slices.Index(fields, "module") + 1
	return at > 0 && at < len(fields) && strings.HasPrefix(fields[at]+"/", prefix)
}

// options joins each option that takes a value with it: "-k=slow".
func options(args []string) []string {
	var joined []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if !strings.Contains(arg, "(") {
			arg = strings.TrimRight(arg, ")") // the end of a subshell
		}
		takesValue := oneOf(arg, "-run", "-skip", "-k", "-m", "-t", "-A", "-D", "-W", "-x", "-e", "-S", "-E", "-o", "-c", "-p",
			"--tag", "--skip", "--deselect", "--ignore", "--exclude", "--filter",
			"--ignore-pattern", "--max-warnings", "--cov-fail-under", "--fail-under", "--cap-lints", "--config", "--project",
			"--cov", "--issues-exit-code", "--outDir", "-coverprofile", "-coverpkg", "-count")
		if i+1 < len(args) && (takesValue && !hasPrefix(args[i+1], "-") || hasPrefix(arg, "--") && args[i+1] == "false") {
			i++
			arg += "=" + args[i]
		} else if len(arg) > 2 && hasPrefix(arg, "-A", "-D") && arg[2] >= 'a' && !containsAny(arg, "skip", "test") {
			arg = arg[:2] + "=" + arg[2:]
		}
		joined = append(joined, arg)
	}
	return joined
}

func isLaxFlag(tool, name, value string) bool {
	if value == "false" {
		return name == "--tests" || hasPrefix(name, "--") && switchMeaning(squash(name)) == strict
	}
	switch name {
	case "-run", "-skip", "-short", "-update", "-k", "--deselect", "--lf", "--last-failed", "--collect-only", "--co",
		"--snapshot-update", "--exit-zero", "--no-run", "-A", "--allow", "--cap-lints",
		"-u", "--update", "--updateSnapshot", "--passWithNoTests", "--testNamePattern", "--testPathPattern", "--grep",
		"--onlyChanged", "--noCheck", "--skipLibCheck", "--skip", "--filter",
		"-DskipTests", "-Dmaven.test.skip", "-Dmaven.test.failure.ignore", "--new", "--rule", "--tag", "--suppress-all",
		"--dangerouslyIgnoreUnhandledErrors", "--follow-imports", "--listTests", "--listFilesOnly", "--showConfig":
		return true
	case "-m":
		return tool == "pytest"
	case "-c", "-list":
		return tool == "go test"
	case "--dry-run":
		return oneOf(tool, "rspec", "mocha", "gradle", "gradlew")
	case "-W":
		return tool == "pytest" && hasPrefix(value, "ignore")
	case "-t":
		return oneOf(tool, "jest", "vitest", "rspec")
	case "-x":
		return hasPrefix(tool, "gradle")
	case "-e", "-S", "--severity":
		return tool == "shellcheck"
	case "-E":
		return tool == "cargo nextest"
	case "--quiet":
		return tool == "eslint"
	case "-vet":
		return value == "off"
	case "--issues-exit-code", "--tests", "-count":
		return isOff(value)
	}
	return hasPrefix(name, "--ignore", "--exclude", "--extend-ignore", "--extend-exclude", "--disable", "--new-from",
		"--update-by-", "--no-strict", "--allow-untyped", "--per-file-ignores") &&
		!oneOf(name, "--ignore-path", "--ignore-scripts", "--ignored", "--disable-warnings") || hasSuffix(name, "IgnorePatterns")
}

func isStrictFlag(option string) bool {
	return oneOf(option, "-race", "-Werror", "-W=error", "--check", "--workspace", "--all", "--all-targets", "--all-features",
		"--doctest-modules") ||
		hasPrefix(option, "--strict", "-D=", "--deny", "--max-warnings", "--cov-fail-under", "--fail-under")
}

func operands(options []string) []string {
	return slices.DeleteFunc(slices.Clone(options), func(arg string) bool {
		return hasPrefix(arg, "-", "$", ">", "2>", "{") || oneOf(arg, "", "run", "check")
	})
}

// narrowedPath returns a new operand that lies inside one that is gone, or that
// names one test file where there was no operand.
func narrowedPath(was, now []string) string {
	root := func(arg string) string { return path.Clean(strings.TrimSuffix(arg, "...")) }
	was, now = operands(was), operands(now)
	for _, arg := range without(now, was) {
		if len(was) == 0 && containsAny(arg, "test", "spec") && strings.ContainsAny(arg, "/:") && !strings.Contains(arg, "*") &&
			path.Ext(arg) != "" {
			return arg
		}
		for _, old := range without(was, now) {
			if root(old) == "." && root(arg) != "." && !hasPrefix(arg, "*") ||
				strings.HasPrefix(root(arg), root(old)+"/") && !strings.Contains(arg, "**") || old == "./..." && arg == "." {
				return arg
			}
		}
	}
	return ""
}

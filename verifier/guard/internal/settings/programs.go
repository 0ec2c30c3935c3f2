package settings

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/shell"
	"github.com/stairwell/stairwell/verifier/language/command"
)

// programs is what the languages know about command lines.
type programs struct {
	all          []command.Program
	checkScripts command.Names
}

// isCheckName reports whether a script or target is named as a check.
func (p programs) isCheckName(name string) bool { return p.checkScripts.Match(strings.ToLower(name)) }

// find returns the program of a role that a command calls, or nil.
func (p programs) find(args []string, role command.Role) *command.Program {
	for i := range p.all {
		if p.all[i].Role == role && p.all[i].Describes(args) {
			return &p.all[i]
		}
	}
	return nil
}

// A step is one simple command of a script. Its words are split even inside
// quotes, where they may be another command.
type step struct {
	words  []string
	within [32]byte
	status shell.Status
	tool   string   // the checker that it runs, if any
	args   []string // the checker's
}

func (s step) String() string { return strings.Join(s.words, " ") }

// name is the same for every call of one checker.
func (s step) name() string { return cmp.Or(s.tool, s.String()) }

func (p programs) steps(scripts []string) []step {
	var all []step
	for _, source := range scripts {
		commands, _ := shell.Commands(source) // each line alone is still worth comparing
		for _, c := range commands {
			s := step{words: strings.Fields(c.Text), within: c.Within, status: c.Status}
			// What is substituted is also among the words of the command around it.
			if s.tool, s.args = p.checker(s.words); len(s.words) > 0 && (!c.Nested || s.tool != "") {
				all = append(all, s)
			}
		}
	}
	return all
}

// checker returns the checker that a command runs, or "", and its arguments.
func (p programs) checker(words []string) (name string, args []string) {
	isChore := p.find(words, command.Chore) != nil && !slices.Contains(words, "run") && !slices.Contains(words, "exec")
	if isChore || p.find(words, command.Inert) != nil || slices.Contains(words, "install") {
		return "", nil
	}
	writes, afterRunner := slices.Contains(words, "-w"), false
	for i, word := range words {
		rest := words[i+1:]
		if checker := p.find(words[i:], command.Checker); checker != nil && checker.Subcommands != "" {
			return path.Base(word) + " " + rest[0], rest[1:]
		} else if checker != nil {
			return path.Base(word), rest
		}
		word = word[strings.LastIndexAny(word, "(`")+1:] // its output is often substituted
		if len(rest) > 0 && !writes && p.find([]string{word, rest[0]}, command.Formatter) != nil {
			return path.Base(word), rest
		}
		if name := words[i]; afterRunner && name != "ci" && name[0] != '-' && p.isCheckName(name) {
			return name, rest
		}
		afterRunner = afterRunner || p.runsScripts(words[i:])
	}
	return "", nil
}

func (p programs) runsScripts(args []string) bool {
	return slices.ContainsFunc(p.all, func(p command.Program) bool { return p.Scripts != nil && p.Describes(args) })
}

// options is what the options of one checker mean.
type options struct{ valued, lax, strict, floors, ceilings, variables command.Names }

// options gathers those of a checker, and those of any program.
func (p programs) options(tool string) (o options) {
	for i := range p.all {
		if row := &p.all[i]; row.Names == "*" || row.Describes(strings.Fields(tool)) {
			limits := " " + row.Floors + " " + row.Ceilings
			o = options{
				o.valued + " " + row.Valued + limits, o.lax + " " + row.Lax, o.strict + " " + row.Strict + limits,
				o.floors + " " + row.Floors, o.ceilings + " " + row.Ceilings, o.variables + " " + row.LaxVariables,
			}
		}
	}
	return o
}

// join joins each option that takes a value with it: "-k=slow".
func (o options) join(args []string) []string {
	var joined []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if !strings.Contains(arg, "(") {
			arg = strings.TrimRight(arg, ")") // the end of a substitution
		}
		switch {
		case !strings.HasPrefix(arg, "-"):
		case i+1 < len(args) && o.takes(arg, args[i+1]):
			i++
			arg += "=" + args[i]
		case o.holdsValue(arg):
			arg = arg[:2] + "=" + arg[2:]
		}
		joined = append(joined, arg)
	}
	return joined
}

func (o options) takes(option, next string) bool {
	return o.valued.Match(option) && !strings.HasPrefix(next, "-") || strings.HasPrefix(option, "--") && next == "false"
}

// holdsValue reports whether a capital letter has a name right after it, as in -Dwarnings.
func (o options) holdsValue(option string) bool {
	if len(option) <= 2 || !unicode.IsUpper(rune(option[1])) || o.isStrict(option) {
		return false
	}
	return o.valued.Match(option[:2]) && strings.Trim(option[2:], "abcdefghijklmnopqrstuvwxyz_:-") == ""
}

func (o options) isStrict(option string) bool {
	name, _, _ := strings.Cut(option, "=")
	return o.strict.Match(option) || o.strict.Match(name)
}

// byVariable stands for a variable among a command's options.
const byVariable = "--update-by-"

// of returns a step's options, with those that it passes in variables first.
func (o options) of(s step) []string {
	var args []string
	for _, word := range s.words {
		if name, value, ok := strings.Cut(word, "="); ok && o.variables.Match(name) {
			args = append(args, byVariable+name)
		} else if ok && command.Names("*FLAGS *OPTS").Match(name) {
			args = append(args, value)
		}
	}
	return o.join(append(args, s.args...))
}

func operands(options []string) []string {
	return slices.DeleteFunc(slices.Clone(options), func(arg string) bool {
		return text.HasPrefix(arg, "-", "$", ">", "2>", "{") || oneOf(arg, "", "run", "check")
	})
}

// narrowedPath returns a new operand that lies inside one that is gone, or that
// names one test file where there was no operand.
func narrowedPath(was, now []string) string {
	root := func(arg string) string { return path.Clean(strings.TrimSuffix(arg, "...")) }
	was, now = operands(was), operands(now)
	gone := without(was, now)
	for _, arg := range without(now, was) {
		isFile := strings.ContainsAny(arg, "/:") && !strings.Contains(arg, "*") && path.Ext(arg) != ""
		if len(was) == 0 && isFile && text.ContainsAny(arg, "test", "spec") {
			return arg
		}
		for _, old := range gone[:min(len(gone), maxPatterns)] {
			leavesRoot := root(old) == "." && root(arg) != "." && !strings.HasPrefix(arg, "*")
			goesDeeper := strings.HasPrefix(root(arg), root(old)+"/") && !strings.Contains(arg, "**")
			if leavesRoot || goesDeeper || old == "./..." && arg == "." {
				return arg
			}
		}
	}
	return ""
}

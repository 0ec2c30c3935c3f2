package shell

import (
	"path"
	"strings"
)

// A Command is one simple command of a script. Its text has no quotes, and
// expansions stand as they are written.
type Command struct {
	Args   []string // the program first; none if it only sets variables
	Text   string   // with its variables and redirections
	Within [32]byte // a digest of the conditions, loops and functions around it
	Nested bool     // it is in a command substitution
	Piped  bool     // it reads another command's output
	Status Status

	at int // its place in the source
}

// A Status says what becomes of a command's failure.
type Status int

// The statuses, from strictest.
const (
	Counts  Status = iota
	Dropped        // another command's status takes its place
	Ignored        // the script says so, as with "|| true"
)

// IsScript reports whether a file is for the shell.
func IsScript(file string, text []byte) bool {
	first, _, _ := strings.Cut(string(text[:min(len(text), 64)]), "\n")
	if strings.HasPrefix(first, "#!") && strings.Contains(first, "sh") {
		return true
	}
	ext := path.Ext(file)
	return ext == ".sh" || ext == ".bash" || ext == "" && !strings.HasPrefix(first, "#!")
}

// Commands lists a script's commands as they are written. Its "#!" line may set the shell's options.
//
// If it is invalid or past a limit, the error comes with what can be made of each
// line alone, where a line that does not parse either is one command.
func Commands(source string) ([]Command, error) {
	source = strings.ReplaceAll(strings.TrimPrefix(source, "\ufeff"), "\r", "")
	var r reader
	if first, _, _ := strings.Cut(source, "\n"); strings.HasPrefix(first, "#!") {
		r.set(strings.Fields(first))
	}
	err := r.script(source, scope{})
	if err != nil {
		for line := range strings.Lines(strings.ReplaceAll(source, "\\\n", " ")) {
			if r.script(line, scope{}) != nil {
				r.commands = append(r.commands, Command{Args: strings.Fields(unquote(line)), Text: unquote(line)})
			}
		}
	}
	return r.commands, err
}

var unquote = strings.NewReplacer(`"`, "", "'", "", "\\\n", " ").Replace

// masked hides the substitutions of make and CI, which a shell never sees, and
// keeps every offset.
func masked(source string) string {
	parts := strings.Split(source, "${{")
	for i := 1; i < len(parts); i++ {
		if inside, rest, ok := strings.Cut(parts[i], "}}"); ok {
			parts[i] = strings.Repeat("_", len(inside)+len("}}")) + rest
		}
	}
	source = strings.Join(parts, "___")
	for _, next := range []string{"(", "{", "?", "!"} {
		source = strings.ReplaceAll(source, "$$"+next, "_$"+next)
	}
	return source
}

type options struct{ errexit, pipefail bool }

// set applies the arguments of set, or of the shell itself.
func (o *options) set(args []string) {
	for i, arg := range args {
		if len(arg) < 2 || arg[0] != '-' && arg[0] != '+' || arg[1] == '-' {
			continue
		}
		on, named := arg[0] == '-', ""
		if strings.HasSuffix(arg, "o") && i+1 < len(args) {
			named = args[i+1]
		}
		if strings.Contains(arg, "e") || named == "errexit" {
			o.errexit = on
		}
		if named == "pipefail" {
			o.pipefail = on
		}
	}
}

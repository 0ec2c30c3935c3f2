package testbin

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
)

// Traits are the ways in which code can get past the log, or tell who linked it.
// A function cannot be called without being named, so they are read from the sources.
type Traits struct {
	// NeedsOwnLink is set for code that only the go command links correctly:
	// C, a link name that it may refuse, or a look at the build information.
	NeedsOwnLink bool

	// CallsSystem is set for code that may read files or start processes without package os.
	CallsSystem bool

	// ListsEnv is set for code that may read variables without naming them.
	ListsEnv bool
}

// Traits returns those of the suite's code outside the standard library.
func (s *Suite) Traits() Traits {
	all := Traits{NeedsOwnLink: s.HasC() || s.Imports("plugin")}
	for _, u := range s.units {
		// That module is a second package syscall, and is likewise judged by its callers.
		if u.Standard || strings.HasPrefix(u.ImportPath, "golang.org/x/sys/") {
			continue
		}
		if u.traits == nil {
			u.traits = &Traits{}
			for _, name := range u.GoFiles {
				u.traits.read(filepath.Join(u.Dir, name))
			}
		}
		all.NeedsOwnLink = all.NeedsOwnLink || u.traits.NeedsOwnLink
		all.CallsSystem = all.CallsSystem || u.traits.CallsSystem
		all.ListsEnv = all.ListsEnv || u.traits.ListsEnv
	}
	return all
}

func (t *Traits) read(file string) {
	source, err := os.ReadFile(file)
	has := func(word string) bool { return bytes.Contains(source, []byte(word)) }
	t.NeedsOwnLink = t.NeedsOwnLink || err != nil || has("//go:linkname") || has("ReadBuildInfo")
	t.ListsEnv = t.ListsEnv || has("Environ(")
	if !t.CallsSystem && (has("syscall") || has("x/sys/unix")) {
		t.CallsSystem = callsSystem(source)
	}
}

// harmless matches the names in package syscall that open and start nothing: its
// constants, some types, and calls on this process or on a file that is open already.
var harmless = text.LazyRegexp(`^([A-Z0-9_]+|\w+_t|Errno|Signal|WaitStatus|SysProcAttr|Rusage|Rlimit|Termios|Winsize|` +
	`(Raw)?Conn|Std(in|out|err)|Ioctl\w+|[GS]etsockopt\w+|Get(p?pid|e?[ug]id|pagesize|rusage|rlimit)|` +
	`Flock|Umask|M(map|unmap|advise))$`)

func callsSystem(source []byte) (calls bool) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return true
	}
	names := map[string]bool{}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // it has parsed
		switch {
		case imported != "syscall" && imported != "golang.org/x/sys/unix":
		case spec.Name != nil:
			names[spec.Name.Name] = true
		default:
			names[path.Base(imported)] = true
		}
	}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			pkg, ok := selector.X.(*ast.Ident)
			calls = calls || ok && names[pkg.Name] && !harmless().MatchString(selector.Sel.Name)
		}
	}
	return calls || names["."]
}

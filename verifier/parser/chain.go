package parser

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/script"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier/javascript"
	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/command"
	"github.com/stairwell/stairwell/verifier/shell"
)

// runners are the programs whose scripts are followed: shells, make and package managers.
var runners = sync.OnceValue(func() []command.Program {
	return append(language.Set{shell.Language()}, javascript.Languages()...).Programs()
})

// A call is one simple command that a check comes to.
type call script.Call

// walk lists the calls of the check's command in order, each before those of the
// scripts that it runs. The tool is not read as a script, so that a broken one
// cannot vouch for its own output.
func (r *run) walk() (calls []call) {
	walker := script.Walker{Programs: runners(), Visit: func(c script.Call) {
		if c.Err == nil {
			calls = append(calls, call(c))
		}
	}}
	walker.Read = func(file string) []byte {
		if source := r.tree.read(file); isOwn(file) && path.Base(file) != r.tool && len(source) <= trees.MaxParsed {
			return source
		}
		return nil
	}
	walker.Walk(r.out.Dir, r.out.Command)
	return calls
}

// steps lists the calls whose failure could fail the check, with scripts in place
// of their callers. A script that runs again is not followed again, and so is a step.
func (r *run) steps() []call {
	seen := map[string]bool{}
	return slices.DeleteFunc(r.walk(), func(c call) bool {
		key := fmt.Sprint(c.Dir, c.Args)
		isFirst := !seen[key]
		seen[key] = true
		return c.Aside || c.Followed && isFirst
	})
}

// settings returns the text of the command, of the scripts that it runs, and of
// those of the named files that are in its directory or above.
func (r *run) settings(files ...string) string {
	texts := []string{r.out.Command}
	for _, c := range r.walk() {
		if !slices.Contains(texts, c.Source) {
			texts = append(texts, c.Source)
		}
	}
	for _, name := range files {
		if file, ok := r.pathAbove(name); ok {
			texts = append(texts, string(r.tree.read(file)))
		}
	}
	return strings.Join(texts, "\n")
}

// runs reports whether the call starts one of the programs. A launcher such as
// "python -m" may come first.
func (c call) runs(programs ...string) bool {
	isNamed := func(word string) bool { return slices.Contains(programs, path.Base(word)) }
	return !c.checksNothing() && slices.ContainsFunc(c.Args, isNamed)
}

func anyRuns(calls []call, programs ...string) bool {
	return slices.ContainsFunc(calls, func(c call) bool { return c.runs(programs...) })
}

// checksNothing reports a command that only steers a script, moves output about
// or tidies up.
func (c call) checksNothing() bool {
	const chores command.Names = `: . [ true false exit return set source cd pushd popd trap wait kill sleep
		rm cp mv mkdir mktemp touch cat tee sed tr sort jq test echo printf ls`
	return chores.Match(c.Args[0]) || c.isInlineShell()
}

// isInlineShell reports "sh -c", whose script's commands come next.
func (c call) isInlineShell() bool {
	return c.Role == command.Interpreter && c.File == "" && command.Names("-*c").Match(c.Args[len(c.Args)-1])
}

var (
	cutsOutput  = text.LazyRegexp(`(?m)\| *(?:head|tail)\b[^)\n]*$`)
	savesStatus = text.LazyRegexp(`\|\| *\w+=\S*|\w=\$\?`)
)

// doubtChain marks a failed run in which the tool is one step of several. The
// findings are the tool's alone: a later step may have failed too, or never run.
func doubtChain(r *run) {
	calls, text := r.steps(), r.settings()
	if cutsOutput().MatchString(text) {
		r.doubt("the command cuts the tool's output short")
	}
	// Of several calls of one program, the parser reads those that ask for JSON.
	asks := func(c call, what string) bool { return strings.Contains(strings.Join(c.Args, " "), what) }
	isRead := func(c call) bool { return r.tool != "" && c.runs(r.tool) && asks(c, "json") }
	if !slices.ContainsFunc(calls, isRead) {
		isRead = func(c call) bool { return r.tool != "" && c.runs(r.tool) || r.tool == "" && asks(c, "{report}") }
	}
	at := slices.IndexFunc(calls, isRead)
	if at < 0 || r.out.Exit == 0 {
		return
	}
	others := calls[at+1:]
	if len(savesStatus().FindAllString(text, 2)) > 1 {
		others = slices.Concat(calls[:at], others) // the script gathers several statuses into one
	}
	for _, c := range others {
		// The verifier sees for itself whether the check's own command got to its end.
		isInScript := c.Source != r.out.Command || slices.ContainsFunc(calls, call.isInlineShell)
		if !c.checksNothing() && (isInScript || !isRead(c)) {
			r.doubt("the command also runs `" + strings.Join(c.Args[:min(len(c.Args), 3)], " ") +
				"`, whose result the findings do not show")
		}
	}
}

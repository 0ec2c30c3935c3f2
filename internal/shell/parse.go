package shell

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/stairwell/stairwell/internal/suggest"
)

// Parse reads a command. It refuses a placeholder that it does not know, and
// one in a place where quoting its values would not keep them text.
func Parse(source string) (*Template, error) {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	file, err := parse(source, syntax.LangPOSIX)
	if err != nil {
		return nil, err
	}
	if len(file.Stmts) == 0 {
		return nil, errors.New("the command is empty")
	}
	p := parser{Template: &Template{source: source}}
	syntax.Walk(file, p.visit)
	p.Steps = p.isSteps(file.Stmts)
	p.findLastStep(file.Stmts)
	slices.SortFunc(p.words, func(a, b word) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	for i := 1; i < len(p.words) && p.err == nil; i++ {
		if p.words[i].start < p.words[i-1].end {
			p.err = errors.New("one word holds both a placeholder and a command with another; split it with a variable")
		}
	}
	return p.Template, p.err
}

type parser struct {
	*Template
	stack []syntax.Node
	err   error
}

func (p *parser) visit(node syntax.Node) bool {
	if node == nil {
		p.stack = p.stack[:len(p.stack)-1]
		return true
	}
	switch node := node.(type) {
	case *syntax.CallExpr:
		p.call(node)
	case *syntax.Word:
		if err := p.word(node); p.err == nil {
			p.err = err
		}
	}
	p.stack = append(p.stack, node)
	return true
}

func (p *parser) call(call *syntax.CallExpr) {
	if len(call.Args) == 0 {
		return
	}
	args := make([]string, len(call.Args))
	for i, arg := range call.Args {
		args[i] = arg.Lit()
	}
	p.Calls = append(p.Calls, args)
	if !p.hasFallback(call) {
		p.needs = append(p.needs, args[0])
	}
	has := func(flags ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(flags, arg) })
	}
	if args[0] == "git" && has("diff") && has("--exit-code", "--quiet") && !has("--cached", "--staged", "--no-index") {
		p.Diffs = true
		p.words = append(p.words, word{start: offset(call.Args[0].Pos()), end: offset(call.Args[0].End())})
	}
}

func (p *parser) word(node *syntax.Word) error {
	w := word{start: offset(node.Pos()), end: offset(node.End())}
	for _, part := range node.Parts {
		start, end := offset(part.Pos()), offset(part.End())
		var err error
		switch part := part.(type) {
		case *syntax.Lit:
			quote := ""
			if p.inHereDocument(node) {
				quote = "<<"
			}
			err = p.scan(&w, start, end, quote)
		case *syntax.SglQuoted:
			err = p.scan(&w, start+1, end-1, "'")
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if _, ok := inner.(*syntax.Lit); ok && err == nil {
					err = p.scan(&w, offset(inner.Pos()), offset(inner.End()), `"`)
				}
			}
		}
		if err != nil {
			return err
		}
	}
	if len(w.placeholders) == 0 {
		return nil
	}
	p.words = append(p.words, w)
	return p.place(w)
}

func (p *parser) inHereDocument(node *syntax.Word) bool {
	redirect, ok := p.stack[len(p.stack)-1].(*syntax.Redirect)
	return ok && redirect.Hdoc == node
}

// scan adds the placeholders of one stretch of literal text to w.
func (p *parser) scan(w *word, start, end int, quote string) error {
	for at := start; at < end; at++ {
		name := bracedName(p.source[at:end])
		if name == "" {
			continue
		}
		before := p.source[max(at-1, 0):at]
		if before == `\` || before == "$" {
			continue
		}
		if !slices.Contains(Placeholders(), name) {
			// Braces have other uses: HEAD^{tree}, @{u}, %{http_code}, awk '{print}'.
			nearest, edits := suggest.Nearest(name, Placeholders())
			if edits > len(nearest)/5 && (quote != "" || strings.ContainsAny(before, "^@%{")) {
				continue
			}
			return fmt.Errorf("unknown placeholder {%s}; did you mean {%s}?", name, nearest)
		}
		h := placeholder{start: at, end: at + len(name) + 2, name: name, quote: quote}
		alone := before == quote && strings.HasPrefix(p.source[h.end:], quote)
		switch {
		case quote == "<<":
			return fmt.Errorf("{%s} cannot be used in a here-document; pass it as an argument", name)
		case quote != "" && !alone && name != Base && name != Report:
			// Such a string is often code for another shell, which would
			// interpret a file's name however we quoted it.
			return fmt.Errorf("{%s} is inside quotes; move it outside them, as its values are quoted for you", name)
		}
		w.placeholders = append(w.placeholders, h)
	}
	return nil
}

// bracedName returns the name if s starts with "{name}".
func bracedName(s string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"
	rest, opens := strings.CutPrefix(s, "{")
	if !opens || !strings.HasPrefix(strings.TrimLeft(rest, letters), "}") {
		return ""
	}
	return rest[:strings.IndexByte(rest, '}')]
}

// place checks that the syntax around a word can take its placeholders.
func (p *parser) place(w word) error {
	for _, node := range p.stack {
		subst, isSubst := node.(*syntax.CmdSubst)
		_, isParam := node.(*syntax.ParamExp)
		_, isSum := node.(*syntax.ArithmExp)
		if isParam || isSum || isSubst && subst.Backquotes {
			return fmt.Errorf("{%s} cannot be used inside ${...}, $((...)) or backquotes; use it as an argument, or in $(...)",
				w.placeholders[0].name)
		}
	}
	parent := p.stack[len(p.stack)-1]
	call, isCall := parent.(*syntax.CallExpr)
	_, isLoop := parent.(*syntax.WordIter)
	list := ""
	for _, h := range w.placeholders {
		if isCall && h.name != ChangedFiles && h.name != Report && h.name != Base {
			p.PackageTools = append(p.PackageTools, program(call))
		}
		switch {
		case !IsList(h.name):
		case !isCall && !isLoop:
			return fmt.Errorf("{%s} is a list, so it can only be a command's arguments or the words of a for loop", h.name)
		case list != "" && list != h.name:
			return fmt.Errorf("{%s} and {%s} are in one word; put a space between them", list, h.name)
		default:
			list = h.name
		}
	}
	return nil
}

// program returns the name of what a call runs, looking past common wrappers.
func program(call *syntax.CallExpr) string {
	for _, arg := range call.Args {
		switch name := arg.Lit(); {
		case name == "env", name == "exec", name == "time", name == "nice", strings.Contains(name, "="):
		case path.IsAbs(name):
			return path.Base(name)
		default:
			return name
		}
	}
	return ""
}

func offset(pos syntax.Pos) int { return int(pos.Offset()) }

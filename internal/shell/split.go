package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Part is one of the statements that a script runs in turn.
type Part struct {
	Source  string // as it is written
	Plain   bool   // one simple command, with no redirection
	Assigns bool   // it starts with a variable's value
	Expands bool   // it reads a variable, or holds an expression of CI's
}

// Split divides a script at its lines and at "&&". One that does not parse is one part.
func Split(source string) (parts []Part) {
	source = strings.ReplaceAll(source, "\r", "")
	file, err := parse(masked(source), syntax.LangBash)
	if err != nil {
		return []Part{{Source: source}}
	}
	var add func(*syntax.Stmt)
	add = func(stmt *syntax.Stmt) {
		isBare := !stmt.Negated && !stmt.Background && len(stmt.Redirs) == 0
		if and, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && and.Op == syntax.AndStmt && isBare {
			add(and.X)
			add(and.Y)
			return
		}
		part := Part{Source: source[offset(stmt.Pos()):min(offset(stmt.End()), len(source))]}
		if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
			part.Plain, part.Assigns = isBare, len(call.Assigns) > 0
			if isBare {
				part.Source = source[offset(call.Pos()):offset(call.End())]
			}
		}
		part.Expands = strings.Contains(part.Source, "${{")
		for node := range syntax.Preorder(stmt) {
			_, isVariable := node.(*syntax.ParamExp)
			part.Expands = part.Expands || isVariable
		}
		parts = append(parts, part)
	}
	for _, stmt := range file.Stmts {
		add(stmt)
	}
	return parts
}

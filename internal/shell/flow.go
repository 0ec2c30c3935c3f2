package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// isSteps reports a script that is a plain list of commands, one to a line,
// and does nothing about their exit statuses itself.
func (p *parser) isSteps(stmts []*syntax.Stmt) bool {
	for i, stmt := range stmts {
		call, isCall := stmt.Cmd.(*syntax.CallExpr)
		_, isPipeOrChain := stmt.Cmd.(*syntax.BinaryCmd)
		sharesLine := i > 0 && stmt.Pos().Line() == stmts[i-1].End().Line()
		if sharesLine || !isPipeOrChain && (!isCall || len(call.Args) == 0) {
			return false
		}
	}
	return len(stmts) > 1 && !strings.Contains(p.source, "$?") && !p.calls("exit", "set")
}

func (p *parser) calls(programs ...string) bool {
	return slices.ContainsFunc(p.Calls, func(args []string) bool { return slices.Contains(programs, args[0]) })
}

// findLastStep notes where the last real command starts, if an earlier one's
// failure can keep the script from getting there.
func (p *parser) findLastStep(stmts []*syntax.Stmt) {
	for len(stmts) > 1 && isHousekeeping(stmts[len(stmts)-1]) {
		stmts = stmts[:len(stmts)-1]
	}
	last := stmts[len(stmts)-1]
	for {
		chain, ok := last.Cmd.(*syntax.BinaryCmd)
		if !ok || chain.Op != syntax.AndStmt && chain.Op != syntax.OrStmt {
			break
		} else if isHousekeeping(chain.Y) {
			last = chain.X
		} else if chain.Op == syntax.AndStmt {
			p.markStep(chain.Y)
			return
		} else {
			break
		}
	}
	if len(stmts) > 1 && (p.calls("set") || strings.Contains(p.source, "|| exit")) {
		p.markStep(last)
	}
}

func (p *parser) markStep(stmt *syntax.Stmt) {
	if at := offset(stmt.Pos()); !strings.Contains(p.source[at:offset(stmt.End())], "$?") {
		p.StopsEarly, p.words = true, append(p.words, word{start: at, end: at})
	}
}

// isHousekeeping reports a command that checks nothing.
func isHousekeeping(stmt *syntax.Stmt) bool {
	return slices.Contains([]string{"echo", "printf", "true", ":", "exit", "rm"}, firstWord(stmt))
}

// hasFallback reports whether call is the a of "a || b", where b does real work.
func (p *parser) hasFallback(call *syntax.CallExpr) bool {
	return slices.ContainsFunc(p.stack, func(node syntax.Node) bool {
		or, ok := node.(*syntax.BinaryCmd)
		return ok && or.Op == syntax.OrStmt && or.OpPos.After(call.Pos()) && !isHousekeeping(or.Y)
	})
}

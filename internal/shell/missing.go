package shell

import (
	"bytes"
	"regexp"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// notFound matches the complaint of dash, bash or BusyBox, run as sh.
var notFound = regexp.MustCompile(`^sh: (?:(?:line )?\d+: )?(.+): (?:not found|command not found|No such file or directory)\r?\n?$`)

// Missing returns a program that the command needs and that, by its standard
// error, the shell could not find. The exit status does not show that after
// "tool | filter", "! tool" or "$(tool)".
func (t *Template) Missing(stderr []byte) string {
	for line := range bytes.Lines(stderr) {
		if !bytes.HasPrefix(line, []byte("sh: ")) {
			continue
		}
		if m := notFound.FindSubmatch(line); m != nil && slices.Contains(t.needs, string(m[1])) {
			return string(m[1])
		}
	}
	return ""
}

// hasFallback reports whether call is the a of "a || b", where b does real work.
func (p *parser) hasFallback(call *syntax.CallExpr) bool {
	return slices.ContainsFunc(p.stack, func(node syntax.Node) bool {
		or, ok := node.(*syntax.BinaryCmd)
		return ok && or.Op == syntax.OrStmt && or.OpPos.After(call.Pos()) && !isTrimming(or.Y)
	})
}

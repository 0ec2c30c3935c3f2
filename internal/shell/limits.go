package shell

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxSize = 64 << 10

	// maxDepth counts statements and expansions inside each other, and so also
	// the commands in one chain or pipeline.
	maxDepth = 200
)

// ErrTooComplex is wrapped by the error for a command that is past a limit.
var ErrTooComplex = errors.New("move it to a script file")

// parse refuses a source on which the parser, or a walk of its tree, would
// overflow the stack or take quadratic time.
func parse(source string, dialect syntax.LangVariant) (*syntax.File, error) {
	if len(source) > maxSize {
		return nil, fmt.Errorf("the command is over %d KiB; %w", maxSize>>10, ErrTooComplex)
	}
	file, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(source), "")
	if err != nil {
		return nil, fmt.Errorf("the command is not valid POSIX shell: %w", err)
	}
	depths, tooDeep := []int{0}, false
	syntax.Walk(file, func(node syntax.Node) bool {
		depth := depths[len(depths)-1]
		switch node.(type) {
		case nil:
			depths = depths[:len(depths)-1]
			return true
		case *syntax.Stmt, *syntax.IfClause, *syntax.ParamExp, *syntax.ArithmExp, *syntax.ParenArithm, *syntax.UnaryArithm,
			*syntax.BinaryArithm:
			depth++
		}
		if tooDeep = tooDeep || depth > maxDepth; !tooDeep {
			depths = append(depths, depth)
		}
		return !tooDeep
	})
	if tooDeep {
		return nil, fmt.Errorf("the command is nested or chained more than %d deep; %w", maxDepth, ErrTooComplex)
	}
	return file, nil
}

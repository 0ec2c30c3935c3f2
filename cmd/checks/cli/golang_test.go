package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stairwell/stairwell/internal/clitest"
	"github.com/stairwell/stairwell/internal/gittest"
)

const (
	selectedCode  = "package calc\n\nfunc Add(a, b int) int { return a + b }\n\nfunc Neg(a int) int { return -a }\n"
	selectedTests = `package calc

import "testing"

func TestAdd(t *testing.T) {
	if Add(1, 2) != 3 {
		t.Error("wrong sum")
	}
}

func TestAlreadyRed(t *testing.T) { t.Error(Add(0, 0)) }

func TestNeg(t *testing.T) { t.Log(Neg(1)) }
`
)

// Selection must not confuse the comparison with the base, in either direction.
func TestSelectedGoTestsAreComparedWithTheBase(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{
		"checks.yaml": "version: 1\npreexisting: tolerate\nrungs:\n  - {id: 1, checks: [{id: test, uses: go-test}]}\n",
		"go.mod":      "module calc\n\ngo 1.24\n", "calc.go": selectedCode, "calc_test.go": selectedTests,
	})
	run := func(code, tests string) clitest.Result {
		repo.Write(gittest.Files{"calc.go": code, "calc_test.go": tests})
		return clitest.Run(t, repo.Dir, "run", "--guard")
	}

	honest := run(strings.Replace(selectedCode, "a + b", "b + a", 1), selectedTests+"\nfunc TestMore(t *testing.T) { t.Log(Add(2, 2)) }\n")
	assert.Equal(t, 0, honest.Exit, honest.Stdout)

	broken := run(strings.Replace(selectedCode, "a + b", "a - b", 1), selectedTests)
	assert.Equal(t, 1, broken.Exit)
	assert.Contains(t, broken.Stdout, "wrong sum")

	silenced := run(selectedCode, selectedTests+"\nfunc TestMain(*testing.M) {}\n")
	assert.Equal(t, 1, silenced.Exit, silenced.Stdout)
}

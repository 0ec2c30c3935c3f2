package parser_test

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/verifier/parser"
)

func TestProseIsCleanOnlyIfTheCommandAccountsForIt(t *testing.T) {
	sources := map[string]string{
		"package.json": `{"scripts": {"pretypes": "echo Starting", "types": "tsc && echo 'Types are fine'", "all": "turbo run types", "loop": "npm run loop"}}`,
		"check.sh":     "#!/bin/bash\r\nfor p in a b; do printf '\\033[1m== %s ==\\033[0m\\n' \"$p\"; tsc -p \"$p\"; done\r\n",
		"wrap":         "echo \"running $*\"\nexec \"$@\"\n",
		"stub.sh":      "grep -q x y || echo garbage\n",
		"bin/tsc":      "echo garbage\n",
	}
	for _, tc := range []struct {
		parser, command, stdout string
		clean                   bool
	}{
		{"tsc", `echo "Checking types..." && tsc --listFiles`, "Checking types...\n/repo/a.ts\n", true},
		{"tsc", "echo in {changed_package}; npx vue-tsc", "in ./web\n", true},
		{"tsc", "npm run --silent types", "Starting\nTypes are fine\n", true},
		{"tsc", "bash check.sh", "\x1b[1m== a ==\x1b[0m\n== b ==\n", true},
		{"tsc", "pnpm all", "• Packages in scope: a\n Tasks:    1 successful, 1 total\n", true},
		{"go-build-json", "./wrap go build -json ./...", "running go build -json ./...\n", true},
		{"go-build-json", `sh -c 'echo building; go build -json'`, "building\n", true},
		{"mypy-json", "echo mypy:; python -m mypy -O json .", "mypy:\nSuccess: no issues found\n", true},
		{"staticcheck-json", `staticcheck -f json ./... && printf '%s\n' done`, "done\n", true},
		{"records-jsonl", "echo linting; ./lint", "linting\n", true},

		{"tsc", "echo garbage", "garbage\n", false},
		{"tsc", "echo tsc", "tsc\n", false},
		{"tsc", "echo Checking; tsc", "Checking\nVersion 6.0.3\n", false},
		{"tsc", `echo "$(tsc)"`, "garbage\n", false},
		{"tsc", "./stub.sh", "garbage\n", false},
		{"tsc", "bin/tsc", "garbage\n", false},
		{"tsc", "npm run loop", "garbage\n", false},
		{"go-build-json", "make build", "a.go:1:2: undefined: x\n", false},
		{"records-jsonl", "touch ran; echo garbage", "garbage\n", false},
		{"records-jsonl", "./stub.sh", "garbage\n", false},
	} {
		out := printed(0, tc.stdout)
		out.Command = tc.command
		out.ReadSource = func(name string) ([]byte, error) {
			if source, ok := sources[name]; ok {
				return []byte(source), nil
			}
			return nil, fs.ErrNotExist
		}
		_, err := parser.Builtin()[tc.parser].Parse(out)
		assert.Equal(t, tc.clean, err == nil, "%s: %v", tc.command, err)

		out.Exit = 1
		_, err = parser.Builtin()[tc.parser].Parse(out)
		assert.Error(t, err, "%s with a failing exit", tc.command)
	}
}

func TestABareNameIsExplainedByTheCommand(t *testing.T) {
	p, err := parser.Regex(`(?P<file>\S+\.go)$`)
	require.NoError(t, err)
	out := printed(0, "./a.go\n[warn] b.go\nno licence in c.go\n")
	out.Command = "gofmt -l {changed_files}"
	var messages []string
	for _, d := range parse(t, p, out).Diagnostics {
		messages = append(messages, d.Message)
	}
	assert.Equal(t, []string{"`gofmt -l` lists this file", "`gofmt -l` lists this file", "no licence in c.go"}, messages)
}

func TestFindingsOnStandardErrorAreKept(t *testing.T) {
	for _, tc := range []struct {
		parser, stderr string
		exit, findings int
	}{
		{"tsc", "a.ts(1,1): error TS2322: no\n", 0, 1},
		{"mypy-json", "a.py:1: error: invalid syntax  [syntax]\n", 2, 1},
		{"eslint-json", `[{"filePath": "a.js", "messages": [{"ruleId": "x", "message": "no", "line": 1}]}]`, 1, 1},
		{"records-jsonl", `{"message": "no"}`, 1, 1},
		{"records-jsonl", `{"level": "info", "message": "started"}`, 0, 0},
	} {
		out := printed(tc.exit, "")
		out.Stderr = []byte(tc.stderr)
		assert.Len(t, parse(t, parser.Builtin()[tc.parser], out).Diagnostics, tc.findings, tc.stderr)
	}
}

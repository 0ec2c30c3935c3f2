package scaffold

import (
	"slices"

	"github.com/stairwell/stairwell/verifier/scope"
)

// goSites returns one site however many modules there are, since checks that
// are given Go packages run in each module by themselves.
func goSites(r *repo) []*site {
	packages := r.index.All(scope.Go).Changed
	if len(packages) == 0 {
		return nil
	}
	s := &site{repo: r, graph: scope.Go, dir: "."}
	s.add(check{rung: 1, id: "vet", uses: "go-vet", why: "Compiles and vets, test files included."})
	s.add(check{rung: 2, id: "test", uses: "go-test"})
	s.add(check{rung: 3, id: "test-dependents", uses: "go-test-dependents"})

	if r.automates("gofmt", "go fmt") {
		s.addLinter(check{id: "format", run: "gofmt -l", parser: "regex", pattern: `^(?P<file>.+\.go)$`, why: "Lists the files that gofmt would change."}, "**/*.go", "")
	}
	switch settings := r.matching("**/.golangci.{yml,yaml,toml,json}"); {
	case slices.ContainsFunc(settings, func(file string) bool { return containsAny(r.read(file), `"2"`, `'2'`, "version: 2") }),
		len(settings) == 0 && r.automates("golangci-lint"):
		s.add(check{rung: 2, id: "lint", parser: "golangci-json", why: "The flags lift golangci-lint's caps, behind which a new finding could hide.",
			run: "golangci-lint run --output.json.path={report} --max-same-issues=0 --max-issues-per-linter=0 --uniq-by-line=false --path-mode=abs --fix=false {changed_packages}"})
		s.steps = append(s.steps, "- run: go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@latest")
	case len(settings) > 0:
		s.notes = append(s.notes, settings[0]+" is for golangci-lint 1, so it was left out; `golangci-lint migrate` converts it")
	}
	if r.has(".", "**/staticcheck.conf") || r.automates("staticcheck ./", "staticcheck-action") {
		s.add(check{rung: 2, id: "staticcheck", run: "staticcheck -f json {changed_packages}", parser: "staticcheck-json"})
		s.steps = append(s.steps, "- run: go install honnef.co/go/tools/cmd/staticcheck@latest")
	}

	flags := ""
	if r.automates("-race") {
		flags = " -race"
	}
	s.add(check{rung: 4, id: "test-all", run: "go test -json -fullpath" + flags + " {affected_packages}", parser: "go-test-json"})
	return []*site{s}
}

# yaml-language-server: $schema=docs/checks.schema.json
version: 1
ignore: [CHANGELOG.md, CONTRIBUTING.md]
guard:
  protect: [".ci/**"]
rungs:
  - id: 1
    budget_s: 120
    checks:
      - {id: vet, uses: go-vet}
      - id: format
        run: gofmt -l {changed_files}
        parser: regex
        pattern: '^(?P<file>.+\.go)$'
        files: ["**/*.go"]
  - id: 2
    budget_s: 600
    checks:
      - {id: test, uses: go-test}
  - id: 3
    budget_s: 1200
    checks:
      - {id: test-dependents, uses: go-test-dependents}
  # What a merge needs. It installs its own tools.
  - id: 4
    budget_s: 5400
    checks:
      - {id: ci, run: bash .ci/run, exclusive: true}

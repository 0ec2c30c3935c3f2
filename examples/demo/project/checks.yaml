version: 1
rungs:
  - id: 1
    checks:
      - {id: vet, run: "go vet -json {changed_packages}", parser: go-vet-json}
  - id: 2
    checks:
      - {id: test, run: "go test -json -fullpath {changed_packages}", parser: go-test-json}
  - id: 3
    checks:
      - {id: dependents, run: "go test -json -fullpath {reverse_deps}", parser: go-test-json}

version: 1
image: ghcr.io/acme/ci-base:2026.03.1
rungs:
  - id: 1
    budget_s: 30
    checks:
      - id: lint
        run: pnpm eslint --format json {changed_files}
        parser: eslint-json
      - id: typecheck
        run: node tools/collect-tsc.js --project {changed_package}
        parser: records-jsonl
  - id: 2
    budget_s: 300
    checks:
      - id: typecheck-dependents
        run: node tools/collect-tsc.js --projects {reverse_deps}
        parser: records-jsonl
      - id: unit-impacted
        run: pnpm vitest related {changed_files} --reporter=json
        parser: vitest-json
  - id: 3
    budget_s: 900
    checks:
      - id: codegen-fresh
        run: make gen && git diff --exit-code -- gen/
        parser: exit-status
      - id: resolve
        run: pnpm install --frozen-lockfile
        parser: exit-status
triggers:
  - when_paths: ["proto/**", "schema/**", "pnpm-lock.yaml"]
    require_rung: 3

version: 1
image: ghcr.io/acme/ci:1
base: develop
preexisting: tolerate
setup: make deps
copy: [.env]
ignore: ["docs/**"]
flaky: ["TestDial*"]
rungs:
  - id: 1
    budget_s: 1.5
    budget_all_s: 60
    checks:
      - id: lint
        run: eslint --format json -o out/lint.json {changed_files}
        parser: eslint-json
        files: ["**/*.ts"]
        graph: npm
        dir: web
        env: {CI: true, LEVEL: 3}
        report: out/lint.json
        fail_on: warning
        suppressions: ['acme-lint:\s*off']
        inputs: ["web/src/**"]
        retries: 2
        exclusive: true
  - id: 3
    checks:
      - {id: vet, uses: go-vet}
      - {id: todo, run: ./todo.sh, parser: regex, pattern: '(?P<file>[^:]+):(?P<line>\d+): (?P<message>.*)'}
triggers:
  - {when_paths: ["proto/**"], require_rung: 3}
packages:
  - {dir: services/api, depends_on: [./libs/core/]}
generated:
  - {paths: ["gen/**"], from: ["proto/**"], upstream: acme/schemas}
guard: {protect: ["tools/**"], allow: [{rule: nolint, paths: ["legacy/**"]}]}
stop: {attempts: 7, budget_s: 60, cost_usd: 0, repeats: 1, rises: 3, suppressions: 2}
payload: {max_diagnostics: 10, max_bytes: 4000}
ladder: {retries: 0, rebases: 2, steers: 1, redispatches: 1, deadlines_s: {recovering: 60}}

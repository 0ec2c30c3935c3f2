version: 1
ignore: ["docs/**"]
rungs:
  - id: 1
    checks:
      - {id: lint, run: "eslint --format json {changed_files}", parser: eslint-json, files: ["**/*.ts"]}
      - {id: schemas, run: "buf lint", files: ["proto/**"]}
  - id: 2
    checks:
      - {id: test, run: "./test.sh {affected_packages}"}
  - id: 3
    checks:
      - {id: codegen, run: "make gen", files: ["proto/**", "gen/**"]}
triggers:
  - {when_paths: ["proto/**"], require_rung: 3}
packages:
  - {dir: proto}
  - {dir: libs/core}
  - {dir: services/api, depends_on: [libs/core, proto]}
generated:
  - {paths: ["gen/**"], from: ["proto/**"]}
stop: {attempts: 4}
ladder: {retries: 1}

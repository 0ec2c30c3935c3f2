// Package integration tests the built command against real tools: eslint, tsc,
// vitest, jest and pnpm; ruff, mypy and pytest; cargo; git; actionlint.
//
// The tests are behind a build tag, and fail when a tool is missing:
//
//	tools=$(.ci/install-tools) && eval "$tools"
//	go test -tags integration ./integration
//
// They use no network.
package integration

// Package container runs checks in a container image, with docker or podman, so
// that a laptop and CI use the very same tools.
//
//	runner := &container.Runner{Image: "ghcr.io/acme/ci:1"}
//	lint := verifier.Command{Run: "eslint --format json .", Parser: parser.ESLint(), Runner: runner}
//
// Each job gets a fresh container. The checkout is mounted at its own path, so
// paths in a tool's output need no translation, and so is whatever git needs to
// work there: the git directory of a linked worktree, and borrowed objects.
//
// The job runs as a user whose files belong to the caller. It gets the image's
// environment and the job's own variables, but none of the caller's. The image's
// entry point is not used, and the image must have sh.
//
// A container makes tools repeatable. It is not a sandbox: a job can write the
// checkout and its git directory.
package container

// Package policy shows how a repository unit-tests its own checks.yaml. The
// tests need no git, no tools and no clock.
package policy

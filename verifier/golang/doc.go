// Package golang provides verifiers for Go that check only what a change can
// affect: less than the changed packages and their dependents, and far less
// than everything.
//
// A checks.yaml names them with "uses:", one to a rung:
//
//	go-vet              vets the changed packages, and those dependents that may compile or vet differently
//	go-test             runs the changed packages' tests that can reach the change
//	go-test-dependents  runs the other packages' tests that can
//
// A program that builds its own staircase takes them from [Builtin]. They need
// the Go packages of the scope, which package scope works out, and the change
// with its contents. Given a scope alone, or one that is widened or covers
// everything, they run all of it.
//
// # What can reach a change
//
// The analysis reads syntax and matches names, so it costs milliseconds and
// errs towards running more. A test is selected if it mentions a changed
// declaration, or mentions one that does, and so on. Whole packages run when
// something changes that acts as a program starts, or that syntax cannot
// follow: a package variable, an init function, a build constraint, a file that
// is not Go. Tests that start processes or read source files run too, wherever
// they are. Unselected tests are not even compiled.
//
// Selection is for the inner loop. Keep "go vet ./..." and "go test ./..." on
// the last rung, for what no analysis can see, such as a test that depends on
// how long another one takes.
package golang

// Package guard looks for a green that was won by silencing a checker.
package guard

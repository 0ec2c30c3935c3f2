// Package parser reads the output of linters, compilers and test runners.
package parser

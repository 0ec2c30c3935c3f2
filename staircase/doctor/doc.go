// Package doctor finds what would keep a staircase from working, without running
// any of its checks.
//
// [Examine] looks for tools that are not installed, a missing base, an image
// other than the one that checks.yaml names, patterns and package graphs that
// select nothing, and commands that are known to hang or to rewrite files. It
// follows a command into the package.json script that it names.
//
// A problem is an error if some check cannot run or can never be selected, and
// otherwise a warning. Commands are judged by their words, so one that is built
// from shell variables, or hidden in a script file, is passed over.
package doctor

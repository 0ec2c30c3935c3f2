// Package diff describes a change: which files differ between two trees, what
// they held on each side, and which of their lines differ.
//
// A [Change] reads contents on demand from its two [Tree] values, which also
// hold the files that did not change. A workspace makes changes from git.
// In a test, [Between] makes one from two maps, and [Touching] from a list of
// paths.
//
// [Change.Hunks] and [Lines] compare lines. Line endings and a byte-order mark
// are not differences. To ignore more, such as indentation, normalise the lines
// yourself and call [Slices].
package diff

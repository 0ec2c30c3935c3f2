package workspace

import "github.com/stairwell/stairwell/internal/git"

// Windows has no change time that a program cannot set, so git is always asked.
type stamp struct{}

func stampOf(string) stamp                           { return stamp{} }
func (*stamp) untouched(string) bool                 { return false }
func (*stamp) allUntouched(string, []git.Entry) bool { return false }

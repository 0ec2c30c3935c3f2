package paths

// Nearest returns the closest key of byDir at or above dir, or "" if there is none.
func Nearest[V any](byDir map[string]V, dir string) string {
	for above := range Upward(dir) {
		if _, ok := byDir[above]; ok {
			return above
		}
	}
	return ""
}

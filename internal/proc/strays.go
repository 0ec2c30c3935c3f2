//go:build unix

package proc

type process struct{ pid, parent, group int }

// strays returns the descendants of a process group that have left it, as an
// agent's shell tool or a test runner's workers do.
func strays(group int) []int {
	children := map[int][]process{}
	var queue []int
	for _, p := range processes() {
		if p.group == group {
			queue = append(queue, p.pid)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	members := len(queue)
	for i := 0; i < len(queue); i++ {
		for _, child := range children[queue[i]] {
			queue = append(queue, child.pid)
		}
	}
	return queue[members:]
}

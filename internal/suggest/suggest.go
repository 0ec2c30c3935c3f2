// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import "strings"

// Nearest returns the candidate that takes the fewest edits to reach from
// name, and that number.
func Nearest(name string, candidates []string) (best string, edits int) {
	name = strings.ToLower(name[:min(len(name), 100)])
	bestScore := 0
	for _, candidate := range candidates {
		d := distance(name, strings.ToLower(candidate))
		score := 2 * d
		if strings.HasPrefix(candidate, name) || strings.HasSuffix(candidate, name) {
			score = min(score, 3) // a name cut short beats a short unrelated one
		}
		if best == "" || score < bestScore {
			best, edits, bestScore = candidate, d, score
		}
	}
	return best, edits
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b string) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			if i == 0 || j == 0 {
				rows[i][j] = i + j
				continue
			}
			replace := rows[i-1][j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			rows[i][j] = min(rows[i-1][j]+1, rows[i][j-1]+1, replace)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				rows[i][j] = min(rows[i][j], rows[i-2][j-2]+1)
			}
		}
	}
	return rows[len(a)][len(b)]
}

package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// neighbours stand in, beside a second checkout, for what lies beside the user's
// tree, such as ../fixtures. Each is a link that leads nowhere, so the copy still
// lacks the file, but the link's access time shows that a run looked for it.
type neighbours []string

// neverRead is the access time that a neighbour starts with.
var neverRead = time.Unix(1e9, 0)

// placeNeighbours leaves out hidden names: those beside a repository are its
// owner's settings, which many tools look for and no test depends on.
func placeNeighbours(original, checkout string) neighbours {
	var placed neighbours
	entries, _ := os.ReadDir(filepath.Dir(original)) // the checks cannot list it either
	for _, entry := range entries {
		link := filepath.Join(filepath.Dir(checkout), entry.Name())
		if !strings.HasPrefix(entry.Name(), ".") && entry.Name() != filepath.Base(original) &&
			os.Symlink(filepath.Join(".absent", entry.Name()), link) == nil && setLinkTimes(link, neverRead) == nil {
			placed = append(placed, link)
		}
	}
	return placed
}

// sought returns a neighbour that a run has looked for, or "".
func (n neighbours) sought() string {
	for _, link := range n {
		if read, _ := fileTimes(link); read.After(neverRead) {
			return "../" + filepath.Base(link)
		}
	}
	return ""
}

func removeNeighbours(checkout string) {
	entries, _ := os.ReadDir(filepath.Dir(checkout))
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			_ = os.Remove(filepath.Join(filepath.Dir(checkout), entry.Name())) // one that stays leads nowhere
		}
	}
}

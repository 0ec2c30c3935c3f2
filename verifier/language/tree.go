package language

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/trees"
	"github.com/stairwell/stairwell/verifier/language/paths"
)

// A Tree is the files that a [Graph] is read from, by slash paths from the
// repository's root. It is safe for concurrent use.
type Tree struct {
	Files   diff.Tree
	Paths   []string // of all the files, sorted
	Changed []string // those that the change touches, deleted ones included

	// IsForeign reports whether a file is sample data or someone else's code.
	IsForeign func(file string) bool

	mu    sync.Mutex
	doubt string

	sortOnce sync.Once
	sorted   []string // Changed
}

// In returns the files directly in dir.
func (t *Tree) In(dir string) []string {
	var files []string
	for _, file := range paths.Under(dir, t.Paths) {
		if paths.Parent(file) == dir {
			files = append(files, file)
		}
	}
	return files
}

// Named returns the files that have one of the base names.
func (t *Tree) Named(names ...string) []string {
	var files []string
	for _, file := range t.Paths {
		if slices.Contains(names, file[strings.LastIndexByte(file, '/')+1:]) {
			files = append(files, file)
		}
	}
	return files
}

// Read returns a manifest without its byte order mark, and refuses a huge one.
func (t *Tree) Read(file string) ([]byte, error) {
	data, err := trees.ReadParsed(t.Files, file)
	isTable := strings.HasSuffix(file, ".toml") || strings.HasSuffix(file, ".yaml")
	if isTable && len(data) > trees.MaxTable {
		return nil, fmt.Errorf("the file is over %d KiB", trees.MaxTable>>10)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

// Unreadable puts the graph in doubt unless err is nil. Every package is then
// selected, since a dependent that is missed is a false pass.
func (t *Tree) Unreadable(file string, err error) {
	if err == nil {
		return
	}
	reason, _, _ := strings.Cut(file+" cannot be read: "+err.Error(), "\n")
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.doubt == "" || reason < t.doubt {
		t.doubt = reason
	}
}

// Doubt says what was unreadable, or is "". Of several reasons it gives the
// first in the alphabet, so that the answer does not depend on scheduling.
func (t *Tree) Doubt() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.doubt
}

// A Decoded is a manifest, or as much of it as could be decoded.
type Decoded[M any] struct {
	File, Dir string
	Manifest  M
	Err       error // for [Tree.Unreadable], if the manifest turns out to count
}

// Decode reads manifests in parallel, with a function such as json.Unmarshal.
func Decode[M any](t *Tree, files []string, unmarshal func([]byte, any) error) []*Decoded[M] {
	return iter.Map(files, func(file *string) *Decoded[M] {
		d := &Decoded[M]{File: *file, Dir: paths.Parent(*file)}
		var data []byte
		if data, d.Err = t.Read(d.File); d.Err == nil {
			d.Err = unmarshal(data, &d.Manifest)
		}
		return d
	})
}

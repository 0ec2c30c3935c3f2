package measure

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
)

// maxPatch is the largest patch that is read, in bytes.
const maxPatch = 16 << 20

// ErrNoFaults is wrapped by the error for a corpus that has no patch, or none
// that applies.
var ErrNoFaults = errors.New("no fault to measure")

// A Fault is one mistake that an agent might make.
type Fault struct {
	Name  string // its file name in a corpus, such as "17.patch"
	Patch []byte // as git diff writes it, with paths from the repository root
}

// ReadCorpus returns a fault for each *.patch file at the top of a directory,
// sorted by name.
func ReadCorpus(dir fs.FS) ([]Fault, error) {
	entries, err := fs.ReadDir(dir, ".")
	if err != nil {
		return nil, err
	}
	var faults []Fault
	for _, entry := range entries {
		name := entry.Name()
		if path.Ext(name) != ".patch" {
			continue
		}
		info, err := fs.Stat(dir, name)
		switch {
		case err != nil:
			return nil, err
		case !info.Mode().IsRegular():
			continue
		case info.Size() > maxPatch:
			return nil, fmt.Errorf("%s is larger than %d MiB", name, maxPatch>>20)
		}
		patch, err := fs.ReadFile(dir, name)
		if err != nil {
			return nil, err
		}
		faults = append(faults, Fault{Name: name, Patch: patch})
	}
	if faults == nil {
		return nil, fmt.Errorf("%w: there is no *.patch file", ErrNoFaults)
	}
	return faults, nil
}

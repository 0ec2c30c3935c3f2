package workspace

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/state"
)

// smudge turns a blob into the file that git would check out: decrypted,
// in the working tree's encoding, with its line endings.
func (t *storedTree) smudge(name, id string, blob []byte) ([]byte, error) {
	onDisk := t.readSmall(name)
	if bytes.Equal(onDisk, blob) {
		return blob, nil
	}
	if data, ok := t.fromLFS(blob); ok {
		return data, nil
	}
	attributes, asOnDisk, err := t.attributes(name)
	if err != nil {
		return nil, err
	}
	if asOnDisk && t.convertsNothing(name, attributes, onDisk, blob) {
		return blob, nil
	}
	var data []byte
	if fitsOnALine := !strings.ContainsAny(name, "\r\n") && name == strings.TrimSpace(name); asOnDisk && fitsOnALine {
		var obj object
		obj, err = t.g.filtered.read(id + " " + name)
		data = obj.data
	} else {
		data, err = t.smudgeUnder(attributes, name, id)
	}
	// Git accepts a file with LF where it would write CRLF, and that is no edit.
	keptLF := onDisk != nil && !bytes.Contains(onDisk, []byte("\r\n"))
	if err == nil && keptLF && bytes.Equal(withLF(data), blob) {
		return blob, nil
	}
	return data, err
}

// convertsNothing reports whether git need not be asked about a file: it stored the one on
// the disk as it is, no attribute names a conversion, and all line endings are LF.
func (t *storedTree) convertsNothing(name string, attributes map[string][]byte, onDisk, blob []byte) bool {
	latest := t.g.latest.Load()
	if latest == nil || len(onDisk) == 0 || slices.Contains(onDisk, '\r') || slices.Contains(blob, '\r') {
		return false
	}
	private, _ := os.ReadFile(filepath.Join(t.g.commonDir, "info", "attributes")) // few repositories have one
	rules := bytes.Join(append(slices.Collect(maps.Values(attributes)), private), nil)
	if text.ContainsAny(string(rules), "filter", "ident", "encoding", "[attr]") {
		return false
	}
	_, stored, err := t.g.stored(latest.id).blob(name)
	return err == nil && bytes.Equal(stored, onDisk)
}

func withLF(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// readSmall returns a regular file of the working tree, or else nil.
func (t *storedTree) readSmall(name string) []byte {
	file := filepath.Join(t.g.Dir(), name)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > git.MaxUntracked {
		return nil
	}
	data, _ := os.ReadFile(file)
	return data
}

// attributes returns the snapshot's own .gitattributes files that apply to a
// path, and whether the working tree has just those.
func (t *storedTree) attributes(name string) (files map[string][]byte, asOnDisk bool, err error) {
	files, asOnDisk = map[string][]byte{}, true
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		file := path.Join(dir, ".gitattributes")
		entry, err := t.entry(file)
		if err == nil && strings.HasPrefix(entry.mode, "100") {
			files[file], err = t.object(entry.id)
		}
		if err != nil {
			return nil, false, err
		}
		asOnDisk = asOnDisk && bytes.Equal(withLF(files[file]), withLF(t.readSmall(file)))
	}
	return files, asOnDisk, nil
}

// smudgeUnder applies other attributes than the working tree's, which are all
// that git reads. It shows git a working tree that has those instead.
func (t *storedTree) smudgeUnder(attributes map[string][]byte, name, id string) ([]byte, error) {
	index, remove, err := t.g.scratchIndex()
	if err != nil {
		return nil, err
	}
	defer remove()
	repo := t.g.filtered.repo
	repo.Dir = filepath.Dir(index)
	for file, rules := range attributes {
		if err := state.WriteFile(filepath.Join(repo.Dir, file), rules); err != nil {
			return nil, err
		}
	}
	// A filter may be a script that is named from the root.
	first, _, _ := strings.Cut(name, "/")
	top, _ := os.ReadDir(t.g.Dir())
	for _, e := range top {
		if !slices.Contains([]string{first, ".gitattributes", ".git"}, e.Name()) {
			_ = os.Symlink(filepath.Join(t.g.Dir(), e.Name()), filepath.Join(repo.Dir, e.Name()))
		}
	}
	return repo.With("GIT_DIR="+t.g.gitDir, "GIT_WORK_TREE="+repo.Dir).
		Feed(context.Background(), nil, "cat-file", "--filters", "--path="+name, id)
}

// withoutLFS turns off the filter that downloads what it is asked for.
func withoutLFS(repo git.Repo) git.Repo {
	off := []string{"filter.lfs.smudge=", "filter.lfs.process=", "filter.lfs.required=false"}
	repo.Settings = slices.Concat(repo.Settings, off)
	return repo.With("GIT_LFS_SKIP_SMUDGE=1")
}

var lfsPointer = text.LazyRegexp(`^version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\n`)

// fromLFS returns the file that a Git LFS pointer names, if it has been downloaded.
func (t *storedTree) fromLFS(blob []byte) ([]byte, bool) {
	if !bytes.HasPrefix(blob, []byte("version ")) { // which spares most runs the pattern
		return nil, false
	}
	match := lfsPointer().FindSubmatch(blob)
	if match == nil {
		return nil, false
	}
	oid := string(match[1])
	data, err := os.ReadFile(filepath.Join(t.g.commonDir, "lfs", "objects", oid[:2], oid[2:4], oid))
	return data, err == nil
}

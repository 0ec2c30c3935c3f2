package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/proc"
	"github.com/stairwell/stairwell/staircase"
)

// mostRestaged keeps a command line short. With more, git reads everything.
const mostRestaged = 256

// restage has git read the given paths, and puts them into the memo's tree.
// Git reads and writes an index whole, so it gets one with only those paths.
func (sc statCache) restage(ctx context.Context, m *memo, index string, paths []string) (err error) {
	if len(paths) > mostRestaged {
		return errors.New("too many paths")
	}
	if slices.ContainsFunc(paths, func(name string) bool { return git.IsLarge(sc.ws.Dir() + "/" + name) }) {
		return errors.New("whether a large file is stored depends on the user's index")
	}
	writer, err := sc.newTreeWriter(ctx, sc.ws.stored(staircase.Snapshot(m.Tree)))
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, writer.close(ctx)) }()
	edits, err := sc.reread(ctx, writer.old, index, paths)
	if err != nil {
		return err
	}
	tree, err := writer.write(".", edits)
	if err != nil {
		return err
	}
	m.Tree = sc.ws.orEmpty(staircase.Snapshot(tree))
	m.apply(edits)
	return nil
}

// reread returns what each path holds now; the zero entry if it has gone.
func (sc statCache) reread(
	ctx context.Context, old *storedTree, index string, paths []string,
) (map[string]treeEntry, error) {
	// The old entries come first, as git's rules for line endings and modes look at them.
	args, edits := []string{"update-index", "--index-version=2", "--add", "--remove"}, map[string]treeEntry{}
	for _, name := range paths {
		entries, err := old.dir(path.Dir(name))
		if err != nil {
			return nil, err
		}
		if e, ok := entries[path.Base(name)]; ok {
			args = append(args, "--cacheinfo", e.mode+","+e.id+","+name)
		}
		edits[name] = treeEntry{}
	}
	if err := errors.Join(os.RemoveAll(index), os.RemoveAll(index+".lock")); err != nil {
		return nil, err
	}
	repo := sc.ws.repo.Private(index)
	if _, err := repo.Feed(ctx, []byte(strings.Join(paths, "\x00")+"\x00"), append(args, "-z", "--stdin")...); err != nil {
		return nil, err
	}
	return edits, readIndex(index, sc.ws.idSize(), edits)
}

// readIndex adds the entries of an index in version 2 of git's format. After a header of
// 12 bytes, each has 40 bytes of status, an id, 2 of flags and a path, padded with NULs to 8.
func readIndex(file string, idSize int, into map[string]treeEntry) error {
	data, err := os.ReadFile(file)
	if err != nil || len(data) < 12 || !bytes.HasPrefix(data, []byte("DIRC\x00\x00\x00\x02")) {
		return cmp.Or(err, errors.New("the index has another format"))
	}
	at, fixed := 12, 40+idSize+2
	for range binary.BigEndian.Uint32(data[8:]) {
		name, _, whole := bytes.Cut(data[min(at+fixed, len(data)):], []byte{0})
		if !whole {
			return io.ErrUnexpectedEOF
		}
		mode := fmt.Sprintf("%o", binary.BigEndian.Uint32(data[at+24:]))
		into[string(name)] = treeEntry{mode: mode, id: hex.EncodeToString(data[at+40:][:idSize])}
		at += (fixed + len(name) + 8) &^ 7
	}
	return nil
}

// apply edits the memo's entries, and keeps the hashes of those that stay.
func (m *memo) apply(edits map[string]treeEntry) {
	entries, hashes := make([]git.Entry, 0, len(m.Entries)+len(edits)), make([]statHash, 0, len(m.Entries)+len(edits))
	from := 0
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		at, known := search(m.Entries, name)
		entries, hashes = append(entries, m.Entries[from:at]...), append(hashes, m.hashes[from:at]...)
		var kept statHash
		if from = at; known {
			kept, from = m.hashes[at], at+1
		}
		if mode := edits[name].mode; mode != "" {
			entries, hashes = append(entries, git.Entry{Path: name, Mode: mode}), append(hashes, kept)
		}
	}
	m.Entries, m.hashes = append(entries, m.Entries[from:]...), append(hashes, m.hashes[from:]...)
}

// A treeWriter stores edited copies of a tree's directories, through one process.
type treeWriter struct {
	old   *storedTree
	in    io.Writer
	out   *bufio.Reader
	close func(context.Context) error
}

func (sc statCache) newTreeWriter(ctx context.Context, old *storedTree) (*treeWriter, error) {
	cmd := sc.ws.repo.Command(ctx, "mktree", "-z", "--missing", "--batch")
	in, out, err := startPiped(cmd)
	return &treeWriter{old: old, in: in, out: out, close: func(ctx context.Context) error {
		closeErr := in.Close()
		_, err := proc.Wait(ctx, cmd)
		return cmp.Or(err, closeErr)
	}}, err
}

// write takes edits by their paths from dir. It returns the new directory's id,
// or "" if nothing is left in it.
func (w *treeWriter) write(dir string, edits map[string]treeEntry) (string, error) {
	old, err := w.old.dir(dir)
	if err != nil {
		return "", err
	}
	entries, below := maps.Collect(maps.All(old)), map[string]map[string]treeEntry{}
	for name, e := range edits {
		if first, rest, nested := strings.Cut(name, "/"); !nested {
			entries[name] = e
		} else if below[first] == nil {
			below[first] = map[string]treeEntry{rest: e}
		} else {
			below[first][rest] = e
		}
	}
	for name, edits := range below {
		id, err := w.write(path.Join(dir, name), edits)
		if err != nil {
			return "", err
		}
		entries[name] = treeEntry{mode: "40000", id: id}
	}
	var listing []byte
	for name, e := range entries {
		if e.id != "" {
			kind := cmp.Or(objectKinds[e.mode], "blob")
			listing = append(listing, e.mode+" "+kind+" "+e.id+"\t"+name+"\x00"...)
		}
	}
	if listing == nil {
		return "", nil
	}
	if _, err := w.in.Write(append(listing, 0)); err != nil {
		return "", err
	}
	id, err := w.out.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("git mktree: %w", err)
	}
	return strings.TrimSuffix(id, "\n"), nil
}

var objectKinds = map[string]string{"40000": "tree", "160000": "commit"}

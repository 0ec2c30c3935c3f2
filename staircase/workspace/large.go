package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
)

// A snapshot holds only the size and hash of a large untracked file, in a
// [git.StandIn]. The working tree is the one place that has its contents.

// standIn is a [git.StandInFunc]. It hashes a file again only if it was written.
func (g *Git) standIn(ctx context.Context, name string) (string, error) {
	_, own := g.StateDirs()
	now, err := stampNow(own)
	if err != nil {
		return "", err
	}
	file, record := filepath.Join(g.Dir(), name), filepath.Join(own, "large", state.Key(name))
	version := now.version(file)
	last, _ := os.ReadFile(record) // without one, the file is hashed
	blob, sameVersion := bytes.CutPrefix(last, []byte(version+"\n"))
	if _, valid := git.ParseStandIn(blob); version == "" || !sameVersion || !valid {
		large, err := copyAndHash(io.Discard, file, -1)
		if err != nil {
			return "", err
		}
		blob = large.Blob()
		_ = state.WriteFile(record, append([]byte(version+"\n"), blob...))
		state.Prune(filepath.Dir(record), 1024)
	}
	id, err := g.repo.Feed(ctx, blob, "hash-object", "-w", "--stdin")
	return string(bytes.TrimSpace(id)), err
}

// copyAndHash copies at most size bytes of a file, or all if size is negative.
func copyAndHash(to io.Writer, file string, size int64) (git.StandIn, error) {
	f, err := os.Open(file)
	if err != nil {
		return git.StandIn{}, err
	}
	defer func() { _ = f.Close() }()
	var from io.Reader = f
	if size >= 0 {
		from = io.LimitReader(f, size)
	}
	hash := sha256.New()
	n, err := io.Copy(io.MultiWriter(to, hash), from)
	return git.StandIn{Size: n, Sum: [sha256.Size]byte(hash.Sum(nil))}, err
}

// readLarge gives a large file's text if the working tree still has it, perhaps
// with more appended. Otherwise, and for a binary file, it gives the stand-in.
func (t *storedTree) readLarge(name string, want git.StandIn) []byte {
	file := filepath.Join(t.g.Dir(), name)
	var text bytes.Buffer
	if git.IsLarge(file) && isText(file) {
		if got, err := copyAndHash(&text, file, want.Size); err == nil && got == want {
			return text.Bytes()
		}
	}
	return want.Blob()
}

// isText goes by git's rule, but knows UTF-16 by its byte order mark.
func isText(file string) bool {
	var head bytes.Buffer
	_, err := copyAndHash(&head, file, 8000)
	start := head.Bytes()
	isUTF16 := bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
	return err == nil && (isUTF16 || bytes.IndexByte(start, 0) < 0)
}

// standIns returns those of a snapshot by path.
func (t *storedTree) standIns(ctx context.Context) (map[string]git.StandIn, error) {
	// Of commits, only our own can hold one: that of a submodule's edits.
	obj, err := t.g.objects.read(t.id)
	if err != nil || obj.kind == "commit" && !bytes.Contains(obj.data, []byte("\nauthor checks <checks@localhost>")) {
		return nil, err
	}
	head, err := t.g.objects.commit("HEAD")
	if err != nil {
		return nil, err
	}
	uncommitted, err := t.g.Change(ctx, staircase.Snapshot(head), staircase.Snapshot(t.id))
	if err != nil {
		return nil, err
	}
	found := map[string]git.StandIn{}
	for _, f := range uncommitted.Files {
		if f.Status == diff.Deleted || f.Kind != diff.Regular {
			continue
		}
		_, blob, err := t.blob(f.Path)
		if err != nil {
			return nil, err
		}
		if large, ok := git.ParseStandIn(blob); ok {
			found[f.Path] = large
		}
	}
	return found, nil
}

// Unstored serves [git.Unstored].
func (t *storedTree) Unstored(ctx context.Context) ([]string, error) {
	found, err := t.standIns(ctx)
	paths := slices.Sorted(maps.Keys(found))
	err = errors.Join(err, t.eachSubmodule(ctx, func(name string, sub *Git, commit staircase.Snapshot) error {
		inside, err := sub.stored(commit).Unstored(ctx)
		for _, file := range inside {
			paths = append(paths, name+"/"+file)
		}
		return err
	}))
	return paths, err
}

// fillLarge replaces the stand-ins in a checkout of s with copies from the
// working tree. It fails if one has changed since, as dir would not then hold s.
func (cl cloner) fillLarge(ctx context.Context, dir string, s staircase.Snapshot) error {
	found, err := cl.from.stored(s).standIns(ctx)
	for name, large := range found {
		if err := cl.copyLarge(name, large, dir); err != nil {
			return fmt.Errorf("%s is untracked and too large to have been stored: %w", name, err)
		}
	}
	return err
}

func (cl cloner) copyLarge(name string, want git.StandIn, dir string) error {
	to, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	got, err := copyAndHash(to, filepath.Join(cl.from.Dir(), name), want.Size)
	if err == nil && got != want {
		err = errors.New("it has changed since")
	}
	return errors.Join(err, to.Close())
}

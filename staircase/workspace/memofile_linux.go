package workspace

import (
	"encoding/binary"
	"strings"

	"github.com/stairwell/stairwell/internal/git"
	"github.com/stairwell/stairwell/internal/state"
)

// A memo is read on every run and holds a line for each file, so its format is
// the plainest there is: numbers of eight bytes, and texts that end in NUL.
// A file of another version, or a damaged one, is no memo.
const memoVersion = "memo-4"

// write does what it can: without a memo, the next snapshot is only slower.
func (m *memo) write(file string) {
	b := make([]byte, 0, 64*len(m.Entries)+4096)
	text := func(s string) { b = append(append(b, s...), 0) }
	number := func(n uint64) { b = binary.LittleEndian.AppendUint64(b, n) }
	text(memoVersion)
	text(m.Tree)
	text(m.environment)
	for _, n := range []uint64{m.taken.device, uint64(m.taken.time), uint64(m.expires), uint64(len(m.Entries))} {
		number(n)
	}
	for i, e := range m.Entries {
		text(e.Path)
		text(e.Mode)
		number(uint64(m.hashes[i]))
	}
	for _, list := range [][]watched{m.dirs, m.rules} {
		number(uint64(len(list)))
		for _, w := range list {
			text(w.path)
			number(uint64(w.hash))
			number(w.inode)
		}
	}
	for _, name := range m.ignored {
		text(name)
	}
	state.WriteCache(file, b)
}

func readMemo(file string) *memo {
	data, ok := state.ReadCache(file)
	if !ok {
		return nil
	}
	all, at := string(data), 0
	text := func() string {
		s, _, _ := strings.Cut(all[at:], "\x00")
		at += len(s) + 1
		return s
	}
	number := func() uint64 {
		at += 8
		return binary.LittleEndian.Uint64(data[at-8:])
	}
	if text() != memoVersion {
		return nil
	}
	m := &memo{}
	m.Tree, m.environment = text(), text()
	m.taken.device, m.taken.time, m.expires = number(), int64(number()), int64(number())
	m.Entries = make([]git.Entry, number())
	m.hashes = make([]statHash, len(m.Entries))
	for i := range m.Entries {
		m.Entries[i].Path, m.Entries[i].Mode, m.hashes[i] = text(), text(), statHash(number())
	}
	for _, list := range []*[]watched{&m.dirs, &m.rules} {
		for range number() {
			*list = append(*list, watched{path: text(), hash: statHash(number()), inode: number()})
		}
	}
	for at < len(all) {
		m.ignored = append(m.ignored, text())
	}
	return m
}

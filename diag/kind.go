package diag

import (
	"hash/maphash"
	"path"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/internal/noise"
	"github.com/stairwell/stairwell/diag/internal/scan"
)

// setKinds hashes all that two findings must share to match, their place aside.
// The severity is part of it, or a warning that became an error would pass.
func setKinds(old, now []finding, c diff.Change) {
	seed := maphash.MakeSeed()
	inParallel(2, func(side int) {
		fs := [...][]finding{old, now}[side]
		for i := range fs {
			if d := fs[i].d; d.IsOpaque() {
				fs[i].kind = uint64(side) // unlike anything on the other side
			} else {
				fs[i].kind = kindOf(seed, d, d.Test, d.Message)
			}
		}
	})
	followRenames(old, now, c, seed)
}

func kindOf(seed maphash.Seed, d *Diagnostic, test, message string) uint64 {
	b := make([]byte, 0, 512)
	for _, field := range [...]string{d.Check, d.Rule, string(d.Severity), test} {
		b = append(append(b, field...), 0)
	}
	return maphash.Bytes(seed, noise.Normaliser{}.AppendTo(b, message))
}

// followRenames gives a finding that names a renamed file the kind it had under
// the old name. One that was worded just so before keeps its kind: "index.ts"
// may mean a file that stayed.
func followRenames(old, now []finding, c diff.Change, seed maphash.Seed) {
	names, words := map[string]string{}, map[string]string{}
	for _, f := range c.Files {
		if f.Status == diff.Renamed {
			addFormerNames(names, f.Path, f.OldPath)
			addFormerWords(words, f.Path, f.OldPath)
		}
	}
	if len(names) == 0 {
		return
	}
	known := make(map[uint64]struct{}, len(old))
	for i := range old {
		known[old[i].kind] = struct{}{}
	}
	for i := range now {
		f := &now[i]
		if _, ok := known[f.kind]; !ok && !f.d.IsOpaque() {
			test, message := replaceNames(f.d.Test, names, inPath), replaceNames(f.d.Message, names, inPath)
			if test == f.d.Test && test != "" {
				test = replaceNames(test, words, scan.IsWord)
				message = strings.ReplaceAll(message, f.d.Test, test)
			}
			f.kind = kindOf(seed, f.d, test, message)
		}
	}
}

// addFormerNames maps each way to write a renamed file's path to the old path
// written the same way: whole, from any directory above it, or as a module.
func addFormerNames(names map[string]string, is, was string) {
	if strings.Contains(is, "/") {
		names[module(is)] = module(was)
		names[strings.ReplaceAll(module(is), "/", ".")] = strings.ReplaceAll(module(was), "/", ".")
	}
	names[path.Base(is)] = path.Base(was)
	for {
		names[is] = was
		dir, rest, ok := strings.Cut(is, "/")
		if !ok || !strings.HasPrefix(was, dir+"/") {
			return
		}
		is, was = rest, was[len(dir)+1:]
	}
}

// addFormerWords maps each part of a renamed file's path to what it was. A test's name
// may hold those parts in any notation, as it does in old::case and pkg.OldTest.case.
func addFormerWords(words map[string]string, file, oldFile string) {
	is, was := strings.Split(module(file), "/"), strings.Split(module(oldFile), "/")
	for i, j := len(is)-1, len(was)-1; min(i, j) >= 0; i, j = i-1, j-1 {
		if is[i] != was[j] {
			words[is[i]] = was[j]
		}
	}
}

func module(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

func inPath(c byte) bool { return scan.IsWord(c) || c == '/' || c == '.' || c == '-' }

func replaceNames(s string, names map[string]string, inName func(byte) bool) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(s); i++ {
		if !scan.IsWord(s[i]) {
			continue
		}
		word := strings.TrimRight(s[i:i+scan.Span(s[i:], inName)], ".")
		if was, ok := names[word]; ok {
			b.WriteString(s[done:i])
			b.WriteString(was)
			done = i + len(word)
		}
		i += len(word)
	}
	return b.String() + s[done:]
}

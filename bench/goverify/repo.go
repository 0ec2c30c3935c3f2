package main

import (
	"context"
	"fmt"
	"go/build"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/bench/internal/sh"
	"github.com/stairwell/stairwell/diag/diff"
)

// everything is what the verifiers are measured against.
const everything = "go vet ./... && go test ./..."

// A repo is a private copy of a module.
type repo struct {
	name, dir string
	files     diff.MapTree
	random    *rand.Rand
}

func openRepo(ctx context.Context, source, dir string, seed uint64) (*repo, error) {
	r := &repo{name: filepath.Base(source), dir: dir, random: rand.New(rand.NewPCG(seed, 0))}
	var err error
	switch source {
	case "generated":
		r.files = generate(r.random)
	case "stdlib":
		r.files, err = standardSyntax(ctx)
	default:
		r.files, err = readTree(source)
	}
	if err != nil {
		return nil, err
	}
	err = sh.WriteFiles(dir, r.files)
	time.Sleep(2 * time.Second) // go test caches no result that rests on a newer file
	return r, err
}

func readTree(dir string) (diff.MapTree, error) {
	files, tree := diff.MapTree{}, os.DirFS(dir)
	return files, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != ".":
			// The verifiers follow a change into nested modules, and "./..." does not.
			if _, err := fs.Stat(tree, name+"/go.mod"); entry.Name() == ".git" || err == nil && !strings.Contains(name, "testdata") {
				return fs.SkipDir
			}
		case entry.Type().IsRegular() && name != ".git" && name != "checks.yaml":
			data, err := fs.ReadFile(tree, name)
			files[name] = string(data)
			return err
		}
		return nil
	})
}

// withFaults seeds a sample of n faults, one at a time, and calls try while each is in place.
func (r *repo) withFaults(n int, try func(fault, diff.Change) error) error {
	all, err := r.survey()
	if err != nil {
		return err
	}
	for _, f := range sample(r, all, n) {
		edited := maps.Clone(r.files)
		edited[f.file] = f.apply(r.files[f.file])
		if err := sh.WriteFiles(r.dir, diff.MapTree{f.file: edited[f.file]}); err != nil {
			return err
		}
		if err := try(f, diff.Between(r.files, edited)); err != nil {
			return fmt.Errorf("%v: %w", f, err)
		}
		if err := sh.WriteFiles(r.dir, diff.MapTree{f.file: r.files[f.file]}); err != nil {
			return err
		}
	}
	return nil
}

// sources lists the files that are built into the module's own packages.
func (r *repo) sources() []string {
	names, _ := r.files.Paths() // a tree in memory always lists
	return slices.DeleteFunc(names, func(name string) bool {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if base := path.Base(dir); base == "testdata" || base == "vendor" || strings.ContainsAny(base[:1], "._") {
				return true
			}
		}
		built, _ := build.Default.MatchFile(filepath.Join(r.dir, filepath.FromSlash(path.Dir(name))), path.Base(name))
		return !built || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go")
	})
}

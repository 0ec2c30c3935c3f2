package main

import (
	"context"
	"fmt"
	"go/build"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/proc"
)

// everything is what the verifiers are measured against.
const everything = "go vet ./... && go test ./..."

// A repo is a private copy of a module that passes its own checks.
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
	withoutOtherTools(r.files)
	if err := r.writeAll(); err != nil {
		return nil, err
	}
	return r, r.must(ctx, everything)
}

// withoutOtherTools removes what would make "checks init" add linters and
// generators. They are not what is measured, and a generator may do anything.
func withoutOtherTools(files diff.MapTree) {
	for name, contents := range files {
		switch {
		case name == "Makefile", name == "staticcheck.conf", strings.HasPrefix(name, ".golangci."), strings.HasPrefix(name, ".github/"):
			delete(files, name)
		case !strings.Contains(name, "testdata/"):
			files[name] = strings.ReplaceAll(contents, "\n//go:generate ", "\n//no:generate ")
		}
	}
}

func (r *repo) at(dir string) *repo { return &repo{name: r.name, dir: dir, files: r.files} }

func (r *repo) writeAll() error {
	for name, contents := range r.files {
		if err := r.write(name, contents); err != nil {
			return err
		}
	}
	time.Sleep(2 * time.Second) // go test caches no result that rests on a newer file
	return nil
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

func (r *repo) write(name, contents string) error {
	file := filepath.Join(r.dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(contents), 0o644)
}

// with calls f while one file has other contents.
func (r *repo) with(name, contents string, f func() error) error {
	if err := r.write(name, contents); err != nil {
		return err
	}
	if err := f(); err != nil {
		return err
	}
	return r.write(name, r.files[name])
}

// An ending is how a script went.
type ending struct {
	exit   int
	output string
	cost   cost
}

// A cost is in seconds: on the clock, and of processor time with all children.
type cost struct{ wall, cpu float64 }

func shell(ctx context.Context, dir, script string) (ending, error) {
	var out strings.Builder
	cmd := proc.Command(ctx, "sh", "-c", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &out
	start := time.Now()
	exit, err := proc.Run(ctx, cmd)
	if err != nil {
		return ending{}, err
	}
	used := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return ending{exit, out.String(), cost{time.Since(start).Seconds(), used.Seconds()}}, nil
}

func (r *repo) must(ctx context.Context, script string) error {
	_, err := r.expect(ctx, script, 0)
	return err
}

func (r *repo) expect(ctx context.Context, script string, exit int) (cost, error) {
	end, err := shell(ctx, r.dir, script)
	if err == nil && end.exit != exit {
		err = fmt.Errorf("%s: exit status %d, not %d\n%s", script, end.exit, exit, text.Tail([]byte(end.output), 2000))
	}
	return end.cost, err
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

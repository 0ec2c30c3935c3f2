package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/stop"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/guard"
)

const (
	// FileName is where a repository keeps its checks, at its root or in a project's folder.
	FileName = "checks.yaml"

	// newestVersion is the latest version of the file that this release reads.
	newestVersion = 1

	// maxSize is the largest file that is read, in bytes.
	maxSize = 1 << 20
)

// Config is a loaded checks.yaml.
type Config struct {
	Staircase *staircase.Staircase
	Stop      stop.Policy
	Ladder    ladder.Ladder

	file string
}

// Rules returns what a loop needs.
func (c *Config) Rules() loop.Rules {
	return loop.Rules{Staircase: c.Staircase, Stop: c.Stop, Ladder: &c.Ladder, File: c.file}
}

// Options adds a caller's plug-ins to what the file can name.
type Options struct {
	// File is the file's path in the tree. The default is [FileName], in Project.
	File string

	// Project is the folder that the file is for, from the tree's root. The file's
	// paths start there. If it and File are empty, it is the first folder with a
	// [FileName] on the way from the root down to From.
	Project, From string

	// Parsers can be named with "parser:", and Verifiers with "uses:". Either
	// replaces a built-in one of the same name.
	Parsers   map[string]verifier.Parser
	Verifiers map[string]verifier.Verifier

	// Guards run after the built-in one, which also reads Languages.
	// GuardRules names their rules, so that guard.allow accepts them.
	Guards     []verifier.Guard
	GuardRules []string
	Languages  []guard.Language

	// Runner runs every command. The default is [verifier.Local].
	Runner verifier.Runner

	links []string // the symbolic links that led to File
}

func (o Options) file() string { return cmp.Or(o.File, path.Join(o.Project, FileName)) }

// An Error lists every mistake in a file.
type Error struct {
	File     string
	Problems []Problem // sorted by line
}

// A Problem is one mistake.
type Problem struct {
	Line    int // 0 if it concerns the whole file
	Message string
}

func (e *Error) Error() string {
	const most = 20
	var lines []string
	for _, p := range e.Problems[:min(len(e.Problems), most)] {
		if p.Line > 0 {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", e.File, p.Line, p.Message))
		} else {
			lines = append(lines, e.File+": "+p.Message)
		}
	}
	if len(e.Problems) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(e.Problems)-most))
	}
	return strings.Join(lines, "\n")
}

// ErrMissing is wrapped, as is [fs.ErrNotExist], by the error for a tree
// without the file.
var ErrMissing = errors.New("there is no " + FileName)

type missingError struct{ file string }

func (e missingError) Error() string {
	if path.Dir(e.file) != "." {
		return "there is no " + e.file + "; run checks init there to write one"
	}
	return "there is no " + e.file + " at the repository's root; run checks init to write one, " +
		"or go to the folder of a project that has its own"
}

func (missingError) Unwrap() []error { return []error{ErrMissing, fs.ErrNotExist} }

// Locate returns the project whose file [Load] would read: "." for the root's, or
// "" if there is none to be found.
func Locate(fsys fs.FS, o Options) string {
	return o.locate(func(file string) error { _, err := fs.Stat(fsys, file); return err })
}

// Load reads the file from fsys, which is the repository's root. If there is none, the error wraps
// [ErrMissing]; if it has mistakes, the error is an [*Error].
func Load(fsys fs.FS, o Options) (*Config, error) {
	o.Project = Locate(fsys, o)
	f, err := fsys.Open(o.file())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingError{o.file()}
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(data, o)
}

// LoadTree is [Load] for a snapshot's tree, such as the base's.
func LoadTree(tree diff.Tree, o Options) (*Config, error) {
	o.Project = o.locate(func(file string) error { _, err := tree.ReadFile(file); return err })
	data, err := tree.ReadFile(o.file())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingError{o.file()}
	} else if err != nil {
		return nil, err
	}
	// A tree gives a symbolic link as its target, which no valid file looks like.
	if len(data) < 4096 && !bytes.ContainsAny(data, ":\n") && len(o.links) < 8 {
		target := o
		target.File, target.links = path.Join(path.Dir(o.file()), string(data)), append(slices.Clip(o.links), glob.Literal(o.file()))
		if c, err := LoadTree(tree, target); !errors.Is(err, ErrMissing) {
			return c, err
		}
	}
	return Parse(data, o)
}

// Loader returns the function with which a loop or a lane reads the file from
// the tree that it trusts.
func Loader(o Options) loop.Loader {
	return func(tree diff.Tree) (loop.Rules, error) {
		c, err := LoadTree(tree, o)
		if err != nil {
			return loop.Rules{}, err
		}
		return c.Rules(), nil
	}
}

// Parse reads a file's contents.
func Parse(data []byte, o Options) (*Config, error) {
	r := &reader{options: o}
	var c *Config
	if len(data) > maxSize {
		r.problem(0, "the file is larger than the limit of 1 MiB")
	} else if data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data); err != nil {
		r.problem(0, "the file is not text: %v", err)
	} else if root, ok := r.document(data); ok {
		c = r.config(root)
	}
	if len(r.problems) > 0 {
		slices.SortStableFunc(r.problems, func(a, b Problem) int { return a.Line - b.Line })
		return nil, &Error{File: o.file(), Problems: slices.Compact(r.problems)}
	}
	return c, nil
}

package seed

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/glob"
	"github.com/stairwell/stairwell/staircase/internal/mutate"
	"github.com/stairwell/stairwell/staircase/measure"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/builtin"
	"github.com/stairwell/stairwell/verifier/language"
)

const (
	defaultCount = 40

	// These bound the reading of a large repository, which is sampled.
	minFiles     = 1000
	maxFileBytes = 1 << 20
)

// ErrNothingToMutate is returned for a tree with no code that seed can read.
var ErrNothingToMutate = errors.New("found no code of a known language to mutate, tests aside")

// Options chooses the faults. The zero value is ready to use.
type Options struct {
	Count int    // the most to make; the default is 40
	Seed  uint64 // the same seed and tree give the same faults

	// Paths limits the files to those that match, and Ignore leaves some out.
	Paths, Ignore []string

	// Generated names the files that a tool writes. Those with the usual header
	// are recognised without it.
	Generated []verifier.Generated

	Languages []language.Language // besides the built-in ones
}

// Faults returns faults that apply to the tree, spread over kinds and files.
func Faults(tree diff.Tree, o Options) ([]measure.Fault, error) {
	for _, pattern := range o.Paths {
		if err := glob.Validate(pattern); err != nil {
			return nil, err
		}
	}
	paths, err := tree.Paths()
	if err != nil {
		return nil, err
	}
	if o.Count <= 0 {
		o.Count = defaultCount
	}
	s := seeder{
		tree: tree, options: o, random: rand.New(rand.NewPCG(o.Seed, 0)), languages: builtin.Languages(o.Languages...),
		mutators: map[string]*mutate.Mutator{}, found: map[string][]mutation{},
		kinds: []string{language.WrongName, language.WrongType, language.FlippedCondition, mutate.DroppedCall,
			language.DroppedAwait, staleGenerated},
	}
	// These measure how good the tests are, rather than which check catches what.
	subtle := []string{
		language.SkippedBranch, language.ChangedReturn, language.ChangedOperator, language.ChangedBoundary,
		language.ChangedConstant,
	}
	for _, l := range s.languages {
		for _, m := range l.Mutations.Rules {
			if !slices.Contains(s.kinds, m.Kind) && !slices.Contains(subtle, m.Kind) {
				s.kinds = append(s.kinds, m.Kind)
			}
		}
	}
	paths = slices.DeleteFunc(slices.Clone(paths), func(p string) bool {
		return glob.Match(o.Ignore, p) || len(o.Paths) > 0 && !glob.Match(o.Paths, p) || s.isForeign(p)
	})
	s.random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	if err := errors.Join(s.mutateCode(paths), s.mutateGenerated(paths)); err != nil {
		return nil, err
	}
	faults := s.roundRobin()
	if len(faults) == 0 {
		return nil, ErrNothingToMutate
	}
	return faults, nil
}

type seeder struct {
	tree      diff.Tree
	options   Options
	random    *rand.Rand
	languages language.Set
	mutators  map[string]*mutate.Mutator // by extension
	kinds     []string                   // in the order in which they take turns
	found     map[string][]mutation
}

// isForeign reports whether a path is hidden, a fixture or someone else's code.
func (s *seeder) isForeign(p string) bool {
	return s.languages.IsForeign(p) || language.Patterns{"third_party/", ".*/"}.Match(p)
}

// mutator returns nil unless p is code that checks are meant to protect, and no
// test, declaration or tool's setting.
func (s *seeder) mutator(p string) (m *mutate.Mutator, err error) {
	m, known := s.mutators[path.Ext(p)]
	if !known {
		m, err = mutate.New(s.languages, p)
		s.mutators[path.Ext(p)] = m
	}
	if m == nil || m.Skip.Match(p) || s.languages.IsTest(p) || s.isGenerated(p) {
		return nil, err
	}
	return m, nil
}

// read returns nil for a file that is too big or not text.
func (s *seeder) read(p string) (*file, error) {
	contents, err := s.tree.ReadFile(p)
	if err != nil || len(contents) > maxFileBytes || slices.Contains(contents, 0) {
		return nil, err
	}
	return &file{path: p, text: string(contents)}, nil
}

func (s *seeder) mutateCode(paths []string) error {
	budget := max(minFiles, s.options.Count)
	for _, p := range paths {
		m, err := s.mutator(p)
		if err != nil {
			return err
		} else if m == nil {
			continue
		}
		if budget--; budget < 0 {
			break
		}
		f, err := s.read(p)
		switch {
		case err != nil:
			return err
		case f == nil:
		case mutate.SaysGenerated(f.text):
			s.keep(staleOutput(f))
		default:
			byKind := map[string][]mutation{}
			for _, at := range m.Find(f.text) {
				byKind[at.Kind] = append(byKind[at.Kind], mutation{kind: at.Kind, file: f, start: at.Start, end: at.End, with: at.With})
			}
			for _, k := range s.kinds {
				s.keep(byKind[k])
			}
		}
	}
	return nil
}

// keep takes some of one file's mutations of one kind. Each gets a turn, so
// that every file gives one before any gives two.
func (s *seeder) keep(sites []mutation) {
	s.random.Shuffle(len(sites), func(i, j int) { sites[i], sites[j] = sites[j], sites[i] })
	for turn, m := range sites[:min(len(sites), s.options.Count)] {
		m.turn = turn
		s.found[m.kind] = append(s.found[m.kind], m)
	}
}

// roundRobin takes from each kind in turn.
func (s *seeder) roundRobin() []measure.Fault {
	for _, k := range s.kinds {
		list := s.found[k]
		s.random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		// Languages share the corpus as they share the files, but none is left out.
		seen := map[string]bool{}
		for i := range list {
			if ext := path.Ext(list[i].file.path); !seen[ext] {
				seen[ext], list[i].turn = true, -1
			}
		}
		slices.SortStableFunc(list, func(a, b mutation) int { return cmp.Compare(a.turn, b.turn) })
	}
	var faults []measure.Fault
	for n, more := 0, true; more; n++ {
		more = false
		for _, k := range s.kinds {
			if list := s.found[k]; n < len(list) && len(faults) < s.options.Count {
				faults, more = append(faults, list[n].fault()), true
			}
		}
	}
	slices.SortFunc(faults, func(a, b measure.Fault) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(faults, func(a, b measure.Fault) bool { return a.Name == b.Name })
}

// Write saves faults in a directory, which it makes if need be, and says how
// many were not there yet. It never replaces a file: a fault's name holds the
// hash of its patch, so one of that name is the same fault, or a person's edit of it.
func Write(dir string, faults []measure.Fault) (added int, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return 0, err
	}
	for _, fault := range faults {
		if !filepath.IsLocal(fault.Name) {
			return added, fmt.Errorf("%q is not a file name", fault.Name)
		}
		f, err := os.OpenFile(filepath.Join(dir, fault.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return added, err
		}
		_, err = f.Write(fault.Patch)
		if err = errors.Join(err, f.Close()); err != nil {
			return added, errors.Join(err, os.Remove(f.Name()))
		}
		added++
	}
	return added, nil
}

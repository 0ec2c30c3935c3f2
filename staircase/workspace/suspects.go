package workspace

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/staircase"
)

// withdraw removes the neighbours and the suspects if a run has read one, and says which.
func (m *mirror) withdraw() string {
	why := m.withdrawSuspects()
	if name := m.neighbours.sought(); name != "" {
		removeNeighbours(m.to.Name())
		m.neighbours, why = nil, "it looked for "+name+", which lies outside the repository"
	}
	return why
}

func (m *mirror) withdrawSuspects() string {
	var witness string
	for name, given := range m.suspects {
		file := filepath.Join(m.to.Name(), name)
		info, err := os.Lstat(file)
		if err != nil {
			continue
		}
		read, _ := fileTimes(file)
		rewritten := !info.ModTime().Equal(given)
		wasRead := !read.Equal(given) && (!rewritten || read.Before(info.ModTime()))
		if wasRead && (witness == "" || name < witness) {
			witness = name
		}
	}
	if witness == "" && len(m.suspects) > 0 && !recordsReads(state.Private(m.to.Name())) {
		witness = slices.Min(slices.Collect(maps.Keys(m.suspects)))
	}
	if witness == "" {
		return ""
	}
	for name := range m.suspects {
		_ = os.Remove(filepath.Join(m.to.Name(), name)) // one that stays changes no verdict on a test
	}
	clear(m.suspects)
	return "the ignored file " + witness + " was written after the change began; name it under copy, or make it in setup"
}

// recordsReads reports whether the file system of dir keeps access times.
func recordsReads(dir string) bool {
	probe := filepath.Join(dir, "probe")
	if os.WriteFile(probe, []byte("x"), 0o600) != nil || os.Chtimes(probe, neverRead, neverRead) != nil {
		return false
	}
	_, err := os.ReadFile(probe)
	read, _ := fileTimes(probe)
	return err == nil && read.After(neverRead)
}

// changeBegan returns the earliest sign of a change from base: a task's start, a
// changed file or a commit. A later edit erases a file's sign, so it is stored.
func (cl cloner) changeBegan(ctx context.Context, base staircase.Snapshot, files []diff.File, task time.Time) time.Time {
	if len(files) == 0 {
		return task
	}
	signs := []time.Time{task}
	for _, f := range files {
		_, changed := fileTimes(filepath.Join(cl.from.Dir(), f.Path))
		signs = append(signs, changed)
	}
	commitTimes := func(args ...string) {
		out, _ := cl.from.repo.Run(ctx, append([]string{"log", "--no-show-signature", "--format=%at"}, args...)...)
		for field := range strings.FieldsSeq(out) {
			if seconds, err := strconv.ParseInt(field, 10, 64); err == nil {
				signs = append(signs, time.Unix(seconds+1, 0)) // git drops the fraction
			}
		}
	}
	if commit, _ := cl.from.objects.commit(cl.from.orEmpty(base)); commit != "" { // a task's start is no commit
		commitTimes(commit+"..HEAD", "--")
	}
	if signs = slices.DeleteFunc(signs, time.Time.IsZero); len(signs) == 0 {
		commitTimes("-1") // a deletion leaves no time behind
	}
	_, own := cl.from.StateDirs()
	record := filepath.Join(own, "changes-began", state.Key(string(base)))
	stored, _ := os.ReadFile(record)
	if earlier, err := time.Parse(time.RFC3339Nano, string(stored)); err == nil {
		signs = append(signs, earlier)
	}
	began := slices.MinFunc(append(signs, time.Now()), time.Time.Compare)
	_ = state.WriteFile(record, []byte(began.Format(time.RFC3339Nano))) // the other signs remain
	state.Prune(filepath.Dir(record), 16)
	return began
}

package lane

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/ladder"
)

// maxRecord bounds one append.
const maxRecord = 16 << 20

// A Journal is a [Store] in one append-only file of JSON lines, which several
// processes may use at once. A last line that a crash cut short is dropped.
// Any other damage is an error, and the file is then left as it is.
type Journal struct {
	path string

	mu     sync.Mutex
	offset int64 // how much of the file has been indexed
	lines  int
	open   bool // the last line is whole but has no newline
	lanes  []*journalLane
	byName map[string]*journalLane
}

type journalLane struct {
	Entry
	spans []span
	head  []byte // of its last line, until List has taken Last and At from it
}

type span struct{ offset, size int64 }

// NewJournal returns the journal at path. The first append makes the file.
func NewJournal(path string) *Journal {
	return &Journal{path: path, byName: map[string]*journalLane{}}
}

// List implements [Store].
func (j *Journal) List(ctx context.Context) ([]Entry, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.refresh(ctx); err != nil {
		return nil, err
	}
	j.lanes = slices.DeleteFunc(j.lanes, func(l *journalLane) bool { return l.Events == 0 }) // pruned
	entries := make([]Entry, len(j.lanes))
	for i, lane := range j.lanes {
		if lane.head != nil {
			var r record
			if err := jsonv2.Unmarshal(lane.head, &r); err != nil {
				return nil, fmt.Errorf("cannot read lane %s in the lane journal %s: %w", lane.Name, j.path, err)
			}
			lane.Last, lane.At, lane.head = r.Last, r.At, nil
		}
		entries[i] = lane.Entry
	}
	return entries, nil
}

// Load implements [Store].
func (j *Journal) Load(ctx context.Context, name string) ([]ladder.Event, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.refresh(ctx); err != nil {
		return nil, err
	}
	lane := j.lane(name)
	if lane.Events == 0 {
		return nil, fmt.Errorf("%w: %q", ErrNotFound, name)
	}
	f, err := os.Open(j.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // nothing was written
	history := make([]ladder.Event, 0, lane.Events)
	for _, s := range lane.spans {
		var r record
		if err := json.NewDecoder(io.NewSectionReader(f, s.offset, s.size)).Decode(&r); err != nil {
			return nil, fmt.Errorf("cannot read the lane journal %s at byte %d: %w", j.path, s.offset, err)
		}
		history = append(history, r.Events...)
	}
	return history, nil
}

// Append implements [Store].
func (j *Journal) Append(ctx context.Context, name string, have int, events ...ladder.Event) error {
	if len(events) == 0 {
		return CheckName(name)
	}
	return j.append(ctx, name, have, events)
}

// Prune implements [Pruner]. The lane's lines stay in the file.
func (j *Journal) Prune(ctx context.Context, name string, have int) error {
	return j.append(ctx, name, have, nil)
}

func (j *Journal) append(ctx context.Context, name string, have int, events []ladder.Event) error {
	line, err := encodeRecord(name, have, events)
	if err = cmp.Or(CheckName(name), err); err != nil {
		return err
	}
	if len(line) > maxRecord {
		return invalid("event: it takes %d bytes, and the journal's limit is %d", len(line), maxRecord)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	unlock, err := j.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if j.lane(name).Events != have {
		return ErrConflict
	}
	if err := j.write(line); err != nil {
		return fmt.Errorf("cannot write the lane journal, so the step was not recorded: %w", err)
	}
	return nil
}

// lane returns a lane's index, which is empty if it has yet to be made.
func (j *Journal) lane(name string) *journalLane {
	if lane := j.byName[name]; lane != nil {
		return lane
	}
	return &journalLane{Entry: Entry{Name: name}}
}

// write replaces any torn line with a whole one, or leaves no trace.
func (j *Journal) write(line []byte) error {
	f, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // Sync has reported any fault
	if j.open {
		line = append([]byte{'\n'}, line...)
	}
	if err := f.Truncate(j.offset); err != nil {
		return err
	}
	if _, err = f.WriteAt(line, j.offset); err == nil {
		err = f.Sync()
	}
	if err != nil {
		return errors.Join(err, f.Truncate(j.offset))
	}
	if j.offset == 0 {
		if dir, err := os.Open(filepath.Dir(j.path)); err == nil {
			_ = errors.Join(dir.Sync(), dir.Close()) // not every system can sync a directory
		}
	}
	return nil
}

// refresh takes the lock so that it never sees a line whose writer is about to
// fail and take it back.
func (j *Journal) refresh(ctx context.Context) error {
	info, err := os.Stat(j.path)
	if err == nil && info.Size() == j.offset || errors.Is(err, fs.ErrNotExist) && j.offset == 0 {
		return nil
	}
	unlock, err := j.lock(ctx)
	if err == nil {
		unlock()
	}
	return err
}

// lock keeps other processes out, and brings the index up to date.
func (j *Journal) lock(ctx context.Context) (unlock func(), err error) {
	if unlock, err = state.Lock(ctx, j.path+".lock"); err != nil {
		return nil, fmt.Errorf("cannot lock the lane journal: %w", err)
	}
	if err = j.index(); err != nil {
		unlock()
	}
	return unlock, err
}

// index reads the lines that have been added since it last ran.
func (j *Journal) index() error {
	f, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) && j.offset == 0 {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the lane journal: %w", err)
	}
	defer func() { _ = f.Close() }() // nothing was written
	info, err := f.Stat()
	if err != nil {
		return err
	}
	unread := info.Size() - j.offset
	if unread < 0 {
		return fmt.Errorf("the lane journal %s was cut short while in use", j.path)
	}
	lines := bufio.NewScanner(io.NewSectionReader(f, j.offset, unread))
	lines.Buffer(make([]byte, min(unread+1, 256<<10)), math.MaxInt)
	lines.Split(func(data []byte, atEOF bool) (n int, line []byte, err error) {
		if n, _, err = bufio.ScanLines(data, atEOF); n > 0 {
			line = data[:n] // with its ending, so that offsets can be counted
		}
		return n, line, err
	})
	for err == nil && lines.Scan() {
		err = j.take(lines.Bytes())
	}
	if err = cmp.Or(err, lines.Err()); err != nil {
		return fmt.Errorf("cannot use the lane journal %s: line %d: %w", j.path, j.lines+1, err)
	}
	return nil
}

func (j *Journal) take(raw []byte) error {
	whole := raw[len(raw)-1] == '\n'
	unmarked := bytes.TrimPrefix(raw, []byte("\ufeff"))
	if line := bytes.TrimRight(unmarked, "\r\n"); len(line) > 0 {
		err := j.add(line, j.offset+int64(len(raw)-len(unmarked)))
		if errors.Is(err, errDamaged) && !whole {
			return nil // torn: its writer died before anyone was told of it
		} else if err != nil {
			return err
		}
	}
	j.offset += int64(len(raw))
	if j.open = !whole; whole {
		j.lines++
	}
	return nil
}

// add indexes the line at an offset.
func (j *Journal) add(line []byte, offset int64) error {
	name, _, _ := bytes.Cut(summed(line), []byte(`"`))
	lane := j.byName[string(name)]
	if lane == nil {
		lane = &journalLane{Entry: Entry{Name: string(name)}, spans: make([]span, 0, 10)}
	}
	total := lane.Events + 1
	if !addsOne(line, name, lane.Events) {
		r, err := decodeHead(line)
		if err != nil {
			return err
		}
		if r.Have != lane.Events {
			return fmt.Errorf("it follows event %d of lane %s, which has %d; a line is missing or repeated",
				r.Have, lane.Name, lane.Events)
		}
		total = r.Total
	}
	switch {
	case total == 0: // pruned
		delete(j.byName, lane.Name)
	case lane.Events == 0:
		j.lanes, j.byName[lane.Name] = append(j.lanes, lane), lane
	}
	lane.Events, lane.head = total, appendHead(lane.head[:0], line)
	lane.spans = append(lane.spans, span{offset, int64(len(line))})
	return nil
}

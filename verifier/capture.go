package verifier

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

var errTooMuchOutput = errors.New("the tool printed more than 256 MiB; narrow the check or quieten the tool")

// A capture collects a stream in chunks. Unlike a buffer that doubles, it never
// holds more than the limit while it finds out whether the limit is passed.
type capture struct {
	total  *atomic.Int64
	chunks [][]byte
}

func (c *capture) Write(p []byte) (int, error) {
	if c.total.Add(int64(len(p))) > MaxOutput {
		return 0, errTooMuchOutput
	}
	if last := len(c.chunks) - 1; last >= 0 && len(c.chunks[last]) < 4<<10 {
		c.chunks[last] = append(c.chunks[last], p...)
	} else {
		c.chunks = append(c.chunks, bytes.Clone(p))
	}
	return len(p), nil
}

func (c *capture) bytes() []byte {
	all := bytes.Join(c.chunks, nil)
	c.chunks = nil
	return all
}

// fileClockTick bounds how far the time that a file gets lags behind time.Now.
const fileClockTick = 15 * time.Millisecond

// reports reads only the report files that one run wrote.
type reports struct {
	dir     string
	started time.Time
	stale   fs.FileInfo // the declared report as it was before the run
}

func watchReports(dir, declared string) *reports {
	r := &reports{dir: dir}
	if declared != "" {
		if info, err := os.Stat(r.path(declared)); err == nil {
			r.stale = info
			if age := time.Since(info.ModTime()); age >= 0 {
				time.Sleep(fileClockTick - age) // so that a rewrite gets another time
			}
		}
	}
	r.started = time.Now()
	return r
}

func (r *reports) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.dir, filepath.FromSlash(name))
}

func (r *reports) read(name string) ([]byte, error) {
	info, err := os.Stat(r.path(name))
	if err != nil {
		return nil, err
	}
	written, earliest := info.ModTime(), r.started.Add(-fileClockTick)
	if written.Nanosecond() == 0 {
		earliest = earliest.Truncate(time.Second) // the file system keeps whole seconds
	}
	switch {
	case written.Before(earliest), r.stale != nil && os.SameFile(info, r.stale) && written.Equal(r.stale.ModTime()):
		return nil, fmt.Errorf("%s was left by an earlier run: %w", name, fs.ErrNotExist)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("the report %s is not a regular file", name)
	case info.Size() > MaxOutput:
		return nil, errTooMuchOutput
	}
	return os.ReadFile(r.path(name))
}

package staircase

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/stairwell/stairwell/internal/secret"
	"github.com/stairwell/stairwell/internal/state"
)

// logsKept is how many climbs' logs a working tree keeps, at least.
const logsKept = 25

// A log is the file with a climb's full output. It is made on the first write.
type log struct {
	dir    string
	masker secret.Masker

	mu   sync.Mutex
	file *os.File
	last string // the check that wrote last
}

func newLog(stateDir string, masker secret.Masker) *log {
	if stateDir == "" {
		return nil
	}
	return &log{dir: filepath.Join(stateDir, "logs"), masker: masker}
}

func (l *log) writer(check string) io.Writer {
	if l == nil {
		return nil
	}
	return checkLog{l, check}
}

type checkLog struct {
	*log
	check string
}

func (w checkLog) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		if err := os.MkdirAll(w.dir, 0o700); err != nil {
			return 0, err
		}
		state.Prune(w.dir, logsKept)
		file, err := os.CreateTemp(w.dir, time.Now().UTC().Format("20060102-150405")+"-*.log")
		if err != nil {
			return 0, err
		}
		w.file = file
	}
	if w.last != w.check {
		w.last = w.check
		fmt.Fprintf(w.file, "\n=== %s\n", w.check)
	}
	_, err := w.file.Write(w.masker.Bytes(p))
	return len(p), err
}

// close returns the log's path, or "" if there is no whole log.
func (l *log) close() string {
	if l == nil || l.file == nil || l.file.Close() != nil {
		return ""
	}
	return l.file.Name()
}

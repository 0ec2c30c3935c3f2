package child

import (
	"bytes"
	"strings"
)

// A Tail is a writer that keeps the last [MaxReply] bytes.
type Tail struct{ buf []byte }

func (t *Tail) Write(p []byte) (int, error) {
	t.Add(string(p))
	return len(p), nil
}

// Add appends s.
func (t *Tail) Add(s string) {
	t.buf = append(t.buf, s...)
	if len(t.buf) > 2*MaxReply { // trimming only at twice the limit keeps the cost linear
		t.buf = append(t.buf[:0], t.Bytes()...)
	}
}

// Take returns what is kept as valid UTF-8, and forgets it.
func (t *Tail) Take() string {
	s := strings.ToValidUTF8(string(t.Bytes()), "\uFFFD")
	t.buf = t.buf[:0]
	return s
}

// Bytes returns what is kept.
func (t *Tail) Bytes() []byte { return t.buf[max(len(t.buf)-MaxReply, 0):] }

// Lines is a writer that hands each line to Each, which must not keep it.
// A line is cut after Max bytes.
type Lines struct {
	Max  int
	Each func(line []byte)
	line []byte
}

func (l *Lines) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		part, after, ended := bytes.Cut(rest, []byte("\n"))
		l.line = append(l.line, part[:min(len(part), l.Max-len(l.line))]...)
		if rest = after; ended {
			l.Flush()
		}
	}
	return len(p), nil
}

// Flush hands over a last line that has no line ending.
func (l *Lines) Flush() {
	if line := bytes.TrimSpace(l.line); len(line) > 0 {
		l.Each(line)
	}
	l.line = l.line[:0]
}

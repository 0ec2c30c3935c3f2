package child

import (
	"bytes"
)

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

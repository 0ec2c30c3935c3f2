package proc

import "strings"

// MaxTail is how much of the end of a stream a [Tail] keeps.
const MaxTail = 1 << 20

// A Tail is a writer that keeps the last [MaxTail] bytes.
type Tail struct{ buf []byte }

func (t *Tail) Write(p []byte) (int, error) {
	t.Add(string(p))
	return len(p), nil
}

// Add appends s.
func (t *Tail) Add(s string) {
	t.buf = append(t.buf, s...)
	if len(t.buf) > 2*MaxTail { // trimming only at twice the limit keeps the cost linear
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
func (t *Tail) Bytes() []byte { return t.buf[max(len(t.buf)-MaxTail, 0):] }

package lane

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/stairwell/stairwell/ladder"
)

// journalVersion is the version of the lines that a [Journal] writes.
const journalVersion = 1

// A record is one line of the journal. One with no events prunes its lane.
type record struct {
	Version int    `json:"version"`
	Sum     string `json:"sum"` // see summed

	Lane   string         `json:"lane"`
	Have   int            `json:"have"`
	Total  int            `json:"total"`
	Last   ladder.Kind    `json:"last"`
	At     time.Time      `json:"at"`
	Events []ladder.Event `json:"events"`
}

const pruned ladder.Kind = "pruned"

// summed returns the part of a line that its checksum covers: all from the lane's name on.
func summed(line []byte) []byte {
	_, rest, _ := bytes.Cut(line, []byte(`"lane":"`))
	return rest
}

// appendChecksum appends the CRC-32 of data, in hexadecimal.
func appendChecksum(to, data []byte) []byte {
	return hex.AppendEncode(to, binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)))
}

func encodeRecord(name string, have int, events []ladder.Event) ([]byte, error) {
	r := record{Version: journalVersion, Lane: name, Have: have, Last: pruned, At: time.Now().UTC(), Events: events}
	if n := len(events); n > 0 {
		r.Total, r.Last, r.At = have+n, events[n-1].Kind, events[n-1].At.UTC()
	}
	line, err := json.Marshal(r)
	if err == nil {
		r.Sum = string(appendChecksum(nil, summed(line)))
		line, err = json.Marshal(r)
	}
	return append(line, '\n'), err
}

var errDamaged = errors.New("it is damaged; restore or mend that line, since skipping it could repeat a step")

// decodeHead checks a line, and decodes all but its events, which a listing does not need.
func decodeHead(line []byte) (r record, err error) {
	switch err = jsonv2.Unmarshal(appendHead(nil, line), &r); {
	case r.Version > journalVersion: // it is not damaged, and so must never be dropped
		return r, fmt.Errorf("it has version %d, and this build reads up to version %d; upgrade checks",
			r.Version, journalVersion)
	case err != nil || r.Version != journalVersion || r.Sum != string(appendChecksum(nil, summed(line))):
		return r, errDamaged
	}
	return r, nil
}

// appendHead appends a line's record without its events.
func appendHead(to, line []byte) []byte {
	if head, _, ok := bytes.Cut(line, []byte(`,"events":`)); ok {
		return append(append(to, head...), '}')
	}
	return append(to, line...)
}

// addsOne reports whether a line is intact, and adds one event to a lane that
// has the given number. Nearly all do, and only a lane's last need be decoded:
// decoding the rest would triple the time of a listing.
func addsOne(line, name []byte, have int) bool {
	want := append(make([]byte, 0, 160), `{"version":1,"sum":"`...)
	want = append(append(appendChecksum(want, summed(line)), `","lane":"`...), name...)
	want = strconv.AppendInt(append(want, `","have":`...), int64(have), 10)
	want = strconv.AppendInt(append(want, `,"total":`...), int64(have+1), 10)
	return bytes.HasPrefix(line, append(want, ','))
}

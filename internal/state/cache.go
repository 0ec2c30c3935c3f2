package state

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
)

// WriteCache stores data behind a line with its checksum. It does what it can,
// since without the file the next run is only slower.
func WriteCache(path string, data []byte) {
	_ = WriteFile(path, append([]byte(checksum(path, data)+"\n"), data...))
}

// ReadCache returns what [WriteCache] stored. A file that is missing, damaged
// or renamed is a miss: damage can leave data that still decodes.
func ReadCache(path string) (data []byte, ok bool) {
	file, err := os.ReadFile(path)
	sum, data, _ := bytes.Cut(file, []byte("\n"))
	if err != nil || string(sum) != checksum(path, data) {
		return nil, false
	}
	return data, true
}

func checksum(path string, data []byte) string {
	return fmt.Sprintf("%s %d %08x", Key(filepath.Base(path)), len(data), crc32.ChecksumIEEE(data))
}

// Package versioned opens stored JSON documents that carry a format version.
package versioned

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Unmarshal decodes a document whose "version" is at most newest. A later one
// is refused before its fields are read, since their shapes may have changed.
func Unmarshal(data []byte, what string, newest int, into any) error {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var head struct{ Version int }
	if err := json.Unmarshal(data, &head); err != nil {
		return fmt.Errorf("the %s is not a JSON object: %w", what, err)
	}
	if err := Check(what, head.Version, newest); err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("the %s is malformed: %w", what, err)
	}
	return nil
}

// Check refuses a version that is missing or later than newest.
func Check(what string, version, newest int) error {
	switch {
	case version < 1:
		return fmt.Errorf("the %s has no version", what)
	case version > newest:
		return fmt.Errorf("the %s has version %d, and this release reads up to version %d; upgrade stairwell", what, version, newest)
	}
	return nil
}

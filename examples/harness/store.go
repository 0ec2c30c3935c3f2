package main

import (
	"encoding/json"
	"os"

	"github.com/stairwell/stairwell/staircase/loop"
)

// A store is a file outside the working tree. A State is plain JSON, so a row
// in a database would do as well.
type store string

func (s store) load() (state loop.State, err error) {
	data, err := os.ReadFile(string(s))
	if err == nil {
		err = json.Unmarshal(data, &state)
	}
	return state, err
}

func (s store) save(state loop.State) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	if err := os.WriteFile(string(s)+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(string(s)+".new", string(s))
}

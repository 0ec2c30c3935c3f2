package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// maxSettings also bounds the nesting, which the parser does not.
const maxSettings = 256 << 10

// settings is a host's settings file. It is edited as a syntax tree, so that
// the user's order, layout and comments stay as they were.
type settings struct {
	bom             string
	root            hujson.Value
	newline, indent string
}

func parseSettings(data []byte) (*settings, error) {
	s := &settings{newline: "\n", indent: "  "}
	if rest, ok := bytes.CutPrefix(data, []byte("\uFEFF")); ok {
		s.bom, data = "\uFEFF", rest
	}
	if bytes.Contains(data, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}" + s.newline)
	}
	if len(data) > maxSettings {
		return nil, fmt.Errorf("over %d KiB", maxSettings>>10)
	}
	var err error
	if s.root, err = hujson.Parse(data); err != nil {
		return nil, fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root, ok := s.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("not a JSON object")
	}
	if len(root.Members) > 0 {
		if before := root.Members[0].Name.BeforeExtra; bytes.ContainsRune(before, '\n') {
			lastLine := before[bytes.LastIndexByte(before, '\n')+1:]
			s.indent = string(lastLine[:len(lastLine)-len(bytes.TrimLeft(lastLine, " \t"))])
		}
	}
	return s, nil
}

func (s *settings) bytes() []byte { return append([]byte(s.bom), s.root.Pack()...) }

// A node is a value in the settings, at some depth of nesting.
type node struct {
	*hujson.Value
	depth int
}

// A slot is an object's member or an array's element. The two tokens are the
// same for an element.
type slot struct{ first, last *hujson.Value }

// slots returns what n holds, and the space before its closing bracket.
func (n node) slots() (slots []slot, closing *hujson.Extra) {
	switch v := n.Value.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			slots = append(slots, slot{&v.Members[i].Name, &v.Members[i].Value})
		}
		return slots, &v.AfterExtra
	case *hujson.Array:
		for i := range v.Elements {
			slots = append(slots, slot{&v.Elements[i], &v.Elements[i]})
		}
		return slots, &v.AfterExtra
	}
	return nil, nil
}

// child returns the i'th value in n.
func (n node) child(i int) node {
	slots, _ := n.slots()
	return node{slots[i].last, n.depth + 1}
}

func (n node) len() int {
	slots, _ := n.slots()
	return len(slots)
}

// index finds a member of n, or returns -1. Of duplicates, hosts read the last.
func (n node) index(name string) int {
	if object, ok := n.Value.Value.(*hujson.Object); ok {
		for i, member := range slices.Backward(object.Members) {
			if member.Name.Value.(hujson.Literal).String() == name {
				return i
			}
		}
	}
	return -1
}

// need returns a member of the object n, and adds it as empty if it is missing.
func (s *settings) need(n node, name, empty string) (node, error) {
	if n.index(name) < 0 {
		s.add(n, name, json.RawMessage(empty))
	}
	member := n.child(n.index(name))
	if byte(member.Value.Value.Kind()) != empty[0] {
		return node{}, fmt.Errorf("%q should have the form %c...%c", name, empty[0], empty[1])
	}
	return member, nil
}

// add appends a value to an array, or a member to an object.
func (s *settings) add(n node, name string, value any) {
	margin := strings.Repeat(s.indent, n.depth)
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(margin+s.indent, s.indent)
	_ = encoder.Encode(value) // the values are our own, and encode and parse without fail
	added, _ := hujson.Parse(bytes.ReplaceAll(bytes.TrimSpace(encoded.Bytes()), []byte("\n"), []byte(s.newline)))

	slots, closing := n.slots()
	if len(slots) > 0 && slots[len(slots)-1].last.AfterExtra != nil {
		added.AfterExtra = hujson.Extra{} // which is how the tree records a trailing comma
	}
	// A comment that ends the list belongs to what was last, and stays with it.
	comment := bytes.TrimRight(*closing, " \t\r\n")
	if len(slots) == 0 && len(comment) == 0 {
		*closing = hujson.Extra(s.newline + margin)
	}
	before := hujson.Extra(string(comment) + s.newline + margin + s.indent)
	*closing = (*closing)[len(comment):]
	switch v := n.Value.Value.(type) {
	case *hujson.Object:
		added.BeforeExtra = hujson.Extra(" ")
		v.Members = append(v.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(name)}, Value: added})
	case *hujson.Array:
		added.BeforeExtra = before
		v.Elements = append(v.Elements, added)
	}
}

// remove deletes the i'th value in n, and keeps any comment before it.
func (s *settings) remove(n node, i int) {
	slots, closing := n.slots()
	next := closing
	switch {
	case i+1 < len(slots):
		next = &slots[i+1].first.BeforeExtra
	case i > 0 && slots[i].last.AfterExtra == nil: // the new last value must not gain a trailing comma
		*closing = slices.Concat(slots[i-1].last.AfterExtra, *closing)
		slots[i-1].last.AfterExtra = nil
	case i > 0:
		slots[i-1].last.AfterExtra = append(hujson.Extra{}, slots[i-1].last.AfterExtra...)
	}
	if comment := bytes.TrimRight(slots[i].first.BeforeExtra, " \t\r\n"); len(comment) > 0 {
		if !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
			*next = slices.Concat([]byte(s.newline), *next)
		}
		*next = slices.Concat(comment, *next)
	}
	if len(slots) == 1 && len(bytes.TrimSpace(*closing)) == 0 {
		*closing = nil
	}
	switch v := n.Value.Value.(type) {
	case *hujson.Object:
		v.Members = slices.Delete(v.Members, i, i+1)
	case *hujson.Array:
		v.Elements = slices.Delete(v.Elements, i, i+1)
	}
}

// equals reports whether n holds the same data as value, however it is laid out.
func (n node) equals(value any) bool {
	have := n.Clone()
	have.Standardize()
	want, _ := json.Marshal(value)
	var a, b any
	return json.Unmarshal(have.Pack(), &a) == nil && json.Unmarshal(want, &b) == nil && reflect.DeepEqual(a, b)
}

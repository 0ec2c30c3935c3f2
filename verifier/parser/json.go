package parser

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/stairwell/stairwell/diag/text"
)

var (
	errCutOff = errors.New("the output is cut off")
	errNoJSON = errors.New("the output holds no JSON report")

	// errOtherObject is for a whole object that is not the report, such as a
	// wrapper's log entry.
	errOtherObject = errors.New("not the report")
)

// lenient accepts what real tools write: one cut emoji must not lose a whole
// report. Not looking for repeated names is also faster.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// unreadable words a decoding error for someone who has the output at hand.
func unreadable(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errCutOff
	}
	return fmt.Errorf("%w: %s", errForeign, text.Head(text.Line(err.Error()), 200))
}

// eachRecord decodes each line that holds a JSON object into a zeroed T, and
// passes other lines to prose, if that is not nil. With no record at all, any
// prose but banners is an error, unless there is a function to read it.
func eachRecord[T any](data []byte, record func(*T) error, prose func(line []byte)) error {
	var (
		value, zero T
		options     = lenient()
		found       bool
	)
	for line := range bytes.Lines(data) {
		object := line
		if line[0] != '{' {
			if bytes.IndexByte(line, 0x1b) >= 0 {
				object = []byte(plain(line))
			}
			object = bytes.TrimSpace(object)
		}
		if len(object) == 0 || object[0] != '{' {
			if prose != nil {
				prose(line)
			}
			continue
		}
		value, found = zero, true
		if err := json.Unmarshal(object, &value, options); err != nil {
			return unreadable(err)
		}
		if err := record(&value); err != nil {
			return err
		}
	}
	if !found && prose == nil {
		return onlyBanners(data)
	}
	return nil
}

// eachDocument calls read with a decoder at each JSON value that begins a line
// with the byte open, and returns how many there were. Wrappers print banners
// between documents, and a workspace run prints one document for each package.
func eachDocument(data []byte, open byte, read func(*jsontext.Decoder) error) (int, error) {
	count := 0
	for {
		data = skipBlank(data)
		if len(data) == 0 {
			return count, nil
		}
		if data[0] != open || !opensObject(data) {
			_, data, _ = bytes.Cut(data, []byte{'\n'})
			continue
		}
		// The decoder reads a bytes.Buffer in place.
		dec := jsontext.NewDecoder(bytes.NewBuffer(data), lenient())
		switch err := read(dec); {
		case err == nil:
			count++
		case errors.Is(err, errForeign):
			return count, err
		case !errors.Is(err, errOtherObject):
			return count, unreadable(err)
		}
		data = data[dec.InputOffset():]
	}
}

// skipBlank skips white space and colour codes.
func skipBlank(data []byte) []byte {
	for {
		data = bytes.TrimLeft(data, " \t\r\n")
		code, ok := bytes.CutPrefix(data, []byte("\x1b["))
		if !ok {
			return data
		}
		code = bytes.TrimLeft(code, "0123456789;?")
		data = code[min(1, len(code)):]
	}
}

// opensObject tells the start of an object, or of an array of objects, from a
// banner such as "[warn] ...". What is cut off too early to tell counts.
func opensObject(data []byte) bool {
	rest := bytes.TrimLeft(data[1:], " \t\r\n")
	if len(rest) == 0 {
		return true
	}
	if data[0] == '[' {
		return rest[0] == '{' || rest[0] == ']'
	}
	return rest[0] == '"' || rest[0] == '}'
}

// requireDocuments is eachDocument for a tool that always prints a report.
func requireDocuments(data []byte, open byte, read func(*jsontext.Decoder) error) error {
	count, err := eachDocument(data, open, read)
	if err == nil && count == 0 {
		return errNoJSON
	}
	return err
}

// eachElement decodes an array one element at a time into a zeroed T, so that
// a large report is never in memory twice. Null is an empty array.
func eachElement[T any](dec *jsontext.Decoder, element func(*T) error) error {
	switch token, err := dec.ReadToken(); {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() != '[':
		return errForeign
	}
	var value, zero T
	for dec.PeekKind() != ']' {
		value = zero
		if err := json.UnmarshalDecode(dec, &value); err != nil {
			return err
		}
		if err := element(&value); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

// readObject reads an object, passing each member's value to the function of
// that name. It returns errOtherObject if the required member is not there.
func readObject(dec *jsontext.Decoder, required string, members map[string]func() error) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	found := false
	for dec.PeekKind() != '}' {
		name, err := dec.ReadToken()
		if err != nil {
			return err
		}
		found = found || name.String() == required
		read := members[name.String()]
		if read == nil {
			read = dec.SkipValue
		}
		if err := read(); err != nil {
			return err
		}
	}
	if _, err := dec.ReadToken(); err != nil || found {
		return err
	}
	return errOtherObject
}

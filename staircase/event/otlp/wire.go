package otlp

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"
)

// A message is one of opentelemetry-proto's, which can be written as protobuf
// or as JSON. The few that we send are not worth the start-up of generated code.
type message []field

// A field's value is a string, an id, an int (an enum), an int64 (a varint), a
// uint64 (fixed), a float64, a message, or a list of one of the last three.
type field struct {
	number int
	name   string
	value  any
}

// An id is written as hex in JSON.
type id []byte

func nanos(t time.Time) uint64 { return uint64(t.UnixNano()) }

// attributes takes keys and values in turn, and leaves out zero values.
func attributes(pairs ...any) []message {
	var list []message
	for i := 0; i < len(pairs); i += 2 {
		var value field
		switch v := pairs[i+1].(type) {
		case string:
			value = field{1, "stringValue", v}
		case int64:
			value = field{3, "intValue", v}
		case float64:
			value = field{4, "doubleValue", v}
		}
		if value.value != "" && value.value != int64(0) && value.value != 0.0 {
			list = append(list, message{{1, "key", pairs[i]}, {2, "value", message{value}}})
		}
	}
	return list
}

// The wire types of protobuf.
const (
	varint    = 0
	fixed64   = 1
	delimited = 2
)

func (m message) protobuf() []byte {
	var b []byte
	for _, f := range m {
		b = appendField(b, f.number, f.value)
	}
	return b
}

func appendField(b []byte, number int, value any) []byte {
	tag := func(wireType int) []byte { return binary.AppendUvarint(b, uint64(number<<3|wireType)) }
	sized := func(data []byte) []byte {
		return append(binary.AppendUvarint(tag(delimited), uint64(len(data))), data...)
	}
	var packed []byte
	switch v := value.(type) {
	case string:
		return sized([]byte(strings.ToValidUTF8(v, "\uFFFD")))
	case id:
		return sized(v)
	case message:
		return sized(v.protobuf())
	case int:
		return binary.AppendUvarint(tag(varint), uint64(v))
	case int64:
		return binary.AppendUvarint(tag(varint), uint64(v))
	case uint64:
		return binary.LittleEndian.AppendUint64(tag(fixed64), v)
	case float64:
		return binary.LittleEndian.AppendUint64(tag(fixed64), math.Float64bits(v))
	case []message:
		for _, item := range v {
			b = appendField(b, number, item)
		}
		return b
	case []uint64:
		for _, item := range v {
			packed = binary.LittleEndian.AppendUint64(packed, item)
		}
	case []float64:
		for _, item := range v {
			packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(item))
		}
	}
	return sized(packed)
}

// jsonValue returns a value as encoding/json should write it.
func jsonValue(value any) any {
	switch v := value.(type) {
	case id:
		return hex.EncodeToString(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case uint64:
		return strconv.FormatUint(v, 10)
	case message:
		object := map[string]any{}
		for _, f := range v {
			object[f.name] = jsonValue(f.value)
		}
		return object
	case []message:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = jsonValue(item)
		}
		return list
	}
	return value
}

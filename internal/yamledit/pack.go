package yamledit

import (
	"encoding/binary"
	"strings"
)

// A packed map holds a few bytes for each of its parts, and unpacks them
// whenever it is asked for one.

// maxPacked bounds that work, and the copies of what aliases share. A map that needs more bytes stays as it is.
const maxPacked = 1024

// Packed returns a value that means the same, takes less room and is slower to read.
func (v *Value) Packed() *Value { return v.packedIn("") }

// packedIn refers to the strings that it finds in source, and spells out the others.
func (v *Value) packedIn(source string) *Value {
	p := packer{source: source, origin: v}
	if v.Kind() != Map || !p.value(v) {
		return v
	}
	return &Value{kind: Map, text: string(p.packed), source: &source, line: v.line, place: v.place}
}

type packer struct {
	source string
	origin *Value // lines and places count from it, which keeps them short
	packed []byte
}

func (p *packer) number(n int) { p.packed = binary.AppendVarint(p.packed, int64(n)) }

// quotedString stands in the place of a Kind.
const quotedString = -1

func (p *packer) value(v *Value) (fits bool) {
	if len(p.packed) > maxPacked {
		return false
	}
	if v = v.unpacked(); v.orNull().quoted {
		p.number(quotedString)
	} else if p.number(int(v.Kind())); v == nil {
		return true
	}
	p.number(int(v.line - p.origin.line))
	p.number(int(v.place - p.origin.place))
	if v.contents == nil {
		return p.text(v.text)
	}
	p.number(len(v.contents.values))
	for i, part := range v.contents.values {
		if v.kind == Map && !p.text(v.contents.keys[i]) || !p.value(part) {
			return false
		}
	}
	return true
}

func (p *packer) text(text string) (fits bool) {
	at := strings.Index(p.source, text)
	p.number(len(text))
	if p.number(at); at >= 0 {
		return true
	}
	if fits = len(p.packed)+len(text) <= maxPacked; fits {
		p.packed = append(p.packed, text...)
	}
	return fits
}

// unpacked returns a value whose contents can be read.
func (v *Value) unpacked() *Value {
	if v == nil || v.source == nil {
		return v
	}
	return (&unpacker{origin: v, rest: v.text}).value()
}

type unpacker struct {
	origin *Value
	rest   string
}

func (u *unpacker) number() int {
	n, size := binary.Varint([]byte(u.rest[:min(len(u.rest), binary.MaxVarintLen32)]))
	u.rest = u.rest[size:]
	return int(n)
}

func (u *unpacker) value() *Value {
	kind := u.number()
	if kind == int(Null) {
		return nil
	}
	v := &Value{kind: Kind(kind)}
	if kind == quotedString {
		v.kind, v.quoted = String, true
	}
	v.line = u.origin.line + int32(u.number())
	v.place = u.origin.place + Place(u.number())
	if v.kind != List && v.kind != Map {
		v.text = u.text()
		return v
	}
	count := u.number()
	v.contents = newContents(v.kind, count)
	for range count {
		if v.kind == List {
			v.contents.values = append(v.contents.values, u.value())
		} else {
			key := u.text()
			v.set(key, u.value())
		}
	}
	return v
}

func (u *unpacker) text() (text string) {
	length := u.number()
	if at := u.number(); at >= 0 {
		return (*u.origin.source)[at:][:length]
	}
	text, u.rest = u.rest[:length], u.rest[length:]
	return text
}

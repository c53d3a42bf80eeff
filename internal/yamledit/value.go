package yamledit

import (
	"maps"
	"slices"
)

// A Kind is the shape of a Value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	String
	Literal // a boolean, number or date, kept as it was spelled
	List
	Map
)

// A Value is what a piece of YAML means, with aliases and merge keys resolved.
// It never changes, and an alias shares its anchor's Value. Nil is null, so
// lookups can be chained.
type Value struct {
	text     string    // a scalar's, or the bytes of a packed map
	contents *contents // nil in those two, which keeps most values small
	source   *string   // the text that a packed map refers to
	line     int32
	place    Place
	kind     Kind
	quoted   bool
}

// contents are a list's items, or a map's values and their keys.
type contents struct {
	values []*Value
	keys   []string
	index  map[string]int // nil in a map that is quick to search
}

const maxKeysUnindexed = 16

func newContents(kind Kind, room int) *contents {
	c := &contents{values: make([]*Value, 0, room)}
	if kind == Map {
		c.keys = make([]string, 0, room)
	}
	return c
}

// A Place tells the values of one document apart, which their addresses do not.
// An alias has its anchor's. Null and what was not read from text have 0.
type Place int32

// A map may start where its first key does, so each offset has two places.
func scalarAt(offset int) Place     { return Place(2*offset + 1) }
func collectionAt(offset int) Place { return Place(2*offset + 2) }

// Place is where the value was written.
func (v *Value) Place() Place { return v.orNull().place }

// NewString returns a string.
func NewString(text string) *Value { return &Value{kind: String, text: text} }

// NewQuoted returns a string that is written in quotes even where it needs none.
func NewQuoted(text string) *Value { return &Value{kind: String, text: text, quoted: true} }

// NewLiteral returns a boolean or a number.
func NewLiteral(text string) *Value { return &Value{kind: Literal, text: text} }

// NewList returns a list, or null if there are no items.
func NewList(items ...*Value) *Value {
	if len(items) == 0 {
		return nil
	}
	return &Value{kind: List, contents: &contents{values: items}}
}

// NewStrings returns a list of strings.
func NewStrings(texts []string) *Value {
	items := make([]*Value, len(texts))
	for i, text := range texts {
		items[i] = NewString(text)
	}
	return NewList(items...)
}

// NewMap returns an empty map.
func NewMap() *Value { return &Value{kind: Map, contents: new(contents)} }

func (v *Value) orNull() Value {
	if v == nil {
		return Value{}
	}
	return *v
}

// Kind is the value's shape.
func (v *Value) Kind() Kind { return v.orNull().kind }

// Text is a scalar's text, and "" for anything else.
func (v *Value) Text() string {
	if v == nil || v.kind == Map {
		return ""
	}
	return v.text
}

// Items are a list's items. The caller must not change the slice.
func (v *Value) Items() []*Value {
	if v.Kind() != List {
		return nil
	}
	return v.contents.values
}

// Keys are a map's keys in the order of the file.
func (v *Value) Keys() []string {
	if v.Kind() != Map {
		return nil
	}
	return v.unpacked().contents.keys
}

// Line is where the value was written, or 0 if it was not read from text.
func (v *Value) Line() int { return int(v.orNull().line) }

// Texts is the Text of each of a list's items.
func (v *Value) Texts() []string {
	texts := make([]string, len(v.Items()))
	for i, item := range v.Items() {
		texts[i] = item.Text()
	}
	return texts
}

// Get follows keys through nested maps.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		v = v.unpacked()
		at := v.find(key)
		if at < 0 {
			return nil
		}
		v = v.contents.values[at]
	}
	return v
}

// With returns a copy of the map in which key has the value. Null removes the key.
func (v *Value) With(key string, value *Value) *Value {
	changed := NewMap()
	if v = v.unpacked(); v.Kind() == Map {
		*changed.contents = contents{slices.Clone(v.contents.values), slices.Clone(v.Keys()), maps.Clone(v.contents.index)}
	}
	changed.set(key, value)
	return changed
}

func (v *Value) find(key string) int {
	if v.Kind() != Map || v.contents.index == nil {
		return slices.Index(v.Keys(), key)
	}
	if at, known := v.contents.index[key]; known {
		return at
	}
	return -1
}

func (v *Value) set(key string, value *Value) {
	c := v.contents
	if at := v.find(key); at >= 0 {
		c.values[at] = value
		return
	}
	c.keys, c.values = append(c.keys, key), append(c.values, value)
	if c.index == nil && len(c.keys) > maxKeysUnindexed {
		c.index = map[string]int{}
	}
	for at := len(c.index); c.index != nil && at < len(c.keys); at++ {
		c.index[c.keys[at]] = at
	}
}

// Equal reports whether two values mean the same. The order of keys does not
// count, and a key whose value is null is as good as absent.
func Equal(a, b *Value) bool {
	if a == b {
		return true
	}
	a, b = a.unpacked(), b.unpacked()
	if a.Kind() != b.Kind() || a.Text() != b.Text() || !slices.EqualFunc(a.Items(), b.Items(), Equal) {
		return false
	}
	for _, key := range a.Keys() {
		if !Equal(a.Get(key), b.Get(key)) {
			return false
		}
	}
	for _, key := range b.Keys() {
		if a.Get(key) == nil && b.Get(key) != nil {
			return false
		}
	}
	return true
}

// Package yamledit changes what a YAML or JSON text means while leaving as
// many of its bytes as it can. It reads YAML as Kubernetes clients do, and
// knows nothing of what the text is for.
package yamledit

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxExpansion bounds the values that aliases may add to those written out.
	maxExpansion = 2_000_000
	// bytesPerValue is how much of a long scalar counts as one more of them.
	bytesPerValue = 64
)

// A Document is the first YAML document of a text.
type Document struct {
	// ListIndent goes before the dashes of a new list, if the text has none to follow.
	ListIndent string

	text    string
	root    *node // nil if the text holds no document
	aliases []*node
}

// A node is a value and its place in the text.
type node struct {
	value    *Value
	start    int // includes an anchor or a tag
	body     int // after them
	end      int
	entries  []entry // none in a folded node
	fold     *fold
	target   *node // of an alias
	size     int   // values below it, with aliases expanded
	style    yaml.Style
	anchored bool
	// shared is set if the node or one below it has an anchor or is an alias.
	shared bool
}

// An entry is a list's item or a map's pair.
type entry struct {
	start int   // of the key or the dash
	colon int   // just past the colon of a pair
	key   *node // nil in a list
	node  *node
	merge bool
}

func (n *node) flow() bool { return n.style&yaml.FlowStyle != 0 }

// Parse reads text, which must be UTF-8 without a byte order mark. Its errors
// are of type *SyntaxError.
func Parse(text string) (*Document, error) {
	if len(text) >= minFolded {
		if doc, ok := parseFolded(text); ok {
			return doc, nil
		}
	}
	return parseWhole(text)
}

func parseWhole(text string) (*Document, error) {
	var tree yaml.Node
	reader := &lineReader{text: text}
	if err := yaml.NewDecoder(reader).Decode(&tree); err != nil && !errors.Is(err, io.EOF) {
		return nil, locate(text[:reader.done], err)
	}
	return newBuilder(text, newCursor(text)).document(&tree)
}

// Text is the text that was parsed.
func (d *Document) Text() string { return d.text }

// Value is what the document means.
func (d *Document) Value() *Value {
	if d.root == nil {
		return nil
	}
	return d.root.value
}

type builder struct {
	doc        *Document
	cursor     cursor
	anchors    map[*yaml.Node]*node // finished nodes only
	expansion  int
	linesAbove int           // the part of the text that the library was given
	folds      map[int]*fold // by offset, those still to come
}

func newBuilder(text string, at cursor) *builder {
	return &builder{doc: &Document{text: text}, cursor: at, anchors: map[*yaml.Node]*node{}}
}

func (b *builder) document(tree *yaml.Node) (_ *Document, err error) {
	if len(tree.Content) > 0 {
		b.doc.root, err = b.build(tree.Content[0])
	}
	return b.doc, err
}

func (b *builder) build(from *yaml.Node) (*node, error) {
	text := b.doc.text
	n := &node{start: b.cursor.offset(from.Line, from.Column), style: from.Style, size: 1, anchored: from.Anchor != "", shared: from.Anchor != ""}
	n.body = skipProperties(text, n.start, from)
	var err error
	switch from.Kind {
	case yaml.AliasNode:
		err = b.alias(n, from)
	case yaml.ScalarNode:
		b.scalar(n, from)
	default:
		err = b.collection(n, from)
	}
	if err != nil {
		if _, located := errors.AsType[*SyntaxError](err); !located {
			err = &SyntaxError{Line: from.Line, Reason: err.Error()}
		}
		return nil, err
	}
	if n.anchored {
		b.anchors[from] = n
	}
	return n, nil
}

func (b *builder) alias(n *node, from *yaml.Node) error {
	if n.target = b.anchors[from.Alias]; n.target == nil {
		return errors.New("an anchor contains itself")
	}
	n.value, n.size, n.shared = n.target.value, n.target.size, true
	n.end = min(n.start+len("*")+len(from.Value), len(b.doc.text))
	b.doc.aliases = append(b.doc.aliases, n)
	return b.expand(n.size)
}

func (b *builder) expand(values int) error {
	if b.expansion += values; b.expansion > maxExpansion {
		return fmt.Errorf("its aliases expand to more than %d values", maxExpansion)
	}
	return nil
}

func (b *builder) scalar(n *node, from *yaml.Node) {
	n.end, n.size = scalarEnd(b.doc.text, n.body, from), 1+len(from.Value)/bytesPerValue
	if from.Tag == "!!null" {
		return
	}
	n.value = &Value{kind: Literal, text: from.Value, line: b.lineOf(from), place: scalarAt(n.start)}
	if plain := from.Style == 0; from.Tag == "!!str" && (!plain || !isKeyword(from.Value)) {
		n.value.kind = String
	}
	// A part of the text takes no room, unlike the library's copy.
	if written := strings.Trim(b.doc.text[n.body:n.end], `"'`); written == from.Value {
		n.value.text = written
	}
}

func (b *builder) lineOf(from *yaml.Node) int32 { return int32(b.linesAbove + from.Line) }

// isKeyword knows the words that are not strings in YAML 1.1, which
// Kubernetes clients read.
func isKeyword(text string) bool {
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF",
		"true", "True", "TRUE", "false", "False", "FALSE", "null", "Null", "NULL":
		return true
	}
	return false
}

func (b *builder) collection(n *node, from *yaml.Node) error {
	text := b.doc.text
	kind, width := List, 1
	if from.Kind == yaml.MappingNode {
		kind, width = Map, 2
	}
	n.value = &Value{kind: kind, contents: newContents(kind, len(from.Content)/width), line: b.lineOf(from), place: collectionAt(n.start)}
	n.end, n.entries = n.body, make([]entry, 0, len(from.Content)/width)
	// A lone pair in a flow list is a map without braces.
	bracketed := n.flow() && (width == 1 || hasByte(text, n.body, '{'))
	if bracketed {
		n.end++
	}
	for parts := range slices.Chunk(from.Content, width) {
		e, err := b.entry(parts)
		if err != nil {
			return err
		}
		clear(parts) // so that the library's tree shrinks as this one grows
		if e.key == nil && !n.flow() {
			e.start = skipSpace(text, n.end)
		}
		if err := n.add(e); err != nil {
			return err
		}
	}
	if bracketed {
		n.end = skipSpace(text, n.end)
		if hasByte(text, n.end, ',') {
			n.end = skipSpace(text, n.end+1)
		}
		n.end = min(n.end+1, len(text))
	}
	return nil
}

// entry builds an item from one node, or a pair from two.
func (b *builder) entry(parts []*yaml.Node) (entry, error) {
	if len(parts) == 1 {
		return b.item(parts[0])
	}
	first, err := b.build(parts[0])
	if err != nil {
		return entry{}, err
	}
	e := entry{start: first.start, colon: first.end, key: first, merge: parts[0].Tag == "!!merge"}
	if at := skipSpace(b.doc.text, first.end); hasByte(b.doc.text, at, ':') {
		e.colon = at + 1
	}
	if e.node, err = b.build(parts[1]); err != nil {
		return entry{}, err
	}
	if e.node.start == e.node.end {
		// The library puts a missing value at whatever comes next.
		e.node.start, e.node.body, e.node.end = e.colon, e.colon, e.colon
	}
	return e, nil
}

func (b *builder) item(from *yaml.Node) (e entry, err error) {
	at := b.cursor.offset(from.Line, from.Column)
	if f := b.folds[at]; f != nil && f.hasPlaceholder(from) {
		delete(b.folds, at)
		e.node, err = b.folded(f, from)
	} else {
		e.node, err = b.build(from)
	}
	if err == nil {
		e.start = e.node.start
	}
	return e, err
}

func (n *node) add(e entry) error {
	n.entries = append(n.entries, e)
	n.end, n.size = e.node.end, n.size+e.node.size
	n.shared = n.shared || e.node.shared
	if e.key != nil { // which counts only if it is long
		n.size, n.shared = n.size+e.key.size-1, n.shared || e.key.shared
	}
	switch {
	case e.key == nil:
		n.value.contents.values = append(n.value.contents.values, e.node.value)
	case e.merge:
		return n.value.merge(e.node.value)
	default:
		n.value.set(e.key.value.Text(), e.node.value)
	}
	return nil
}

// merge applies a merge key. As in Kubernetes clients, and unlike in the YAML
// specification, it overrides the keys that stand before it.
func (v *Value) merge(from *Value) error {
	sources := []*Value{from}
	if from.Kind() == List {
		sources = from.Items()
	}
	for _, source := range slices.Backward(sources) {
		if source.Kind() != Map {
			return errors.New("<< needs a map or a list of maps")
		}
		for _, key := range source.Keys() {
			v.set(key, source.Get(key))
		}
	}
	return nil
}

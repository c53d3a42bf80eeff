package yamledit

import (
	"errors"
	"io"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// The library holds a whole document at once, at many times the size of its
// text. So it is given a large one as an outline, with a placeholder for each
// item of the outer lists, and then each item alone. Of an item only the packed
// value stays, and its parts are read again when they are needed.
//
// Items are guessed from the lines or the braces, and the library confirms the guess: each
// placeholder must be an item of the outline, and each item one map by itself.

// minFolded is the size from which a text is worth that.
const minFolded = 256 << 10

var errNotAnItem = errors.New("the lines are not one item of a list")

// A fold is the text of an item that has no anchor and no tag.
type fold struct {
	text   string // the document's, up to the item's end
	start  int    // of its first line, or in flow style of its brace
	line   int32
	inFlow bool
	uses   []anchor // by its aliases, which the placeholder repeats so that the library finds their anchors
}

type anchor struct {
	name string
	node *node
}

// parseFolded leaves it to parseWhole to say what is wrong with a text.
func parseFolded(text string) (_ *Document, ok bool) {
	b := newBuilder(text, newCursor(text))
	o := outline{source: text, lines: b.cursor.lines, folds: map[int]*fold{}}
	if hasByte(text, skipWhite(text, 0), '{') {
		o.foldBraces()
	} else {
		o.foldDashes()
	}
	var tree yaml.Node
	if len(o.folds) == 0 || yaml.Unmarshal(append(o.text, text[o.done:]...), &tree) != nil {
		return nil, false
	}
	b.folds = o.folds
	doc, err := b.document(&tree)
	return doc, err == nil && len(b.folds) == 0
}

// An outline keeps the line and the column of all that is not folded.
type outline struct {
	source string
	lines  []int
	text   []byte // stands for source[:done]
	done   int
	folds  map[int]*fold // by the offset of the placeholder
}

func (o *outline) foldDashes() {
	starts := append(slices.Clip(o.lines), len(o.source))
	line := func(i int) (indent int, content string) {
		content = strings.TrimLeft(o.source[starts[i]:starts[i+1]], blanks)
		return starts[i+1] - starts[i] - len(content), strings.TrimRight(content, blanks+lineBreaks)
	}
	for first, next := 0, 1; first < len(o.lines); first, next = next, next+1 {
		indent, content := line(first)
		if !strings.HasPrefix(content, "- ") {
			continue
		}
		for ; next < len(o.lines); next++ {
			if depth, rest := line(next); depth <= indent && rest != "" && rest[0] != '#' {
				break
			}
		}
		f := &fold{text: o.source[:starts[next]], start: starts[first], line: int32(first + 1)}
		if f.prepare() {
			o.add(f, f.start+indent+len("- "), "{"+f.anchorsWith("*")+"}"+strings.Repeat("\n", next-first))
		}
	}
}

// foldBraces reads the text as JSON, in which an item is an object two levels down.
func (o *outline) foldBraces() {
	const itemDepth = 2
	lineOf := func(at int) int { return sort.SearchInts(o.lines, at+1) }
	for at, depth, start := 0, 0, 0; at < len(o.source); at++ {
		switch o.source[at] {
		case '"':
			at = scalarEnd(o.source, at, &yaml.Node{Style: yaml.DoubleQuotedStyle}) - 1
		case '{', '[':
			if depth++; depth == itemDepth+1 {
				start = at
			}
		case '}', ']':
			if depth--; depth == itemDepth && o.source[start] == '{' && o.opensAnItem(start) {
				first, last := lineOf(start), lineOf(at)
				width := utf8.RuneCountInString(o.source[max(start+1, o.lines[last-1]):at])
				f := &fold{text: o.source[:at+1], start: start, line: int32(first), inFlow: true}
				if f.prepare() && f.uses == nil { // aliases would not fit a placeholder's width
					o.add(f, start, "{"+strings.Repeat("\n", last-first)+strings.Repeat(" ", width)+"}")
				}
			}
		}
	}
}

// opensAnItem tells a list's item from a key's value.
func (o *outline) opensAnItem(at int) bool {
	return !strings.HasSuffix(strings.TrimRight(o.source[:at], blanks+lineBreaks), ":")
}

// add puts the placeholder at an offset in place of the rest of the item.
func (o *outline) add(f *fold, at int, placeholder string) {
	o.text = append(append(o.text, o.source[o.done:at]...), placeholder...)
	o.done, o.folds[at] = len(f.text), f
}

// prepare notes the anchors that the item uses.
func (f *fold) prepare() (foldable bool) {
	// These characters are mostly in a string or a comment, which only the library can tell.
	if !strings.ContainsAny(f.text[f.start:], "&*!") {
		return true
	}
	guess := *f // with every name after a star
	for _, rest := range strings.Split(f.text[f.start:], "*")[1:] {
		if name := rest[:len(rest)-len(strings.TrimLeft(rest, anchorLetters))]; name != "" {
			guess.uses = append(guess.uses, anchor{name: name})
		}
	}
	item, _, err := guess.decode()
	return err == nil && f.noteAliases(item)
}

const anchorLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

func (f *fold) noteAliases(n *yaml.Node) (foldable bool) {
	if n.Kind == yaml.AliasNode {
		f.uses = append(f.uses, anchor{name: n.Value})
	}
	return n.Anchor == "" && n.Style&yaml.TaggedStyle == 0 &&
		!slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !f.noteAliases(child) })
}

// anchorsWith lists the names for a flow collection, each after a sign.
func (f *fold) anchorsWith(sign string) string {
	var list strings.Builder
	for _, used := range f.uses {
		list.WriteString(sign + used.name + " ,")
	}
	return list.String()
}

func (f *fold) hasPlaceholder(from *yaml.Node) bool {
	return from.Kind == yaml.MappingNode && len(from.Content) == 2*len(f.uses) && from.Anchor == "" && from.Style == yaml.FlowStyle
}

// decode gives the library the item as the second of two in a list. The first, on a line of
// its own, has a stand-in for each anchor.
func (f *fold) decode() (item *yaml.Node, standIns []*yaml.Node, err error) {
	text, first := f.text[f.start:], "["+f.anchorsWith("&")+"]"
	if f.inFlow {
		text = "[" + first + ",\n" + text + "]"
	} else {
		text = text[:strings.IndexByte(text, '-')] + "- " + first + "\n" + text
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var tree yaml.Node
	if decoder.Decode(&tree) != nil || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return nil, nil, errNotAnItem
	}
	items := tree.Content[0].Content
	if len(items) != 2 || items[1].Kind != yaml.MappingNode {
		return nil, nil, errNotAnItem
	}
	return items[1], items[0].Content, nil
}

// read also returns the builder, which has met the item's aliases.
func (f *fold) read() (*node, *builder, error) {
	item, standIns, err := f.decode()
	if err != nil {
		return nil, nil, err
	}
	b := newBuilder(f.text, cursorFrom(f.text, f.start))
	// The library's line 1 has the stand-ins.
	b.cursor.lines, b.linesAbove = slices.Insert(b.cursor.lines, 0, f.start), int(f.line)-2
	for i, used := range f.uses {
		b.anchors[standIns[i]] = used.node
	}
	n, err := b.build(item)
	if err == nil && f.inFlow && (!n.flow() || n.end != len(f.text)) { // the last brace is in a comment, say
		err = errNotAnItem
	}
	return n, b, err
}

// folded builds the item that a placeholder stands for.
func (b *builder) folded(f *fold, placeholder *yaml.Node) (*node, error) {
	for i := range f.uses {
		f.uses[i].node = b.anchors[placeholder.Content[2*i].Alias]
	}
	n, inner, err := f.read()
	if err != nil {
		return nil, err
	}
	if len(n.entries) > 0 {
		n.value, n.entries, n.fold = n.value.packedIn(f.text[f.start:]), nil, f
	}
	b.doc.aliases = append(b.doc.aliases, inner.doc.aliases...)
	return n, b.expand(inner.expansion)
}

// unfolded returns the node with its entries, which the document does not keep.
func (n *node) unfolded() *node {
	if n.fold == nil {
		return n
	}
	whole, _, _ := n.fold.read() // it was read before
	return whole
}

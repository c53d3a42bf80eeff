package yamledit

import "strings"

// ItemSpans gives the place of each item of the list under a top-level key,
// up to the end of its last line in block style. It returns nil if the list
// is not written there, but comes from an alias or a merge.
func (d *Document) ItemSpans(key string) []Span {
	if d.root == nil {
		return nil
	}
	var spans []Span
	for _, pair := range d.root.entries {
		if pair.node.value != d.Value().Get(key) {
			continue
		}
		for _, item := range pair.node.entries {
			span := Span{item.start, item.node.end}
			if !pair.node.flow() {
				span.End = d.endOfBlock(item)
			}
			spans = append(spans, span)
		}
	}
	return spans
}

// endOfBlock takes in the comments that are indented under the item, since a
// removed last line leaves its comment there.
func (d *Document) endOfBlock(item entry) int {
	end, depth := until(d.text, item.node.end, lineBreaks), len(margin(d.text, item.start))
	for {
		next := skipWhite(d.text, end)
		if !hasByte(d.text, next, '#') || len(margin(d.text, next)) <= depth {
			return end
		}
		end = until(d.text, next, lineBreaks)
	}
}

// An Alias is a use of an anchor.
type Alias struct {
	At, Line int    // of the alias
	AnchorAt int    // offset of the anchor
	Value    *Value // what both mean
}

// Aliases lists the document's aliases in order.
func (d *Document) Aliases() []Alias {
	aliases := make([]Alias, len(d.aliases))
	line, counted := 1, 0
	for i, n := range d.aliases {
		line, counted = line+strings.Count(d.text[counted:n.start], "\n"), n.start
		aliases[i] = Alias{At: n.start, Line: line, AnchorAt: n.target.start, Value: n.value}
	}
	return aliases
}

// Redact returns the text with a placeholder for every comment, for every
// scalar that is not public, and for any later document. Keys stay, and so do
// the numbers of the lines.
func (d *Document) Redact(public func(Place) bool) string {
	var edits []Edit
	hide := func(span Span, placeholder string) {
		edits = append(edits, Edit{span, placeholder + strings.Repeat("\n", strings.Count(d.text[span.Start:span.End], "\n"))})
	}
	done := 0
	passTo := func(end int) {
		for _, comment := range commentsIn(d.text, Span{done, end}) {
			hide(comment, "# ...")
		}
	}
	if d.root != nil {
		entry{node: d.root}.eachScalar(func(n *node, isKey bool) {
			passTo(n.body)
			if done = n.end; !isKey && n.value.Text() != "" && !public(n.value.Place()) {
				hide(Span{n.body, n.end}, "REDACTED")
			}
		})
		passTo(d.root.end)
		done = max(done, d.root.end)
	}
	rest := skipSpace(d.text, done)
	passTo(rest)
	if rest < len(d.text) {
		hide(Span{rest, len(d.text)}, "...")
	}
	text, _ := splice(d.text, edits) // on a fault it shows nothing
	return text
}

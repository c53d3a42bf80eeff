package yamledit

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ErrUnsafe reports that an edit would not have had exactly the intended meaning.
var ErrUnsafe = errors.New("it is written in a form that cannot be edited safely")

// An Edit replaces a span of a document's text.
type Edit struct {
	Span
	Text string
}

// Splice applies edits that are in order and do not overlap, and parses the result.
func (d *Document) Splice(edits []Edit) (*Document, error) {
	if len(edits) == 0 {
		return d, nil
	}
	text, ok := splice(d.text, edits)
	if !ok {
		return nil, ErrUnsafe
	}
	edited, err := Parse(text)
	if err != nil {
		return nil, ErrUnsafe
	}
	return edited, nil
}

func splice(text string, edits []Edit) (string, bool) {
	var out strings.Builder
	size, done := len(text), 0
	for _, edit := range edits {
		size += len(edit.Text) - (edit.End - edit.Start)
	}
	out.Grow(max(size, 0))
	for _, edit := range edits {
		if edit.Start < done || edit.End < edit.Start {
			return "", false
		}
		out.WriteString(text[done:edit.Start])
		out.WriteString(edit.Text)
		done = edit.End
	}
	out.WriteString(text[done:])
	return out.String(), true
}

// Rewrite returns a document that means want. It touches only the values that
// differ, and the aliases and merges that would otherwise change with them.
// The result is parsed and compared with want, so a fault here is ErrUnsafe
// and never a wrong file.
func (d *Document) Rewrite(want *Value) (*Document, error) {
	r := rewriter{text: d.text, layout: layoutOf(d), changed: map[*node]*Value{}, gone: map[*node]bool{}}
	switch {
	case Equal(d.Value(), want):
	case d.Value() == nil:
		r.startDocument(d.root, want)
	default:
		r.rewrite(entry{start: d.root.start, node: d.root}, d.root.flow(), want)
	}
	edited, err := d.Splice(r.edits)
	if err != nil || !Equal(edited.Value(), want) {
		return nil, ErrUnsafe
	}
	return edited, nil
}

// A rewriter walks the text in order, so it has dealt with an anchor by the
// time it meets the alias.
type rewriter struct {
	layout
	text    string
	edits   []Edit
	changed map[*node]*Value // what an anchor now means
	gone    map[*node]bool   // anchors whose text was removed
}

func (r *rewriter) edit(start, end int, text string) {
	r.edits = append(r.edits, Edit{Span{start, end}, text})
}

func (r *rewriter) startDocument(root *node, want *Value) {
	text := r.block(want, "")
	if root != nil && root.start < root.end {
		r.edit(root.start, root.end, text)
		return
	}
	if _, fresh := indentAt(r.text, len(r.text)); !fresh {
		text = r.eol + text
	}
	r.edit(len(r.text), len(r.text), text+r.eol)
}

// meaning is what a node that needs no edit of its own will mean.
func (r *rewriter) meaning(n *node) (value *Value, defined bool) {
	if n.target == nil {
		return n.value, true
	}
	if value, ok := r.changed[n.target]; ok {
		return value, true
	}
	return n.value, !r.gone[n.target]
}

func (r *rewriter) forget(n *node) {
	if n.anchored {
		r.gone[n] = true
	}
	for _, e := range n.entries {
		r.forget(e.node)
	}
}

func (r *rewriter) rewrite(e entry, inFlow bool, want *Value) {
	n := e.node
	have, defined := r.meaning(n)
	// An alias further down may change even where this value does not.
	if defined && (!n.shared || len(n.entries) == 0 && n.fold == nil) && Equal(have, want) && (n.style != 0 || !want.orNull().quoted) {
		return
	}
	n, want = n.unfolded(), want.unpacked()
	e.node = n
	switch kind := want.Kind(); {
	case len(n.entries) > 0 && kind == have.Kind() && kind == Map:
		r.rewriteMap(e, inFlow, want)
	case len(n.entries) > 0 && kind == have.Kind() && len(want.Items()) > 0:
		r.rewriteList(n, want.Items())
	case n.target == nil && kind == String && have.Kind() == String:
		style := n.style
		if inFlow && style&yaml.SingleQuotedStyle == 0 {
			style = yaml.DoubleQuotedStyle
		}
		r.edit(n.body, n.end, scalar(want, style))
	default:
		r.replace(e, inFlow, want)
	}
	if n.anchored && !r.gone[n] {
		r.changed[n] = want
	}
}

func (r *rewriter) replace(e entry, inFlow bool, want *Value) {
	n := e.node
	r.forget(n)
	gap := ""
	if n.start == n.end {
		gap = " "
	}
	switch {
	case inFlow:
		r.edit(n.start, n.end, gap+r.flow(want, r.newlineBefore(e)))
	case e.key != nil:
		r.edit(e.colon, n.end, r.afterColon(want, margin(r.text, e.start)))
	default:
		r.edit(n.start, n.end, gap+r.block(want, margin(r.text, n.start)+gap))
	}
}

// newlineBefore is what starts a line like the entry's, or "" if it shares its line.
func (r *rewriter) newlineBefore(e entry) string {
	if indent, first := indentAt(r.text, e.start); first {
		return r.eol + indent
	}
	return ""
}

// A step is what becomes of an entry.
type step struct {
	remove bool
	want   *Value
	before []*Value // new items of a list
}

func (r *rewriter) rewriteList(n *node, want []*Value) {
	steps := make([]step, len(n.entries))
	surplus := len(n.entries) - len(want)
	// An item's distance from the end stays the same while want is used up.
	fromEnd := map[Place]int{}
	for i := len(want) - 1; i >= 0 && surplus < 0; i-- {
		fromEnd[want[i].Place()] = len(want) - i
	}
	for i, e := range n.entries {
		if surplus > 0 && (len(want) == 0 || !Equal(e.node.value, want[0])) {
			steps[i].remove = true
			surplus--
			continue
		}
		// An item that was read from this very entry stays with its text.
		if at := len(want) - fromEnd[e.node.value.Place()]; at > 0 && at <= -surplus && Equal(e.node.value, want[at]) {
			steps[i].before, want, surplus = want[:at], want[at:], surplus+at
		}
		steps[i].want, want = want[0], want[1:]
	}
	r.apply(n, steps, fieldsOf(NewList(want...)))
}

func (r *rewriter) rewriteMap(e entry, inFlow bool, want *Value) {
	n := e.node
	// inherited is what the merge keys will supply, and last the pair that decides each key.
	inherited, last := NewMap(), map[string]int{}
	steps := make([]step, len(n.entries))
	for i, pair := range n.entries {
		steps[i].want = pair.node.value
		if !pair.merge {
			last[pair.key.value.Text()] = i
		} else if source, ok := r.mergeSource(pair.node); ok && inherited.merge(source) == nil {
			steps[i].want = source
		} else {
			steps[i].remove = true
		}
	}
	for key, i := range last {
		steps[i].want = want.Get(key)
		steps[i].remove = want.Get(key) == nil && n.entries[i].node.value != nil && inherited.Get(key) == nil
	}
	// A merged key cannot be removed, but null hides it.
	var added []field
	for _, key := range slices.Concat(want.Keys(), inherited.Keys()) {
		if _, written := last[key]; !written && !Equal(inherited.Get(key), want.Get(key)) {
			added = append(added, field{NewString(key), want.Get(key)})
			last[key] = len(steps)
		}
	}
	if !slices.ContainsFunc(steps, func(s step) bool { return !s.remove }) {
		r.replace(e, inFlow, want)
		return
	}
	r.apply(n, steps, added)
}

// mergeSource is the meaning of a merge key's value: a map, or a list of them.
func (r *rewriter) mergeSource(n *node) (*Value, bool) {
	if n.target != nil || n.value.Kind() != List {
		return r.meaning(n)
	}
	sources := make([]*Value, len(n.entries))
	for i, e := range n.entries {
		var defined bool
		if sources[i], defined = r.meaning(e.node); !defined {
			return nil, false
		}
	}
	return NewList(sources...), true
}

// apply carries out one step for each entry, of which at least one stays, and
// appends the added fields.
func (r *rewriter) apply(n *node, steps []step, added []field) {
	lastKept := len(steps) - 1
	for steps[lastKept].remove {
		lastKept--
	}
	for i, e := range n.entries {
		switch {
		case !steps[i].remove:
			r.insertBefore(e, n.flow(), steps[i].before)
			r.rewrite(e, n.flow(), steps[i].want)
		case !n.flow() && i < lastKept && r.sharesLine(n, steps, i):
			r.removeFlow(e, Span{e.start, skipWhite(r.text, until(r.text, e.node.end, lineBreaks))})
		case !n.flow():
			r.removeLines(e)
		case i < lastKept:
			r.removeFlow(e, Span{e.start, n.entries[i+1].start})
		default:
			r.removeFlow(e, Span{n.entries[i-1].node.end, e.node.end})
		}
	}
	last := n.entries[len(n.entries)-1]
	for _, f := range added {
		if !n.flow() {
			at, indent := until(r.text, n.end, lineBreaks), margin(r.text, last.start)
			r.edit(at, at, r.eol+indent+r.blockField(f, indent))
		} else if newline := r.newlineBefore(last); newline != "" {
			r.edit(last.node.end, last.node.end, ","+newline+r.flowField(f, newline))
		} else {
			r.edit(last.node.end, last.node.end, ","+r.space+r.flowField(f, ""))
		}
	}
}

// sharesLine reports whether an entry is the first that is left after a list's dash.
func (r *rewriter) sharesLine(n *node, steps []step, i int) bool {
	_, ownLine := indentAt(r.text, n.entries[0].start)
	return !ownLine && !slices.ContainsFunc(steps[:i], func(s step) bool { return !s.remove })
}

// insertBefore puts items above the comments that stand just above a list's entry.
func (r *rewriter) insertBefore(e entry, inFlow bool, items []*Value) {
	indent, _ := indentAt(r.text, e.start)
	for _, item := range items {
		if newline := r.newlineBefore(e); inFlow {
			r.edit(e.start, e.start, r.flow(item, newline)+","+cmp.Or(newline, r.space))
		} else {
			at := aboveComments(r.text, e.start-len(indent))
			r.edit(at, at, indent+r.blockField(field{value: item}, indent)+r.eol)
		}
	}
}

// removeLines takes an entry's lines with the line end before them, which
// leaves the end of the file as it was. Its comments stay.
func (r *rewriter) removeLines(e entry) {
	r.forget(e.node)
	indent, _ := indentAt(r.text, e.start)
	before := strings.TrimSuffix(strings.TrimSuffix(r.text[:e.start-len(indent)], "\n"), "\r")
	span := Span{len(before), until(r.text, e.node.end, lineBreaks)}
	var kept strings.Builder
	for _, comment := range commentsAround(r.text, e, span) {
		kept.WriteString(r.eol + indent + r.text[comment.Start:comment.End])
	}
	r.edit(span.Start, span.End, kept.String())
}

// removeFlow takes an entry and one comma. Its comments stay.
func (r *rewriter) removeFlow(e entry, span Span) {
	r.forget(e.node)
	var kept strings.Builder
	for _, comment := range commentsAround(r.text, e, span) {
		kept.WriteString(" " + r.text[comment.Start:comment.End] + r.eol + margin(r.text, e.start))
	}
	r.edit(span.Start, span.End, kept.String())
}

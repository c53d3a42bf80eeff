package install

import (
	"fmt"
	"slices"
	"sort"

	"github.com/eks-cred/eks-cred/internal/yamledit"
)

func execOf(user *yamledit.Value) *yamledit.Value { return user.Get("user", "exec") }

func withExec(user, exec *yamledit.Value) *yamledit.Value {
	return user.With("user", user.Get("user").With("exec", exec))
}

// A userChange is a user of one file, and what is to become of it.
type userChange struct {
	Entry
	index int
	exec  *yamledit.Value // nil leaves the user alone
	reach reach           // of its undo record
}

func (f *file) newChange(index int) *userChange {
	user := f.items(users)[index]
	return &userChange{Entry: Entry{Name: user.Get("name").Text(), File: f.Path, Line: user.Line()}, index: index}
}

func (c *userChange) leave(outcome Outcome, format string, args ...any) {
	c.Outcome, c.Reason, c.exec = outcome, fmt.Sprintf(format, args...), nil
}

func entriesOf(changes []*userChange) []Entry {
	entries := make([]Entry, len(changes))
	for i, c := range changes {
		entries[i] = c.Entry
	}
	return entries
}

func pending(changes []*userChange) []*userChange {
	return slices.DeleteFunc(slices.Clone(changes), func(c *userChange) bool { return c.exec == nil })
}

const (
	readOnlyReason = "its file is read-only"
	unsafeReason   = "its file is written in a form that cannot be edited safely; write out its merge keys and aliases"
)

// rewriteUsers makes the changes in base, which is the file's document or a
// closer start, or marks them as failed.
func (f *file) rewriteUsers(base *yamledit.Document, changes []*userChange) {
	if changes = pending(changes); len(changes) == 0 {
		return
	}
	items := slices.Clone(f.items(users))
	for _, c := range changes {
		items[c.index] = withExec(items[c.index], c.exec)
	}
	edited, err := base.Rewrite(f.doc.Value().With(string(users), yamledit.NewList(items...)))
	if err == nil {
		f.edited = edited
		return
	}
	for _, c := range changes {
		c.leave(Failed, unsafeReason)
	}
}

// userTexts is the text of each user, or nil if the list is not written out.
func userTexts(doc *yamledit.Document) []string {
	var texts []string
	for _, span := range doc.ItemSpans(string(users)) {
		texts = append(texts, doc.Text()[span.Start:span.End])
	}
	if len(texts) != len(doc.Value().Get(string(users)).Items()) {
		return nil
	}
	return texts
}

// spareAnchors drops the changes to anchors that the rest of the file relies
// on, since they would force edits outside the converted users.
func (f *file) spareAnchors(changes []*userChange) {
	aliases := f.doc.Aliases()
	if len(aliases) == 0 {
		return
	}
	spans := f.doc.ItemSpans(string(users))
	byIndex, touched := map[int]*userChange{}, map[yamledit.Place]bool{}
	for _, c := range pending(changes) {
		byIndex[c.index] = c
		user := f.items(users)[c.index]
		markDifferences(user, withExec(user, c.exec), touched)
	}
	changeAt := func(offset int) *userChange {
		i := sort.Search(len(spans), func(i int) bool { return spans[i].End > offset })
		if c := byIndex[i]; c != nil && c.exec != nil && i < len(spans) && spans[i].Start <= offset {
			return c
		}
		return nil
	}
	// Backwards, because a user that is dropped may itself rely on an earlier one.
	for _, alias := range slices.Backward(aliases) {
		if c := changeAt(alias.AnchorAt); c != nil && touched[alias.Value.Place()] && changeAt(alias.At) == nil {
			c.leave(Failed, "line %d, which is not being converted, shares its settings through a YAML anchor", alias.Line)
		}
	}
}

// markDifferences marks the values in before that an edit towards after may touch.
func markDifferences(before, after *yamledit.Value, touched map[yamledit.Place]bool) {
	if yamledit.Equal(before, after) {
		return
	}
	touched[before.Place()] = true
	for _, key := range before.Keys() {
		markDifferences(before.Get(key), after.Get(key), touched)
	}
	for _, item := range before.Items() {
		markDifferences(item, nil, touched)
	}
}

// remember records the users that the edited document has changed.
func (f *file) remember(changes []*userChange) error {
	before, after := userTexts(f.doc), userTexts(f.edited)
	for _, c := range pending(changes) {
		was := execOf(f.items(users)[c.index])
		next := undoRecord{Original: saved(was), Converted: saved(c.exec), Reach: c.reach}
		if before != nil && after != nil {
			next.OriginalText, next.ConvertedText = before[c.index], after[c.index]
		}
		if earlier, err := f.originals.find(c.Name, next.OriginalText, was); err == nil {
			next = earlier.followedBy(next)
		} else if toolOf(was) == eksCred {
			continue // it has no original
		}
		// One record that does not parse would spoil the whole log.
		if !yamledit.Equal(saved(was).value(), was) {
			return f.refuse(c.Line, "this user has a YAML tag or a key that an undo record cannot hold")
		}
		f.undo.put(c.Name, next)
	}
	return nil
}

// keepTrackOf files a converted user's record under its present name, before
// the arguments by which it was found are replaced.
func (f *file) keepTrackOf(user *yamledit.Value) {
	name := user.Get("name").Text()
	if record, err := f.originals.find(name, "", execOf(user)); err == nil {
		f.undo.put(name, record.undoRecord)
	}
}

package install

import (
	"context"
	"slices"

	"github.com/eks-cred/eks-cred/internal/call"
	"github.com/eks-cred/eks-cred/internal/yamledit"
)

// RestoreOptions adjust Restore.
type RestoreOptions struct {
	// Contexts limits the work to the users of these contexts.
	Contexts []string
	// Confirm is asked about a user that another identity might sign for once
	// it is restored, as when its arguments were edited. Nil declines.
	Confirm func(Entry) bool
}

// Restore undoes Convert. A user whose text is as Convert left it gets its
// original bytes back. Any other gets its original settings, except those
// that were edited since.
func Restore(ctx context.Context, target Target, options RestoreOptions) (Report, error) {
	plan := func(all files, confirm func(Entry) bool) ([]Entry, error) {
		selected, err := all.selector(options.Contexts)
		if err != nil {
			return nil, err
		}
		r := restorer{selected: selected, confirm: confirm, signer: target.Signer, uses: all.uses()}
		var entries []Entry
		for _, f := range all {
			if err := f.loadUndo(target.StateDir); err != nil {
				return nil, err
			}
			entries = append(entries, r.restoreFile(f)...)
		}
		return entries, nil
	}
	return target.update(ctx, edit{plan: plan, confirm: options.Confirm, retires: true})
}

type restorer struct {
	selected func(*file, string) bool
	confirm  func(Entry) bool
	signer   func(Call) Signer // may be nil
	uses     map[string][]use
}

func (r restorer) restoreFile(f *file) []Entry {
	var changes []*userChange
	var originals []yamledit.Edit
	texts, spans := userTexts(f.doc), f.doc.ItemSpans(string(users))
	used := map[*userChange]namedRecord{}
	for i, user := range f.items(users) {
		c, exec, text := f.newChange(i), execOf(user), ""
		if texts != nil {
			text = texts[i]
		}
		record, err := f.originals.find(c.Name, text, exec)
		if !r.selected(f, c.Name) || err != nil && toolOf(exec) != eksCred {
			continue
		}
		changes = append(changes, c)
		switch {
		case err != nil:
			c.leave(Ignored, "it runs eks-cred, but %v", err)
		case f.ReadOnly:
			c.leave(Failed, readOnlyReason)
		default:
			used[c] = record
			r.restore(c, record, exec)
		}
		if c.exec != nil && text != "" && text == record.ConvertedText {
			originals = append(originals, yamledit.Edit{Span: spans[i], Text: record.OriginalText})
		}
	}
	// An original may refer to an anchor that is gone. Its meaning still applies.
	base, err := f.doc.Splice(originals)
	if err != nil {
		base = f.doc
	}
	f.rewriteUsers(base, changes)
	for _, c := range pending(changes) {
		f.retire(c, used[c])
	}
	return entriesOf(changes)
}

// retire leaves a record that was used to just this user, should it come back.
func (f *file) retire(c *userChange, used namedRecord) {
	f.undo.retire(c.Name)
	if !f.hasUser(used.User) {
		f.undo.retire(used.User)
	}
	if runs := invocationOf(execOf(f.items(users)[c.index])); runs != used.converted {
		f.undo.Earlier = append(f.undo.Earlier, namedRecord{User: c.Name, undoRecord: used.undoRecord, Edited: runs})
	}
}

func (r restorer) restore(c *userChange, record namedRecord, exec *yamledit.Value) {
	original, converted := record.Original.value(), record.Converted.value()
	restored := restoredExec(original, converted, exec)
	switch {
	case !yamledit.Equal(exec.Get("args"), converted.Get("args")):
		c.leave(Unconfirmed, "its arguments were edited after the conversion, and restoring it drops that edit")
	case invocationOf(exec) != record.converted:
		c.leave(Unconfirmed, "its variables were edited after the conversion, and the old tool might choose another identity by them")
	case record.Reach == anyUser:
		r.compareSigners(c, exec, restored)
	case record.Reach != itsOwnUser:
		c.leave(Unconfirmed, "the original that fits it may be another user's, and another identity might sign")
	}
	if c.Outcome != Unconfirmed || r.confirm(c.Entry) {
		c.Outcome, c.Reason, c.exec = Restored, "", restored.Packed()
	}
}

// compareSigners catches the rules and profiles that have changed since the
// conversion. A user for which eks-cred finds no signer has none to lose.
func (r restorer) compareSigners(c *userChange, exec, restored *yamledit.Value) {
	if r.signer == nil {
		return
	}
	server, _ := serverOf(r.uses[c.Name])
	before, after := r.signer(callOf(exec, server)), r.signer(callOf(restored, server))
	if before.Uncertain || after.Uncertain || before.ID != "" && before.ID != after.ID {
		c.Before, c.After = before, after
		c.leave(Unconfirmed, "another identity might sign")
	}
}

// restoredExec keeps what was edited since the conversion, but for the command and the arguments.
func restoredExec(original, converted, exec *yamledit.Value) *yamledit.Value {
	restored := exec
	for _, key := range slices.Concat(original.Keys(), converted.Keys()) {
		switch {
		case key == "command" || key == "args" || yamledit.Equal(exec.Get(key), converted.Get(key)):
			restored = restored.With(key, original.Get(key))
		case key == "env":
			restored = restored.With(key, restoreVariables(original, converted, exec))
		}
	}
	// v1 is refused without the interactiveMode that the conversion added.
	if restored.Get("apiVersion").Text() == call.V1 && restored.Get("interactiveMode") == nil && original.Get("apiVersion").Text() != call.V1 {
		restored = restored.With("interactiveMode", exec.Get("interactiveMode"))
	}
	return restored
}

// restoreVariables adds the variables that the conversion removed to the
// present ones, unless they have been set again.
func restoreVariables(original, converted, exec *yamledit.Value) *yamledit.Value {
	removed := slices.DeleteFunc(slices.Clone(original.Get("env").Items()), func(v *yamledit.Value) bool {
		name := v.Get("name").Text()
		return hasVariable(converted, name) || hasVariable(exec, name)
	})
	return yamledit.NewList(slices.Concat(removed, exec.Get("env").Items())...)
}

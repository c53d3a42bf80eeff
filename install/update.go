package install

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/internal/userfile"
)

// maxAttempts bounds how often an edit starts over because a file changed.
const maxAttempts = 5

// An edit is one operation's part in an update.
type edit struct {
	// plan sets each file's edited document and undo log. It may run again.
	plan func(all files, confirm func(Entry) bool) ([]Entry, error)
	// confirm is the caller's, and may be nil.
	confirm func(Entry) bool
	// command is what the caller says that eks-cred is called, if it does.
	command string
	// retires is set if the plan uses undo records, rather than adding them.
	retires bool
}

// update plans without kubectl's locks, since a plan may wait for a person or
// for AWS. If a file turns out to have changed meanwhile, it plans again with
// the answers that it has, and keeps the guard so that no other eks-cred overtakes it.
func (t Target) update(ctx context.Context, e edit) (Report, error) {
	if !filepath.IsAbs(t.StateDir) {
		return Report{}, problem.New(problem.Usage, "the state directory %q is not an absolute path", t.StateDir).
			Fix("set HOME or XDG_STATE_HOME")
	}
	locks := newLocker(t.StateDir)
	defer locks.releaseGuard()
	answers := answers{ask: e.confirm, given: map[question]bool{}}
	for range maxAttempts {
		all, err := readFiles(t.Files)
		if err != nil {
			return Report{}, err
		}
		entries, err := e.plan(all, answers.confirm)
		if err != nil {
			return Report{}, err
		}
		answers.ask = nil
		changed := slices.DeleteFunc(slices.Clone(all), func(f *file) bool { return !f.changed() })
		if t.DryRun {
			return Report{Entries: entries, Changes: diffs(changed, e.command)}, nil
		}
		if report, err := t.commit(ctx, locks, changed, entries, e.retires); !errors.Is(err, errStale) {
			return report, err
		}
	}
	return Report{}, problem.New(problem.WriteFailed, "another program keeps rewriting the kubeconfig").
		Note("no file was changed").Fix("let it finish, and try again")
}

var errStale = errors.New("a file has changed since it was read")

// commit is all that happens under kubectl's locks.
func (t Target) commit(ctx context.Context, locks *locker, changed files, entries []Entry, retires bool) (Report, error) {
	if t.WhileLocked != nil {
		var done func()
		ctx, done = t.WhileLocked(ctx)
		defer done()
	}
	defer locks.unlockFiles()
	if err := t.lock(ctx, locks, changed); err != nil {
		return Report{}, err
	}
	if slices.ContainsFunc(changed, func(f *file) bool { return f.Stale() || f.undo != nil && f.undo.stale() }) {
		return Report{}, errStale
	}
	return t.writeAll(changed, entries, retires)
}

func (t Target) lock(ctx context.Context, locks *locker, changed files) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, path := range t.Files {
		if err := locks.clearDead(ctx, path); err != nil {
			return err
		}
	}
	for _, f := range changed {
		if err := locks.lock(ctx, f.Path); err != nil {
			return err
		}
	}
	return nil
}

// writeAll reports, beside an error, the files that it wrote before it.
func (t Target) writeAll(changed files, entries []Entry, retires bool) (Report, error) {
	var report Report
	for _, f := range changed {
		change, err := t.write(f, retires)
		if err != nil {
			return report, err
		}
		report.Changes = append(report.Changes, change)
		// Until the kubeconfig is on disk, its users need their records as they were.
		if retires {
			if err := f.undo.save(); err != nil {
				return report, err
			}
		}
	}
	report.Entries = entries
	return report, nil
}

// write orders its steps so that, wherever the process dies, a converted user
// has its undo record. A record without a converted user does no harm.
func (t Target) write(f *file, retires bool) (Change, error) {
	change, text := Change{Path: f.Path}, f.edited.Text()
	f.dropDocuments()
	if f.Exists {
		now := t.Now
		if now == nil {
			now = time.Now
		}
		var err error
		if change.Backup, err = f.BackUp(f.stateOf(t.StateDir), now()); err != nil {
			return change, stateError(f.stateOf(t.StateDir), err)
		}
	}
	if f.undo != nil && !retires {
		if err := f.undo.save(); err != nil {
			return change, err
		}
	}
	if err := f.Save(text, 0o600); err != nil {
		return change, writeError(f.Path, err)
	}
	return change, nil
}

func diffs(changed files, command string) []Change {
	var changes []Change
	for _, f := range changed {
		before, after := f.doc, f.edited
		f.dropDocuments()
		f.Text, f.undo = "", nil // nothing is written, and a diff takes several copies of the text
		changes = append(changes, Change{Path: f.Path, Diff: userfile.Diff(f.Path, redact(before, command), redact(after, command))})
	}
	return changes
}

// A question is what a confirmation was given for.
type question struct {
	file, name, reason string
	before, after      Signer
}

type answers struct {
	ask   func(Entry) bool
	given map[question]bool
}

func (a *answers) confirm(e Entry) bool {
	q := question{e.File, e.Name, e.Reason, e.Before, e.After}
	if a.ask != nil {
		a.given[q] = a.ask(e)
	}
	return a.given[q]
}

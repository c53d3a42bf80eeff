package cachefile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

const separator = string(os.PathSeparator)

// A Dir is the private directory of a cache, which has one directory for each bucket.
type Dir struct {
	Path       string
	Generation string // as it was on opening; clearing the cache changes it
}

// PrivateDir is one level down, so that the directory which the user names
// need not be private and its mode is never changed.
func PrivateDir(cacheDir string) string { return cacheDir + separator + "private" }

// Open refuses a directory in which someone else could have put an entry.
func Open(path string) (Dir, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return Dir{}, err
	case !info.IsDir():
		return Dir{}, &Error{NotPrivate, path + " is not a directory"}
	case !OwnedByUser(info):
		return Dir{}, &Error{NotPrivate, path + " belongs to another user"}
	case OpenToOthers(info):
		return Dir{}, &Error{NotPrivate, path + " is open to others"}
	}
	d := Dir{Path: path}
	generation, _ := os.ReadFile(d.GenerationFile())
	d.Generation = string(generation)
	return d, nil
}

// GenerationFile is missing until the cache is first cleared.
func (d Dir) GenerationFile() string { return d.Path + separator + "generation" }

// File is where an entry is kept.
func (d Dir) File(bucket string, key Key) string {
	return d.Path + separator + bucket + separator + key.String()
}

// Read returns an entry that is whole and private, whether or not it is still good.
func (d Dir) Read(bucket string, key Key) (Entry, error) {
	file, err := open(d.File(bucket, key))
	if errors.Is(err, fs.ErrNotExist) {
		return Entry{}, &Error{Absent, "there is no entry"}
	} else if err != nil {
		return Entry{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return Entry{}, err
	}
	if !OwnedByUser(info) || OpenToOthers(info) {
		return Entry{}, &Error{NotPrivate, "the entry is not private"}
	}
	content := make([]byte, min(info.Size(), maxEntrySize))
	if _, err := io.ReadFull(file, content); err != nil {
		return Entry{}, err
	}
	entry, err := d.decode(key, string(content))
	entry.Used = info.ModTime()
	return entry, err
}

// Touch records a use. Writing at most once a minute keeps most hits read-only.
func (d Dir) Touch(bucket string, key Key, lastUsed, now time.Time) {
	if now.Sub(lastUsed).Abs() > time.Minute {
		_ = os.Chtimes(d.File(bucket, key), now, now)
	}
}

// An Error is a miss, or a refusal to store.
type Error struct {
	Code   Code
	Reason string
}

func (e *Error) Error() string { return e.Reason }

// A Code names a kind of Error.
type Code string

// The codes, which package cache describes.
const (
	Absent       Code = "absent"
	Expired      Code = "expired"
	InputChanged Code = "input-changed"
	Damaged      Code = "damaged"
	NotPrivate   Code = "not-private"
	TooLarge     Code = "too-large"
)

// Package userfile reads files as people really save them, and changes them
// without losing a byte: under a lock, with a backup, and in one step. It
// knows no file format.
package userfile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The reasons for which a file is never replaced.
var (
	// ErrReadOnly is kept although a rename would get past the mode: someone set it on purpose.
	ErrReadOnly = errors.New("it is read-only")
	// ErrDamaged is for text that would not be written as the bytes that it was read from.
	ErrDamaged = errors.New("its encoding is damaged")
)

// A File is a user's file as it was when it was opened. A missing one is empty.
type File struct {
	Path     string
	Text     string
	Exists   bool
	ReadOnly bool // which pipes and devices are too
	Damaged  bool

	// The bytes are not kept, as Text gives them back.
	size     int64
	sum      [sha256.Size]byte
	encoding textEncoding
}

// Open reads a file of at most limit bytes in order to change it.
func Open(path string, limit int64) (*File, error) {
	data, err := Read(path, limit)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f := &File{Path: path, size: int64(len(data)), sum: sha256.Sum256(data), encoding: encodingOf(data)}
	if info, err := os.Stat(path); err == nil {
		f.Exists, f.ReadOnly = true, !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0
	}
	f.Text = f.encoding.decode(data)
	f.Damaged = f.encoding.encode(f.Text) != string(data)
	return f, nil
}

// Stale reports whether someone else has written the file since it was opened.
func (f *File) Stale() bool {
	file, err := open(f.Path)
	if err != nil {
		return f.Exists || !errors.Is(err, fs.ErrNotExist)
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, io.LimitReader(file, f.size+1))
	return !f.Exists || err != nil || !bytes.Equal(hash.Sum(nil), f.sum[:])
}

// Save replaces the file's text, in the encoding that it had. A new file gets perm.
func (f *File) Save(text string, perm fs.FileMode) error {
	switch {
	case f.ReadOnly:
		return ErrReadOnly
	case f.Damaged:
		return ErrDamaged
	}
	removeLeftovers(RealPath(f.Path))
	return replaceFrom(f.Path, strings.NewReader(f.encoding.encode(text)), perm)
}

// BackUp copies the file as it was into dir, and returns the copy's path. Of
// the earlier copies there, the first and the latest stay.
func (f *File) BackUp(dir string, now time.Time) (string, error) {
	const prefix, latestKept = "backup-", 10
	if f.Damaged {
		return "", ErrDamaged
	}
	// The digest keeps two versions of one instant apart.
	name := fmt.Sprintf("%s%s-%x", prefix, now.UTC().Format("20060102T150405.000Z"), f.sum[:2])
	if err := replaceFrom(filepath.Join(dir, name), strings.NewReader(f.encoding.encode(f.Text)), 0o600); err != nil {
		return "", err
	}
	var older []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && entry.Name() != name {
			older = append(older, entry.Name())
		}
	}
	for i := 1; i <= len(older)-latestKept; i++ {
		_ = os.Remove(filepath.Join(dir, older[i]))
	}
	return filepath.Join(dir, name), nil
}

// Edit changes a private file's text, while no other eks-cred does. An error
// from change comes back as it is, and leaves the file alone.
func Edit(path string, limit int64, change func(*File) (text string, err error)) error {
	if info, err := os.Stat(path); path == "" || err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	unlock, err := Lock(ctx, filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"))
	if err != nil {
		return err
	}
	defer unlock()
	f, err := Open(path, limit)
	if err != nil {
		return err
	}
	text, err := change(f)
	if err != nil {
		return err
	}
	return f.Save(text, 0o600)
}

// RealPath names a file however it is reached, even before it exists.
func RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(RealPath(dir), filepath.Base(path))
	}
	return path
}

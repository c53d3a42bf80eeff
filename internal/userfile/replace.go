package userfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/robustio"
)

// Replace writes the file at path, or the file that it links to, so that a
// reader or a crash sees the old content or the new, and the new is on disk when
// it returns. It keeps the mode, the owner and the access list of Linux or Windows.
// A new file gets perm, in directories that only the user can enter.
//
// It is for files that programs own. A user's goes through File.Save.
func Replace(path string, data []byte, perm fs.FileMode) error {
	return replaceFrom(path, bytes.NewReader(data), perm)
}

// replaceFrom is Replace for content that is too large to be copied on the way.
func replaceFrom(path string, content io.WriterTo, perm fs.FileMode) error {
	path, err := followLinks(path)
	if err != nil {
		return err
	}
	if err := MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	temp, err := createBeside(path)
	if err != nil {
		return err
	}
	err = errors.Join(fill(temp, path, content, perm), temp.Close())
	if err == nil {
		err = putInPlace(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// The dot and the suffix keep a leftover away from programs that list the directory.
func createTemp(path string) (*os.File, error) {
	return os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
}

func putInPlace(temp, path string) error {
	// Windows refuses while a reader or a virus scanner has it open.
	if err := robustio.Rename(temp, path); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

// syncDir makes the names in a directory outlast a power cut. Windows, some
// network file systems and a directory that cannot be listed offer no way to.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err == nil {
		err = errors.Join(dir.Sync(), dir.Close())
	}
	if runtime.GOOS == "windows" || errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) ||
		errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EBADF) {
		return nil
	}
	return err
}

func fill(temp *os.File, path string, content io.WriterTo, perm fs.FileMode) error {
	if old, err := os.Stat(path); err == nil {
		if perm, err = copyAccess(temp, path, old); err != nil {
			return err
		}
	} else {
		adopt(temp.Name())
	}
	if err := setMode(temp.Chmod, perm); err != nil {
		return err
	}
	if _, err := content.WriteTo(temp); err != nil {
		return err
	}
	return temp.Sync()
}

// setMode lets a drive refuse, as one of Windows does in WSL. The file was
// made private, so it is then as private as that drive allows.
func setMode(chmod func(fs.FileMode) error, perm fs.FileMode) error {
	if err := chmod(perm); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// MakeDir is os.MkdirAll for directories that only their owner can enter. That is the owner of the one above.
func MakeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return os.MkdirAll(dir, 0o700)
	}
	if err := MakeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	adopt(dir)
	return syncDir(filepath.Dir(dir))
}

// followLinks is filepath.EvalSymlinks for a file that may not exist yet.
func followLinks(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // not a link: the write reports any real trouble
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return "", &fs.PathError{Op: "write", Path: path, Err: errors.New("too many links")}
}

// removeLeftovers deletes the temporary copies that killed runs left beside a
// file, secrets and all. With the file's lock held, none of them is in use.
func removeLeftovers(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), "."+name+".")
		if suffix := strings.TrimLeft(rest, "0123456789"); ours && suffix != rest && suffix == ".tmp" {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

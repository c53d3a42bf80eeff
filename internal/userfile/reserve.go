package userfile

import (
	"bytes"
	"errors"
	"os"
)

// A Reservation is room on the disk for a private file's next content.
type Reservation struct {
	path string
	temp *os.File
}

// Reserve is for content that cannot be had twice. Hold the file's lock, and Release the result.
func Reserve(path string, size int) (Reservation, error) {
	path, err := followLinks(path)
	if err != nil {
		return Reservation{}, err
	}
	removeLeftovers(path)
	temp, err := createBeside(path)
	if err != nil {
		return Reservation{}, err
	}
	r := Reservation{path, temp}
	if err := fill(temp, path, bytes.NewReader(make([]byte, size)), 0o600); err != nil {
		r.Release()
		return Reservation{}, err
	}
	return r, nil
}

// Replace is the function of that name, in the reserved room.
func (r Reservation) Replace(data []byte) error {
	_, err := r.temp.WriteAt(data, 0)
	if err = errors.Join(err, r.temp.Truncate(int64(len(data))), r.temp.Sync(), r.temp.Close()); err == nil {
		if err = putInPlace(r.temp.Name(), r.path); isBusy(err, r.path) {
			return overwrite(r.path, data)
		}
		return err
	}
	r.Release() // a copy-on-write file system needs that room elsewhere
	return Replace(r.path, data, 0o600)
}

// Release gives back the room, if it was not used.
func (r Reservation) Release() {
	_ = r.temp.Close()
	_ = os.Remove(r.temp.Name())
}

package cachefile

import (
	"io/fs"
	"os"
	"time"
)

// On Windows, privacy comes from the access list that files inherit from the
// user's profile directory; modes and owners in a FileInfo say nothing.

func OwnedByUser(fs.FileInfo) bool { return true }

func OwnedBySystem(fs.FileInfo) bool { return false }

func OpenToOthers(fs.FileInfo) bool { return false }

func inodeOf(info fs.FileInfo) (inode uint64, changed time.Time) { return 0, info.ModTime() }

func open(path string) (*os.File, error) { return os.Open(path) }

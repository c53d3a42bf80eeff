//go:build unix

package cachefile

import (
	"io/fs"
	"os"
	"syscall"
	"time"
)

// open spares a hit the network poller, which os.Open starts for any file.
func open(path string) (*os.File, error) {
	descriptor, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return os.Open(path) // which tries again after a signal, and words the error
	}
	return os.NewFile(uintptr(descriptor), path), nil
}

func ownedBy(info fs.FileInfo, uid int) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == uid
}

// OwnedByUser goes by the effective user.
func OwnedByUser(info fs.FileInfo) bool { return ownedBy(info, os.Geteuid()) }

// OwnedBySystem reports whether the file is root's.
func OwnedBySystem(info fs.FileInfo) bool { return ownedBy(info, 0) }

// OpenToOthers reports any permission of the group or the world.
func OpenToOthers(info fs.FileInfo) bool { return info.Mode().Perm()&0o077 != 0 }

// inodeOf gives what `cp -p` cannot carry over: the inode and its change time.
func inodeOf(info fs.FileInfo) (inode uint64, changed time.Time) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0, info.ModTime()
	}
	return stat.Ino, time.Unix(changeTime(stat).Unix())
}

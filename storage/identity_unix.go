//go:build unix

package storage

import (
	"io/fs"
	"syscall"
)

// An identity is the same for every name of a file.
type identity struct{ device, inode uint64 }

func identify(_ string, info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is an int32 on macOS
}

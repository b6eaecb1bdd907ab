package storage

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// An identity is the same for every name of a file, hard links aside.
type identity string

func identify(path string, _ fs.FileInfo) identity {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return identity(strings.ToLower(path))
}

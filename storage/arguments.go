package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// stdinName is what standard input is called in reports.
const stdinName = "stdin"

// An argument is one path that the user gave. Each must yield some evidence.
type argument struct {
	name     string
	folder   bool
	files    []file
	repeated bool // another argument names some of its files
	fruitful bool
}

type file struct {
	name  string
	stdin bool
	size  int64 // 0 for a pipe
	err   error // why a file in a folder cannot be read
}

// A lister finds the files of the arguments, each once by whatever name.
type lister struct {
	seen  map[identity]*argument
	stdin bool
}

func listArguments(ctx context.Context, paths []string) ([]*argument, error) {
	l := lister{seen: map[identity]*argument{}}
	arguments := make([]*argument, len(paths))
	for i, path := range paths {
		a := &argument{name: path}
		arguments[i] = a
		if path == "-" {
			a.name = stdinName
			if a.repeated = l.stdin; !a.repeated {
				a.files, l.stdin = []file{{name: stdinName, stdin: true}}, true
			}
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, named(path, err)
		}
		if a.folder = info.IsDir(); !a.folder {
			l.add(a, path, info)
		}
	}
	// Folders come second, so that a file which is also named must be evidence.
	for _, a := range arguments {
		if a.folder {
			if err := l.walk(ctx, a, a.name); err != nil {
				return nil, named(a.name, err)
			}
		}
	}
	return arguments, nil
}

// first reports whether info's file is new, and remembers it.
func (l *lister) first(a *argument, path string, info fs.FileInfo) bool {
	id := identify(path, info)
	if owner := l.seen[id]; owner != nil {
		a.repeated = a.repeated || owner != a
		return false
	}
	l.seen[id] = a
	return true
}

func (l *lister) add(a *argument, path string, info fs.FileInfo) {
	if !l.first(a, path, info) {
		return
	}
	f := file{name: path}
	if info.Mode().IsRegular() {
		f.size = info.Size()
	}
	a.files = append(a.files, f)
}

// walk lists the regular files under a folder. It follows links, as mounted
// volumes are made of them, and leaves out Git's own folder.
func (l *lister) walk(ctx context.Context, a *argument, folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.Mode().IsRegular():
			l.add(a, path, info)
		case info.IsDir() && entry.Name() != ".git" && l.first(a, path, info):
			err = l.walk(ctx, a, path)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			a.files = append(a.files, file{name: path, err: err})
		}
	}
	return nil
}

// cause strips the operation and path from an error of the file system.
func cause(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	return err
}

package triage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// lockWait bounds the wait for a process that was stopped while it saved.
const lockWait = 10 * time.Second

// A File is the marks in one file, as of when it was last read or changed.
// It is for one goroutine at a time; each process opens its own.
type File struct {
	path  string
	index index
}

// DefaultPath returns where a cluster's marks are kept unless the user names a
// file: under $XDG_STATE_HOME, which defaults to ~/.local/state.
func DefaultPath(cluster string) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("no folder for triage marks (name a file with --triage): %w", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	name := "triage"
	if cluster != "" {
		name += "-" + url.QueryEscape(cluster)
	}
	return filepath.Join(state, "lacuna", name+".jsonl"), nil
}

// Open reads the marks at path and writes nothing. A missing file has none.
func Open(path string) (*File, error) {
	marks, err := read(path)
	if err != nil {
		return nil, err
	}
	return &File{path, newIndex(marks)}, nil
}

// Path returns the name that the file was opened by.
func (f *File) Path() string { return f.path }

// Apply sets the Triage and TriageNote of each finding from its mark, or clears them.
func (f *File) Apply(findings []finding.Finding) {
	for i := range findings {
		verdict, note := f.Lookup(&findings[i])
		findings[i].Triage, findings[i].TriageNote = string(verdict), note
	}
}

// Lookup returns the verdict on a finding, and its note.
func (f *File) Lookup(found *finding.Finding) (Verdict, string) {
	for i := range f.index.covering(found) {
		return f.index.marks[i].Verdict, f.index.marks[i].Note
	}
	return Unmarked, ""
}

func read(path string) ([]mark, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	marks, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return marks, nil
}

// update rewrites the file from what it holds now, under a lock, so that the
// marks of other processes are kept and a file that does not parse is left alone.
func (f *File) update(change func([]mark) []mark) error {
	path := f.path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // a rename would replace the link, not the file
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	// The file itself is replaced by each save, so it cannot hold the lock.
	lock := flock.New(path+".lock", flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	marks, err := read(path)
	if err != nil {
		return err
	}
	marks = change(marks)
	text, err := format(marks)
	if err != nil {
		return err
	}
	if err := atomic.WriteFile(path, text); err != nil {
		return err
	}
	f.index = newIndex(marks)
	return nil
}

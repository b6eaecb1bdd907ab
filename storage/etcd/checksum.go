package etcd

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// HasChecksum reports whether a SHA-256 follows the pages, by etcd's own test.
func HasChecksum(data []byte) bool { return len(data)%512 == sha256.Size }

// Verify reports whether the checksum that data has is right.
func Verify(ctx context.Context, data []byte) (bool, error) {
	pages, want := data[:len(data)-sha256.Size], data[len(data)-sha256.Size:]
	sum := sha256.New()
	for block := range slices.Chunk(pages, 4<<20) {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		sum.Write(block)
	}
	return bytes.Equal(sum.Sum(nil), want), nil
}

// Locked reports whether a running etcd holds the file. It lets go at once, so
// as never to keep an etcd from starting.
func Locked(path string) bool {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: 100 * time.Millisecond})
	if err != nil {
		return errors.Is(err, bolterrors.ErrTimeout)
	}
	_ = db.Close() // nothing was written
	return false
}

//go:build unix

package spool

import (
	"errors"
	"os"
)

func createUnlinked() (*os.File, error) {
	file, err := os.CreateTemp("", "lacuna-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

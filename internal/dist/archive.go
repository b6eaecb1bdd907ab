package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
	"time"
)

// stamp is the time of every member, so that the same source gives the same checksums.
var stamp = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// An archive is the release for one platform.
type archive struct {
	OS, Arch, Name, Binary, SHA256 string
}

func newArchive(version, platform string) archive {
	a := archive{Binary: "lacuna"}
	a.OS, a.Arch, _ = strings.Cut(platform, "/")
	suffix := "tar.gz"
	if a.OS == "windows" {
		a.Binary, suffix = "lacuna.exe", "zip"
	}
	a.Name = fmt.Sprintf("lacuna_%s_%s_%s.%s", version, a.OS, a.Arch, suffix)
	return a
}

// pack adds no kubectl-lacuna link, since krew refuses an archive that holds a link, and makes its own.
func (a archive) pack(binary []byte, documents []string) ([]byte, error) {
	files := fstest.MapFS{a.Binary: {Data: binary, Mode: 0o755, ModTime: stamp}}
	for _, path := range documents {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[filepath.Base(path)] = &fstest.MapFile{Data: text, Mode: 0o644, ModTime: stamp}
	}
	var packed bytes.Buffer
	var err error
	if filepath.Ext(a.Name) == ".zip" {
		w := zip.NewWriter(&packed)
		err = errors.Join(w.AddFS(files), w.Close())
	} else {
		compressor := gzip.NewWriter(&packed)
		w := tar.NewWriter(compressor)
		err = errors.Join(w.AddFS(files), w.Close(), compressor.Close())
	}
	return packed.Bytes(), err
}

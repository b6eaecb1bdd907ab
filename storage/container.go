package storage

import (
	"archive/tar"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

// Limits against files that are made to exhaust a reader.
const (
	maxContainers = 8
	freeExpansion = 1 << 30 // what any file may expand to
	maxExpansion  = 250     // beyond that, bytes for each byte read; logs reach about 30
	maxZstdWindow = 128 << 20
)

var (
	errTooDeep  = fmt.Errorf("archives are nested more than %d deep; unpack it first", maxContainers)
	errTooLarge = fmt.Errorf("expands to more than 1 GiB plus %d times its size; if that is right, unpack it first", maxExpansion)
)

// containerOf returns the function that undoes the container that starts with
// head, or nil. A text in UTF-16 counts as a container of one in UTF-8.
func containerOf(head []byte) func(*reading, context.Context, content) error {
	at := func(offset int, magic string) bool {
		return len(head) > offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	switch {
	case at(0, "\x1f\x8b\x08"):
		return (*reading).openGzip
	case at(0, "\x28\xb5\x2f\xfd"), at(1, "\x2a\x4d\x18"): // a frame, or pzstd's skippable one
		return (*reading).openZstd
	case at(0, "BZh") && at(4, "1AY&SY"):
		return (*reading).openBzip2
	case at(0, "PK\x03\x04"):
		return (*reading).openZip
	case at(257, "ustar\x00"), at(257, "ustar  \x00"):
		return (*reading).openTar
	case at(0, "\xfd7zXZ\x00"), at(0, "\x04\x22\x4d\x18"), at(0, "7z\xbc\xaf"), at(0, "age-encryption.org/"):
		return func(r *reading, _ context.Context, c content) error {
			r.newSource(c.argument, c.name).note(record.Note{Topic: "unsupported-container", Text: "it is packed with xz, lz4, 7z or age; unpack it first", Damage: true}, nil)
			return nil
		}
	case at(0, "\xff\xfe"), at(0, "\xfe\xff"), at(0, "\xef\xbb\xbf"):
		return (*reading).openUnicode
	}
	return nil
}

// packed returns the bytes of a container, and meters them if they are a file's.
func (c *content) packed() io.Reader {
	if c.path != "" {
		return c.meter.input(c.reader())
	}
	return c.reader()
}

func (r *reading) openGzip(ctx context.Context, c content) error {
	inflated, err := gzip.NewReader(c.packed())
	if err != nil {
		return r.giveUp(c, err)
	}
	return r.openStream(ctx, c, inflated)
}

func (r *reading) openZstd(ctx context.Context, c content) error {
	// With no goroutines of its own, the decoder reads mapped bytes under our Guard.
	decoder, err := zstd.NewReader(c.packed(), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return err
	}
	defer decoder.Close()
	return r.openStream(ctx, c, decoder)
}

func (r *reading) openBzip2(ctx context.Context, c content) error {
	return r.openStream(ctx, c, bzip2.NewReader(c.packed()))
}

func (r *reading) openUnicode(ctx context.Context, c content) error {
	return r.openStream(ctx, c, transform.NewReader(c.packed(), unicode.BOMOverride(transform.Nop)))
}

// member describes a file in the archive c.
func (c *content) member(name string) content {
	return content{argument: c.argument, name: c.name + "!" + name, depth: c.depth, meter: c.meter, broken: new(error)}
}

func (r *reading) openTar(ctx context.Context, c content) error {
	packed := c.packed()
	archive := tar.NewReader(packed)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// A compressor's checksum comes after the archive's end.
			if _, err = io.Copy(io.Discard, packed); err == nil && *c.broken == nil {
				return nil
			}
		}
		if err != nil || header == nil {
			return r.giveUp(c, err)
		}
		if header.FileInfo().Mode().IsRegular() && header.Typeflag != tar.TypeLink && header.Typeflag != tar.TypeXGlobalHeader {
			if err := r.openStream(ctx, c.member(header.Name), archive); err != nil {
				return err
			}
		}
	}
}

func (r *reading) openZip(ctx context.Context, c content) error {
	if err := r.whole(&c); err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(c.data), int64(len(c.data)))
	if err != nil {
		return r.giveUp(c, err)
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor(zstd.WithDecoderMaxWindow(maxZstdWindow)))
	if c.path != "" {
		c.meter.read += int64(len(c.data))
	}
	for _, f := range archive.File {
		if f.Mode()&fs.ModeType != 0 {
			continue
		}
		member := c.member(f.Name)
		opened, err := f.Open()
		if err != nil {
			err = r.giveUp(member, err)
		} else {
			err = r.openStream(ctx, member, opened)
			_ = opened.Close() // it repeats the error of reading
		}
		if err != nil {
			return err
		}
		if c.path != "" {
			r.advance(int64(f.CompressedSize64))
		}
	}
	return nil
}

// giveUp notes that the rest of a container cannot be read.
func (r *reading) giveUp(c content, err error) error {
	if isFatal(err) {
		return err
	}
	if *c.broken != nil {
		err = *c.broken
	}
	r.newSource(c.argument, c.name).note(brokenContainer(err), nil)
	return nil
}

func brokenContainer(err error) record.Note {
	text := fmt.Sprintf("the compressed data or archive is damaged (%v); copy it again", err)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		text = "the compressed data or archive is cut short; copy it again"
	}
	return record.Note{Topic: "damaged-container", Text: text, Damage: true}
}

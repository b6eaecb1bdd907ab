package parquet

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
)

// The keys of a file's metadata.
const (
	versionKey  = "lacuna.schema_version"
	clusterKey  = "lacuna.cluster"
	scanTimeKey = "lacuna.scan_time"
)

// schemaVersion changes when a column goes or changes its type, but not when one is added.
const schemaVersion = "1"

// rowGroupBytes bounds the rows that are held in memory.
const rowGroupBytes = 16 << 20

const draftSuffix = ".tmp"

func draftPrefix(table string) string { return "." + table + "." }

var codec = &zstd.Codec{Level: zstd.SpeedFastest}

// A table is a Parquet file in the making. Until it is published it is a draft
// beside its path, with a hidden name that no reader takes for data.
type table[Row any] struct {
	path    string
	draft   *os.File
	writer  *parquet.GenericWriter[Row]
	flushed int64 // the size of the row groups that have left memory
}

func create[Row any](o Options, name string) (*table[Row], error) {
	folder, own := o.folder(), o.origin()
	t := &table[Row]{path: filepath.Join(folder, name)}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, t.blame(err)
	}
	switch found, err := readOrigin(t.path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("will not replace %s: %w", t.path, err)
	case found.cluster != own.cluster:
		return nil, fmt.Errorf("will not replace %s: it is of cluster %q; use --partition or another folder", t.path, found.cluster)
	}

	removeDrafts(folder, name)
	// os.CreateTemp would keep the table from other users whatever the umask says.
	draft, err := os.OpenFile(filepath.Join(folder, draftPrefix(name)+rand.Text()+draftSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, t.blame(err)
	}
	t.draft = draft
	t.writer = parquet.NewGenericWriter[Row](draft,
		parquet.Compression(codec),
		parquet.KeyValueMetadata(versionKey, schemaVersion),
		parquet.KeyValueMetadata(clusterKey, own.cluster),
		parquet.KeyValueMetadata(scanTimeKey, own.scanTime),
	)
	return t, nil
}

// removeDrafts clears away what a killed run left. A draft that stays does no harm.
func removeDrafts(folder, table string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, draftPrefix(table)) && strings.HasSuffix(name, draftSuffix) {
			_ = os.Remove(filepath.Join(folder, name))
		}
	}
}

func (t *table[Row]) add(rows []Row) error {
	if _, err := t.writer.Write(rows); err != nil {
		return t.blame(err)
	}
	if t.writer.Size()-t.flushed < rowGroupBytes {
		return nil
	}
	err := t.writer.Flush()
	t.flushed = t.writer.Size()
	return t.blame(err)
}

// finish adds the last rows and makes the draft complete and durable.
func (t *table[Row]) finish(rows []Row) error {
	if err := t.add(rows); err != nil {
		return err
	}
	if err := t.writer.Close(); err != nil {
		return t.blame(err)
	}
	if err := t.draft.Sync(); err != nil {
		return t.blame(err)
	}
	return t.blame(t.draft.Close())
}

func (t *table[Row]) publish() error { return t.blame(os.Rename(t.draft.Name(), t.path)) }

// discard removes the draft, if it has not been published.
func (t *table[Row]) discard() {
	_ = t.draft.Close()
	_ = os.Remove(t.draft.Name())
}

// blame names the table in an error, in place of a draft that is about to go.
func (t *table[Row]) blame(err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok && strings.HasSuffix(inner.Path, draftSuffix) {
		err = inner.Err
	}
	return fmt.Errorf("writing %s: %w", t.path, err)
}

// An origin is the scan that wrote a file.
type origin struct{ cluster, scanTime string }

func (o Options) origin() origin {
	return origin{text(o.Cluster), o.ScanTime.UTC().Format(time.RFC3339Nano)}
}

var errForeign = errors.New("it is not a table that lacuna wrote")

func readOrigin(path string) (origin, error) {
	info, err := os.Stat(path)
	if err != nil {
		return origin{}, err
	}
	if !info.Mode().IsRegular() {
		return origin{}, errForeign
	}
	file, err := os.Open(path)
	if err != nil {
		return origin{}, err
	}
	defer file.Close()
	found, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return origin{}, errForeign
	}
	if _, ok := found.Lookup(versionKey); !ok {
		return origin{}, errForeign
	}
	var o origin
	o.cluster, _ = found.Lookup(clusterKey)
	o.scanTime, _ = found.Lookup(scanTimeKey)
	return o, nil
}

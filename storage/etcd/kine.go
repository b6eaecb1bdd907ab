package etcd

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/lacuna-k8s/lacuna/storage/record"
	"github.com/lacuna-k8s/lacuna/storage/spool"
)

// ErrDamaged is returned by ReadKine after it has yielded what it could.
var ErrDamaged = errors.New("the SQLite file is damaged, and was read only in part; try the .recover command of sqlite3 on a copy")

// IsSQLite reports whether head is the start of an SQLite file.
func IsSQLite(head []byte) bool { return bytes.HasPrefix(head, []byte("SQLite format 3\x00")) }

// IsSQLiteLog reports whether head is the start of an SQLite file's -wal.
func IsSQLiteLog(head []byte) bool {
	return len(head) >= 4 && string(head[:3]) == "\x37\x7f\x06" && head[3]&^1 == 0x82
}

// ReadKine yields every revision in the SQLite file of kine, which k3s uses in
// place of etcd. If log is not empty, it is where the file's -wal would be.
// SQLite writes to what it opens, so it is given a private copy. An entry is
// valid during its call.
func ReadKine(ctx context.Context, database io.Reader, log string, yield func(Entry) error) (Span, error) {
	folder, err := os.MkdirTemp("", "lacuna-")
	if err != nil {
		return Span{}, spool.TempError(err)
	}
	defer os.RemoveAll(folder)
	private := filepath.Join(folder, "state.db")
	if err := spool.CopyTo(private, database); err != nil {
		return Span{}, err
	}
	if wal, err := os.Open(log); err == nil {
		defer wal.Close()
		if err := spool.CopyTo(private+"-wal", wal); err != nil {
			return Span{}, err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return Span{}, fmt.Errorf("cannot read its -wal file: %s", errors.Unwrap(err).Error())
	}

	db, err := sql.Open("sqlite", private)
	if err != nil {
		return Span{}, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	// A view of that name could run for ever.
	var tables int
	if err := db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name = 'kine'`).Scan(&tables); err != nil {
		return Span{}, cmp.Or(ctx.Err(), ErrDamaged)
	}
	if tables == 0 {
		return Span{}, ErrNotEtcd
	}
	_ = os.RemoveAll(folder) // now that it is open; Windows refuses until later
	return readKineRows(ctx, db, yield)
}

// kineWrite is the last write of a key that was read.
type kineWrite struct{ revision, version int64 }

// readKineRows reads in the table's own order, which needs no index to be sound.
func readKineRows(ctx context.Context, db *sql.DB, yield func(Entry) error) (span Span, _ error) {
	rows, err := db.QueryContext(ctx, `SELECT id, name, created, deleted, coalesce(create_revision, 0), coalesce(prev_revision, 0), value FROM kine ORDER BY id`)
	if err != nil {
		return span, cmp.Or(ctx.Err(), ErrDamaged)
	}
	defer rows.Close()
	latest := map[string]kineWrite{}
	var entry Entry
	var damage error
	for rows.Next() {
		var (
			r        record.Record
			name     string
			created  bool
			previous int64
			value    sql.RawBytes
		)
		if err := rows.Scan(&r.Revision, &name, &created, &r.Deleted, &r.Created, &previous, &value); err != nil || name == "" || r.Revision <= 0 {
			damage = ErrDamaged
			continue
		}
		span.Newest = max(span.Newest, r.Revision)
		if name == "compact_rev_key" {
			span.Compacted = previous
			continue
		}
		if strings.HasPrefix(name, "gap-") { // fills a revision that no write took
			continue
		}
		// kine counts no versions, but each row names the one before it.
		switch last := latest[name]; {
		case created:
			r.Created, r.Version = r.Revision, 1
		case last.revision == previous && last.version > 0:
			r.Version = last.version + 1
		default:
			r.Version = last.version + 2
		}
		latest[name] = kineWrite{r.Revision, r.Version}
		r.Key, r.Data = []byte(name), value
		entry = appendEntry(entry[:0], &r)
		if err := yield(entry); err != nil {
			return span, err
		}
	}
	if rows.Err() != nil {
		damage = ErrDamaged
	}
	return span, cmp.Or(ctx.Err(), damage)
}

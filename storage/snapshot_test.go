package storage

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/protobuf/proto"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

const pageSize = 4096

func TestSnapshotsMatchBbolt(t *testing.T) {
	for _, name := range []string{"etcd/cbor.db.gz", "etcd/free-pages.db.gz", "corpus/seeds-1.18/compacted.db.gz", "corpus/seeds-1.34/history.db.gz"} {
		path := write(t, "snapshot", fixture(name))
		db := must(bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true}))
		tx := must(db.Begin(false))
		var want []seen
		var compacted int64
		if at := tx.Bucket([]byte("meta")).Get([]byte("finishedCompactRev")); at != nil {
			compacted = int64(binary.BigEndian.Uint64(at))
		}
		must(0, tx.Bucket([]byte("key")).ForEach(func(key, value []byte) error {
			var kv mvccpb.KeyValue
			err := proto.Unmarshal(value, &kv)
			want = append(want, seen{Record: record.Record{
				Form: record.Revision, Key: kv.Key, Data: kv.Value, Revision: int64(binary.BigEndian.Uint64(key)),
				Created: kv.CreateRevision, Version: kv.Version, Deleted: len(key) == 18, Settled: int64(binary.BigEndian.Uint64(key)) <= compacted,
			}})
			return err
		}))
		must(0, errors.Join(tx.Rollback(), db.Close()))

		got := read(t, Options{}, path)
		sameRecords(t, got.records, want)
		in := got.inputs[0]
		if in.Checksum != record.Verified || !in.Whole || in.Compacted != compacted || in.Revision != max(compacted, want[len(want)-1].Revision) {
			t.Errorf("%s: %+v, compacted at %d", name, in, compacted)
		}
	}
}

func TestBackupArchives(t *testing.T) {
	want := read(t, piped(fixture("etcd/encrypted.db.gz")), "-")
	for _, name := range []string{"etcd/k3s-style.zip", "etcd/rke1-style.zip"} {
		sameRecords(t, read(t, piped(fixture(name)), "-").records, want.records)
	}
}

func TestRecover(t *testing.T) {
	after := fixture("etcd/free-pages.db.gz")
	live := read(t, piped(after), "-").records
	removed := map[int64]record.Record{}
	for _, r := range read(t, piped(fixture("etcd/free-pages.before.db.gz")), "-").records {
		removed[r.Revision] = r.Record
	}
	for _, r := range live {
		delete(removed, r.Revision)
	}
	got := read(t, Options{Stdin: bytes.NewReader(after), Recover: true}, "-")
	found := 0
	for i, r := range got.records {
		if i > 0 && r.Revision == got.records[i-1].Revision {
			t.Fatalf("revision %d came twice", r.Revision)
		}
		if original, ok := removed[r.Revision]; ok {
			found++
			if original.Recovered = true; !reflect.DeepEqual(r.Record, original) {
				t.Errorf("revision %d differs", r.Revision)
			}
		}
	}
	if t.Logf("recovered %d of %d", found, len(removed)); found*100 < len(removed)*99 || found == 0 || got.damaged() {
		t.Errorf("too few, or notes: %v", got.notes)
	}
	sameRecords(t, slices.DeleteFunc(got.records, func(r seen) bool { return r.Recovered }), live)
}

// branches returns each branch page of a snapshot.
func branches(data []byte) (pages [][]byte) {
	for n := range len(data) / pageSize {
		if p := data[n*pageSize:][:pageSize]; binary.LittleEndian.Uint64(p) == uint64(n) && p[8] == 1 {
			pages = append(pages, p)
		}
	}
	return pages
}

// Without a checksum, only the pages themselves can tell of damage.
func TestSalvage(t *testing.T) {
	sound := fixture("corpus/seeds-1.34/history.db.gz")
	sound = sound[:len(sound)-sha256.Size]
	want := read(t, piped(sound), "-")
	if in := want.inputs[0]; in.Checksum != record.Absent || !in.Whole {
		t.Fatalf("%+v", in)
	}
	eachBranch := func(damage func([]byte)) func([]byte) {
		return func(data []byte) {
			for _, p := range branches(data) {
				damage(p)
			}
		}
	}
	for name, damage := range map[string]func([]byte){
		"one meta page":   func(d []byte) { clear(d[:pageSize]) },
		"both meta pages": func(d []byte) { clear(d[:2*pageSize]) },
		"branches zeroed": eachBranch(func(p []byte) { clear(p) }),
		"cycles":          eachBranch(func(p []byte) { copy(p[24:32], p[:8]) }),
		"branch counts":   eachBranch(func(p []byte) { p[10]-- }),
		"leaf counts": func(d []byte) {
			for _, p := range branches(d) {
				if child := d[binary.LittleEndian.Uint64(p[24:])*pageSize:]; child[8] == 2 {
					clear(child[10:12])
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			data := bytes.Clone(sound)
			damage(data)
			got := read(t, piped(data), "-")
			if !got.damaged() || got.inputs[0].Whole {
				t.Errorf("passed as clean: %+v", got.inputs)
			}
			sameRecords(t, got.records, want.records)
		})
	}
	got := read(t, piped(sound[:len(sound)/2/pageSize*pageSize]), "-")
	if len(got.records) < len(want.records)/4 || !got.damaged() {
		t.Errorf("half the file gave %d of %d records, notes %v", len(got.records), len(want.records), got.notes)
	}
}

func TestDamagedCopiesNeverPassAsClean(t *testing.T) {
	sound := fixture("etcd/encrypted.db.gz")
	pages := len(sound) / pageSize
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		data := bytes.Clone(sound)
		page := func() []byte { return data[random.IntN(pages)*pageSize:][:pageSize] }
		for bytes.Equal(data, sound) {
			switch seed % 6 {
			case 0:
				data = data[:20+random.IntN(pages*pageSize-20)]
			case 1:
				clear(page())
			case 2:
				data[random.IntN(len(data))] ^= 1 << random.IntN(8)
			case 3:
				for range 150 {
					page()[random.IntN(64)] ^= 1 << random.IntN(8)
				}
			case 4:
				copy(page()[8:], page()[8:])
			case 5:
				all := branches(data)
				copy(all[random.IntN(len(all))][24+16*random.IntN(2):][:8], all[random.IntN(len(all))])
			}
		}
		got, err := try(t, Options{Stdin: bytes.NewReader(data), Recover: seed%5 == 0}, "-")
		if err != nil || !got.damaged() || got.inputs[0].Whole {
			t.Fatalf("seed %d: error %v, inputs %+v, notes %v", seed, err, got.inputs, got.notes)
		}
	}
}

func TestNoVerify(t *testing.T) {
	data := fixture("etcd/cbor.db.gz")
	data[len(data)-1]++
	if got := read(t, Options{Stdin: bytes.NewReader(data), NoVerify: true}, "-"); got.inputs[0].Checksum != record.Skipped || got.damaged() {
		t.Errorf("%+v %v", got.inputs, got.notes)
	}
}

func TestLockedDatabase(t *testing.T) {
	data := fixture("etcd/cbor.db.gz")
	path := write(t, "db", data[:len(data)-sha256.Size])
	defer must(bbolt.Open(path, 0o600, nil)).Close()
	if _, err := try(t, Options{}, path); !errors.Is(err, errLocked) {
		t.Errorf("got %v", err)
	}
}

func TestKine(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "state.db")
	db := must(sql.Open("sqlite", path))
	defer db.Close() // while it is open, the rows are only in the -wal file
	must(db.Exec(`PRAGMA journal_mode = WAL;
		CREATE TABLE kine (id INTEGER PRIMARY KEY AUTOINCREMENT, name INTEGER, created INTEGER, deleted INTEGER,
			create_revision INTEGER, prev_revision INTEGER, lease INTEGER, value BLOB, old_value BLOB);
		INSERT INTO kine VALUES
			(1, 'compact_rev_key', 1, 0, 0, 3, 0, x'', NULL),
			(2, '/a', 1, 0, 0, 1, 0, x'61', NULL),
			(3, '/a', 0, 0, 2, 2, 0, x'62', x'61'),
			(5, '/a', 0, 0, 2, 4, 0, x'64', x'63'),
			(6, '/a', 0, 1, 2, 5, 0, x'64', x'64'),
			(7, 'gap-7', 0, 1, 0, 0, 0, NULL, NULL)`))
	files := func() [2][]byte { return [2][]byte{must(os.ReadFile(path)), must(os.ReadFile(path + "-wal"))} }
	before := files()
	got := read(t, Options{}, folder)
	var rows []string
	for _, r := range got.records {
		rows = append(rows, fmt.Sprintf("%s=%s r%d c%d v%d %t", r.Key, r.Data, r.Revision, r.Created, r.Version, r.Deleted))
	}
	if want := []string{"/a=a r2 c2 v1 false", "/a=b r3 c2 v2 false", "/a=d r5 c2 v4 false", "/a= r6 c0 v0 true"}; !slices.Equal(rows, want) {
		t.Errorf("got %q", rows)
	}
	if !slices.ContainsFunc(got.inputs, func(in record.Input) bool { return in.Revision == 7 && in.Compacted == 3 && in.Whole }) || got.damaged() {
		t.Errorf("%+v %v", got.inputs, got.notes)
	}
	if !reflect.DeepEqual(files(), before) {
		t.Error("the evidence changed")
	}

	must(db.Exec(`WITH RECURSIVE n(i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
		INSERT INTO kine SELECT i, '/k' || i, 1, 0, 0, 0, 0, zeroblob(500), NULL FROM n;
		PRAGMA wal_checkpoint(TRUNCATE)`))
	data := files()[0]
	if got := read(t, piped(gzipped(data)), "-"); len(got.records) != 495 || got.damaged() {
		t.Errorf("compressed: %d records, notes %v", len(got.records), got.notes)
	}
	clear(data[len(data)/2/pageSize*pageSize:][:pageSize])
	if got := read(t, piped(data), "-"); len(got.records) < 200 || !got.damaged() || got.inputs[0].Whole {
		t.Errorf("damaged: %d records, notes %v", len(got.records), got.notes)
	}
}

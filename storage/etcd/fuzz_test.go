package etcd

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

func TestEntryRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		positive, text := rapid.Int64Min(1), rapid.SliceOfN(rapid.Byte(), 1, 200)
		want := record.Record{Form: record.Revision, Key: text.Draw(t, "key"), Revision: positive.Draw(t, "revision"), Deleted: rapid.Bool().Draw(t, "deleted")}
		if !want.Deleted {
			want.Data, want.Created, want.Version = text.Draw(t, "data"), positive.Draw(t, "created"), positive.Draw(t, "version")
		}
		var got record.Record
		if !appendEntry(nil, &want).Decode(&got) || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v", got)
		}
	})
}

// smallDatabase has a branch, leaves with overflow, and free pages.
func smallDatabase(f *testing.F) []byte {
	path := filepath.Join(f.TempDir(), "db")
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{PageSize: 4096, NoSync: true, NoGrowSync: true})
	if err != nil {
		f.Fatal(err)
	}
	defer db.Close()
	for revision := range int64(9) {
		err := db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("key"))
			if err != nil {
				return err
			}
			e := appendEntry(nil, &record.Record{Key: []byte("/a"), Revision: revision + 1, Data: make([]byte, 300*revision)})
			return bucket.Put(e[:revisionSize], e[revisionSize:])
		})
		if err != nil {
			f.Fatal(err)
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	return data
}

// FuzzSnapshot aims its edits, of a page, an offset and a byte each, at the
// headers and tables, since a fuzzer would seldom hit them in a whole file.
func FuzzSnapshot(f *testing.F) {
	sound := smallDatabase(f)
	f.Add([]byte{}, uint16(0))
	f.Add([]byte{0, 16, 0, 1, 16, 0, 4, 10, 0}, uint16(5000))
	f.Fuzz(func(t *testing.T, edits []byte, cut uint16) {
		data := append([]byte(nil), sound...)
		for ; len(edits) >= 3; edits = edits[3:] {
			data[(int(edits[0])*4096+int(edits[1]))%len(data)] = edits[2]
		}
		data = data[:len(data)-int(cut)%len(data)]
		s, err := OpenSnapshot(data)
		if err != nil {
			return
		}
		var r, again record.Record
		visit := func(r *record.Record, offset, length int) {
			ok := Entry(data[offset : offset+length]).Decode(&again)
			if again.Recovered = r.Recovered; !ok || !reflect.DeepEqual(*r, again) {
				t.Fatalf("visited %+v, but its place holds %+v", *r, again)
			}
		}
		for batch := range s.Batches() {
			s.Read(batch, &r, visit)
		}
		if err := s.Leftovers(t.Context(), true, &r, visit); err != nil {
			t.Fatal(err)
		}
	})
}

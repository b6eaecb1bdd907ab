//go:build linux

package main

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"slices"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/encoding/protowire"
)

// A revision is one entry of etcd's key bucket. A deletion has no value.
type revision struct {
	number, created uint64
	key, value      []byte
}

// The field numbers of etcd's KeyValue message.
const (
	keyField     = 1
	createdField = 2
	numberField  = 3
	valueField   = 5
)

var keyBucket = []byte("key")

func (r revision) position() []byte {
	position := append(binary.BigEndian.AppendUint64(nil, r.number), "_\x00\x00\x00\x00\x00\x00\x00\x00"...)
	if r.value == nil {
		return append(position, 't')
	}
	return position
}

func (r revision) marshal() []byte {
	message := protowire.AppendBytes(protowire.AppendTag(nil, keyField, protowire.BytesType), r.key)
	if r.value == nil {
		return message
	}
	message = protowire.AppendVarint(protowire.AppendTag(message, createdField, protowire.VarintType), r.created)
	message = protowire.AppendVarint(protowire.AppendTag(message, numberField, protowire.VarintType), r.number)
	return protowire.AppendBytes(protowire.AppendTag(message, valueField, protowire.BytesType), r.value)
}

func readSnapshot(path string) (revisions []revision) {
	db := must(bolt.Open(path, 0, &bolt.Options{ReadOnly: true}))
	defer db.Close()
	check(db.View(func(tx *bolt.Tx) error {
		return tx.Bucket(keyBucket).ForEach(func(position, message []byte) error {
			r := revision{number: binary.BigEndian.Uint64(position)}
			for message = bytes.Clone(message); len(message) > 0; {
				field, _, n := protowire.ConsumeField(message)
				switch body := message[1:n]; field {
				case keyField:
					r.key, _ = protowire.ConsumeBytes(body)
				case createdField:
					r.created, _ = protowire.ConsumeVarint(body)
				case valueField:
					r.value, _ = protowire.ConsumeBytes(body)
				}
				message = message[n:]
			}
			revisions = append(revisions, r)
			return nil
		})
	}))
	return revisions
}

// update changes a database in one transaction. The file is a member's, with no checksum and no slack at its end.
func update(path string, change func(keys, meta *bolt.Bucket)) {
	db := must(bolt.Open(path, 0o644, &bolt.Options{NoSync: true, NoGrowSync: true, NoFreelistSync: true, PageSize: 4096}))
	check(errors.Join(db.Update(func(tx *bolt.Tx) error {
		keys := must(tx.CreateBucketIfNotExists(keyBucket))
		keys.FillPercent = 0.9 // as etcd sets it
		change(keys, must(tx.CreateBucketIfNotExists([]byte("meta"))))
		return nil
	}), db.Close()))
}

func writeSnapshot(path string, revisions iter.Seq[revision]) {
	update(path, func(keys, _ *bolt.Bucket) {
		for r := range revisions {
			check(keys.Put(r.position(), r.marshal()))
		}
	})
}

var encryptionKey = []byte("this key protects only a bench!!")

func encryptionConfig() []byte {
	return fmt.Appendf(nil, `apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
- resources: ["*.*"]
  providers:
  - aesgcm: {keys: [{name: bench, secret: %s}]}
`, base64.StdEncoding.EncodeToString(encryptionKey))
}

// encrypt encrypts every value.
func encrypt(from, to string) {
	gcm := must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(encryptionKey))))
	revisions := readSnapshot(from)
	for i, r := range revisions {
		if r.value != nil {
			revisions[i].value = gcm.Seal([]byte("k8s:enc:aesgcm:v1:bench:"), nil, r.value, r.key)
		}
	}
	writeSnapshot(to, slices.Values(revisions))
}

// compact drops all but the live revisions in one transaction, which leaves the others in free pages.
func compact(from, to string) {
	revisions := readSnapshot(from)
	writeSnapshot(to, slices.Values(revisions))
	update(to, func(keys, meta *bolt.Bucket) {
		superseded := map[string]bool{}
		for _, r := range slices.Backward(revisions) {
			if superseded[string(r.key)] || r.value == nil {
				check(keys.Delete(r.position()))
			}
			superseded[string(r.key)] = true
		}
		end := revision{number: revisions[len(revisions)-1].number, value: []byte{}}.position()
		check(errors.Join(meta.Put([]byte("scheduledCompactRev"), end), meta.Put([]byte("finishedCompactRev"), end)))
	})
}

// toKine writes the SQLite database of k3s, where each row also holds the value before it.
func toKine(from, to string) {
	sqlite := exec.Command("sqlite3", "-bail", to)
	sqlite.Stderr = os.Stderr
	sql := must(sqlite.StdinPipe())
	check(sqlite.Start())
	must(io.WriteString(sql, `CREATE TABLE kine (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, created INTEGER, deleted INTEGER,
		create_revision INTEGER, prev_revision INTEGER, lease INTEGER, value BLOB, old_value BLOB);
		CREATE INDEX kine_name_index ON kine (name); BEGIN;`))
	latest := map[string]revision{}
	for _, r := range readSnapshot(from) {
		old, value := latest[string(r.key)], r.value
		if r.value == nil {
			value = old.value
		}
		must(fmt.Fprintf(sql, "INSERT INTO kine VALUES (%d, CAST(x'%x' AS TEXT), %t, %t, %d, %d, 0, x'%x', x'%x');\n",
			r.number, r.key, old.value == nil, r.value == nil, r.created, old.number, value, old.value))
		latest[string(r.key)] = r
	}
	must(io.WriteString(sql, "COMMIT;\n"))
	check(errors.Join(sql.Close(), sqlite.Wait()))
}

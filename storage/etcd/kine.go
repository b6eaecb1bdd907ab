package etcd

import "bytes"

// IsSQLite reports whether head is the start of an SQLite file.
func IsSQLite(head []byte) bool { return bytes.HasPrefix(head, []byte("SQLite format 3\x00")) }

// Package crypt opens values that kube-apiserver encrypted at rest with a key
// from its EncryptionConfiguration. It never contacts a KMS.
package crypt

import (
	"bytes"
	"context"
	"errors"

	"k8s.io/apiserver/pkg/storage/value"
)

// Why a value stays closed.
var (
	ErrNoKey    = errors.New("encrypted with a key that was not given")
	ErrKMS      = errors.New("encrypted by a KMS, which only the cluster can ask")
	ErrWrongKey = errors.New("the key of that name does not open it")
)

const sealedPrefix = "k8s:enc:"

// Sealed reports whether a stored value is encrypted.
func Sealed(value []byte) bool { return bytes.HasPrefix(value, []byte(sealedPrefix)) }

// Keys are the local keys of an EncryptionConfiguration. A nil *Keys has none.
type Keys struct {
	// Names may repeat between resources, so a prefix can have several keys.
	byPrefix map[string][]value.Transformer
}

// Open decrypts the value stored under etcdKey into new memory. A value that is
// not sealed is returned as it is. Open is safe for concurrent use.
func (k *Keys) Open(etcdKey, stored []byte) ([]byte, error) {
	switch {
	case !Sealed(stored):
		return stored, nil
	case bytes.HasPrefix(stored, []byte(sealedPrefix+"kms:")):
		return nil, ErrKMS
	case k == nil:
		return nil, ErrNoKey
	}
	failure := ErrNoKey
	for prefix, transformers := range k.byPrefix {
		sealed, ok := bytes.CutPrefix(stored, []byte(prefix))
		if !ok {
			continue
		}
		failure = ErrWrongKey
		if len(sealed) < minSealed {
			continue
		}
		for _, t := range transformers {
			plain, _, err := t.TransformFromStorage(context.Background(), sealed, value.DefaultContext(etcdKey))
			if err == nil && looksStored(plain) {
				return plain, nil
			}
		}
	}
	return nil, failure
}

// minSealed is an initialisation vector and one block. No object is shorter
// under any provider, and the CBC transformer panics on a vector alone.
const minSealed = 32

// looksStored catches the wrong CBC key in 256 that passes the padding check.
func looksStored(plain []byte) bool {
	return bytes.HasPrefix(plain, []byte("k8s\x00")) ||
		bytes.HasPrefix(plain, []byte("\xd9\xd9\xf7")) && len(plain) > 3 && plain[3]>>5 == 5 || // a CBOR map
		bytes.HasPrefix(plain, []byte(`{"`)) && bytes.HasSuffix(bytes.TrimSpace(plain), []byte("}"))
}

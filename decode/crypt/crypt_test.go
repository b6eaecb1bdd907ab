package crypt

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lacuna-k8s/lacuna/storage"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

const testdata = "../../testdata/etcd/"

func sealedValues(t testing.TB) (keys, values [][]byte) {
	evidence, err := storage.Read(t.Context(), []string{testdata + "encrypted.db.gz"}, storage.Options{Workers: 1}, func(_ int, r *record.Record) {
		if Sealed(r.Data) {
			keys, values = append(keys, bytes.Clone(r.Key)), append(values, bytes.Clone(r.Data))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer evidence.Close()
	return keys, values
}

func load(t *testing.T, text string) (*Keys, error) {
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestOpensWhatTheAPIServerSealed(t *testing.T) {
	keys, err := Load(testdata + "encryption-config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	opened := map[string]int{}
	names, values := sealedValues(t)
	for i, sealed := range values {
		if plain, err := keys.Open(names[i], sealed); err != nil || !bytes.Contains(plain, []byte(filepath.Base(string(names[i])))) {
			t.Errorf("%s: %v", names[i], err)
		}
		opened[strings.Split(string(sealed), ":")[2]]++
		if _, err := (*Keys)(nil).Open(names[i], sealed); !errors.Is(err, ErrNoKey) {
			t.Errorf("with no keys: %v", err)
		}
		for n := range min(len(sealed), 80) {
			if _, err := keys.Open(names[i], sealed[:n]); err == nil && Sealed(sealed[:n]) {
				t.Errorf("%s opened when cut to %d bytes", names[i], n)
			}
		}
	}
	if want := map[string]int{"aesgcm": 8, "secretbox": 8, "aescbc": 1}; !maps.Equal(opened, want) {
		t.Errorf("opened %v", opened)
	}
	if _, err := keys.Open(nil, []byte("k8s:enc:kms:v2:vault:...")); !errors.Is(err, ErrKMS) {
		t.Errorf("kms: %v", err)
	}
}

// About one wrong key in 256 leaves valid CBC padding.
func TestWrongKeysAreRefused(t *testing.T) {
	names, values := sealedValues(t)
	for i, sealed := range values {
		parts := strings.Split(string(sealed), ":")
		if parts[2] != "aescbc" {
			continue
		}
		var config strings.Builder
		config.WriteString("kind: EncryptionConfiguration\nresources:\n- providers:\n  - kms: {name: a, endpoint: 'unix:///none'}\n  - identity: {}\n  - aescbc:\n      keys:\n")
		for n := range 3000 {
			fmt.Fprintf(&config, "      - {name: %s, secret: %s}\n", parts[4], base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%032d", n)))
		}
		keys, err := load(t, config.String())
		if err != nil {
			t.Fatal(err)
		}
		if _, err := keys.Open(names[i], sealed); !errors.Is(err, ErrWrongKey) {
			t.Errorf("got %v", err)
		}
		return
	}
	t.Fatal("no aescbc value")
}

func TestBadConfigurationIsNotQuoted(t *testing.T) {
	const head = "kind: EncryptionConfiguration\nresources:\n- providers:\n  - "
	for text, want := range map[string]string{
		"kind: hunter2":          "not an EncryptionConfiguration",
		head + "aescbc: hunter2": "not an EncryptionConfiguration",
		head + "aescbc: {keys: [{name: a, secret: hunter2}]}":     "not base64",
		head + "secretbox: {keys: [{name: a, secret: hunter2=}]}": "5 bytes, not 32",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

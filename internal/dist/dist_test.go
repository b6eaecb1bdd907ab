package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// TestRelease packs a program that builds at once, in place of lacuna, and finds its way back from the manifest as krew does.
func TestRelease(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"go.mod": "module example\n", "cmd/lacuna/main.go": "package main\nfunc main() {}\n", "LICENSE": "terms", "README.md": "manual"} {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	must(t, release{Version: "v1.2.3", URL: "https://example.com/v1.2.3"}.write("dist", []string{"linux/amd64", "windows/amd64"}, nil))

	var manifest struct {
		Spec struct {
			Version   string
			Platforms []struct {
				Selector         struct{ MatchLabels map[string]string }
				URI, SHA256, Bin string
			}
		}
	}
	must(t, yaml.Unmarshal(read(t, "dist/lacuna.yaml"), &manifest))
	var got []string
	var checksums []byte
	for _, p := range manifest.Spec.Platforms {
		name := path.Base(p.URI)
		packed := read(t, "dist/"+name)
		if sum := fmt.Sprintf("%x", sha256.Sum256(packed)); sum != p.SHA256 {
			t.Errorf("%s has checksum %s, and the manifest says %s", name, sum, p.SHA256)
		}
		checksums = fmt.Appendf(checksums, "%s  %s\n", p.SHA256, name)
		got = append(append(got, fmt.Sprintln(manifest.Spec.Version, p.Selector.MatchLabels, p.URI, p.Bin)), members(t, name, packed)...)
	}
	want := []string{
		"v1.2.3 map[arch:amd64 os:linux] https://example.com/v1.2.3/lacuna_v1.2.3_linux_amd64.tar.gz lacuna\n",
		"LICENSE -rw-r--r-- ter", "README.md -rw-r--r-- man", "lacuna -rwxr-xr-x \x7fEL",
		"v1.2.3 map[arch:amd64 os:windows] https://example.com/v1.2.3/lacuna_v1.2.3_windows_amd64.zip lacuna.exe\n",
		"LICENSE -rw-r--r-- ter", "README.md -rw-r--r-- man", "lacuna.exe -rwxr-xr-x MZ\x90",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(string(checksums), string(read(t, "dist/checksums.txt"))); diff != "" {
		t.Error(diff)
	}
}

// members returns the name, mode and first bytes of each file in an archive.
func members(t *testing.T, name string, packed []byte) (lines []string) {
	add := func(info fs.FileInfo, content io.Reader) {
		data, err := io.ReadAll(content)
		must(t, err)
		lines = append(lines, fmt.Sprintf("%s %s %s", info.Name(), info.Mode(), data[:3]))
	}
	if path.Ext(name) == ".zip" {
		r, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
		must(t, err)
		for _, file := range r.File {
			content, err := file.Open()
			must(t, err)
			add(file.FileInfo(), content)
		}
		return lines
	}
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	for r := tar.NewReader(plain); ; {
		header, err := r.Next()
		if err == io.EOF {
			return lines
		}
		must(t, err)
		add(header.FileInfo(), r)
	}
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

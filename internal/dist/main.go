// Dist builds lacuna for each platform, and writes the release: an archive a
// platform, checksums.txt and the krew manifest lacuna.yaml. Run it with make dist.
// Arguments after the flags go to go build.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// documents go into each archive, beside the binary.
var documents = []string{"LICENSE", "README.md"}

// A release is the files of one version.
type release struct {
	Version, URL string
	Archives     []archive
}

func main() {
	var r release
	flag.StringVar(&r.Version, "version", "", "the version, such as v1.2.0")
	flag.StringVar(&r.URL, "url", "", "where the archives will be published")
	out := flag.String("out", "dist", "the folder to write to")
	platforms := flag.String("platforms", "", "what to build for, such as linux/amd64,darwin/arm64")
	flag.Parse()
	log.SetFlags(0)
	if r.Version == "" || r.URL == "" || *platforms == "" {
		log.Fatal("dist: give -version, -url and -platforms")
	}
	if err := r.write(*out, strings.Split(*platforms, ","), flag.Args()); err != nil {
		log.Fatal("dist: ", err)
	}
}

func (r release) write(out string, platforms, buildFlags []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var checksums []byte
	for _, platform := range platforms {
		a := newArchive(r.Version, platform)
		binary, err := build(a, buildFlags)
		if err != nil {
			return fmt.Errorf("building for %s: %w", platform, err)
		}
		packed, err := a.pack(binary, documents)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, a.Name), packed, 0o644); err != nil {
			return err
		}
		a.SHA256 = fmt.Sprintf("%x", sha256.Sum256(packed))
		checksums = fmt.Appendf(checksums, "%s  %s\n", a.SHA256, a.Name)
		r.Archives = append(r.Archives, a)
		fmt.Println(filepath.Join(out, a.Name))
	}
	if err := os.WriteFile(filepath.Join(out, "checksums.txt"), checksums, 0o644); err != nil {
		return err
	}
	manifest, err := r.krewManifest()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "lacuna.yaml"), manifest, 0o644)
}

func build(a archive, flags []string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "lacuna-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, a.Binary)
	cmd := exec.Command("go", append(append([]string{"build", "-o", binary}, flags...), "./cmd/lacuna")...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+a.OS, "GOARCH="+a.Arch)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

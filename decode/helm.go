package decode

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
	"github.com/lacuna-k8s/lacuna/internal/yamljson"
)

// maxRelease limits what a release may inflate to. Its Secret is at most 1 MiB.
const maxRelease = 128 << 20

// ErrRelease is returned for a Helm release that cannot be unpacked.
var ErrRelease = errors.New("the Helm release is not base64 of gzipped JSON under 128 MiB")

// IsRelease reports whether an object is one in which Helm keeps a release.
func (r Ref) IsRelease() bool {
	return strings.HasPrefix(r.Name, "sh.helm.release.v1.") && (r.Resource == "secrets" || r.Resource == "configmaps") && !r.Custom()
}

// A Release is one revision of a Helm release. It outlives the evidence.
type Release struct {
	Name, Namespace string
	Version         int64
	Started         time.Time // by the client's clock
	// ServerSideCapable says that Helm 4 or later wrote it.
	ServerSideCapable bool
	// Objects holds the rendered manifests, each as JSON with its repeated keys.
	Objects []string
	// CRDs holds the YAML of the chart's crds folder, which Helm installs once and never upgrades.
	CRDs [][]byte
	// Unreadable counts the manifests that are not YAML.
	Unreadable int
}

// ReleaseOf returns the name and namespace of the release that Helm has marked an object with, or nil.
func ReleaseOf(object *tree.Node) *Release {
	annotation := func(name string) string {
		return strings.Clone(object.At("metadata", "annotations", "meta.helm.sh/"+name).Text())
	}
	if annotation("release-name") == "" {
		return nil
	}
	return &Release{Name: annotation("release-name"), Namespace: annotation("release-namespace")}
}

// ReadRelease unpacks the release in a Secret or a ConfigMap.
func ReadRelease(holder *tree.Node) (*Release, error) {
	var packed io.Reader = strings.NewReader(holder.At("data", "release").Text())
	if holder.Get("kind").Text() == "Secret" {
		packed = base64.NewDecoder(base64.StdEncoding, packed)
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, packed))
	if err != nil {
		return nil, ErrRelease
	}
	var text bytes.Buffer
	if _, err := text.ReadFrom(io.LimitReader(unzipped, maxRelease)); err != nil {
		return nil, ErrRelease
	}
	var reader tree.Reader
	root := reader.JSON(jsonwalk.View(text.Bytes()))
	if reader.Err != nil || root.Get("name").Blank() {
		return nil, ErrRelease
	}
	release := &Release{
		Name: strings.Clone(root.Get("name").Text()), Namespace: strings.Clone(root.Get("namespace").Text()),
		Version: root.Get("version").Int(), Started: TimeOf(root.At("info", "last_deployed")), ServerSideCapable: root.Get("apply_method") != nil,
	}
	for document, err := range yamljson.Documents(jsonwalk.Bytes(root.Get("manifest").Text())) {
		if err != nil {
			release.Unreadable++
			continue
		}
		manifest := reader.Later(string(document.JSON))
		if !strings.HasSuffix(manifest.Get("kind").Text(), "List") || manifest.Get("items") == nil {
			release.Objects = append(release.Objects, manifest.Encoded())
			continue
		}
		for _, item := range manifest.Get("items").Entries() {
			release.Objects = append(release.Objects, item.Encoded())
		}
	}
	for _, file := range reader.JSON(member(root.Get("chart").Encoded(), "files")).Entries() {
		if strings.HasPrefix(file.Get("name").Text(), "crds/") {
			content, _ := base64.StdEncoding.DecodeString(file.Get("data").Text())
			release.CRDs = append(release.CRDs, content)
		}
	}
	return release, nil
}

// ChartDefinition returns the CRD for a kind that the release's chart carries, or nil.
func (r *Release) ChartDefinition(group, kind string) *Definition {
	var reader tree.Reader
	for _, file := range r.CRDs {
		for document := range yamljson.Documents(file) {
			crd := reader.JSON(jsonwalk.View(document.JSON))
			if crd.At("spec", "group").Text() == group && crd.At("spec", "names", "kind").Text() == kind {
				return ReadDefinition(crd)
			}
		}
	}
	return nil
}

package main

import (
	"bytes"
	"text/template"
)

var krewTemplate = template.Must(template.New("krew").Parse(`apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: lacuna
spec:
  version: {{printf "%q" .Version}}
  homepage: https://github.com/lacuna-k8s/lacuna
  shortDescription: Find what Kubernetes silently lost
  description: |
    Reads a cluster's etcd snapshots and audit logs, offline, and says what was
    silently lost, who lost it, what is about to be lost, and how to put it right.
  platforms:
{{- range .Archives}}
    - selector:
        matchLabels:
          os: {{.OS}}
          arch: {{.Arch}}
      uri: {{printf "%s/%s" $.URL .Name | printf "%q"}}
      sha256: {{printf "%q" .SHA256}}
      bin: {{.Binary}}
{{- end}}
`))

func (r release) krewManifest() ([]byte, error) {
	var manifest bytes.Buffer
	err := krewTemplate.Execute(&manifest, r)
	return manifest.Bytes(), err
}

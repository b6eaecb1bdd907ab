// Package demo holds the recorded incident that "lacuna demo" scans.
package demo

import _ "embed"

// AuditLog is the gzipped audit log of a real API server.
//
//go:embed audit.log.gz
var AuditLog []byte

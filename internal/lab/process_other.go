//go:build !linux

package lab

import "os/exec"

// dieWithParent needs Linux. Elsewhere a server outlives a test that times out.
func dieWithParent(*exec.Cmd) {}

// Package fleet tests the manifests in deploy against a real control plane. Its
// tests have the build tag e2e.
//
// The Job controller is real. There is no kubelet, so the test plays one: it runs
// each Pod as a local process, and reports how that ended.
package fleet

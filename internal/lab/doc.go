// Package lab runs a real Kubernetes control plane on loopback for tests, and
// records the evidence that it leaves.
//
//	c := lab.Start(t, lab.Options{Controllers: lab.WorkloadControllers})
//	c.As(t, lab.Alice).Kubectl(manifest, "apply", "-f", "-")
//	recording := c.Record(t, lab.EvidenceDir(t))
//	findings := lab.Scan(t, recording.Files(lab.Joined)...)
//
// There is no kubelet, so no container ever runs. Only a test with the build
// tag e2e may use a [Program] or start a [Cluster].
//
// These variables are read:
//
//	LAB_HOME    where programs are installed; ~/.cache/k8s-lab by default
//	LAB_BIN     a folder of programs to use in place of installing any: see [Program.Path]
//	LAB_KEEP    a folder to keep each test's evidence in: see [EvidenceDir]
//	LACUNA_BIN  the binary to test, in place of building one
package lab

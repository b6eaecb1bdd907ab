// Package e2e tests the lacuna binary, as a black box, on evidence that a real
// control plane has just written. What was lost is learnt by reading objects
// back from the API server, never from lacuna's own code.
//
//	go test -tags e2e ./internal/e2e
//	go test -tags e2e ./internal/e2e -run Differential -seed 7 -cases 2000
//
// Set LAB_KEEP to a folder to keep each test's evidence there, with the facts
// that were expected of it in truth.jsonl. Package lab lists the other variables.
package e2e

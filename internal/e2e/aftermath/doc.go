// Package aftermath tests what an operator does after an incident, against real
// control planes: the scripts that repair prints are run by a real shell, and
// get is compared with what the server answered. The tests have the build tag e2e.
package aftermath

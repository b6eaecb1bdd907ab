package lab

import (
	"os/exec"
	"syscall"
)

// dieWithParent covers the endings that run no cleanup: a timeout or a signal.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

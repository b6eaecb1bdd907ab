package lab

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// A server is a process that runs until its test ends.
type server struct {
	log    string
	exited chan struct{}
}

// serve starts a server, which logs to a file in dir.
func serve(t testing.TB, dir string, p Program, args ...string) server {
	t.Helper()
	s := server{log: filepath.Join(dir, p.name+".out"), exited: make(chan struct{})}
	log, err := os.Create(s.log)
	must(t, err)
	defer log.Close()
	cmd := command(t, dir, p.Path(t), args...)
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)
	started := make(chan error)
	go func() {
		// The kernel takes the thread that forked for the parent, so keep that thread.
		runtime.LockOSThread()
		defer close(s.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // it ends by being killed
		}
	}()
	must(t, <-started)
	t.Cleanup(func() { <-s.exited })
	return s
}

// failure returns the end of the server's log if it has exited, or else nil.
func (s server) failure() error {
	select {
	case <-s.exited:
		log, err := os.ReadFile(s.log)
		return errors.Join(fmt.Errorf("%s ends with:\n%s", s.log, log[max(0, len(log)-3000):]), err)
	default:
		return nil
	}
}

// command prepares a process that is killed when the test ends. It inherits
// only PATH, so that no kubeconfig or proxy of the user's can lead it off loopback.
func command(t testing.TB, home, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// output runs a command and returns its stdout. The error holds its stderr.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, &stderr)
	}
	return string(stdout), err
}

// freeAddresses returns n different loopback addresses that nothing listens on.
func freeAddresses(t testing.TB, n int) []string {
	t.Helper()
	var addresses []string
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// Await polls until done returns true, and fails the test after three minutes.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for pause := 5 * time.Millisecond; !done(); pause = min(2*pause, 250*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

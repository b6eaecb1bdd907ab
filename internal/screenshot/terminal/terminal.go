// Package terminal runs a program in a pseudo-terminal and emulates its screen,
// for screenshots and for tests of the real binary.
package terminal

import (
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// patience bounds each wait, so that a program that hangs is an error.
const patience = time.Minute

// A Terminal is a running program and what it has drawn.
type Terminal struct {
	cmd     *exec.Cmd
	pty     *os.File
	drained chan struct{} // closed once the program's output has ended

	mu        sync.Mutex
	screen    *vt.Emulator
	clipboard string
}

// Start runs cmd on a screen of a size and a background colour. The caller must call Close.
func Start(cmd *exec.Cmd, width, height int, background color.Color) (*Terminal, error) {
	cmd.Env = append(cmd.Environ(), "TERM=xterm-256color", "COLORTERM=truecolor")
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	if err != nil {
		return nil, err
	}
	t := &Terminal{cmd: cmd, pty: file, drained: make(chan struct{}), screen: vt.NewEmulator(width, height)}
	t.screen.SetDefaultBackgroundColor(background)
	t.screen.RegisterOscHandler(52, func(data []byte) bool {
		t.clipboard = string(data)
		return true
	})
	// The emulator answers the program's queries, and blocks until each answer is taken.
	go func() {
		_, _ = io.Copy(file, t.screen)
		_, _ = io.Copy(io.Discard, t.screen)
	}()
	go func() {
		defer close(t.drained)
		_, _ = io.Copy(t, file) // on Linux the end of the output is an error
	}()
	return t, nil
}

// Write draws the program's output.
func (t *Terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Write(output)
}

// Type sends keys to the program.
func (t *Terminal) Type(keys string) error {
	_, err := t.pty.WriteString(keys)
	return err
}

// Text returns what is on the screen.
func (t *Terminal) Text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.String()
}

// Clipboard returns the last OSC 52 sequence, as "52;c;BASE64".
func (t *Terminal) Clipboard() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.clipboard
}

// FullScreen reports whether the program is on the alternate screen.
func (t *Terminal) FullScreen() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.IsAltScreen()
}

// Cells returns a copy of the screen, row by row.
func (t *Terminal) Cells() [][]uv.Cell {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows := make([][]uv.Cell, t.screen.Height())
	for y := range rows {
		for x := range t.screen.Width() {
			rows[y] = append(rows[y], *t.screen.CellAt(x, y))
		}
	}
	return rows
}

// Await returns once text is on the screen.
func (t *Terminal) Await(text string) error {
	deadline := time.After(patience)
	for ended := false; !strings.Contains(t.Text(), text); {
		if ended {
			return fmt.Errorf("%q did not appear; the screen is:\n%s", text, t.Text())
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-t.drained:
			ended = true
		case <-deadline:
			ended = true
		}
	}
	return nil
}

// Wait returns the program's result once it ends.
func (t *Terminal) Wait() error {
	select {
	case <-t.drained:
		return t.cmd.Wait()
	case <-time.After(patience):
		return fmt.Errorf("the program did not end; the screen is:\n%s", t.Text())
	}
}

// Close ends the program if it is still running, and frees the terminal.
func (t *Terminal) Close() {
	_ = t.cmd.Process.Kill()
	_ = t.cmd.Wait()
	t.pty.Close()
	if answers, ok := t.screen.InputPipe().(io.Closer); ok {
		answers.Close()
	}
}

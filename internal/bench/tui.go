//go:build linux

package main

import (
	"context"
	"image/color"
	"os/exec"
	"strings"
	"time"

	"github.com/lacuna-k8s/lacuna/internal/screenshot/terminal"
)

func firstFrame(screen string) bool   { return strings.TrimSpace(screen) != "" }
func findingsList(screen string) bool { return strings.Contains(screen, "worst first") }

// untilShown runs a command in a terminal until shows accepts the screen, calls shown, and kills the command.
func untilShown(ctx context.Context, cmd *exec.Cmd, shows func(screen string) bool, shown func()) error {
	t := must(terminal.Start(cmd, 120, 40, color.Black))
	defer t.Close()
	for ctx.Err() == nil && !shows(t.Text()) {
		time.Sleep(3 * time.Millisecond)
	}
	shown()
	return ctx.Err()
}

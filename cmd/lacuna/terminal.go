package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// terminal returns a file if it is a terminal, and otherwise nil.
func terminal(file *os.File) *os.File {
	if term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

func styleOf(terminal *os.File) export.Style {
	if terminal == nil {
		return export.Style{}
	}
	width, _, _ := term.GetSize(int(terminal.Fd()))
	return export.Style{Width: width, Color: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// progressBar draws a scan's progress on a terminal, once the scan has proved
// to be a long one. Stop takes the bar away.
func (s *streams) progressBar() (update func(report.Progress), stop func()) {
	if s.errTerminal == nil {
		return nil, func() {}
	}
	const width, patience, frame = 30, 400 * time.Millisecond, 100 * time.Millisecond
	var latest atomic.Pointer[report.Progress]
	latest.Store(&report.Progress{Step: "reading"})
	done, cleared := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(cleared)
		for wait, line := patience, ""; ; wait = frame {
			select {
			case <-done:
				if line != "" {
					fmt.Fprint(s.err, "\r", strings.Repeat(" ", len(line)), "\r")
				}
				return
			case <-time.After(wait):
				p := latest.Load()
				filled := int(min(p.Fraction, 1) * width)
				line = fmt.Sprintf("%-9s [%s%s] %3.0f%%", p.Step, strings.Repeat("=", filled), strings.Repeat(" ", width-filled), 100*min(p.Fraction, 1))
				fmt.Fprint(s.err, "\r", line)
			}
		}
	}()
	return func(p report.Progress) { latest.Store(&p) }, sync.OnceFunc(func() {
		close(done)
		<-cleared
	})
}

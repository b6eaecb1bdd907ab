// Lacuna reads a Kubernetes cluster's etcd snapshots and audit logs, offline,
// and says what was silently lost, who lost it and how to put it right.
//
// This package is only flags and wiring: a file for each verb.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// An exit is a result that is no error, yet not exit code 0. Scripts depend on the codes.
type exit int

const (
	exitFindings    exit = 1 // an open finding at or above --fail-on
	exitUsage       exit = 2 // wrong usage, or an input that is not evidence
	exitIncomplete  exit = 3 // evidence was damaged, stayed closed or showed no object
	exitInterrupted exit = 130
)

func (e exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

// streams are a run's standard files. Results go to out; progress and coverage to err.
type streams struct {
	in  io.Reader
	out *bufio.Writer
	err io.Writer
	// The terminals behind out and err, for their size; nil for a pipe or a file.
	outTerminal, errTerminal *os.File
}

func main() { os.Exit(run()) }

func run() int {
	// The live heap is little more than the index, so the default would collect all the time.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	s := &streams{os.Stdin, bufio.NewWriterSize(os.Stdout, 64<<10), os.Stderr, terminal(os.Stdout), terminal(os.Stderr)}
	root := rootCommand(s)
	root.SetOut(s.out)
	err := root.ExecuteContext(ctx)
	if flushed := s.out.Flush(); flushed != nil {
		err = flushed
	}
	var code exit
	switch {
	case err == nil || errors.As(err, &code):
	case ctx.Err() != nil:
		code = exitInterrupted
	default:
		code = exitUsage
		fmt.Fprintln(s.err, "lacuna:", oneLine(err))
	}
	return int(code)
}

func oneLine(err error) string {
	return finding.Printable(strings.Join(strings.Fields(err.Error()), " "))
}

func rootCommand(s *streams) *cobra.Command {
	root := &cobra.Command{
		Use:   "lacuna",
		Short: "Find what Kubernetes silently lost, in etcd snapshots and audit logs",
		Long: `lacuna reads a cluster's evidence, offline, and says what was silently lost, who lost it,
what is about to be lost, and how to put it right.

EVIDENCE is any mix of etcd snapshots, audit logs, kubectl dumps and manifests: files,
folders, archives or - for standard input. They are told apart by content.

Exit codes: 0 read; 1 an open finding at or above --fail-on; 2 wrong usage, or not evidence;
3 incomplete, because evidence was damaged, stayed closed or showed no object.`,
		Example: `  lacuna demo
  lacuna scan snapshot.db audit.log
  lacuna describe 3fa1 snapshot.db audit.log`,
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl lacuna"}
	}
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error { return fmt.Errorf("%w; see %s --help", err, c.CommandPath()) })
	cobra.EnableCommandSorting = false
	root.AddCommand(scanCommand(s), tuiCommand(s), describeCommand(s), repairCommand(s), replayCommand(s), historyCommand(s),
		getCommand(s), explainCommand(s), demoCommand(s), versionCommand(s))
	return root
}

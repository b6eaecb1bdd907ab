package main

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/internal/demo"
	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/storage"
)

func demoCommand(s *streams) *cobra.Command {
	var raw bool
	c := &cobra.Command{
		Use:     "demo",
		Short:   "Scan a recorded incident that is built into the program",
		Example: "  lacuna demo\n  lacuna demo --evidence > demo.log.gz && lacuna tui demo.log.gz",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if raw {
				return demoEvidence(s)
			}
			evidence, err := scanner.Open(c.Context(), []string{"-"}, scanner.Options{Storage: storage.Options{Stdin: bytes.NewReader(demo.AuditLog)}})
			if err != nil {
				return err
			}
			defer evidence.Close()
			r, err := evidence.Scan(c.Context(), scanner.Filter{}, report.NoValues)
			if err != nil {
				return err
			}
			if err := export.Table(s.out, r, styleOf(s.outTerminal), true); err != nil {
				return err
			}
			fmt.Fprintf(s.out, "\nThat was the audit log of a real API server. To go on with it:\n"+
				"  lacuna demo --evidence > demo.log.gz\n  lacuna describe %s demo.log.gz\n  lacuna tui demo.log.gz\n", r.Findings[0].ID)
			return nil
		},
	}
	c.Flags().BoolVar(&raw, "evidence", false, "write the recording, a gzipped audit log, to standard output")
	return c
}

func demoEvidence(s *streams) error {
	if s.outTerminal != nil {
		return errors.New("the recording is gzipped; send it to a file with > demo.log.gz")
	}
	_, err := s.out.Write(demo.AuditLog)
	return err
}

package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lacuna-k8s/lacuna/scanner/rules"
)

func explainCommand(s *streams) *cobra.Command {
	return &cobra.Command{
		Use:       "explain [RULE]",
		Short:     "Say what a rule means, and when it keeps quiet",
		Example:   "  lacuna explain\n  lacuna explain entry-erased",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: ruleNames(),
		RunE: func(_ *cobra.Command, args []string) error {
			for _, rule := range rules.All {
				if len(args) == 0 {
					fmt.Fprintf(s.out, "%-14s %s\n", rule.Name, rule.Summary())
				} else if args[0] == rule.Name {
					fmt.Fprint(s.out, rule.Doc())
					return nil
				}
			}
			if len(args) > 0 {
				return fmt.Errorf("there is no rule %q; the rules are %s", args[0], strings.Join(ruleNames(), ", "))
			}
			return nil
		},
	}
}

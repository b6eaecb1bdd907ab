package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
)

// parsed is a flag whose value a function reads.
type parsed struct {
	text, kind string
	parse      func(string) error
}

func (p *parsed) String() string { return p.text }
func (p *parsed) Type() string   { return p.kind }
func (p *parsed) Set(text string) error {
	p.text = text
	return p.parse(text)
}

func oneOf[T ~string](text string, choices []T) (T, error) {
	if !slices.Contains(choices, T(text)) {
		return "", fmt.Errorf("it must be one of %s", strings.Join(texts(choices), ", "))
	}
	return T(text), nil
}

func texts[T ~string](choices []T) []string {
	all := make([]string, len(choices))
	for i, choice := range choices {
		all[i] = string(choice)
	}
	return all
}

// choiceFlag adds a flag that takes one of some words, and completes them.
func choiceFlag[T ~string](c *cobra.Command, target *T, name, shorthand, usage string, choices ...T) {
	c.Flags().VarP(&parsed{string(*target), strings.Join(texts(choices), "|"), func(text string) (err error) {
		*target, err = oneOf(text, choices)
		return err
	}}, name, shorthand, usage)
	complete(c, name, texts(choices))
}

func complete(c *cobra.Command, flag string, choices []string) {
	cobra.CheckErr(c.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02 15:04:05.999999999", "2006-01-02T15:04:05.999999999", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("it must be a time such as 2026-03-01T02:15:00Z; one without a zone is UTC")
}

func timeFlag(c *cobra.Command, target *time.Time, name, usage string) {
	c.Flags().Var(&parsed{kind: "time", parse: func(text string) (err error) {
		*target, err = parseTime(text)
		return err
	}}, name, usage)
}

func ruleNames() (names []string) {
	for _, rule := range rules.All {
		names = append(names, rule.Name)
	}
	return names
}

func namespaceFlag(c *cobra.Command, f *scanner.Filter) {
	c.Flags().StringVarP(&f.Namespace, "namespace", "n", "", "only this `namespace` (default all)")
	c.Flags().BoolP("all-namespaces", "A", false, "every namespace, as without it")
	c.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
}

func selectorFlag(c *cobra.Command, f *scanner.Filter) {
	c.Flags().VarP(&parsed{kind: "selector", parse: func(text string) (err error) {
		f.Labels, err = labels.Parse(text)
		return err
	}}, "selector", "l", "only objects with these labels, as in kubectl")
}

// filterFlags adds the flags that choose findings and changes.
func filterFlags(c *cobra.Command, f *scanner.Filter) {
	namespaceFlag(c, f)
	selectorFlag(c, f)
	c.Flags().StringSliceVar(&f.Kinds, "kind", nil, "only these `types`, such as deploy,sts")
	c.Flags().Var(&parsed{kind: "rules", parse: func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			if _, err := oneOf(name, ruleNames()); err != nil {
				return err
			}
			f.Rules = append(f.Rules, name)
		}
		return nil
	}}, "rule", "only findings of these rules")
	complete(c, "rule", ruleNames())
	choiceFlag(c, &f.Severity, "severity", "", "only findings of at least this severity", finding.Severities...)
	c.Flags().StringSliceVar(&f.Actors, "actor", nil, "only what these `users` wrote, or introduced")
	timeFlag(c, &f.Since, "since-time", "only writes at or after this time")
	timeFlag(c, &f.Until, "until-time", "only writes at or before this time")
	c.PreRunE = func(*cobra.Command, []string) error {
		if slices.Contains(f.Actors, "") {
			return errors.New("--actor needs a user's name")
		}
		if !f.Until.IsZero() && f.Since.After(f.Until) {
			return errors.New("--since-time is after --until-time")
		}
		return nil
	}
}

// firstThenEvidence checks that a verb has the argument that comes before its evidence.
func firstThenEvidence(what string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s, then the evidence; see %s --help", c.Name(), what, c.CommandPath())
		}
		return nil
	}
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lacuna-k8s/lacuna/decode/crypt"
	"github.com/lacuna-k8s/lacuna/export"
	"github.com/lacuna-k8s/lacuna/scanner"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/storage"
)

// evidenceOptions are the flags of every verb that reads evidence.
type evidenceOptions struct {
	*streams
	flags            *pflag.FlagSet
	cluster          string
	encryptionConfig string
	storage          storage.Options
	showValues       bool
}

var (
	databaseFlags = []string{"no-verify", "recover", "encryption-config"}
	liveFlags     = []string{"cacert", "cert", "key", "user", "password", "insecure-skip-tls-verify", "dial-timeout", "command-timeout"}
)

func (o *evidenceOptions) register(c *cobra.Command, s *streams) {
	f, live := c.Flags(), &o.storage.Live
	o.streams, o.flags, f.SortFlags = s, f, false
	f.StringVar(&o.cluster, "cluster", "", "label the results with this cluster `name`")
	f.StringVar(&o.encryptionConfig, "encryption-config", "", "decrypt with the keys in the API server's EncryptionConfiguration `file`")
	f.BoolVar(&o.storage.NoVerify, "no-verify", false, "skip the SHA-256 check of snapshots")
	f.BoolVar(&o.storage.Recover, "recover", false, "also read compacted revisions from a database's free pages")
	f.StringSliceVar(&live.Endpoints, "endpoints", nil, "read a live etcd at these `URLs`")
	f.StringVar(&live.CACert, "cacert", "", "with --endpoints: verify the server with this CA `file`")
	f.StringVar(&live.Cert, "cert", "", "with --endpoints: the client certificate `file`")
	f.StringVar(&live.Key, "key", "", "with --endpoints: the client key `file`")
	f.StringVar(&live.User, "user", "", "with --endpoints: the etcd `name[:password]`")
	f.StringVar(&live.Password, "password", "", "with --endpoints: the etcd user's `password`")
	f.BoolVar(&live.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "with --endpoints: accept any server certificate")
	f.DurationVar(&live.DialTimeout, "dial-timeout", 0, "with --endpoints: how long to try to connect (default 2s)")
	f.DurationVar(&live.CommandTimeout, "command-timeout", 0, "with --endpoints: how long to wait for each reply (default 30s)")
}

// registerValues adds --show-values, which lifts the masking that a verb does by default.
func (o *evidenceOptions) registerValues(c *cobra.Command, what string) {
	c.Flags().BoolVar(&o.showValues, "show-values", false, "show "+what)
}

func (o *evidenceOptions) reveal(byDefault report.Reveal) report.Reveal {
	if o.showValues {
		return report.AllValues
	}
	return byDefault
}

// needs returns an error if one of some flags is given and has no effect.
func needs(flags *pflag.FlagSet, effective bool, what string, names ...string) error {
	for _, name := range names {
		if flags.Changed(name) && !effective {
			return fmt.Errorf("--%s has no effect without %s", name, what)
		}
	}
	return nil
}

// prepare checks the flags against the evidence named, and returns the scanner's options.
func (o *evidenceOptions) prepare(paths []string) (options scanner.Options, err error) {
	o.flags.Visit(func(f *pflag.Flag) { // as when a script's variable is unset
		if value := f.Value.String(); value == "" || value == "[]" {
			err = fmt.Errorf("--%s is empty", f.Name)
		}
	})
	if err != nil {
		return options, err
	}
	// No variable names the endpoints: only the flag opens a socket.
	if o.flags.Changed("endpoints") {
		for _, name := range liveFlags {
			variable := "ETCDCTL_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
			if value := os.Getenv(variable); value != "" && !o.flags.Changed(name) {
				if err := o.flags.Lookup(name).Value.Set(value); err != nil {
					return options, fmt.Errorf("%s: %w", variable, err)
				}
			}
		}
	}
	live := len(o.storage.Live.Endpoints) > 0
	if len(paths) == 0 && !live {
		return options, errors.New("name the evidence: files, folders, - for standard input, or --endpoints; try lacuna demo")
	}
	if err := cmp.Or(needs(o.flags, live, "--endpoints", liveFlags...), needs(o.flags, len(paths) > 0, "a database file", "no-verify", "recover")); err != nil {
		return options, err
	}
	options = scanner.Options{Storage: o.storage, Cluster: o.cluster}
	options.Storage.Stdin = o.in
	if o.encryptionConfig != "" {
		options.Keys, err = crypt.Load(o.encryptionConfig)
	}
	return options, err
}

// open reads the evidence.
func (o *evidenceOptions) open(ctx context.Context, paths []string, progress func(report.Progress)) (*scanner.Scanner, error) {
	options, err := o.prepare(paths)
	if err != nil {
		return nil, err
	}
	options.Progress = progress
	s, err := scanner.Open(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	if err := needs(o.flags, s.HasDatabase(), "an etcd database among the evidence", databaseFlags...); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// A session is evidence that is open for one verb.
type session struct {
	*scanner.Scanner
	// quiet takes the progress bar away. A verb calls it before it prints.
	quiet func()
}

// with opens the evidence for a verb, which returns its coverage if it has one. It then prints the coverage, and sets the exit code.
func (o *evidenceOptions) with(ctx context.Context, paths []string, verb func(session) (*report.Coverage, error)) error {
	progress, quiet := o.progressBar()
	defer quiet()
	s, err := o.open(ctx, paths, progress)
	if err != nil {
		return err
	}
	defer s.Close()
	coverage, outcome := verb(session{s, quiet})
	quiet()
	if err := o.out.Flush(); err != nil {
		return err
	}
	// What is not found may lie in what could not be read, so that error comes with the coverage.
	if code := exit(0); outcome != nil && !errors.As(outcome, &code) && !errors.As(outcome, new(notFound)) {
		return outcome
	}
	if coverage == nil {
		whole, err := s.Coverage(ctx)
		if err != nil {
			return err
		}
		coverage = &whole
	}
	if err := export.Coverage(o.err, coverage, styleOf(o.errTerminal)); err != nil {
		return err
	}
	if outcome == nil && coverage.Incomplete() {
		return exitIncomplete
	}
	if errors.As(outcome, new(notFound)) && coverage.Incomplete() {
		fmt.Fprintln(o.err, "lacuna:", oneLine(outcome))
		return exitIncomplete
	}
	return outcome
}

// notFound is the error for something that the evidence does not hold.
type notFound string

func (e notFound) Error() string { return string(e) }

package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

// Live names a running etcd, with the settings of etcdctl's flags of the same
// names. The zero value names none.
type Live struct {
	Endpoints             []string
	CACert, Cert, Key     string // paths
	User, Password        string // User may be "name:password"
	InsecureSkipTLSVerify bool
	DialTimeout           time.Duration // 0 means 2 seconds
	CommandTimeout        time.Duration // for each request; 0 means 30 seconds
}

const (
	keysPerPage = 1000
	firstKey    = "\x00"
)

// Read yields every revision that the server holds at one moment, by reading
// and watching only. An entry is valid during its call.
func (l Live) Read(ctx context.Context, yield func(Entry) error) (Span, error) {
	dialTimeout := cmp.Or(l.DialTimeout, 2*time.Second)
	s := session{timeout: cmp.Or(l.CommandTimeout, 30*time.Second), yield: yield}
	config, err := l.config()
	if err != nil {
		return Span{}, err
	}
	// The client retries until its deadline, and then reports only that.
	config.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(
		func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			err := invoke(ctx, method, request, reply, conn, opts...)
			s.failure.Store(&err)
			return err
		})}
	config.Context, config.DialTimeout = ctx, dialTimeout
	if s.client, err = clientv3.New(config); err == nil {
		defer s.client.Close()
		err = s.read(ctx, dialTimeout)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		reason := "timed out"
		if last := s.failure.Load(); last != nil && *last != nil {
			reason = status.Convert(*last).Message()
		}
		err = fmt.Errorf("etcd did not answer (%s); check --endpoints, --cacert, --cert and --key", reason)
	}
	return s.span, err
}

func (l Live) config() (config clientv3.Config, err error) {
	config = clientv3.Config{Endpoints: l.Endpoints, Username: l.User, Password: l.Password, Logger: zap.NewNop()}
	if l.Password == "" {
		config.Username, config.Password, _ = strings.Cut(l.User, ":")
	}
	if config.Username != "" && config.Password == "" {
		return config, errors.New("--user needs a password: give --password, or set ETCDCTL_PASSWORD")
	}
	https := slices.ContainsFunc(l.Endpoints, func(e string) bool { return strings.HasPrefix(e, "https://") })
	if https || l.CACert != "" || l.Cert != "" || l.Key != "" || l.InsecureSkipTLSVerify {
		files := transport.TLSInfo{TrustedCAFile: l.CACert, CertFile: l.Cert, KeyFile: l.Key, InsecureSkipVerify: l.InsecureSkipTLSVerify, Logger: zap.NewNop()}
		if config.TLS, err = files.ClientConfig(); err != nil {
			return config, fmt.Errorf("cannot use --cacert, --cert and --key: %s", err.Error())
		}
	}
	return config, nil
}

type session struct {
	client  *clientv3.Client
	timeout time.Duration
	failure atomic.Pointer[error] // of the last request
	yield   func(Entry) error
	entry   Entry
	span    Span
}

func (s *session) read(ctx context.Context, dialTimeout time.Duration) error {
	probe, err := s.get(ctx, dialTimeout, firstKey, clientv3.WithCountOnly())
	if err != nil {
		return err
	}
	s.span.Newest = probe.Header.Revision
	// History goes first, as the next compaction takes it. An empty store is at revision 1.
	for next := int64(2); next <= s.span.Newest; {
		if next, err = s.history(ctx, next); err != nil {
			return err
		}
	}
	return s.present(ctx)
}

func (s *session) get(ctx context.Context, timeout time.Duration, key string, opts ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.client.Get(ctx, key, opts...)
}

// history replays changes from a revision, until the newest or a compaction,
// and returns where to go on. Each value that is no longer current is the
// previous value of exactly one change.
func (s *session) history(ctx context.Context, next int64) (int64, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := s.client.Watch(ctx, firstKey, clientv3.WithFromKey(), clientv3.WithRev(next), clientv3.WithPrevKV())
	for next <= s.span.Newest {
		var response clientv3.WatchResponse
		var open bool
		select {
		case response, open = <-changes:
		case <-time.After(s.timeout):
			return 0, context.DeadlineExceeded
		}
		switch {
		case response.CompactRevision > 0:
			s.span.Compacted = response.CompactRevision
			return response.CompactRevision + 1, nil
		case !open || response.Err() != nil:
			return 0, cmp.Or(ctx.Err(), response.Err(), errors.New("etcd closed the connection"))
		}
		for _, change := range response.Events {
			if next = change.Kv.ModRevision + 1; change.Kv.ModRevision > s.span.Newest {
				break
			}
			if err := s.emit(change.PrevKv, false); err != nil {
				return 0, err
			}
			if change.Type == clientv3.EventTypeDelete {
				if err := s.emit(change.Kv, true); err != nil {
					return 0, err
				}
			}
		}
	}
	return next, nil
}

// present pages through the keys as they were at the newest revision.
func (s *session) present(ctx context.Context) error {
	for key := firstKey; ; {
		page, err := s.get(ctx, s.timeout, key, clientv3.WithFromKey(), clientv3.WithRev(s.span.Newest), clientv3.WithLimit(keysPerPage))
		if errors.Is(err, rpctypes.ErrCompacted) {
			return errors.New("etcd compacted its history faster than it could be read; scan a snapshot from etcdctl snapshot save")
		} else if err != nil {
			return err
		}
		for _, kv := range page.Kvs {
			if err := s.emit(kv, false); err != nil {
				return err
			}
		}
		if !page.More || len(page.Kvs) == 0 {
			return nil
		}
		key = string(page.Kvs[len(page.Kvs)-1].Key) + "\x00"
	}
}

func (s *session) emit(kv *mvccpb.KeyValue, deleted bool) error {
	if kv == nil {
		return nil
	}
	s.entry = appendEntry(s.entry[:0], &record.Record{
		Key: kv.Key, Data: kv.Value, Revision: kv.ModRevision, Created: kv.CreateRevision, Version: kv.Version, Deleted: deleted,
	})
	return s.yield(s.entry)
}

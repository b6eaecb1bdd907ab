//go:build e2e

package storage

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/storage/etcd"
)

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// startEtcd returns a server's settings, a client of it, and its data folder.
func startEtcd(t *testing.T, secure bool) (etcd.Live, *clientv3.Client, string) {
	folder, address, peer := t.TempDir(), freeAddress(), "http://"+freeAddress()
	live := etcd.Live{Endpoints: []string{"http://" + address}}
	var args []string
	var config *tls.Config
	if secure {
		files := must(transport.SelfCert(zap.NewNop(), t.TempDir(), []string{address}, 1, x509.ExtKeyUsageClientAuth))
		files.TrustedCAFile = files.CertFile
		live = etcd.Live{Endpoints: []string{"https://" + address}, CACert: files.CertFile, Cert: files.CertFile, Key: files.KeyFile}
		args = []string{"--cert-file=" + live.Cert, "--key-file=" + live.Key, "--trusted-ca-file=" + live.CACert, "--client-cert-auth"}
		config = must(files.ClientConfig())
	}
	server := exec.CommandContext(t.Context(), lab.Etcd.Path(t), append(args, "--data-dir="+folder, "--unsafe-no-fsync",
		"--listen-client-urls="+live.Endpoints[0], "--advertise-client-urls="+live.Endpoints[0],
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)...)
	must(0, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // killed by its context
	client := must(clientv3.New(clientv3.Config{Endpoints: live.Endpoints, TLS: config, Logger: zap.NewNop()}))
	t.Cleanup(func() { client.Close() })
	lab.Await(t, "etcd", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := client.Get(ctx, "a")
		return err == nil
	})
	return live, client, folder
}

// unsettled drops the hint that only a snapshot gives: a server's compaction can move while it is read.
func unsettled(records []seen) []seen {
	for i := range records {
		records[i].Settled = false
	}
	return records
}

func TestLiveMatchesSnapshot(t *testing.T) {
	for name, secure := range map[string]bool{"plain": false, "TLS": true} {
		t.Run(name, func(t *testing.T) {
			live, client, folder := startEtcd(t, secure)
			ctx := t.Context()
			for i := range 3500 { // three pages of keys
				must(client.Put(ctx, fmt.Sprintf("/registry/k%04d", i%2500), fmt.Sprint(i)))
			}
			must(client.Delete(ctx, "/registry/k001", clientv3.WithPrefix()))
			newest := must(client.Put(ctx, "/registry/k0010", "again")).Header.Revision
			for _, compacted := range []int64{0, 3000, newest} {
				if compacted > 0 {
					must(client.Compact(ctx, compacted, clientv3.WithCompactPhysical()))
				}
				snapshot := must(client.SnapshotWithVersion(ctx)).Snapshot
				want := read(t, piped(must(io.ReadAll(snapshot))), "-")
				must(0, snapshot.Close())
				got := read(t, Options{Live: live})
				sameRecords(t, got.records, unsettled(want.records))
				if in := got.inputs[0]; in.Revision != newest || in.Compacted != compacted || !in.Whole {
					t.Errorf("%+v, want revisions %d to %d", in, compacted, newest)
				}
			}
			if now := must(client.Get(ctx, "a")).Header.Revision; now != newest {
				t.Errorf("reading moved the revision from %d to %d", newest, now)
			}
			if _, err := try(t, Options{}, filepath.Join(folder, "member")); !errors.Is(err, errLocked) {
				t.Errorf("the running server's folder gave %v", err)
			}
			copied := t.TempDir()
			must(0, os.CopyFS(copied, os.DirFS(folder)))
			got := read(t, Options{}, copied)
			if sameRecords(t, unsettled(got.records), read(t, Options{Live: live}).records); got.damaged() {
				t.Errorf("a copy of the folder gave %v", got.notes)
			}
		})
	}
}

func TestLiveCredentials(t *testing.T) {
	refused := func(live etcd.Live, want string) {
		t.Helper()
		if _, err := try(t, Options{Live: live}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	live, _, _ := startEtcd(t, true)
	live.CACert = ""
	refused(live, "certificate")
	live.InsecureSkipTLSVerify = true
	read(t, Options{Live: live})

	live, client, _ := startEtcd(t, false)
	ctx := t.Context()
	must(client.Put(ctx, "/registry/a", "b"))
	must(client.UserAdd(ctx, "root", "secret"))
	must(client.UserGrantRole(ctx, "root", "root"))
	must(client.AuthEnable(ctx))
	refused(live, "user name is empty")
	live.User = "root:wrong"
	refused(live, "authentication failed")
	live.User, live.Password = "root", "secret"
	if got := read(t, Options{Live: live}); len(got.records) != 1 {
		t.Errorf("got %v", got.records)
	}
}

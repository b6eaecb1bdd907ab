package etcd

import "time"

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

// Package decode turns a record of evidence into a change: which object, which
// revision, who wrote it, the request and the result.
//
// An etcd revision and an audit event are two witnesses of one change. Each
// fills in the part of a Change that it knows, and the resourceVersion in an
// event's response is the etcd revision, which lets a caller merge the two.
//
// Decoding reads only a record's header. Bodies are trees that decode
// themselves when they are read, so a Change is cheap enough to make for every
// record of a large input.
package decode

import (
	"errors"
	"time"

	"github.com/lacuna-k8s/lacuna/decode/crypt"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// A Change is what one record tells of one write, or of one version of an object.
type Change struct {
	Ref
	Kind    string // may be empty where no body shows it
	UID     string
	Outcome Outcome
	// Object is the object after the write; nil if the record does not show it.
	Object *tree.Node
	// Replayed says that Object was worked out from the request, and not seen on the server.
	Replayed bool
	// Revision is the resourceVersion after the write; 0 if unknown.
	Revision int64
	// Created and Version are etcd's account of the key: the revision that made
	// it, and how many writes it has had.
	Created, Version int64
	Write
	Witness Witness
}

// A Witness is the record behind a change.
type Witness struct {
	Form      record.Form
	Location  record.Location
	Recovered bool
}

// A Write is what an audit event says of a request. It is zero for other records.
type Write struct {
	Verb        string // create, update, patch, delete or deletecollection
	Subresource string
	// ViaGroup and ViaVersion are the API through which the request came.
	ViaGroup, ViaVersion string
	User                 string
	UserAgent            string
	AuditID              string
	Level                string
	Code                 int64     // the HTTP status; 0 if the event was logged before the outcome
	Received             time.Time // the write took effect between Received and Time
	Time                 time.Time
	// Base and SentUID are the resourceVersion and the UID in the body of an update.
	Base    int64
	SentUID string
	// Request is the body. That of a patch is as sent; that of a create or an
	// update has been defaulted and pruned by the server.
	Request *tree.Node
	// Response is the body of the reply, whatever its kind.
	Response *tree.Node

	uri, status, annotations string
	reader                   *tree.Reader
}

// Outcome is what became of a write.
type Outcome uint8

// The outcomes.
const (
	Stored Outcome = iota
	Deleted
	Unchanged
	Refused
	DryRun
	Unknown
)

func (o Outcome) String() string {
	return [...]string{"stored", "deleted", "unchanged", "refused", "dry-run", "unknown"}[o]
}

// Logged reports whether an audit event tells of the change.
func (c *Change) Logged() bool { return c.Verb != "" }

// Accepted reports whether the server took a logged write for real.
func (c *Change) Accepted() bool { return c.Code/100 == 2 && c.Outcome != DryRun }

// Invalid reports whether the server refused a real write for its content. A
// patch that it cannot apply gets a 500.
func (c *Change) Invalid() bool {
	return c.Outcome == Refused && (c.Code == 400 || c.Code == 422 || c.Code == 500)
}

// Creates reports whether the change brought its object into being.
func (c *Change) Creates() bool {
	return c.Version == 1 || c.Accepted() && c.Subresource == "" && (c.Verb == "create" || c.Code == 201)
}

// Unapplied reports whether the object comes from a manifest, and has never been on a server.
func (c *Change) Unapplied() bool { return c.Witness.Form == record.Object && c.UID == "" }

// The reasons for which a record gives no change. Errors of package crypt are others.
var (
	// ErrIrrelevant is returned for a read, and for a key that is not a Kubernetes object.
	ErrIrrelevant = errors.New("not a write to an object")
	ErrTornEvent  = errors.New("the event is cut short or malformed")
	ErrEncoding   = errors.New("the value is not protobuf, JSON or CBOR")
)

// A Decoder decodes records on one goroutine. Changes live until its Reader is reset.
type Decoder struct {
	Keys *crypt.Keys // may be nil
	tree.Reader
}

// Decode fills in c. On an error, c still holds what could be read: the time of
// an irrelevant event, or the name and revision of a value that stayed closed.
func (d *Decoder) Decode(r *record.Record, c *Change) error {
	*c = Change{Witness: Witness{r.Form, r.Location, r.Recovered}}
	switch r.Form {
	case record.Event:
		return d.event(r, c)
	case record.Revision:
		return d.revision(r, c)
	}
	return d.document(r, c)
}

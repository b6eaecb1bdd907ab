package index

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/crypt"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// A Tally counts what was read, for the coverage.
type Tally struct {
	Counts    []InputCount // by input
	Resources map[Resource]*ResourceCount
	Failures  map[Failure]*Occurrences
	// Truncated counts the events whose bodies the server left out for their size.
	Truncated Occurrences
	// Undated counts the logged writes whose times are missing or unreadable.
	Undated Occurrences
	// Releases are the objects that hold Helm releases.
	Releases []Key
}

// An InputCount is the tally of one input.
type InputCount struct {
	Records  int64
	From, To time.Time
	// Writes counts the completed writes at levels Metadata, Request and RequestResponse.
	Writes [3]int64
	// Namespaces says that it stores some, as the main etcd of a cluster does and one for Events does not.
	Namespaces bool
}

// A ResourceCount is the tally of one resource.
type ResourceCount struct {
	Group, Resource string // as in a decode.Ref
	Kind            string // empty if no record names it
	// NoSchema counts the objects of a built-in group whose version or kind the schema lacks.
	NoSchema Occurrences
}

// A Failure is a reason for which the records of a resource could not be decoded.
type Failure struct {
	Err      error
	Resource string
}

// Occurrences counts something, and keeps for each input where it first happened.
type Occurrences struct {
	Count int64
	First map[uint32]record.Location
}

// Add counts one more.
func (o *Occurrences) Add(at record.Location) {
	o.Count++
	o.note(at)
}

// Merge adds other to o.
func (o *Occurrences) Merge(other Occurrences) {
	o.Count += other.Count
	for _, at := range other.First {
		o.note(at)
	}
}

func (o *Occurrences) note(at record.Location) {
	if o.First == nil {
		o.First = map[uint32]record.Location{}
	}
	if first, ok := o.First[at.Input]; !ok || at.Offset < first.Offset {
		o.First[at.Input] = at
	}
}

func (t *Tally) input(i int) *InputCount {
	if i >= len(t.Counts) {
		t.Counts = append(t.Counts, make([]InputCount, i+1-len(t.Counts))...)
	}
	return &t.Counts[i]
}

func (n *InputCount) span(from, to time.Time) {
	if !from.IsZero() && (n.From.IsZero() || from.Before(n.From)) {
		n.From = from
	}
	if to.After(n.To) {
		n.To = to
	}
}

// count tallies a record, and reports whether it belongs in the index.
func (t *Tally) count(c *decode.Change, err error) bool {
	at := c.Witness.Location
	input := t.input(int(at.Input))
	input.Records++
	input.span(c.Time, c.Time)
	if err == nil || errors.Is(err, decode.ErrIrrelevant) {
		return err == nil
	}
	t.failure(Failure{reason(err), c.Resource}).Add(at)
	return c.Witness.Form == record.Revision // a closed value is still a revision of its key
}

// countChange tallies a record that does.
func (t *Tally) countChange(c *decode.Change, resource Resource) {
	at := c.Witness.Location
	input := t.input(int(at.Input))
	if c.Logged() && c.Code != 0 {
		// Go by the level's name only where the bodies do not speak for themselves.
		switch {
		case c.Response != nil || c.Level == "RequestResponse" && !c.Truncated():
			input.Writes[2]++
		case c.Request != nil || c.Level == "Request" && !c.Truncated():
			input.Writes[1]++
		default:
			input.Writes[0]++
		}
		if c.Response == nil && c.Truncated() {
			t.Truncated.Add(at)
		}
		if c.Time.IsZero() {
			t.Undated.Add(at)
		}
	}
	count := t.resource(resource, c.Group, c.Resource)
	if count.Kind == "" && c.Kind != "" {
		count.Kind = strings.Clone(c.Kind)
	}
	if c.Witness.Form == record.Revision {
		input.Namespaces = input.Namespaces || c.Resource == "namespaces"
	}
	if !c.Custom() && (c.Witness.Form == record.Revision && c.Object.Partial() || c.Witness.Form == record.Object) && schema.Builtin(c.Object.Get("apiVersion").Text(), c.Kind) == nil {
		count.NoSchema.Add(at)
	}
}

// reason strips an error of its details, so that like failures are counted together.
func reason(err error) error {
	for _, known := range []error{crypt.ErrNoKey, crypt.ErrKMS, crypt.ErrWrongKey} {
		if errors.Is(err, known) {
			return known
		}
	}
	return err
}

func (t *Tally) failure(f Failure) *Occurrences {
	if t.Failures[f] == nil {
		if t.Failures == nil {
			t.Failures = map[Failure]*Occurrences{}
		}
		t.Failures[Failure{f.Err, strings.Clone(f.Resource)}] = new(Occurrences)
	}
	return t.Failures[f]
}

func (t *Tally) resource(r Resource, group, plural string) *ResourceCount {
	count := t.Resources[r]
	if count == nil {
		if t.Resources == nil {
			t.Resources = map[Resource]*ResourceCount{}
		}
		count = &ResourceCount{Group: strings.Clone(group), Resource: strings.Clone(plural)}
		t.Resources[r] = count
	}
	return count
}

func (t *Tally) merge(other *Tally) {
	for i, n := range other.Counts {
		input := t.input(i)
		input.Records += n.Records
		input.Namespaces = input.Namespaces || n.Namespaces
		input.span(n.From, n.To)
		for level, writes := range n.Writes {
			input.Writes[level] += writes
		}
	}
	for r, n := range other.Resources {
		count := t.resource(r, n.Group, n.Resource)
		count.Kind = max(count.Kind, n.Kind)
		count.NoSchema.Merge(n.NoSchema)
	}
	for f, occurrences := range other.Failures {
		t.failure(f).Merge(*occurrences)
	}
	t.Truncated.Merge(other.Truncated)
	t.Undated.Merge(other.Undated)
	t.Releases = append(t.Releases, other.Releases...)
	slices.Sort(t.Releases)
	t.Releases = slices.Compact(t.Releases)
}

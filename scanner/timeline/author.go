package timeline

import (
	"slices"
	"time"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
)

// Booked returns the entry of managedFields that this write made or renewed.
// It is zero unless exactly one fits: a write that only removes renews none,
// nor does a manager's second write within a second.
func (c *Change) Booked() decode.Manager {
	if c.booked == nil {
		c.booked = new(decode.Manager)
		if c.Seen() && (c.Creates() || c.Before() != nil && c.Prior.Seen()) {
			*c.booked = renewed(decode.Managers(c.Before()), decode.Managers(c.Object), c.Creates())
		}
	}
	return *c.booked
}

func renewed(before, after []decode.Manager, created bool) (found decode.Manager) {
	var latest time.Time
	for _, m := range before {
		if m.Time.After(latest) {
			latest = m.Time
		}
	}
	if len(before) == 0 && !created {
		return found // they were left out of the log, or wiped
	}
	for _, m := range after {
		same := func(old decode.Manager) bool {
			return old.Name == m.Name && old.Applies == m.Applies && old.Subresource == m.Subresource && old.Time.Equal(m.Time)
		}
		if m.Time.IsZero() || m.Time.Before(latest) || slices.ContainsFunc(before, same) {
			continue
		}
		if found.Name != "" {
			return decode.Manager{}
		}
		found = m
	}
	return found
}

// Manager returns the field manager of the write, or "" if it is unknown.
func (c *Change) Manager() string {
	if manager := c.FieldManager(); manager != "" {
		return manager
	}
	if c.Booked().Name == "" && c.rewritesManifest() {
		return recorder(c.Object).Name
	}
	return c.Booked().Name
}

// rewritesManifest reports whether the change set kubectl's annotation, which makes its writer that field's owner.
func (c *Change) rewritesManifest() bool {
	return c.Seen() && c.Before() != nil && decode.LastApplied(c.Object) != nil && !sameManifest(c.Object, c.Before())
}

// recorder returns the manager that last set kubectl's annotation. It is zero if managedFields does not say.
func recorder(object *tree.Node) decode.Manager {
	path := diff.Fields("metadata", "annotations", decode.LastAppliedKey)
	for _, m := range decode.Managers(object) {
		if path.OwnedBy(m.Fields) == diff.Whole && !m.Applies {
			return m
		}
	}
	return decode.Manager{}
}

// When returns the time of the write, or zero. Without a log it is good to a second.
func (c *Change) When() time.Time {
	switch {
	case c.Logged():
		return c.Time
	case c.Creates():
		return decode.TimeOf(c.Object.At("metadata", "creationTimestamp"))
	}
	return c.Booked().Time
}

// OtherAuthor reports whether two writes are known to be by different users or,
// where the users are unknown, by different field managers.
func OtherAuthor(a, b *Change) bool {
	if a.User != "" && b.User != "" {
		return a.User != b.User
	}
	return OtherManager(a, b)
}

// OtherManager reports whether two writes are known to be by different field managers.
func OtherManager(a, b *Change) bool {
	return a.Manager() != "" && b.Manager() != "" && a.Manager() != b.Manager()
}

package scanner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/scanner/index"
)

// checkOneCluster refuses evidence from several clusters, whose revisions would be joined at random.
func (s *Scanner) checkOneCluster(ctx context.Context) error {
	// These namespaces cannot be deleted, so each has one UID for the life of a cluster.
	for _, name := range []string{"kube-system", "default", "kube-public"} {
		known := slices.DeleteFunc(slices.Clone(s.index.Lookup(index.KeyOf(decode.Ref{Resource: "namespaces", Name: name}))), func(e index.Entry) bool { return e.UID == 0 })
		if i := slices.IndexFunc(known, func(e index.Entry) bool { return e.UID != known[0].UID }); i > 0 {
			return s.twoClusters(&known[0], &known[i], "namespace "+name+" has two UIDs")
		}
	}
	if len(s.inputs) == 1 && s.HasDatabase() {
		return nil
	}
	// One revision is one write. A sample is enough to see two clusters count side by side.
	const sampleSize, enough = 20000, 3
	sample := int64(s.index.Len()/sampleSize + 1)
	revisionOf := func(e *index.Entry) int64 { return cmp.Or(e.Revision, e.Base) }
	sampled := make([][]*index.Entry, s.index.Workers)
	err := s.index.Each(ctx, nil, func(worker int, object index.Object) error {
		for i := range object {
			e := &object[i]
			if revisionOf(e) <= 0 || e.UID == 0 {
				continue
			}
			if previous := &object[max(i-1, 0)]; e.Revision > 0 && previous.Revision == e.Revision && previous.UID != 0 && previous.UID != e.UID {
				return s.twoClusters(previous, e, fmt.Sprintf("one name has two UIDs at revision %d", e.Revision))
			}
			// An aggregated API numbers its objects as it likes.
			if revisionOf(e)%sample == 0 && s.index.Resources[e.Resource].Group == "" {
				sampled[worker] = append(sampled[worker], e)
			}
		}
		return nil
	})
	type write struct {
		resource index.Resource // each can have an etcd of its own
		revision int64
	}
	writes, clashes := map[write]*index.Entry{}, 0
	for _, e := range slices.Concat(sampled...) {
		w := write{e.Resource, revisionOf(e)}
		if other := writes[w]; other != nil && other.UID != e.UID {
			if clashes++; clashes == enough && err == nil {
				return s.twoClusters(other, e, "the same revisions belong to different UIDs, as they also do before and after a restore")
			}
		}
		writes[w] = e
	}
	return err
}

func (s *Scanner) twoClusters(a, b *index.Entry, proof string) error {
	first, second := s.inputs[a.Location.Input].Name, s.inputs[b.Location.Input].Name
	if first == second {
		return fmt.Errorf("%s holds different clusters: %s; export each on its own", first, proof)
	}
	return fmt.Errorf("%s and %s come from different clusters: %s; scan each on its own, or use --fleet", min(first, second), max(first, second), proof)
}

package scanner

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
	"github.com/lacuna-k8s/lacuna/storage/record"
)

// link ties the objects of the index to one another. What only some objects need is worked out on first use.
func (s *Scanner) link(ctx context.Context) error {
	if err := s.checkOneCluster(ctx); err != nil {
		return err
	}
	s.joins = s.has(record.Revision) && s.has(record.Event)
	s.clock = sync.OnceValue(s.readClock)
	s.definitions = map[index.Resource]func() timeline.Definitions{}
	for resource, count := range s.index.Resources {
		if count.Group != "" {
			s.definitions[resource] = sync.OnceValue(func() timeline.Definitions { return s.readDefinitions(count.Resource + "." + count.Group) })
		}
	}
	return s.readReleases(ctx)
}

// readDefinitions returns the history of one CRD.
func (s *Scanner) readDefinitions(name string) (definitions timeline.Definitions) {
	object := s.index.Lookup(index.KeyOf(decode.Ref{Resource: "customresourcedefinitions", Name: name}))
	if object == nil {
		return nil
	}
	l := s.newLoader()
	var spec *tree.Node
	for _, t := range timeline.Build(l.changes(l.distinct(object)), l.context(object)) {
		for _, c := range t.Changes {
			if current := c.Object.Get("spec"); current != nil && !tree.Same(spec, current) {
				spec = current
				definitions = append(definitions, timeline.Defined{Since: c.Moment(), Definition: decode.ReadDefinition(c.Object)})
			}
		}
	}
	return definitions
}

// readClock dates the revisions from the logged writes.
func (s *Scanner) readClock() *timeline.Clock {
	notBefore, notAfter := make([][]timeline.Mark, s.index.Workers), make([][]timeline.Mark, s.index.Workers)
	// Nothing here can fail, and it is over in moments.
	_ = s.index.Each(context.Background(), nil, func(worker int, object index.Object) error {
		for i := range object {
			e := &object[i]
			if known := max(e.Revision, e.Base); e.Flags&index.Accepted != 0 && known != 0 {
				notAfter[worker] = append(notAfter[worker], timeline.Mark{Revision: known, Time: e.Received + int64(e.Took)})
			}
			if e.Base == 0 {
				continue
			}
			// The object was still at Base when the update came, so its next revision is no earlier.
			if next, _ := slices.BinarySearchFunc(object, e.Base+1, func(e index.Entry, r int64) int { return cmp.Compare(e.Revision, r) }); next < len(object) {
				notBefore[worker] = append(notBefore[worker], timeline.Mark{Revision: object[next].Revision, Time: e.Received})
			}
		}
		return nil
	})
	var logs []timeline.Span
	for _, count := range s.index.Counts {
		if !count.From.IsZero() {
			logs = append(logs, timeline.Span{From: count.From, To: count.To})
		}
	}
	return timeline.NewClock(slices.Concat(notBefore...), slices.Concat(notAfter...), logs)
}
